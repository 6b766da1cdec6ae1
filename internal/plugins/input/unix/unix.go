// Package unix is the input that reads a Unix domain socket.
package unix

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/net/dial"
	"github.com/sluice/sluice/internal/net/listen"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/internal/text/message"
	"github.com/sluice/sluice/internal/text/sample"
	"github.com/sluice/sluice/internal/text/stream"
	"github.com/sluice/sluice/plugin"
)

// Options are the input's options.
type Options struct {
	Path        string        `opt:"path,required" help:"The socket to listen on, or in client mode to connect to."`
	Mode        string        `opt:"mode" default:"server" enum:"server,client,datagram" help:"Whether to wait for connections, to make one, or to receive datagrams as /dev/log does."`
	Codec       plugin.Codec  `opt:"codec,stream" default:"line" help:"How a connection becomes events. plain is read as line, and json as json_lines."`
	ForceUnlink bool          `opt:"force_unlink" default:"false" help:"Removes whatever is at path before listening, even a socket that is in use."`
	DataTimeout float64       `opt:"data_timeout" default:"-1" help:"The seconds of silence after which a connection is closed; -1 is never."`
	RetryAfter  time.Duration `opt:"socket_not_present_retry_interval_seconds" default:"5" min:"0" help:"In client mode, the time between attempts to connect."`
	listen.Options
	listen.SocketOptions
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineInput("unix", doc, newInput) }

func newInput(o Options, env *plugin.Env) (plugin.Input, error) {
	r := reader{opts: o}
	if !record.IsCodec(o.Codec) {
		r.host, r.field = message.NewHost(env, "name"), event.MustPath(env.Pick("path", "[file][path]"))
		env.Sets(r.field)
	}
	load.SiteOf(env).Hooks.Decoder = func() plugin.Decoder {
		return &sample.Decoder{Decoder: sample.Lines(o.Codec.NewDecoder()), Annotate: r.Annotate}
	}
	if o.Mode == "datagram" {
		return &receiver{reader: r, mode: o.SocketOptions.Mode(env)}, nil
	}
	if o.Mode == "client" {
		return &client{reader: r, streams: listen.Streams{Claims: budget.NewClaims(env.Memory(plugin.Reading)), Log: env.Log}}, nil
	}
	return &server{listen.New(listen.Config{Network: "unix", Address: o.Path, Mode: o.SocketOptions.Mode(env), MaxConnections: o.MaxConnections, Log: env.Log}), r}, nil
}

// reader turns connections into events.
type reader struct {
	opts  Options
	host  *message.Host // nil for records
	field event.Path
}

// Annotate implements plugin.Annotator.
func (r *reader) Annotate(events []*event.Event) {
	if r.host == nil {
		return
	}
	r.host.Annotate(events)
	for _, e := range events {
		_, _, _ = e.SetNew(r.field, event.String(r.opts.Path)) // a [file] that is not an object stays
	}
}

func (r *reader) read(ctx context.Context, streams *listen.Streams, c net.Conn, push func([]*event.Event) error) error {
	if r.opts.DataTimeout > 0 {
		timed := &timedConn{Conn: c, timeout: time.Duration(r.opts.DataTimeout * float64(time.Second))}
		defer timed.disarm()
		c = timed
	}
	return streams.Read(ctx, c, r.opts.Codec.NewDecoder(), stream.Route{Push: push})
}

// timedConn closes once its reads have brought nothing for the timeout. Waiting for the pipeline
// does not count.
type timedConn struct {
	net.Conn
	timeout time.Duration
	timer   *time.Timer
}

func (c *timedConn) Read(p []byte) (int, error) {
	if c.timer == nil {
		c.timer = time.AfterFunc(c.timeout, func() { _ = c.Close() }) // the read reports it
	}
	n, err := c.Conn.Read(p)
	if n > 0 {
		c.disarm()
	}
	return n, err
}

func (c *timedConn) disarm() {
	if c.timer != nil {
		c.timer.Stop()
		c.timer = nil
	}
}

type server struct {
	*listen.Server
	reader
}

func (s *server) Start(ctx context.Context) error {
	if err := s.unlink(); err != nil {
		return err
	}
	return s.Server.Start(ctx)
}

// unlink applies force_unlink.
func (r *reader) unlink() error {
	if !r.opts.ForceUnlink {
		return nil
	}
	if err := os.Remove(r.opts.Path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot make way for the socket: %w", err)
	}
	return nil
}

func dialer(path string) *dial.Dialer {
	return &dial.Dialer{Network: "unix", Addresses: []string{path}}
}

func (s *server) Run(ctx context.Context, sink plugin.Sink) error {
	s.Serve(ctx, func(ctx context.Context, c net.Conn) error { return s.read(ctx, &s.Streams, c, sink.Push) })
	return nil
}

type client struct {
	reader
	plugin.LastTrouble // of the latest attempt to connect

	streams  listen.Streams
	failures notice.Limiter
}

// reconnectAfter keeps a server that hangs up at once from being called without a pause.
const reconnectAfter = 50 * time.Millisecond

func (c *client) Run(ctx context.Context, sink plugin.Sink) error {
	return dial.Readers(ctx, sink, 1, c.keepReading)
}

func (c *client) keepReading(ctx context.Context, push func([]*event.Event) error) {
	for ctx.Err() == nil {
		pause := max(c.opts.RetryAfter, reconnectAfter)
		link, err := dialer(c.opts.Path).DialReading(ctx, func(socket net.Conn) net.Conn { return listen.Stoppable(ctx, socket) })
		c.SetTrouble(err)
		if err == nil {
			pause = reconnectAfter
			err = c.read(ctx, &c.streams, link, push)
			_ = link.Close() // it was only read
		}
		if !listen.Ended(err) && ctx.Err() == nil {
			c.failures.Warn(c.streams.Log, "cannot read from the socket; connecting again", "path", c.opts.Path, "error", err)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
}
