// Package tcp is the input that reads TCP connections.
package tcp

import (
	"context"
	_ "embed"
	"net"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/backoff"
	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/net/dial"
	"github.com/sluice/sluice/internal/net/listen"
	"github.com/sluice/sluice/internal/net/tlsconfig"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/internal/text/framing"
	"github.com/sluice/sluice/internal/text/stream"
	"github.com/sluice/sluice/plugin"
)

// Options are the input's options.
type Options struct {
	Host          string       `opt:"host" default:"0.0.0.0" help:"The address to listen on, or in client mode to connect to."`
	Port          int          `opt:"port,required" min:"0" max:"65535" help:"The port to listen on, or in client mode to connect to."`
	Mode          string       `opt:"mode" default:"server" enum:"server,client" help:"Whether to wait for connections, or to make one."`
	Codec         plugin.Codec `opt:"codec,stream" default:"line" help:"How a connection becomes events. plain is read as line, and json as json_lines."`
	ProxyProtocol bool         `opt:"proxy_protocol" help:"Each connection starts with a PROXY header, of version 1 or 2, that names the real sender."`
	ReverseLookup bool         `opt:"dns_reverse_lookup_enabled" default:"true" help:"Looks up the sender's name, once for each connection."`
	KeepAlive     bool         `opt:"tcp_keep_alive,advanced" default:"true" help:"Probes silent connections, so that those of senders that vanished are closed."`
	DataTimeout   struct{}     `opt:"data_timeout" ignored:"as in Logstash, a connection may stay silent for good"`
	listen.Options
	tlsconfig.Either
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineInput("tcp", doc, newInput) }

func newInput(o Options, env *plugin.Env) (plugin.Input, error) {
	r := reader{codec: o.Codec, fields: newFields(o, env), proxied: o.ProxyProtocol}
	load.SiteOf(env).Hooks.Decoder = r.sampleDecoder
	address := listen.Address(o.Host, o.Port)
	if o.Mode == "client" {
		if o.Port == 0 {
			env.Errorf(plugin.CodeInvalidOption, env.At("port"), "there is no port 0 to connect to")
		}
		dialer := dial.TCP(address, o.ClientConfig(env))
		dialer.NoKeepAlive = !o.KeepAlive
		return &client{reader: r, dialer: dialer, streams: listen.Streams{Claims: budget.NewClaims(env.Memory(plugin.Reading)), Log: env.Log}}, nil
	}
	config := listen.Config{
		Address: address, TLS: o.ServerConfig(env, "required"), HandshakeTimeout: o.SSLHandshakeTimeout,
		MaxConnections: o.MaxConnections, NoKeepAlive: !o.KeepAlive, Log: env.Log,
	}
	if o.ProxyProtocol && config.TLS != nil {
		config.Preamble = beforeTLS
	}
	return &server{listen.New(config), r}, nil
}

// reader turns connections into events.
type reader struct {
	codec   plugin.Codec
	fields  fields
	proxied bool
	parcels *stream.Parcels
}

func (r *reader) read(ctx context.Context, streams *listen.Streams, c net.Conn, push func([]*event.Event) error) error {
	var via *proxyHeader
	if r.proxied {
		var err error
		if via, err = proxyHeaderOf(c); err != nil {
			return err
		}
	}
	d := r.codec.NewDecoder()
	if aware, ok := d.(framing.SenderAware); ok {
		aware.SetSender(listen.Peer(c.RemoteAddr()).Addr())
	}
	record.TellPeer(d, "tcp", listen.Peer(c.RemoteAddr()))
	named := &namedConn{Conn: c, name: func() *sender { return r.fields.sender(ctx, c, via) }}
	return streams.Read(ctx, named, d, stream.Route{
		Finish: func(events []*event.Event) { named.from.apply(events) }, Push: push, Parcels: r.parcels,
	})
}

// namedConn names its sender at the first bytes. A health check sends none and so costs no lookup,
// and a slow lookup keeps no other connection from decoding.
type namedConn struct {
	net.Conn
	name func() *sender
	from *sender
}

func (c *namedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n > 0 && c.from == nil {
		c.from = c.name()
	}
	return n, err
}

type server struct {
	*listen.Server
	reader
}

func (s *server) Run(ctx context.Context, sink plugin.Sink) error {
	s.parcels = stream.NewParcels(sink, s.codec.NewDecoder)
	s.Serve(ctx, func(ctx context.Context, c net.Conn) error { return s.read(ctx, &s.Streams, c, sink.Push) })
	return nil
}

type client struct {
	reader
	plugin.LastTrouble // of the latest attempt to connect

	dialer   *dial.Dialer
	streams  listen.Streams
	failures notice.Limiter
}

func (c *client) Run(ctx context.Context, sink plugin.Sink) error {
	return dial.Readers(ctx, sink, 1, c.keepReading)
}

func (c *client) keepReading(ctx context.Context, push func([]*event.Event) error) {
	retry := backoff.Retry{First: 50 * time.Millisecond, Most: 5 * time.Second}
	for {
		link, err := c.dialer.DialReading(ctx, func(socket net.Conn) net.Conn { return listen.Stoppable(ctx, socket) })
		c.SetTrouble(err)
		if err == nil {
			retry.Reset()
			err = c.read(ctx, &c.streams, link, push)
			_ = link.Close() // it was only read
		}
		if !listen.Ended(err) && ctx.Err() == nil {
			c.failures.Warn(c.streams.Log, "cannot read from the server; connecting again", "address", c.dialer.Addresses[0], "error", err)
		}
		if !retry.Wait(ctx.Done()) {
			return
		}
	}
}
