package delivery

import (
	"cmp"
	"context"
	"math"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/internal/delivery/tune"
	"github.com/sluice/sluice/internal/monitor"
	"github.com/sluice/sluice/internal/private"
	"github.com/sluice/sluice/plugin"
)

// Tunable says how much an output may be given. It is the output's tuner, or the output itself if
// that has shards, since each of those has a tuner of its own.
type Tunable interface {
	// Tune gives the values to start from, before any call.
	Tune(tune.Settings)
	// Limits returns the most calls that may be under way, and the most events for a new one.
	Limits() (inFlight, size int)
}

// Driver makes the calls of one output or shard, as its tuner allows, and counts them. It is safe
// for concurrent use, once Tune has been called or if it never is.
type Driver struct {
	Policy plugin.Policy

	output plugin.Output
	limits Tunable     // nil before Tune
	tuner  *tune.Tuner // nil unless the output waits on a destination of its own

	sending                       monitor.Stopwatch
	inFlight, took                atomic.Int64
	requests, throttled, rejected atomic.Int64
}

// NewDriver returns a driver that follows the output's Policy, but for the attempts and waits that
// the user has written.
func NewDriver(o plugin.Output, written plugin.Policy) *Driver {
	p := PolicyOf(o)
	p.MaxAttempts = cmp.Or(written.MaxAttempts, p.MaxAttempts)
	p.FirstBackoff = cmp.Or(written.FirstBackoff, p.FirstBackoff)
	p.MaxBackoff = max(cmp.Or(written.MaxBackoff, p.MaxBackoff), p.FirstBackoff)
	return &Driver{Policy: p, output: o}
}

// Tune implements Tunable. The limits of a local output stay where they start.
func (d *Driver) Tune(s tune.Settings) {
	if parent, ok := d.output.(Tunable); ok {
		d.limits = parent
	} else if d.Policy.Local {
		d.limits = tune.New(d.Policy)
	} else {
		d.tuner = tune.New(d.Policy)
		d.limits = d.tuner
	}
	d.limits.Tune(s)
}

// UntunedRoom is the room of an output that no Sender drives.
const UntunedRoom = 64

// Limits implements Tunable.
func (d *Driver) Limits() (inFlight, size int) {
	if d.limits == nil {
		return UntunedRoom, math.MaxInt
	}
	return d.limits.Limits()
}

// Cut returns how many of the events one call would take, given how often they have failed.
func (d *Driver) Cut(events, retries int) int {
	if d.tuner == nil {
		return min(events, cmp.Or(d.Policy.MaxEvents, math.MaxInt))
	}
	return d.tuner.Cut(events, retries)
}

// PushedBack reports whether the output is getting less because its destination refused requests.
func (d *Driver) PushedBack() bool { return d.tuner != nil && d.tuner.PushedBack() }

// Make waits until the tuner allows the call, shortens its Events to what that allows, and makes it
// within the Policy's timeout. A panic becomes the call's Err.
func (d *Driver) Make(ctx context.Context, c *Call) {
	if d.tuner == nil {
		c.Events = c.Events[:d.Cut(len(c.Events), c.Retries)]
		d.send(ctx, c)
		return
	}
	var request tune.Request
	request, c.Err = d.tuner.Begin(ctx, len(c.Events), c.Retries)
	if c.Err != nil {
		return
	}
	c.Events, c.grown = c.Events[:request.Events], request.Grown
	d.tuner.End(request, d.send(ctx, c))
}

func (d *Driver) send(ctx context.Context, c *Call) tune.Result {
	if d.Policy.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, d.Policy.Timeout)
		defer cancel()
	}
	start := monitor.Clock()
	d.inFlight.Add(1)
	d.sending.Start(start)
	c.panicked, c.Err = private.Guard(func() error { return d.output.Send(ctx, c.Events, &c.Results) })
	d.took.Add(int64(d.sending.Stop() - start))
	d.inFlight.Add(-1)
	d.requests.Add(1)
	result := c.result()
	if result.Rejected > 0 {
		d.rejected.Add(int64(result.Rejected))
	}
	if result.Throttled {
		d.throttled.Add(1)
	}
	return result
}

// Traffic describes the calls so far, and what the tuner has chosen.
func (d *Driver) Traffic() monitor.Traffic {
	t := monitor.Traffic{
		Requests: d.requests.Load(), Throttled: d.throttled.Load(), Rejected: d.rejected.Load(),
		Sending: d.sending.Total(), Took: time.Duration(d.took.Load()), InFlight: int(d.inFlight.Load()),
	}
	if d.tuner != nil {
		t.Tuning = d.tuner.Tuning()
	}
	return t
}
