package plugin

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/sluice/sluice/internal/event"
)

// Run is how the engine calls a filter. It returns the events that the filter is done with, which
// are valid until the next call. If any others are left, see Paused.
func (b *Batch) Run(ctx context.Context, f Filter, d *Decorations, events []*event.Event) ([]*event.Event, Tally) {
	b.ctx, b.filter, b.decorations, b.in = ctx, f, d, events
	b.current, b.born, b.removed, b.interrupted, b.expand = nil, 0, false, false, nil
	return b.Resume()
}

// Paused reports whether the filter has events left, because the batch grew by more than Room or
// the context ended. The caller must then Resume, or take them as Unfinished.
func (b *Batch) Paused() bool { return b.current != nil || len(b.in) > 0 }

// Resume goes on with a batch that is paused. Its results are those of Run.
func (b *Batch) Resume() ([]*event.Event, Tally) {
	b.begin()
	if b.expand != nil {
		b.out = append(b.out, b.current)
		b.children = len(b.out)
		if panicked, err := Guard(func() error { b.Expand(b.expand); return nil }); panicked {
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
func (b *Batch) Detach() { b.in = slices.Clone(b.in) }

// Unfinished takes, in order, the events that a paused filter is not done with.
func (b *Batch) Unfinished() []*event.Event {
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
func (b *Batch) Seize() (done, unfinished []*event.Event) {
	b.seized.Store(true)
	event.Release(b.dropped, nil)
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
func (b *Batch) RunFlush(ctx context.Context, f Flusher, d *Decorations, final bool) ([]*event.Event, Tally) {
	b.ctx, b.decorations, b.in, b.current = ctx, d, nil, nil
	b.begin()
	_, b.tally.Err = Guard(func() error { f.Flush(ctx, b, final); return nil })
	event.Adopt(b.Arena, b.out)
	return b.end()
}

func (b *Batch) begin() {
	clear(b.out)
	b.out, b.tally, b.peeked, b.ceiling = b.out[:0], Tally{}, false, math.MaxInt
	if b.Room > 0 {
		b.ceiling = b.Arena.Allocated() + b.Room
	}
}

func (b *Batch) end() ([]*event.Event, Tally) {
	if b.seized.Load() {
		return nil, Tally{}
	}
	event.Release(b.dropped, nil)
	clear(b.dropped)
	b.dropped = b.dropped[:0]
	if len(b.in) == 0 {
		b.in = nil
	}
	return b.out, b.tally
}

// attempt runs the filter over b.in. It reports false, leaving the rest there, after a panic that
// cannot be laid on one event.
func (b *Batch) attempt() bool {
	for len(b.in) > 0 && !b.halted() {
		panicked, err := Guard(func() error { return b.filter.Process(b.ctx, b) })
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
func (b *Batch) findCulprit() {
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

// Guard calls a plugin, and turns a panic into an error.
func Guard(call func() error) (panicked bool, err error) {
	defer func() {
		if r := recover(); r != nil {
			panicked, err = true, fmt.Errorf("bug in the plugin: %v", r)
		}
	}()
	return false, call()
}
