package delivery_test

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/delivery"
	"github.com/sluice/sluice/internal/delivery/tune"
	"github.com/sluice/sluice/internal/monitor"
	"github.com/sluice/sluice/plugin"
)

const ms = time.Millisecond

var errBusy = errors.New("busy")

// model describes a destination. Its zero fields are no limit.
type model struct {
	policy plugin.Policy
	// A request takes latency, and perEvent for each event, and then up to jitter of that more or less.
	latency, perEvent time.Duration
	jitter            float64
	// threads serve requests, and the others wait. Past concurrency they are refused.
	threads, concurrency int
	// The limits for a second allow a burst of that much. With window they start afresh each second.
	requestRate, eventRate float64
	window                 bool
	// chance is the share of requests that are refused for no reason.
	chance float64
	// refusal is the outcome of a refused request (default: throttled).
	refusal error
	// fault, unless it returns nil, is the outcome of a request.
	fault func(events []*event.Event) error
}

// atMost is the fault of a destination that takes no more events than that in one request.
func atMost(most int, outcome error) func([]*event.Event) error {
	return func(events []*event.Event) error {
		if len(events) > most {
			return outcome
		}
		return nil
	}
}

// destination is an output that behaves as its model says, on simulated time.
type destination struct {
	model
	serving chan struct{}

	mu                         sync.Mutex
	random                     *rand.Rand
	tokens                     float64
	filled                     time.Time
	active, peak, largest      int
	requests, refused, arrived int
	seen                       func(events []*event.Event)
}

func (m model) start() *destination {
	return &destination{model: m, serving: make(chan struct{}, cmp.Or(m.threads, 1<<20)), random: rand.New(rand.NewPCG(1, 2))}
}

func (d *destination) Policy() plugin.Policy { return d.policy }

func (d *destination) do(change func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	change()
}

func (d *destination) Send(_ context.Context, events []*event.Event, _ *plugin.Results) error {
	took, err := d.admit(events)
	if err != nil {
		time.Sleep(ms)
		return err
	}
	d.serving <- struct{}{}
	time.Sleep(took)
	<-d.serving
	d.do(func() { d.active, d.arrived = d.active-1, d.arrived+len(events) })
	return nil
}

func (d *destination) admit(events []*event.Event) (time.Duration, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.requests++
	if d.fault != nil {
		if err := d.fault(events); err != nil {
			d.refused++
			return 0, err
		}
	}
	if d.concurrency > 0 && d.active >= d.concurrency || d.random.Float64() < d.chance || !d.spend(len(events)) {
		d.refused++
		return 0, cmp.Or(d.refusal, plugin.Throttled(errBusy, 0))
	}
	d.active++
	d.peak, d.largest = max(d.peak, d.active), max(d.largest, len(events))
	if d.seen != nil {
		d.seen(events)
	}
	took := d.latency + d.perEvent*time.Duration(len(events))
	return time.Duration(float64(took) * (1 + d.jitter*(2*d.random.Float64()-1))), nil
}

// spend reports whether the rate limit allows a request.
func (d *destination) spend(events int) bool {
	rate, cost, now := d.requestRate, 1.0, time.Now()
	if d.eventRate > 0 {
		rate, cost = d.eventRate, float64(events)
	}
	if d.window {
		now = now.Truncate(time.Second)
	}
	d.tokens, d.filled = min(d.tokens+rate*now.Sub(d.filled).Seconds(), rate), now
	if rate > 0 && d.tokens < cost {
		return false
	}
	d.tokens -= cost
	return true
}

// eventBytes is what the rig says that an event weighs. It makes the largest request 4,000 events.
const eventBytes = 2097

// rig stands in for the workers above an output.
type rig struct {
	*delivery.Sender
	memory *budget.Budget
	dead   atomic.Int64
	given  int
}

func defaults() tune.Settings { return tune.Settings{InFlight: 2, BatchSize: 125} }

func newRig(o plugin.Output, s tune.Settings, memory int64) *rig {
	r := &rig{memory: budget.New(memory)}
	r.Sender = delivery.NewSender(delivery.Config{
		Output: o, Settings: s, Counters: new(monitor.Vertex), Log: slog.New(slog.DiscardHandler),
		Account: r.memory.Account(budget.Holder{Use: budget.Working}),
		DeadLetter: func(_ context.Context, events []*event.Event, _ []error) error {
			r.dead.Add(int64(len(events)))
			return nil
		},
	})
	return r
}

func (r *rig) give(events []*event.Event) {
	r.Take(events, len(events)*eventBytes)
	r.given += len(events)
}

func batch(n int) []*event.Event {
	events := make([]*event.Event, n)
	for i := range events {
		events[i] = event.New(nil, event.Value{})
		events[i].Root().Set(nil, "key", event.String(strconv.Itoa(i)))
	}
	return events
}

// flood offers at most that many events a second, and returns how many were delivered in a second.
func (r *rig) flood(rate float64, d time.Duration) float64 {
	events, before, start := batch(125), r.Counters.Out.Load(), time.Now()
	for time.Since(start) < d {
		r.give(events)
		time.Sleep(time.Duration(125 / rate * float64(time.Second)))
	}
	return float64(r.Counters.Out.Load()-before) / time.Since(start).Seconds()
}

// drain checks that every event ends once, and that all the memory is given back.
func (r *rig) drain(t *testing.T) {
	t.Helper()
	r.Wait()
	if ended := r.Counters.Out.Load() + r.dead.Load(); ended != int64(r.given) || r.memory.Report().Held != 0 {
		t.Errorf("%d of %d events ended, and %d bytes are held", ended, r.given, r.memory.Report().Held)
	}
}

func (r *rig) wantLimit(t *testing.T, want monitor.Limit) {
	t.Helper()
	if got := r.Traffic().Tuning; got.Limit != want {
		t.Errorf("the tuning is %+v, want the limit %s", got, want)
	}
}

func simulate(t *testing.T, name string, test func(t *testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}
