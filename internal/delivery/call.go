package delivery

import (
	"errors"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/delivery/tune"
	"github.com/sluice/sluice/plugin"
)

// Call is one call of an output's Send, which a Driver makes.
type Call struct {
	Events []*event.Event
	// Retries is how often the events have failed before.
	Retries int
	Results plugin.Results
	// Err is the outcome of the events that have none in Results.
	Err error

	panicked bool
	grown    bool // it has more events than it would have without tuning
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

// Clean reports whether the output had nothing to say, so that every event is delivered.
func (c *Call) Clean() bool { return c.Err == nil && c.Results.Empty() }

// Fate returns that of the event at index i, and its cause.
func (c *Call) Fate(i int) (Fate, error) {
	err := c.Results.Outcome(i, c.Err)
	if err == nil {
		return Delivered, nil
	}
	_, rejected := errors.AsType[*plugin.RejectedError](err)
	ofWholeCall := errors.Is(err, c.Err)
	// Halving also finds the one event that makes an output panic.
	divisible := errors.Is(err, plugin.ErrTooLarge) || c.panicked && ofWholeCall
	switch {
	// Tuning must cost no events. The call may be rejected for its size, or for one bad event.
	case rejected && ofWholeCall && c.grown:
		return Divided, err
	case rejected || divisible && len(c.Events) == 1:
		return Rejected, err
	case divisible:
		return Divided, err
	}
	return Failed, err
}

// result sums up the fates.
func (c *Call) result() (r tune.Result) {
	if c.Clean() {
		return r
	}
	for i := range c.Events {
		switch fate, err := c.Fate(i); fate {
		case Rejected:
			r.Rejected++
			r.TooLarge = r.TooLarge || len(c.Events) == 1 && errors.Is(err, plugin.ErrTooLarge)
		case Divided:
			r.TooLarge = true
		case Failed:
			_, throttled := errors.AsType[*plugin.ThrottledError](err)
			r.Failed, r.Throttled = r.Failed+1, r.Throttled || throttled
		}
	}
	return r
}
