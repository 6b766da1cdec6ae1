// Package udp is the input that reads UDP datagrams.
package udp

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"io"
	"log/slog"
	"maps"
	"net"
	"net/netip"
	"os"
	"sync"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/net/listen"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/internal/text/framing"
	"github.com/sluice/sluice/plugin"
)

// Options are the input's options.
type Options struct {
	Host               string       `opt:"host" default:"0.0.0.0" help:"The address to listen on."`
	Port               int          `opt:"port,required" min:"0" max:"65535" help:"The port to listen on."`
	Codec              plugin.Codec `opt:"codec" default:"plain" help:"How a datagram becomes events."`
	SourceField        event.Path   `opt:"source_ip_fieldname" help:"The field for the sender's address. Default: [host][ip], or host with ECS off."`
	BufferSize         plugin.Size  `opt:"buffer_size,advanced" default:"65536" min:"1" help:"The longest datagram. A longer one is cut, and tagged _toolong."`
	ReceiveBufferBytes plugin.Size  `opt:"receive_buffer_bytes,advanced" min:"1" max:"1073741824" help:"The system's buffer for the port. Default: 4 MiB, or as much of that as the system allows."`
	QueueSize          int          `opt:"queue_size,advanced" default:"65536" min:"1" help:"How many datagrams may wait in memory for the pipeline, within limits.memory."`
	Workers            struct{}     `opt:"workers" ignored:"datagrams are decoded in batches and in order, apart from reading"`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineInput("udp", doc, newInput) }

const (
	defaultReceiveBuffer = 4 << 20
	longestDatagram      = 64 << 10
	batchDatagrams       = 256
	// After a stop, the port is read until it is quiet, or has been waited on for drainTime.
	drainQuiet, drainTime = 20 * time.Millisecond, 500 * time.Millisecond
)

type input struct {
	opts     Options
	log      *slog.Logger
	claims   *budget.Claims
	socket   *net.UDPConn
	overflow listen.Overflow
	failures notice.Limiter
	// sources holds the sender of each event that is being pushed, for Annotate.
	sources []event.Value
}

func newInput(o Options, env *plugin.Env) (plugin.Input, error) {
	if o.SourceField.IsZero() {
		o.SourceField = event.MustPath(env.Pick("host", "[host][ip]"))
	}
	env.Sets(o.SourceField)
	return &input{opts: o, log: env.Log, claims: budget.NewClaims(env.Memory(plugin.Reading))}, nil
}

func (in *input) Start(ctx context.Context) (err error) {
	if in.socket, err = listen.ListenUDP(ctx, listen.Address(in.opts.Host, in.opts.Port)); err != nil {
		return err
	}
	wanted := int(in.opts.ReceiveBufferBytes)
	err = in.socket.SetReadBuffer(cmp.Or(wanted, defaultReceiveBuffer))
	if got := listen.ReceiveBuffer(in.socket); wanted > 0 && (err != nil || 0 < got && got < wanted) {
		in.log.Warn("the system allows less than receive_buffer_bytes; on Linux, raise net.core.rmem_max", "wanted", wanted, "got", got)
	}
	in.log.Info("listening", "address", in.Addr().String())
	return nil
}

// Addr returns the address that Start opened.
func (in *input) Addr() net.Addr { return in.socket.LocalAddr() }

func (in *input) Close() error {
	if in.socket == nil {
		return nil
	}
	if err := in.socket.Close(); !errors.Is(err, net.ErrClosed) {
		return err
	}
	return nil
}

func (in *input) Run(ctx context.Context, sink plugin.Sink) error {
	ctx, cancel := context.WithCancel(ctx)
	waiting := listen.NewBacklog(in.opts.QueueSize, in.claims)
	var helpers sync.WaitGroup
	helpers.Go(func() { in.receive(ctx, waiting) })
	stopCounting := in.overflow.Watch(in.socket, in.log, "raise queue_size or receive_buffer_bytes")
	err := in.decode(waiting, sink)
	cancel()
	waiting.Close()
	helpers.Wait()
	waiting.Discard()
	stopCounting()
	if codec, ok := in.opts.Codec.(io.Closer); ok {
		err = errors.Join(err, codec.Close())
	}
	return errors.Join(err, in.Close())
}

