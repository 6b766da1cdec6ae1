package event

import "sync/atomic"

// ack counts the events that stand for one thing received: a request, a run of lines, a queue's
// record. Each event holds one share, a copy takes another, and a share is released when its
// event ends: delivered, dead-lettered, dropped, or safe in a durable queue. Releasing the last
// share reports the outcome, which is the first failure if there was any.
type ack struct {
	shares     atomic.Int64
	failure    atomic.Pointer[error]
	reported   atomic.Bool
	done       func(error)
	replayable bool
	awaited    bool
	mark       any // see Mark
}

// Bind gives the events, which must not be empty or bound already, one acknowledgement. done may
// be nil; it runs once, on the goroutine that ends the last event, and must not block.
// replayable says that the source sends the events again unless done gets nil.
func Bind(events []*Event, replayable bool, done func(error)) {
	shared := &ack{done: done, replayable: replayable}
	shared.shares.Store(int64(len(events)))
	for _, e := range events {
		e.ack = shared
	}
}

// BindAwaited is Bind for a sender that waits for the acknowledgement, such as an HTTP client,
// and so is held back for as long as it is withheld. Such events are replayable.
func BindAwaited(events []*Event, done func(error)) {
	Bind(events, true, done)
	events[0].ack.awaited = true
}

// Watch calls ended as the events, and every copy made from now on, end. n is how many of the
// given events a call covers. Their own acknowledgements follow after it.
func (ops) Watch(events []*Event, ended func(n int, err error)) {
	for len(events) > 0 {
		parent, n := run(events)
		Bind(events[:n], parent != nil && parent.replayable, func(err error) {
			ended(n, err)
			parent.release(n, err)
		})
		if parent != nil {
			events[0].ack.awaited, events[0].ack.mark = parent.awaited, parent.mark
		}
		events = events[n:]
	}
}

// Mark is Watch that also gives the events a mark. Their copies and the events that are made from
// them share it, and it lasts until they end or are stored.
func (ops) Mark(events []*Event, mark any, ended func(n int, err error)) {
	engine.Watch(events, ended)
	for len(events) > 0 {
		ack, n := run(events)
		ack.mark = mark
		events = events[n:]
	}
}

// MarkOf returns the event's latest mark, or nil.
func (ops) MarkOf(e *Event) any {
	if e.ack == nil {
		return nil
	}
	return e.ack.mark
}

// Retain takes one more share for each event, for when the same events go to a second reader.
func (ops) Retain(events []*Event) {
	for len(events) > 0 {
		ack, n := run(events)
		ack.retain(n)
		events = events[n:]
	}
}

// Release ends one share of each event. An error says that they were given up, not finished.
func (ops) Release(events []*Event, err error) {
	for len(events) > 0 {
		ack, n := run(events)
		ack.release(n, err)
		events = events[n:]
	}
}

// Inherit makes e, a new event without an acknowledgement, take a share of parent's.
func (e *Event) Inherit(parent *Event) {
	e.ack = parent.ack
	e.ack.retain(1)
}

// Unbound reports whether the event has no acknowledgement.
func (ops) Unbound(e *Event) bool { return e.ack == nil }

// Replayable reports whether the event's source would send it again if it were given up.
func (e *Event) Replayable() bool { return e.ack != nil && e.ack.replayable }

// Awaited reports whether a sender is waiting for the event to end.
func (e *Event) Awaited() bool { return e.ack != nil && e.ack.awaited }

// run returns the first event's acknowledgement and how many events in a row share it.
func run(events []*Event) (*ack, int) {
	ack, n := events[0].ack, 1
	for n < len(events) && events[n].ack == ack {
		n++
	}
	return ack, n
}

func (a *ack) retain(n int) {
	if a != nil {
		a.shares.Add(int64(n))
	}
}

func (a *ack) release(n int, err error) {
	if a == nil {
		return
	}
	if err != nil {
		failure := err
		a.failure.CompareAndSwap(nil, &failure)
	}
	left := a.shares.Add(-int64(n))
	if left < 0 {
		panic("event: an acknowledgement was released more often than it was retained")
	}
	// An output that a shutdown left behind may still copy events that have ended.
	if left > 0 || a.done == nil || a.reported.Swap(true) {
		return
	}
	if failure := a.failure.Load(); failure != nil {
		a.done(*failure)
		return
	}
	a.done(nil)
}
