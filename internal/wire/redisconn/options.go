// Package redisconn connects the redis input and output to a server, a Sentinel's master or a cluster.
package redisconn

import (
	"cmp"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/net/dial"
	"github.com/sluice/sluice/internal/net/tlsconfig"
	"github.com/sluice/sluice/plugin"
)

// Options say where Redis is, and how to log in.
type Options struct {
	Host             []string      `opt:"host" default:"127.0.0.1" help:"The servers, each with or without a port, of which one is used until it fails. With sentinel_master they are the Sentinels, and with cluster any of its nodes."`
	Port             int           `opt:"port" min:"1" max:"65535" help:"The port of hosts that name none: by default 6379, or 26379 for Sentinels."`
	DB               int           `opt:"db" default:"0" min:"0" help:"The number of the database."`
	Username         string        `opt:"username" help:"The user, on a server with access control lists."`
	Password         plugin.Secret `opt:"password" help:"The password."`
	Timeout          time.Duration `opt:"timeout" default:"5" min:"0" help:"How long connecting, or a read or write, may take."`
	Cluster          bool          `opt:"cluster" default:"false" help:"The hosts are nodes of a Redis Cluster."`
	SentinelMaster   string        `opt:"sentinel_master" help:"The name by which the Sentinels in host know the master."`
	SentinelUsername string        `opt:"sentinel_username,advanced" help:"The user for the Sentinels."`
	SentinelPassword plugin.Secret `opt:"sentinel_password" help:"The password for the Sentinels."`
	tlsconfig.Client
}

// NewClient returns a client for the hosts, or for the Unix socket at path if there is one. It
// reports to env what is wrong, and opens no connection.
func (o Options) NewClient(env *plugin.Env, path string) *Client {
	port := 6379
	if o.SentinelMaster != "" {
		port = 26379
	}
	c := &Client{options: o, network: "unix", addresses: []string{path}, tls: o.Config(env, false)}
	if path == "" {
		c.network = "tcp"
		c.addresses = dial.Addresses(env, "host", cmp.Or(o.Port, port), o.Host...)
	}
	switch {
	case path != "" && c.tls != nil:
		env.Errorf(plugin.CodeUnsupported, env.At("path"), "TLS over a Unix socket is not supported").Hintf("leave ssl out")
	case path != "" && !c.standalone():
		env.Errorf(plugin.CodeInvalidOption, env.At("path"), "Sentinels and clusters are not reached by a Unix socket").Hintf("name them in host")
	case o.Cluster && o.SentinelMaster != "":
		env.Errorf(plugin.CodeInvalidOption, env.At("cluster"), "cluster and sentinel_master are both set").Hintf("a cluster has no Sentinels, so keep one of them")
	case o.Cluster && o.DB != 0:
		env.Errorf(plugin.CodeInvalidOption, env.At("db"), "a cluster has only database 0")
	}
	for _, option := range []string{"sentinel_username", "sentinel_password"} {
		if env.IsSet(option) && o.SentinelMaster == "" {
			env.Errorf(plugin.CodeMissingOption, env.At(option), "%s needs sentinel_master", option)
		}
	}
	return c
}

// Names gives a server's own names for the commands that it has renamed, by their usual names in
// lower case.
type Names map[string]string

// NewNames reads the option command_map.
func NewNames(written plugin.Map[string, string]) Names {
	names := Names{}
	for _, renamed := range written {
		names[strings.ToLower(renamed.Key)] = renamed.Value
	}
	return names
}
