// Package udp is the input that reads UDP datagrams.
package udp

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"sync"
	"time"

	"github.com/sluice/sluice/internal/event"
	"github.com/sluice/sluice/internal/plugin"
	"github.com/sluice/sluice/internal/plugins/netserver"
	"github.com/sluice/sluice/internal/plugins/shared/framing"
	"github.com/sluice/sluice/internal/plugins/shared/notice"
	"github.com/sluice/sluice/internal/plugins/shared/stream"
)

// Options are the input's options.
type Options struct {
	Host               string       `opt:"host" default:"0.0.0.0" help:"The address to listen on."`
	Port               int          `opt:"port,required" min:"0" max:"65535" help:"The port to listen on."`
	Codec              plugin.Codec `opt:"codec" default:"plain" help:"How a datagram becomes events."`
	SourceField        event.Path   `opt:"source_ip_fieldname" help:"The field for the sender's address. Default: [host][ip], or host with ECS off."`
	BufferSize         plugin.Size  `opt:"buffer_size,advanced" default:"65536" min:"1" help:"The longest datagram. A longer one is cut, and tagged _toolong."`
	ReceiveBufferBytes plugin.Size  `opt:"receive_buffer_bytes,advanced" min:"1" max:"1073741824" help:"The system's buffer for the port. Default: 4 MiB, or as much of that as the system allows."`
	QueueSize          int          `opt:"queue_size,advanced" default:"65536" min:"1" help:"How many datagrams may wait in memory for the pipeline, within 32 MiB."`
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
	socket   *net.UDPConn
	overflow netserver.Overflow
	failures notice.Limiter
	// sources holds the sender of each event that is being pushed, for Annotate.
	sources []event.Value
}

func newInput(o Options, env *plugin.Env) (plugin.Input, error) {
	if o.SourceField.IsZero() {
		o.SourceField = event.MustPath(env.Pick("host", "[host][ip]"))
	}
	env.Sets(o.SourceField)
	return &input{opts: o, log: env.Log}, nil
}

func (in *input) Start(ctx context.Context) (err error) {
	if in.socket, err = netserver.ListenUDP(ctx, netserver.Address(in.opts.Host, in.opts.Port)); err != nil {
		return err
	}
	wanted := int(in.opts.ReceiveBufferBytes)
	err = in.socket.SetReadBuffer(cmp.Or(wanted, defaultReceiveBuffer))
	if got := netserver.ReceiveBuffer(in.socket); wanted > 0 && (err != nil || 0 < got && got < wanted) {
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
	waiting := newBacklog(in.opts.QueueSize)
	var helpers sync.WaitGroup
	helpers.Go(func() { in.receive(ctx, waiting) })
	stopCounting := in.overflow.Watch(in.socket, in.log, "raise queue_size or receive_buffer_bytes")
	err := in.decode(waiting, sink)
	cancel()
	waiting.close()
	helpers.Wait()
	stopCounting()
	return errors.Join(err, in.Close())
}

// Drops implements monitor.Dropping.
func (in *input) Drops() map[string]int64 { return map[string]int64{"overflow": in.overflow.Count()} }

// receive does nothing but empty the system's buffer. While the backlog is full it leaves that
// buffer to fill too, so nothing is dropped while there is room in either.
func (in *input) receive(ctx context.Context, waiting *backlog) {
	defer waiting.close()
	// Setting a deadline fails only on a closed socket, which the read reports.
	woken := make(chan struct{})
	context.AfterFunc(ctx, func() {
		_ = in.socket.SetReadDeadline(time.Now())
		close(woken)
	})
	limit := min(int(in.opts.BufferSize), longestDatagram)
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
		case n > 0 && !waiting.add(datagram{texts.Text(buffer[:min(n, limit)]), from.Addr().Unmap(), n > limit}):
			return
		}
	}
}

func (in *input) decode(waiting *backlog, sink plugin.Sink) error {
	var (
		b      event.Batch
		taken  []datagram
		last   netip.Addr
		source event.Value
	)
	d := in.opts.Codec.NewDecoder()
	for {
		if taken = waiting.take(taken[:0], batchDatagrams); len(taken) == 0 {
			return nil
		}
		in.sources = in.sources[:0]
		for _, g := range taken {
			if g.from != last {
				last, source = g.from, event.String(g.from.String())
				if aware, ok := d.(plugin.SenderAware); ok {
					aware.SetSender(g.from)
				}
			}
			d.Decode(&b, g.text)
			d.Flush(&b)
			for _, e := range b.Events[len(in.sources):] {
				if in.sources = append(in.sources, source); g.cut {
					e.Tag(framing.TagTooLong)
				}
			}
		}
		if err := stream.Push(&b, sink.Push); err != nil {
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
