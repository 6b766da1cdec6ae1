// Package tcp is the output that writes events to TCP connections.
package tcp

import (
	"context"
	_ "embed"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/dial"
	"github.com/sluice/sluice/internal/net/listen"
	"github.com/sluice/sluice/internal/net/tlsconfig"
	"github.com/sluice/sluice/internal/text/stream"
	"github.com/sluice/sluice/plugin"
)

// Options are the output's options.
type Options struct {
	Host              string        `opt:"host,required" help:"The address to connect to, or in server mode to listen on."`
	Port              int           `opt:"port,required" min:"0" max:"65535" help:"The port to connect to, or in server mode to listen on."`
	Mode              string        `opt:"mode" default:"client" enum:"client,server" help:"Whether to make a connection, or to write to every client that makes one."`
	Codec             plugin.Codec  `opt:"codec" default:"json" help:"How events are written. json puts nothing between them; most receivers want json_lines."`
	ReconnectInterval time.Duration `opt:"reconnect_interval" default:"10" min:"0" help:"The longest wait before connecting again after a failure."`
	listen.Options
	tlsconfig.Either
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineOutput("tcp", doc, newOutput) }

func newOutput(o Options, env *plugin.Env) (plugin.Output, error) {
	address := listen.Address(o.Host, o.Port)
	if o.Mode == "server" {
		return newServer(o.Codec, listen.Config{
			Address: address, TLS: o.ServerConfig(env, "none"), HandshakeTimeout: o.SSLHandshakeTimeout, MaxConnections: o.MaxConnections, Log: env.Log,
		}), nil
	}
	if o.Port == 0 {
		env.Errorf(plugin.CodeInvalidOption, env.At("port"), "there is no port 0 to connect to")
	}
	return &client{dial.NewClient(dial.TCP(address, o.ClientConfig(env))), o.Codec, o.ReconnectInterval}, nil
}

type client struct {
	*dial.Client
	codec    plugin.Codec
	interval time.Duration
}

func (c *client) Policy() plugin.Policy {
	p := c.Client.Policy()
	p.MaxBackoff = max(c.interval, time.Millisecond)
	return p
}

// Send fails the whole batch unless the peer's host has taken all of it.
func (c *client) Send(ctx context.Context, events []*event.Event, r *plugin.Results) error {
	b := stream.Encode(c.codec, events, r)
	defer b.Release()
	return c.Write(ctx, r, b.Bytes)
}
