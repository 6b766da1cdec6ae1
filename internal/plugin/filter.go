package plugin

import (
	"context"
	"fmt"
	"iter"
	"time"

	"github.com/sluice/sluice/internal/event"
)

// Filter changes, drops or multiplies events. One filter serves all the workers of its vertex at
// once, unless it is a Forker.
type Filter interface {
	// Process edits the batch in place and keeps no reference to it. A bad event goes to b.Fail.
	// If Process panics, the event that it was on is tagged _filterfailure and Process is called
	// again with the rest. If it returns an error, all that it had not finished are so tagged.
	Process(ctx context.Context, b *Batch) error
}

// Forker is a filter with scratch state. Each worker calls Fork once, possibly at the same time
// as others, and uses only the result; the forks share whatever the original compiled.
type Forker interface {
	Fork() Filter
}

// Flusher is a filter that makes or releases events as time passes. It must not be a Forker.
type Flusher interface {
	// FlushEvery returns the time between calls of Flush.
	FlushEvery() time.Duration
	// Flush may Emit into b, which is empty. After the final call, nothing may still be held.
	Flush(ctx context.Context, b *Batch, final bool)
}

// Sharer is a filter whose state other vertices may use too. In an ordered pipeline with more than
// one of them, events go through the filters one at a time, so that the state sees input order.
type Sharer interface {
	SharesState() bool
}

// FilterFailureTag marks an event on which a filter failed in a way that it has no tag for.
const FilterFailureTag = "_filterfailure"

// Batch is the events that reach a filter together. A worker reuses one Batch for every filter.
type Batch struct {
	// Arena is the arena of the events, and where new events and values come from.
	Arena *event.Arena
	// Ordered makes emitted events keep their place when branches join.
	Ordered bool

	decorations *Decorations
	in          []*event.Event // not yet visited
	current     *event.Event
	removed     bool // current does not go on
	children    int  // index in out after current
	out         []*event.Event
	dropped     []*event.Event
	tally       Tally
}

// Tally counts what one run of a filter did.
type Tally struct {
	Matched, Failed, Dropped int
	// Err is the last failure's cause, if any gave one.
	Err error
}

// All visits each event once; a second call goes on where the first stopped. Drop, Hold and Emit
// apply to the event being visited.
func (b *Batch) All() iter.Seq[*event.Event] {
	return func(yield func(*event.Event) bool) {
		for len(b.in) > 0 {
			more := yield(b.enter())
			b.leave()
			if !more {
				return
			}
		}
	}
}

// Peek returns the events that All has yet to visit, for gathering the keys of a lookup first.
func (b *Batch) Peek() []*event.Event { return b.in }

func (b *Batch) enter() *event.Event {
	b.current, b.in = b.in[0], b.in[1:]
	b.out = append(b.out, b.current)
	b.children = len(b.out)
	return b.current
}

func (b *Batch) leave() {
	if b.removed || len(b.out) > b.children {
		b.reshape()
	}
	b.current = nil
}

func (b *Batch) reshape() {
	if children := b.out[b.children:]; b.Ordered && len(children) > 0 {
		event.Follow(b.current, children)
	}
	if b.removed {
		b.out, b.removed = append(b.out[:b.children-1], b.out[b.children:]...), false
	}
}

// Matched reports success on e, and applies add_field, remove_field, add_tag and remove_tag.
func (b *Batch) Matched(e *event.Event) {
	if err := b.Decorate(e); err != nil {
		b.Fail(e, err, FilterFailureTag)
	}
}

// Decorate is Matched for a filter that has its own tag for the error.
func (b *Batch) Decorate(e *event.Event) error {
	b.tally.Matched++
	if b.decorations == nil {
		return nil
	}
	return b.decorations.Apply(e)
}

// Fail tags and counts e, which still goes on. The engine logs err, at a limited rate; pass nil
// for a failure that is routine, such as a pattern that did not match.
func (b *Batch) Fail(e *event.Event, err error, tags ...string) {
	e.Tag(tags...)
	b.tally.Failed++
	if err != nil {
		b.tally.Err = err
	}
}

// Drop ends the event being visited, and counts it.
func (b *Batch) Drop() {
	if !b.removed {
		b.tally.Dropped++
		b.Replace()
	}
}

// Replace ends the event being visited, which those emitted for it stand in for.
func (b *Batch) Replace() {
	if !b.removed {
		b.removed, b.dropped = true, append(b.dropped, b.current)
	}
}

// Hold takes the event being visited out of the batch, unacknowledged, for a later Emit.
func (b *Batch) Hold() { b.removed = true }

// Emit adds e after the event being visited, or at the end. e is a Clone or an event that was
// held, or is new, and then should Inherit from the event that it came from, if any.
func (b *Batch) Emit(e *event.Event) {
	e.MoveTo(b.Arena)
	b.out = append(b.out, e)
}

// Run is how the engine calls a filter. The events returned are valid until the next call.
func (b *Batch) Run(ctx context.Context, f Filter, d *Decorations, events []*event.Event) ([]*event.Event, Tally) {
	b.begin(d)
	if !b.attempt(ctx, f, events) {
		// The panic came before any event was visited, so find the culprit by going one at a time.
		rest := b.in
		for i, e := range rest {
			if !b.attempt(ctx, f, rest[i:i+1]) {
				b.Fail(e, nil, FilterFailureTag)
				b.out = append(b.out, e)
			}
		}
	}
	return b.end()
}

// RunFlush is how the engine calls a Flusher. Its results are those of Run.
func (b *Batch) RunFlush(ctx context.Context, f Flusher, d *Decorations, final bool) ([]*event.Event, Tally) {
	b.begin(d)
	_, b.tally.Err = Guard(func() error { f.Flush(ctx, b, final); return nil })
	event.Adopt(b.Arena, b.out)
	return b.end()
}

func (b *Batch) begin(d *Decorations) {
	clear(b.out)
	b.out, b.decorations, b.tally = b.out[:0], d, Tally{}
}

func (b *Batch) end() ([]*event.Event, Tally) {
	event.Release(b.dropped, nil)
	clear(b.dropped)
	b.in, b.dropped = nil, b.dropped[:0]
	return b.out, b.tally
}

// attempt runs f over events. It reports false, leaving the rest in b.in, after a panic that
// cannot be laid on one event.
func (b *Batch) attempt(ctx context.Context, f Filter, events []*event.Event) bool {
	for b.in = events; len(b.in) > 0; {
		panicked, err := Guard(func() error { return f.Process(ctx, b) })
		if panicked && b.current != nil {
			b.Fail(b.current, err, FilterFailureTag)
			b.leave()
			continue
		}
		if err != nil {
			b.tally.Err = err
			if panicked {
				return len(b.in) == 0
			}
			for _, e := range b.in {
				b.Fail(e, nil, FilterFailureTag)
			}
		}
		b.out, b.in = append(b.out, b.in...), nil
	}
	return true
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
