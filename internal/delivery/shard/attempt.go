package shard

import (
	"context"
	"errors"
	"fmt"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/delivery"
	"github.com/sluice/sluice/plugin"
)

// attempt is the use of one lease.
type attempt struct {
	*job
	lease
	report
	left part // the events that are still unresolved
}

// attempt sends events to the lease's shard as its own Policy says, ends the lease, and returns
// those that are unresolved.
func (j *job) attempt(l lease, p part) part {
	a := attempt{job: j, lease: l}
	a.excused = true
	for len(p.events) > 0 {
		p = a.send(p)
	}
	j.group.release(l, a.report)
	if a.left.cause != nil {
		a.left.cause = fmt.Errorf("%s: %w", l.member.ID, a.left.cause)
	}
	return a.left
}

// send calls the shard with as many events as it takes at once, and returns the rest. It calls again
// with each half of what was too large for the shard or made it panic.
func (a *attempt) send(p part) (rest part) {
	if a.left.cause != nil { // the call before this one failed
		for i := range p.events {
			a.left.take(&p, i)
		}
		return part{}
	}
	call := a.call(p.events)
	if len(call.Events) < len(p.events) {
		rest = p.cut(len(call.Events))
	}
	if call.Clean() {
		a.delivered += len(p.events)
		return rest
	}
	a.group.mu.Lock()
	successes := a.member.successes
	a.group.mu.Unlock()
	var large part
	for i := range p.events {
		fate, err := call.Fate(i)
		switch {
		case fate == delivery.Delivered:
			a.delivered++
		case fate == delivery.Failed || spentBelow(err):
			a.fail(&p, i, err, successes)
		case fate == delivery.Rejected:
			a.set(&p, i, plugin.Rejected(fmt.Errorf("%s: %w", a.member.ID, err)))
		default:
			large.take(&p, i)
		}
	}
	for size := (len(p.events) + 1) / 2; len(large.events) > 0; {
		n := min(size, len(large.events))
		n -= len(a.send(part{events: large.events[:n], places: large.places[:n]}).events)
		large.events, large.places = large.events[n:], large.places[n:]
	}
	return rest
}

func (a *attempt) call(events []*event.Event) *delivery.Call {
	call := &delivery.Call{Events: events, Results: plugin.Results{Ordered: a.results.Ordered}}
	call.Retries = a.retries(a.member, events[0])
	if call.Err = a.turn.Wait(a.ctx); call.Err != nil {
		return call
	}
	if a.turn != nil {
		a.passage.MarkMovable()
	}
	if a.member.Policy.InFlight > 0 {
		passage := delivery.Passage{Turn: a.turn, Notes: a.passage.Notes}
		passage.Attach(&call.Results)
	}
	a.member.Make(a.ctx, call)
	return call
}

// pairing is the key of a history in the batch's notes. One with no event marks a shard that some
// event is spent on.
type pairing struct {
	*member
	*event.Event
}

// history is how often an event has failed on a shard, and that shard's successes at the first time.
type history struct {
	tries     int
	successes int64
	spent     bool // it has had all the attempts that the shard allows
}

// retries returns how often the event has failed on the shard.
func (j *job) retries(m *member, e *event.Event) int {
	note, failed := j.passage.Notes.Load(pairing{m, e})
	if !failed {
		return 0
	}
	return note.(*history).tries
}

// fail notes that the event at index i is to be retried, unless it has run out of attempts on every
// shard that could take it.
func (a *attempt) fail(p *part, i int, err error, successes int64) {
	m, last := a.member, spentBelow(err)
	if last {
		err = errors.Unwrap(err) // which is no longer a rejection
	}
	if !errors.Is(a.ctx.Err(), context.Canceled) { // which is no fault of the shard's
		note, _ := a.passage.Notes.LoadOrStore(pairing{m, p.events[i]}, &history{successes: successes})
		h := note.(*history)
		h.tries++
		if throttled, ok := errors.AsType[*plugin.ThrottledError](err); !ok {
			a.failure, a.excused = err, a.excused && h.successes < successes
		} else if a.throttled == nil || throttled.Wait > a.throttled.Wait {
			a.throttled = throttled
		}
		if h.tries == m.Policy.MaxAttempts || last {
			h.spent = true
			a.passage.Notes.Store(pairing{member: m}, nil)
		}
		if h.spent && a.spentEverywhere(p.events[i]) {
			a.set(p, i, plugin.Rejected(spentError{fmt.Errorf("%s: gave up after %d attempts: %w", m.ID, h.tries, err)}))
			return
		}
		a.left.tries = max(a.left.tries, h.tries)
	}
	a.left.take(p, i)
	a.left.cause = err
}
