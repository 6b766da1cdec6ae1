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
	failures               []int   // one for each of again, if attempts are limited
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
		last := v.failure != nil && !s.Ordered // so that events which always fail hold up no others
		events = requeue(events[v.sent:], v.again, last)
		if f.failures != nil {
			f.failures = requeue(f.failures[v.sent:], v.failures, last)
		}
		if !f.resolve(&v, events) {
			return 0, false
		}
		f.adjustLimit(&v)
		if v.failure != nil && len(v.again) > 0 {
			f.attempts++
			if v.due > 0 {
				return v.due, true
			}
			failures := f.attempts
			if f.failures != nil {
				failures = slices.Max(v.failures)
			}
			return max(v.wait, backoff.Delay(s.policy.FirstBackoff, s.policy.MaxBackoff, failures)), true
		}
	}
	return 0, false
}

// adjustLimit halves the calls until the event at fault is found, and then lets them grow again.
func (f *Flight) adjustLimit(v *verdict) {
	switch {
	case v.split:
		f.limit = (v.sent + 1) / 2
		f.regrows = false
	case v.sent == 1 && len(v.dead) == 1:
		f.regrows = true
	case f.regrows && len(v.delivered) == f.limit:
		f.limit *= 2
	}
}

// requeue puts what is to be sent again before the rest, or last.
func requeue[T any](rest, again []T, last bool) []T {
	switch {
	case len(again) == 0:
		return rest
	case last:
		return slices.Concat(rest, again)
	}
	return slices.Concat(again, rest)
}

// sendAgain notes that the event at index i of the call stays in the flight.
func (f *Flight) sendAgain(v *verdict, i int, e *event.Event) {
	v.again = append(v.again, e)
	if f.failures != nil {
		v.failures = append(v.failures, f.failures[i])
	}
}

// countFailure counts one of the event at index i of the call, and reports whether it was its last attempt.
func (f *Flight) countFailure(i int) bool {
	if f.failures == nil {
		return false
	}
	f.failures[i]++
	return f.failures[i] >= f.sender.policy.MaxAttempts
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
			v.split = true
			f.sendAgain(&v, i, e)
		case f.countFailure(i):
			v.failure = err
			v.dead, v.reasons = append(v.dead, e), append(v.reasons, fmt.Errorf("gave up after %d attempts: %w", f.failures[i], err))
		default:
			v.failure = err
			f.sendAgain(&v, i, e)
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
	if s.Counters.CountsBytes {
		s.Counters.Bytes.Add(eventops.PackedSize(v.delivered))
	}
	if len(v.dead) > 0 {
		s.health.rejected(v.reasons[0])
		s.Counters.Failed.Add(int64(len(v.dead)))
		if n := s.rejected.Allow(len(v.dead)); n > 0 {
			s.Log.Warn("events cannot be delivered", "events", n, "reason", v.reasons[0])
		}
	}
	if v.failure != nil {
		s.Counters.Retried.Add(int64(len(v.again)))
		s.health.failed(v.failure, len(v.again) > 0, s.Log)
	} else if !v.split {
		s.health.succeeded(s.Log)
	}
	eventops.Release(v.delivered, nil)
	eventops.Release(v.dead, nil)
	return true
}
