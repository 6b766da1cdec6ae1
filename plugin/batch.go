package plugin

import (
	"context"
	"iter"
	"sync/atomic"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/private"
)

// Batch is the events that reach a filter together. A worker reuses one Batch for every filter.
type Batch struct {
	// Arena is the arena of the events, and where new events and values come from.
	Arena *event.Arena

	ordered  bool // emitted events keep their place when branches join
	room     int  // the bytes that a filter may add before the batch pauses; with 0 it never does
	ctx      context.Context
	filter   Filter
	decorate func(*event.Event) error // may be nil
	in       []*event.Event           // not yet visited
	out      []*event.Event
	dropped  []*event.Event
	tally    private.Tally
	ceiling  int  // the arena's size at which the batch pauses
	peeked   bool // the filter has answers for all of in, so a pause would ask twice
	seized   atomic.Bool

	// The visit of one event. current is in out, and its children follow it there.
	current     *event.Event
	children    int // index in out after current
	born        int // children that went on at an earlier pause
	visiting    bool
	removed     bool
	interrupted bool
	expand      func() bool
}

// All visits each event once; a second call goes on where the first stopped. Drop, Hold and Emit
// apply to the event being visited. It ends early if the context of Process has ended, or the batch
// has grown large; the engine brings the other events to the filter later.
func (b *Batch) All() iter.Seq[*event.Event] {
	return func(yield func(*event.Event) bool) {
		for len(b.in) > 0 && !b.halted() {
			more := yield(b.enter())
			b.leave()
			if !more {
				return
			}
		}
	}
}

// Peek returns the events that All has yet to visit, for gathering the keys of a lookup first.
// They are only to be read.
func (b *Batch) Peek() []*event.Event {
	b.peeked = true
	return b.in
}

// Ordered reports whether the pipeline keeps its events in order.
func (b *Batch) Ordered() bool { return b.ordered }

// halted reports whether the filter is to visit no more events for now.
func (b *Batch) halted() bool {
	return b.expand != nil || b.grown() && !b.peeked && len(b.out) > 0 || b.ctx.Err() != nil
}

func (b *Batch) grown() bool { return eventOps.Allocated(b.Arena) > b.ceiling }

func (b *Batch) enter() *event.Event {
	b.current, b.in = b.in[0], b.in[1:]
	b.out = append(b.out, b.current)
	b.children, b.visiting = len(b.out), true
	return b.current
}

func (b *Batch) leave() {
	b.visiting = false
	if b.removed || b.interrupted || b.expand != nil || len(b.out) > b.children {
		b.reshape()
		return
	}
	b.current = nil
}

// reshape ends a visit that did more than change the event. One that is not finished leaves the
// event in current.
func (b *Batch) reshape() {
	children := b.out[b.children:]
	if b.ordered {
		eventOps.Follow(b.current, children, b.born)
	}
	b.born += len(children)
	if b.expand != nil || b.interrupted && !b.removed {
		b.out = append(b.out[:b.children-1], children...)
		return
	}
	if b.ordered && b.born > 0 {
		eventOps.Lead(b.current)
	}
	if b.removed {
		b.out = append(b.out[:b.children-1], children...)
	}
	b.current, b.born, b.removed, b.interrupted = nil, 0, false, false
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
	if b.decorate == nil {
		return nil
	}
	return b.decorate(e)
}

// Fail tags and counts e, which still goes on. The engine logs err, at a limited rate; pass nil
// for a failure that is routine, such as a pattern that did not match.
//
// Once the context of Process has ended, the failure may be only that. The event being visited
// then gets no tag, and comes to this filter again at the next start.
func (b *Batch) Fail(e *event.Event, err error, tags ...string) {
	if e == b.current && b.ctx.Err() != nil {
		b.interrupted = true
		return
	}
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
	eventOps.MoveTo(e, b.Arena)
	b.out = append(b.out, e)
}

// Expand ends the visit of an event that may become any number of others. It calls step, which
// emits one, until step returns false. The calls may go on after Process has returned, as memory
// allows. If a stop comes between two of them, the event comes to this filter again at the next
// start, as step has left it.
func (b *Batch) Expand(step func() (more bool)) {
	b.expand = nil
	for emitted := len(b.out); step(); emitted = len(b.out) {
		for _, e := range b.out[emitted:] {
			b.ceiling -= e.Size() // they may share their text, but a spill or a queue writes it for each
		}
		if b.grown() || b.ctx.Err() != nil {
			b.expand = step
			return
		}
	}
}
