package delivery

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/backoff"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/plugin"
)

// verdict sorts the events of one call of Send by what happens to them next.
type verdict struct {
	sent                   int // how many of the events the call took
	delivered, dead, again []*event.Event
	reasons                []error // one for each dead event
	failure                error   // why some are to be retried
	wait                   time.Duration
	due                    time.Duration // the soonest that a postponed event is due, or 0
	split                  bool          // some are to be sent again at once, in smaller parts
	declined               bool          // the output returned ErrWouldBlock
}

// attempt sends until every event is resolved or the output fails. It reports whether there are
// events to retry, and how long to wait first, which is 0 only after ErrWouldBlock.
func (f *Flight) attempt() (wait time.Duration, again bool) {
	s := f.sender
	if f.passage.Turn.Wait(s.ctx) != nil {
		return 0, false
	}
	s.mu.Lock()
	events := f.unresolved
	s.mu.Unlock()
	for len(events) > 0 {
		v := f.send(events[:min(f.limit, len(events))])
		if v.declined {
			return 0, true
		}
		if len(v.dead) > 0 && s.DeadLetter(s.ctx, v.dead, v.reasons) != nil {
			return 0, false
		}
		events = events[v.sent:]
		switch {
		case len(v.again) == 0:
		case v.failure != nil && !s.Ordered: // so that events which always fail hold up no others
			events = slices.Concat(events, v.again)
		default:
			events = slices.Concat(v.again, events)
		}
		if !f.resolve(&v, events) {
			return 0, false
		}
		if v.split {
			f.limit = (v.sent + 1) / 2
		}
		if v.failure != nil && len(v.again) > 0 {
			f.attempts++
			if v.due > 0 {
				return v.due, true
			}
			return max(v.wait, backoff.Delay(s.policy.FirstBackoff, s.policy.MaxBackoff, f.attempts)), true
		}
	}
	return 0, false
}

func (f *Flight) send(events []*event.Event) (v verdict) {
	s := f.sender
	call := Call{Events: events, Retries: f.attempts, Results: plugin.Results{Ordered: s.Ordered}}
	if s.policy.InFlight > 0 {
		f.passage.Attach(&call.Results)
	}
	s.driver.Make(s.ctx, &call)
	v.sent = len(call.Events)
	if call.Clean() {
		v.delivered = call.Events
		return v
	}
	if f.passage.OnWorker && errors.Is(call.Err, ErrWouldBlock) {
		return verdict{declined: true}
	}
	for i, e := range call.Events {
		fate, err := call.Fate(i)
		switch {
		case fate == Delivered:
			v.delivered = append(v.delivered, e)
		case fate == Rejected:
			v.dead, v.reasons = append(v.dead, e), append(v.reasons, err)
		case fate == Divided:
			v.again, v.split = append(v.again, e), true
		case s.policy.MaxAttempts > 0 && f.attempts+1 >= s.policy.MaxAttempts:
			v.failure = err
			v.dead, v.reasons = append(v.dead, e), append(v.reasons, fmt.Errorf("gave up after %d attempts: %w", f.attempts+1, err))
		default:
			v.again, v.failure = append(v.again, e), err
			if later, ok := errors.AsType[*PostponedError](err); ok {
				v.due = min(cmp.Or(v.due, later.Wait), later.Wait)
			} else if throttled, ok := errors.AsType[*plugin.ThrottledError](err); ok {
				v.wait = max(v.wait, min(throttled.Wait, MaxThrottleWait))
			}
		}
	}
	return v
}

// MaxThrottleWait keeps a destination's mistaken Retry-After from stopping the pipeline for long.
const MaxThrottleWait = 5 * time.Minute

// resolve ends the delivered and dead events. It reports false if Abandon took them meanwhile.
func (f *Flight) resolve(v *verdict, unresolved []*event.Event) bool {
	s := f.sender
	s.mu.Lock()
	abandoned := s.ctx.Err() != nil
	if !abandoned {
		f.unresolved = unresolved
	}
	s.mu.Unlock()
	if abandoned {
		return false
	}
	s.Counters.Out.Add(int64(len(v.delivered)))
	if len(v.dead) > 0 {
		s.health.rejected(v.reasons[0])
		s.Counters.Failed.Add(int64(len(v.dead)))
		if n := s.rejected.Allow(len(v.dead)); n > 0 {
			s.Log.Warn("events cannot be delivered", "events", n, "reason", v.reasons[0])
		}
	}
	if v.failure != nil {
		s.health.failed(v.failure, s.Log)
	} else if !v.split {
		s.health.succeeded(s.Log)
	}
	eventops.Release(v.delivered, nil)
	eventops.Release(v.dead, nil)
	return true
}
