package plugin

import (
	"context"
	"math"
	"slices"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/private"
)

// runner is a Batch with the calls that only the engine makes.
type runner struct{ Batch }

var eventOps = event.Private(private.Key{})

// Private is for Sluice's own engine, which alone can make a Key.
func Private(_ private.Key, a *event.Arena, ordered bool, room int) *runner {
	return &runner{Batch{Arena: a, ordered: ordered, room: room}}
}

// Memory returns the arena that the filters allocate from.
func (b *runner) Memory() *event.Arena { return b.Arena }

// Run is how the engine calls a filter. It returns the events that the filter is done with, which
// are valid until the next call. If any others are left, see Paused.
func (b *runner) Run(ctx context.Context, f Filter, decorate func(*event.Event) error, events []*event.Event) ([]*event.Event, private.Tally) {
	b.ctx, b.filter, b.decorate, b.in = ctx, f, decorate, events
	b.current, b.born, b.removed, b.interrupted, b.expand = nil, 0, false, false, nil
	return b.Resume()
}

// Paused reports whether the filter has events left, because the batch grew by more than its room or
// the context ended. The caller must then Resume, or take them as Unfinished.
func (b *runner) Paused() bool { return b.current != nil || len(b.in) > 0 }

// Resume goes on with a batch that is paused. Its results are those of Run.
func (b *runner) Resume() ([]*event.Event, private.Tally) {
	b.begin()
	if b.expand != nil {
		b.out = append(b.out, b.current)
		b.children = len(b.out)
		if panicked, err := private.Guard(func() error { b.Expand(b.expand); return nil }); panicked {
			b.Fail(b.current, err, FilterFailureTag)
		}
		b.leave()
	}
	if !b.attempt() {
		b.findCulprit()
	}
	return b.end()
}

// Detach frees the slice that was given to Run for other uses, while the batch is paused.
func (b *runner) Detach() { b.in = slices.Clone(b.in) }

// Unfinished takes, in order, the events that a paused filter is not done with.
func (b *runner) Unfinished() []*event.Event {
	events := b.in
	if b.current != nil {
		events = slices.Concat([]*event.Event{b.current}, events)
	}
	b.current, b.in, b.expand = nil, nil, nil
	return events
}

// Seize takes the events from a filter that is still inside Process, on another goroutine, well
// after the context ended. Such a filter is at one event, or before the first, and All gives it no
// other. Seize returns those that it is done with, and the rest. The batch cannot be used again.
func (b *runner) Seize() (done, unfinished []*event.Event) {
	b.seized.Store(true)
	eventOps.Release(b.dropped, nil)
	done, unfinished = slices.Clone(b.out), slices.Clone(b.in)
	if current := b.current; current != nil {
		done = slices.DeleteFunc(done, func(e *event.Event) bool { return e == current })
		if !b.removed {
			unfinished = slices.Insert(unfinished, 0, current)
		}
	}
	return done, unfinished
}

// RunFlush is how the engine calls a Flusher. Its results are those of Run, and it never pauses.
func (b *runner) RunFlush(ctx context.Context, f Flusher, decorate func(*event.Event) error, final bool) ([]*event.Event, private.Tally) {
	b.ctx, b.decorate, b.in, b.current = ctx, decorate, nil, nil
	b.begin()
	_, b.tally.Err = private.Guard(func() error { f.Flush(ctx, &b.Batch, final); return nil })
	eventOps.Adopt(b.Arena, b.out)
	return b.end()
}

func (b *runner) begin() {
	clear(b.out)
	b.out, b.tally, b.peeked, b.ceiling = b.out[:0], private.Tally{}, false, math.MaxInt
	if b.room > 0 {
		b.ceiling = eventOps.Allocated(b.Arena) + b.room
	}
}

func (b *runner) end() ([]*event.Event, private.Tally) {
	if b.seized.Load() {
		return nil, private.Tally{}
	}
	eventOps.Release(b.dropped, nil)
	clear(b.dropped)
	b.dropped = b.dropped[:0]
	if len(b.in) == 0 {
		b.in = nil
	}
	return b.out, b.tally
}

// attempt runs the filter over b.in. It reports false, leaving the rest there, after a panic that
// cannot be laid on one event.
func (b *runner) attempt() bool {
	for len(b.in) > 0 && !b.halted() {
		panicked, err := private.Guard(func() error { return b.filter.Process(b.ctx, &b.Batch) })
		switch {
		case panicked && b.visiting:
			b.Fail(b.current, err, FilterFailureTag)
			b.leave()
			continue
		case b.halted():
			return true
		case panicked:
			b.tally.Err = err
			return len(b.in) == 0
		case err != nil:
			b.tally.Err = err
			for _, e := range b.in {
				b.Fail(e, nil, FilterFailureTag)
			}
		}
		b.out, b.in = append(b.out, b.in...), nil
	}
	return true
}

// findCulprit gives the filter one event at a time, after a panic that came before any was visited.
func (b *runner) findCulprit() {
	for rest := b.in; len(rest) > 0; rest = rest[1:] {
		b.in = rest[:1]
		if !b.attempt() {
			b.Fail(rest[0], nil, FilterFailureTag)
			b.out, b.in = append(b.out, rest[0]), nil
		}
		if b.Paused() {
			b.in = rest[1-len(b.in):]
			return
		}
	}
}
