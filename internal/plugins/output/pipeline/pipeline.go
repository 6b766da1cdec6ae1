// Package pipeline is the output that sends events to the other pipelines of the process.
package pipeline

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/bus"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

// Options are the output's options.
type Options struct {
	SendTo         []string `opt:"send_to,required" help:"The addresses to send to. Each gets its own copy of every event."`
	EnsureDelivery bool     `opt:"ensure_delivery" default:"true" help:"Wait for an address that nothing listens on. Otherwise its events are dead-lettered."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin, which sends on the given bus.
func Spec(b *bus.Bus) plugin.Spec {
	return plugin.DefineOutput("pipeline", doc, func(o Options, env *plugin.Env) (plugin.Output, error) {
		if len(o.SendTo) == 0 {
			env.Errorf(plugin.CodeInvalidOption, env.At("send_to"), "send_to names no address")
		}
		out, hooks := &output{Options: o, bus: b}, load.SiteOf(env).Hooks
		hooks.Addresses = o.SendTo
		hooks.Relayed = func() (passed, ended int64) { return out.passed.Load(), out.ended.Load() }
		return out, nil
	})
}

// poll is how often to look at what changes only when a pipeline starts or stops.
const poll = 5 * time.Millisecond

// startGrace is how long after its own start the output waits for a listener without complaint,
// since pipelines start in any order.
const startGrace = time.Second

type output struct {
	Options
	bus     *bus.Bus
	started time.Time
	// passed counts the copies, and ended those that have ended in the pipelines below.
	passed, ended atomic.Int64
	// overdue counts the pushes that still wait for room after their attempt has ended.
	overdue atomic.Int64
}

// Policy has no deadline, since waiting for the next pipeline's room is back-pressure.
func (*output) Policy() plugin.Policy {
	return plugin.Policy{Timeout: -1, Local: true, MaxBackoff: time.Second}
}

func (o *output) Start(context.Context) error {
	o.started = time.Now()
	return nil
}

func (o *output) Send(ctx context.Context, events []*event.Event, _ *plugin.Results) error {
	for _, address := range o.SendTo {
		waitFor(ctx, func() bool { return o.bus.Listening(address) || time.Since(o.started) > startGrace })
		if o.EnsureDelivery && !o.bus.Listening(address) { // before any is sent, so that a retry repeats none
			return fmt.Errorf("%w %q", bus.ErrNoListener, address)
		}
	}
	var missed error
	for _, address := range o.SendTo {
		missed = errors.Join(missed, o.push(ctx, address, events))
	}
	if missed != nil && !o.EnsureDelivery && !errors.Is(missed, errNoRoom) {
		return plugin.Rejected(missed)
	}
	return missed
}

var errNoRoom = errors.New("there is no room in the pipeline at the address")

// push waits for room for as long as ctx's deadline, which only a shard has, allows. A push cannot
// be taken back, so one that is overdue goes on, and until it ends no other is begun.
func (o *output) push(ctx context.Context, address string, events []*event.Event) error {
	if _, limited := ctx.Deadline(); !limited {
		return o.bus.Push(address, func() []*event.Event { return o.copies(events) })
	}
	if o.overdue.Load() == 0 {
		var err error
		copies, pushed := o.copies(events), make(chan struct{})
		go func() {
			defer close(pushed)
			if err = o.bus.Push(address, func() []*event.Event { return copies }); err != nil {
				eventops.Release(copies, nil) // the events themselves are still unresolved
			}
		}()
		select {
		case <-pushed:
			return err
		case <-ctx.Done():
		}
		o.overdue.Add(1)
		go func() {
			<-pushed
			o.overdue.Add(-1)
		}()
	}
	return fmt.Errorf("%w %q", errNoRoom, address)
}

// copies share the acknowledgements of the events, which so cross into the next pipeline.
func (o *output) copies(events []*event.Event) []*event.Event {
	arena, copies := new(event.Arena), make([]*event.Event, len(events))
	for i, e := range events {
		copies[i] = e.Clone(arena)
	}
	o.passed.Add(int64(len(copies)))
	eventops.Watch(copies, func(n int, _ error) { o.ended.Add(int64(n)) })
	return copies
}

func waitFor(ctx context.Context, done func() bool) {
	for !done() && ctx.Err() == nil {
		time.Sleep(poll)
	}
}
