package sluice

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/plugin"
)

// ErrStopped says that a Feed's pipeline is not running, or stopped before the events were safe.
var ErrStopped = errors.New("the pipeline is not running")

// Feed is an input that the program itself sends events to. It is safe for concurrent use. It
// serves one vertex of one pipeline at a time, and may serve another once that one has stopped.
type Feed struct {
	name    string
	current atomic.Pointer[feeding]
}

// NewFeed returns a feed that a config names as it does any input. Add its Spec to the plugins.
func NewFeed(name string) *Feed { return &Feed{name: name} }

// Spec describes the input.
func (f *Feed) Spec() plugin.Spec {
	build := func(struct{}, *plugin.Env) (plugin.Input, error) {
		return &feeding{feed: f, ready: make(chan struct{}), pending: map[*receipt]bool{}}, nil
	}
	return plugin.DefineInput(f.name, "Takes events from the program that runs the pipeline.", build).With(plugin.AwaitsAcks)
}

// Send gives the pipeline copies of the events, and returns nil once each is safe: delivered,
// dropped by the config, dead-lettered, or in a disk queue. After an error some may have arrived or
// may still arrive, so sending them again loses none but can repeat some.
func (f *Feed) Send(ctx context.Context, events ...*event.Event) error {
	outcome := make(chan error, 1)
	f.SendAsync(ctx, func(err error) { outcome <- err }, events...)
	select {
	case err := <-outcome:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// SendAsync is Send that waits only for room in the queue; ctx bounds that wait alone. It calls done
// exactly once with the outcome, at the latest when the pipeline ends. done may run on any
// goroutine, also before SendAsync returns, and must not block.
func (f *Feed) SendAsync(ctx context.Context, done func(error), events ...*event.Event) {
	in := f.current.Load()
	switch {
	case ctx.Err() != nil:
		done(ctx.Err())
	case in == nil:
		done(ErrStopped)
	case len(events) == 0:
		done(nil)
	default:
		in.offer(ctx, copies(events), &receipt{done})
	}
}

// feeding is the input of a Feed in one run of a pipeline.
type feeding struct {
	feed *Feed
	// stopping ends when no further events are to be taken.
	stopping context.Context
	stop     context.CancelFunc
	ready    chan struct{} // closed once there is a sink
	sink     plugin.Sink
	offering sync.RWMutex // read-locked by each offer, so that Run can wait for those under way

	mu      sync.Mutex
	pending map[*receipt]bool // nil once closed
}

// receipt is a call of SendAsync whose outcome has not been told.
type receipt struct{ done func(error) }

func (in *feeding) Start(context.Context) error {
	in.stopping, in.stop = context.WithCancel(context.Background())
	if !in.feed.current.CompareAndSwap(nil, in) {
		return fmt.Errorf("the feed %s is in use by another input; make one with NewFeed for each", in.feed.name)
	}
	return nil
}

func (in *feeding) Run(ctx context.Context, sink plugin.Sink) error {
	in.sink = sink
	close(in.ready)
	<-ctx.Done()
	in.stop()
	in.offering.Lock()
	defer in.offering.Unlock()
	return nil
}

// Close fails the events that a stop had to leave inside a stuck plugin.
func (in *feeding) Close() error {
	in.stop()
	in.feed.current.Store(nil)
	in.mu.Lock()
	left := in.pending
	in.pending = nil
	in.mu.Unlock()
	for r := range left {
		r.done(ErrStopped)
	}
	return nil
}

func (in *feeding) offer(caller context.Context, events []*event.Event, r *receipt) {
	if !in.expect(r) {
		r.done(ErrStopped)
		return
	}
	in.offering.RLock()
	defer in.offering.RUnlock()
	select {
	case <-in.ready:
	case <-in.stopping.Done():
	}
	if in.stopping.Err() != nil {
		in.settle(r, ErrStopped)
		return
	}
	ctx, cancel := context.WithCancel(caller)
	defer cancel()
	defer context.AfterFunc(in.stopping, cancel)()
	event.BindAwaited(events, func(err error) {
		switch {
		case errors.Is(err, queue.ErrFull):
			err = cmp.Or(caller.Err(), ErrStopped)
		case err != nil: // only a stop gives up on events
			err = fmt.Errorf("%w: %w", ErrStopped, err)
		}
		in.settle(r, err)
	})
	_ = in.sink.Offer(ctx, events) // the acknowledgement gets the same error
}

// expect records the receipt, unless the input is closed.
func (in *feeding) expect(r *receipt) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.pending != nil {
		in.pending[r] = true
	}
	return in.pending != nil
}

// settle tells the outcome, unless Close has told one.
func (in *feeding) settle(r *receipt, err error) {
	in.mu.Lock()
	untold := in.pending[r]
	delete(in.pending, r)
	in.mu.Unlock()
	if untold {
		r.done(err)
	}
}

// copies returns copies that have no part in the acknowledgements of the events, as a Clone would.
func copies(events []*event.Event) []*event.Event {
	arena := new(event.Arena)
	copied := make([]*event.Event, len(events))
	for i, e := range events {
		copied[i] = e.Copy(arena)
	}
	return copied
}
