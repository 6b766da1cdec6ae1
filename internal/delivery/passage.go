package delivery

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/sluice/sluice/internal/private"
	"github.com/sluice/sluice/plugin"
)

// Passage is what an output that drives other outputs needs to know about the batch in hand. It
// comes with the Results of each attempt of an output whose Policy sets InFlight.
type Passage struct {
	// Turn is nil unless order is kept. The next batch is not sent until this one has ended, or the
	// output has called Pass.
	Turn *Turn
	// Notes last from one attempt to the next. They are the output's own.
	Notes *sync.Map
	// OnWorker says that the attempt holds up a worker, as the first one of a Local output does. The
	// output may then return ErrWouldBlock.
	OnWorker bool
}

// ErrWouldBlock declines an attempt on a worker before any event is sent. The Sender makes it in
// the background instead, and counts no failure.
var ErrWouldBlock = errors.New("the attempt would hold up a worker")

// Attach gives the passage to the attempt whose results r takes.
func (p *Passage) Attach(r *plugin.Results) { *r.Private(private.Key{}) = p }

// PassageOf returns the passage of the attempt whose results r takes, or else one for a lone attempt.
func PassageOf(r *plugin.Results) Passage {
	if p, ok := (*r.Private(private.Key{})).(*Passage); ok {
		return *p
	}
	return Passage{Notes: new(sync.Map)}
}

// Line puts batches in order although each has a goroutine of its own. The zero Line is empty,
// and its owner guards it.
type Line struct{ last chan struct{} }

// Join returns the turn after all those so far. Pass must be called on it in the end.
func (l *Line) Join() *Turn {
	t := &Turn{after: l.last, passed: make(chan struct{})}
	l.last = t.passed
	return t
}

// Turn is a place in a Line. A nil Turn never waits.
type Turn struct {
	after, passed chan struct{}
	once          sync.Once
}

// Wait returns once the turn before has been passed, or with ctx's error.
func (t *Turn) Wait(ctx context.Context) error {
	if t == nil || t.after == nil {
		return nil
	}
	select {
	case <-t.after:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Pass lets the next batch go. It may be called more than once.
func (t *Turn) Pass() {
	if t != nil {
		t.once.Do(func() { close(t.passed) })
	}
}

// PostponedError is the outcome of an event whose output knows when the next attempt is due. Wait
// takes the place of the Sender's backoff.
type PostponedError struct {
	Err  error
	Wait time.Duration
}

func (e *PostponedError) Error() string { return e.Err.Error() }
func (e *PostponedError) Unwrap() error { return e.Err }

// PolicyOf returns the output's Policy with the defaults filled in.
func PolicyOf(o plugin.Output) (p plugin.Policy) {
	if policied, ok := o.(plugin.Policied); ok {
		p = policied.Policy()
	}
	p.FirstBackoff = cmp.Or(p.FirstBackoff, 100*time.Millisecond)
	p.MaxBackoff = max(cmp.Or(p.MaxBackoff, 30*time.Second), p.FirstBackoff)
	p.Timeout = cmp.Or(p.Timeout, time.Minute)
	return p
}