// Drops implements plugin.Dropping.
func (in *input) Drops() map[string]int64 {
	drops := map[string]int64{"overflow": in.overflow.Count()}
	if codec, ok := in.opts.Codec.(plugin.Dropping); ok {
		maps.Copy(drops, codec.Drops())
	}
	return drops
}

// receive does nothing but empty the system's buffer. While the backlog is full it leaves that
// buffer to fill too, so nothing is dropped while there is room in either.
func (in *input) receive(ctx context.Context, waiting *listen.Backlog) {
	defer waiting.Close()
	// Setting a deadline fails only on a closed socket, which the read reports.
	woken := make(chan struct{})
	context.AfterFunc(ctx, func() {
		_ = in.socket.SetReadDeadline(time.Now())
		close(woken)
	})
	kept := min(int(in.opts.BufferSize), longestDatagram) + 1 // one more shows that it is too long
	buffer := make([]byte, longestDatagram+1)
	var texts event.Arena
	for drained := time.Duration(0); drained < drainTime; {
		var since time.Time
		if ctx.Err() != nil {
			<-woken
			since = time.Now()
			_ = in.socket.SetReadDeadline(since.Add(drainQuiet))
		}
		n, from, err := in.socket.ReadFromUDPAddrPort(buffer)
		stopping, late := !since.IsZero(), errors.Is(err, os.ErrDeadlineExceeded)
		if stopping {
			drained += max(time.Since(since), 5*time.Microsecond)
		}
		switch {
		case late && stopping || errors.Is(err, net.ErrClosed):
			return
		case err != nil && !late:
			in.failures.Warn(in.log, "cannot read a datagram", "error", err)
			time.Sleep(drainQuiet)
		case n > 0 && !waiting.Add(listen.Datagram{Text: texts.Text(buffer[:min(n, kept)]), From: from.Addr().Unmap()}):
			return
		}
	}
}

func (in *input) decode(waiting *listen.Backlog, sink plugin.Sink) error {
	var (
		b      event.Batch
		taken  []listen.Datagram
		last   netip.Addr
		source event.Value
		cut    bool
	)
	// note gives the events that have no sender yet that of the current datagram.
	note := func(events []*event.Event) {
		for _, e := range events[len(in.sources):] {
			in.sources = append(in.sources, source)
			if cut {
				e.Tag(framing.TagTooLong)
			}
		}
	}
	b.Drain = func(events []*event.Event) error {
		note(events)
		defer func() { in.sources = in.sources[:0] }()
		return sink.Push(events)
	}
	d, limit := in.opts.Codec.NewDecoder(), int(in.opts.BufferSize)
	for {
		clear(taken)
		if taken = waiting.Take(taken[:0], batchDatagrams); len(taken) == 0 {
			return nil
		}
		for _, g := range taken {
			if g.From != last {
				last, source = g.From, event.String(g.From.String())
				if aware, ok := d.(framing.SenderAware); ok {
					aware.SetSender(g.From)
				}
			}
			cut = len(g.Text) > limit
			d.Decode(&b, g.Text[:min(len(g.Text), limit)])
			d.Flush(&b)
			note(b.Events)
			b.Decoded(0)
		}
		if err := b.Finish(); err != nil {
			return err
		}
	}
}

// Annotate sets the sender after add_field, as Logstash does. A scalar above its field stays.
func (in *input) Annotate(events []*event.Event) {
	for i, e := range events {
		if old, exists, _ := e.SetNew(in.opts.SourceField, in.sources[i]); exists && old.IsNull() {
			_ = e.Set(in.opts.SourceField, in.sources[i]) // cannot fail where there is a field
		}
	}
}
