package plugin

import (
	"context"
	"errors"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/private"
)

// Output is a destination. It has no retry loop and no hidden queue: the engine owns retry,
// backoff and dead letters, and so knows every output's health.
type Output interface {
	// Send makes one attempt, within ctx's deadline. It only reads the events, keeps none, and may
	// be called concurrently. Its error is the outcome of each event that it did not Set in r, so
	// nil means that those are delivered: they would survive our own crash.
	Send(ctx context.Context, events []*event.Event, r *Results) error
}

// Policy tells the engine how to drive an output. Zero fields take the engine's defaults.
//
// Unless an output is Local, the engine tunes how many calls of Send run at once and how many events
// each gets, from how long they take and how they end. It works best if a call is one request.
type Policy struct {
	// Timeout is the deadline of one attempt (default 60 s); negative means none.
	Timeout time.Duration
	// MaxAttempts dead-letters an event after that many (default: never give up). A shard's event
	// goes to the other shards first.
	MaxAttempts int
	// FirstBackoff doubles up to MaxBackoff between attempts (default 100 ms and 30 s).
	FirstBackoff, MaxBackoff time.Duration
	// MaxEvents is the most events that one call of Send may get, where the destination has such a
	// limit. For a limit in bytes, return ErrTooLarge: the engine then keeps later batches smaller.
	MaxEvents int
	// MaxInFlight is the most calls of Send that may run at once, such as the size of a pool.
	MaxInFlight int
	// PerEvent marks an output that makes a request for each event. Unless order is kept, each call
	// of Send then gets one event, so that the engine tunes the number of those requests.
	PerEvent bool
	// InFlight is for an output that writes several batches to one connection before the first is
	// confirmed. It multiplies the batches that may be under way at the start (default 1), which is
	// otherwise the number of workers. Where order is kept, each still waits for the one before it.
	InFlight int
	// Local marks an output that is bound by CPU rather than by a peer, such as a file. Its first
	// attempt runs on the worker, while the events are still in that core's cache.
	Local bool
}

// Policied is an output that does not take the default Policy.
type Policied interface {
	Policy() Policy
}

// Prober is an output that can check its destination without sending an event. A spare shard gets no
// events, so this is all that is known of it until it is needed.
type Prober interface {
	// Probe returns, within ctx, why events could not be delivered just now, or nil if it sees no
	// reason. It may run beside Send. It returns errors.ErrUnsupported itself if it can never tell.
	Probe(ctx context.Context) error
}

// Results holds the outcomes that differ from event to event in one attempt. An outcome is nil
// (delivered), Rejected, Throttled, ErrTooLarge, or any other error, which means "retry". It is
// not safe for concurrent use.
type Results struct {
	// Ordered tells the output that the events must arrive in their order.
	Ordered bool

	passage  any
	outcomes []outcome
}

type outcome struct {
	err error
	set bool
}

// Private is for Sluice's own engine, which alone can make a Key.
func (r *Results) Private(private.Key) *any { return &r.passage }

// Set records the outcome of the event at index i.
func (r *Results) Set(i int, err error) {
	if i >= len(r.outcomes) {
		r.outcomes = append(r.outcomes, make([]outcome, i+1-len(r.outcomes))...)
	}
	r.outcomes[i] = outcome{err, true}
}

// Outcome returns the outcome of the event at index i, given what Send returned.
func (r *Results) Outcome(i int, rest error) error {
	if i < len(r.outcomes) && r.outcomes[i].set {
		return r.outcomes[i].err
	}
	return rest
}

// Empty reports whether Set was never called.
func (r *Results) Empty() bool { return len(r.outcomes) == 0 }

// ErrTooLarge is the outcome of events whose request was too large. The engine sends them again
// in halves, and dead-letters one that is too large alone.
var ErrTooLarge = errors.New("too large for the destination")

// Divisible wraps an error that one event of the batch caused, without saying which. It keeps the
// text of err, and the engine treats it as ErrTooLarge, which finds that event.
func Divisible(err error) error { return divisible{err} }

type divisible struct{ error }

func (d divisible) Unwrap() []error { return []error{d.error, ErrTooLarge} }

// RejectedError is the outcome of an event that no retry can help. It is dead-lettered, and does
// not count against the output's health.
type RejectedError struct{ Err error }

func (e *RejectedError) Error() string { return e.Err.Error() }
func (e *RejectedError) Unwrap() error { return e.Err }

// Rejected wraps err in a RejectedError.
func Rejected(err error) error { return &RejectedError{err} }

// ThrottledError is the outcome of an event that the destination asked to get later. Wait is how
// much later, or 0 if it did not say.
type ThrottledError struct {
	Err  error
	Wait time.Duration
}

func (e *ThrottledError) Error() string { return e.Err.Error() }
func (e *ThrottledError) Unwrap() error { return e.Err }

// Throttled wraps err in a ThrottledError. It is how an output says that the destination is well but
// has pushed back, as with HTTP 429 or Retry-After. The engine then sends less at once, and does not
// eject a shard. Any other error that is retried, such as a timeout or HTTP 503, makes it send less
// too, but also counts against the destination's health.
func Throttled(err error, wait time.Duration) error { return &ThrottledError{err, wait} }
