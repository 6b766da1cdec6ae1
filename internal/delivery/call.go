package delivery

import (
	"context"
	"errors"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/delivery/tune"
	"github.com/sluice/sluice/internal/private"
	"github.com/sluice/sluice/plugin"
)

// Call is one call of an output's Send.
type Call struct {
	Events  []*event.Event
	Results plugin.Results
	// Err is the outcome of the events that have none in Results.
	Err      error
	panicked bool
}

// Fate is what a Call means for one event.
type Fate int

// The fates.
const (
	Delivered Fate = iota
	Rejected       // no retry can help
	Divided        // it is to be sent again at once, in a smaller batch
	Failed         // it may be retried
)

// Make calls Send, under a deadline if timeout is positive. A panic becomes Err.
func (c *Call) Make(ctx context.Context, o plugin.Output, timeout time.Duration, meter *tune.Meter) {
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	meter.Begin()
	c.panicked, c.Err = private.Guard(func() error { return o.Send(ctx, c.Events, &c.Results) })
	meter.End(c.result())
}

func (c *Call) result() (r tune.Result) {
	if c.Clean() {
		return r
	}
	for i := range c.Events {
		fate, err := c.Fate(i)
		_, throttled := errors.AsType[*plugin.ThrottledError](err)
		r.Throttled = r.Throttled || throttled
		if fate == Rejected {
			r.Rejected++
		}
	}
	return r
}

// Clean reports whether the output had nothing to say, so that every event is delivered.
func (c *Call) Clean() bool { return c.Err == nil && c.Results.Empty() }

// Fate returns that of the event at index i, and its cause.
func (c *Call) Fate(i int) (Fate, error) {
	err := c.Results.Outcome(i, c.Err)
	_, rejected := errors.AsType[*plugin.RejectedError](err)
	// Halving also finds the one event that makes an output panic.
	divisible := errors.Is(err, plugin.ErrTooLarge) || c.panicked && errors.Is(err, c.Err)
	switch {
	case err == nil:
		return Delivered, nil
	case rejected || divisible && len(c.Events) == 1:
		return Rejected, err
	case divisible:
		return Divided, err
	}
	return Failed, err
}
