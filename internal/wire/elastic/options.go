// Package elastic connects to the nodes of an Elasticsearch or OpenSearch cluster, as the options
// that their inputs, filters and outputs share describe them.
package elastic

import (
	"cmp"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/httpclient"
	"github.com/sluice/sluice/internal/net/tlsconfig"
	"github.com/sluice/sluice/plugin"
)

// Connection are the options that say where a cluster is.
type Connection struct {
	Hosts         []string                   `opt:"hosts" alias:"host" default:"127.0.0.1" help:"The nodes of one cluster, each a host, host:port or URL. The port is 9200 unless it is written."`
	User          string                     `opt:"user" help:"The user for basic authentication."`
	Password      plugin.Secret              `opt:"password" help:"The user's password."`
	CustomHeaders plugin.Map[string, string] `opt:"custom_headers,advanced" help:"Headers for every request."`
	Proxy         string                     `opt:"proxy,advanced" help:"The URL of a forward proxy. Without this option, HTTPS_PROXY, HTTP_PROXY and NO_PROXY apply. Empty text means no proxy."`
	tlsconfig.Client
	// ConnectTimeout (default 10 s) and SocketTimeout are for a plugin that has options for them.
	ConnectTimeout, SocketTimeout time.Duration
}

// Nodes returns a node for each host, or nil if a problem went to env. It opens no connection.
func (o Connection) Nodes(env *plugin.Env, cloud Cloud) []*Node {
	before := env.Errors()
	hosts := o.urls(env, cloud)
	if len(hosts) == 0 {
		return nil
	}
	secure := o.secure(env, hosts)
	o.SSLEnabled = &secure
	config := o.Config(env, secure)
	header, pins := o.header(env, cloud, secure), cloud.pins(env)
	proxy, err := httpclient.ParseProxy(event.String(o.Proxy))
	if err != nil {
		env.Errorf(plugin.CodeInvalidOption, env.At("proxy"), "%v", err)
	}
	if env.Errors() > before {
		return nil
	}
	// As in Logstash, what the first host says holds for those that are silent.
	first := *hosts[0]
	nodes := make([]*Node, len(hosts))
	for i, u := range hosts {
		n := &Node{URL: *u, Header: header.Clone()}
		n.URL.Scheme, n.URL.User = "http", nil
		n.URL.Host = net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), first.Port(), "9200"))
		n.URL.Path = strings.TrimRight(cmp.Or(u.Path, first.Path), "/")
		if user := cmp.Or(u.User, first.User); user != nil && header.Get("Authorization") == "" {
			password, _ := user.Password()
			n.Header.Set("Authorization", Basic(user.Username(), password))
		}
		transport := httpclient.Transport{
			Proxy: proxy, IgnoreProxyVariables: env.IsSet("proxy"), Bulk: true,
			ConnectTimeout: cmp.Or(o.ConnectTimeout, 10*time.Second), SocketTimeout: o.SocketTimeout,
		}
		if secure {
			n.URL.Scheme, n.URL.Host = "https", strings.TrimSuffix(n.URL.Host, ":443")
			transport.TLS = o.tlsFor(u.Hostname(), config, pins)
		}
		n.transport = transport.New()
		nodes[i] = n
	}
	return nodes
}

func (o Connection) urls(env *plugin.Env, cloud Cloud) (hosts []*url.URL) {
	written := strings.Fields(strings.Join(o.Hosts, " ")) // one variable may hold several
	if cloud.CloudID != "" {
		host, err := cloudHost(cloud.CloudID)
		if err == nil && env.IsSet("hosts") {
			err = errors.New("it takes the place of hosts, so keep only one of them")
		}
		if err != nil {
			env.Errorf(plugin.CodeInvalidOption, env.At("cloud_id"), "cloud_id: %v", err)
			return nil
		}
		written = []string{"https://" + host}
	}
	if len(written) == 0 {
		env.Errorf(plugin.CodeInvalidOption, env.At("hosts"), "hosts names no host")
	}
	for i, host := range written {
		text := host
		if !strings.Contains(text, "://") {
			text = "//" + strings.TrimPrefix(text, "//")
		}
		u, err := url.Parse(text)
		if err != nil || u.Hostname() == "" || strings.Contains(u.Host, ",") || !slices.Contains([]string{"", "http", "https"}, u.Scheme) {
			// The text may hold a password.
			env.Errorf(plugin.CodeInvalidOption, env.Within("hosts", host), "host %d of hosts is not a host, host:port or HTTP URL", i+1).
				Hintf(`write a list such as ["one:9200", "https://two:9200"], and percent-encode a password`)
			return nil
		}
		hosts = append(hosts, u)
	}
	return hosts
}

// secure reports whether TLS is on: for all hosts or for none.
func (o Connection) secure(env *plugin.Env, hosts []*url.URL) bool {
	has := func(scheme string) bool {
		return slices.ContainsFunc(hosts, func(u *url.URL) bool { return u.Scheme == scheme })
	}
	secure := has("https") || o.SSLEnabled != nil && *o.SSLEnabled
	if secure && has("http") {
		env.Errorf(plugin.CodeInvalidOption, env.Within("hosts", "http://"), "a host starts with http://, but TLS is on").
			Hintf("write https:// for every host, or for none and without ssl_enabled")
	} else if secure && o.SSLEnabled != nil && !*o.SSLEnabled {
		env.Warnf(plugin.CodeSuspicious, env.At("ssl_enabled"), "TLS is on all the same, because a host starts with https://")
	}
	return secure
}

func (o Connection) header(env *plugin.Env, cloud Cloud, secure bool) http.Header {
	header := http.Header{"User-Agent": {"Sluice"}, "Content-Type": {"application/json"}}
	for _, h := range o.CustomHeaders {
		if !httpguts.ValidHeaderFieldName(h.Key) || !httpguts.ValidHeaderFieldValue(h.Value) {
			env.Errorf(plugin.CodeInvalidOption, env.Within("custom_headers", h.Key), "the header %q holds a character that HTTP does not allow", h.Key)
		}
		header.Set(h.Key, h.Value)
	}
	authorization := cloud.authorization(env, secure)
	switch {
	case authorization != "" && (o.User != "" || o.Password != ""):
		env.Errorf(plugin.CodeInvalidOption, env.At("user"), "there is more than one kind of authentication").Hintf(oneAuthentication)
	case o.User != "" && env.IsSet("password"):
		authorization = Basic(o.User, string(o.Password))
	case o.User != "" || o.Password != "":
		env.Warnf(plugin.CodeIgnored, env.At("user"), "user and password have no effect unless both are set")
	}
	if authorization != "" {
		header.Set("Authorization", authorization)
	}
	return header
}

func (o Connection) tlsFor(host string, config *tls.Config, pins []pin) *tls.Config {
	config = config.Clone()
	if len(pins) == 0 || config.InsecureSkipVerify && config.VerifyConnection == nil {
		return config
	}
	if o.SSLVerificationMode == "certificate" {
		host = ""
	}
	config.InsecureSkipVerify, config.VerifyConnection = true, pinnedVerifier(host, config.RootCAs, pins)
	return config
}
