package delivery_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/delivery/shard"
	"github.com/sluice/sluice/internal/delivery/tune"
	"github.com/sluice/sluice/internal/monitor"
	"github.com/sluice/sluice/plugin"
)

const plenty = 4 << 30

// The best rate of each case is worked out from its model, for requests of at most 4,000 events.
func TestTuningReachesMostOfTheBestRate(t *testing.T) {
	perEvent, slowRetry := plugin.Policy{PerEvent: true}, plugin.Policy{FirstBackoff: 2 * time.Second}
	for _, c := range []struct {
		name        string
		model       model
		offer, best float64
		ordered     bool
	}{
		{name: "5 ms", model: model{latency: 5 * ms}, offer: 5e4, best: 5e4},
		{name: "50 ms", model: model{latency: 50 * ms}, offer: 1e5, best: 1e5},
		{name: "500 ms", model: model{latency: 500 * ms}, offer: 1e5, best: 1e5},
		{name: "500 ms with jitter", model: model{latency: 500 * ms, jitter: 0.8}, offer: 1e5, best: 1e5},
		{name: "cost per event", model: model{latency: 5 * ms, perEvent: ms / 5, jitter: 0.2}, offer: 5e4, best: 5e4},
		{name: "8 threads", model: model{latency: 20 * ms, perEvent: ms / 10, threads: 8, jitter: 0.3}, best: 8 * 4000 / 0.42},
		{name: "in order", model: model{latency: 200 * ms, jitter: 0.2}, best: 4000 / 0.2, ordered: true},
		{name: "1 at once", model: model{latency: 50 * ms, concurrency: 1}, best: 4000 / 0.05},
		{name: "4 at once", model: model{latency: 500 * ms, concurrency: 4, policy: slowRetry}, best: 4 * 4000 / 0.5},
		{name: "6 at once with jitter", model: model{latency: 200 * ms, concurrency: 6, jitter: 0.5}, best: 6 * 4000 / 0.2},
		{name: "6 at once with 503", model: model{latency: 200 * ms, concurrency: 6, refusal: errBusy}, best: 6 * 4000 / 0.2},
		{name: "10 requests a second", model: model{latency: 5 * ms, requestRate: 10, policy: slowRetry}, best: 10 * 4000},
		{name: "10 slow requests a second", model: model{latency: 500 * ms, requestRate: 10, jitter: 0.2}, best: 10 * 4000},
		{name: "20 requests in each second", model: model{latency: 20 * ms, requestRate: 20, window: true}, best: 20 * 4000},
		{name: "10 requests a second with 503", model: model{latency: 20 * ms, requestRate: 10, refusal: errBusy}, best: 10 * 4000},
		{name: "10 requests a second in order", model: model{latency: 5 * ms, requestRate: 10}, best: 10 * 4000, ordered: true},
		{name: "10 requests a second of 1,900 events", model: model{latency: 20 * ms, requestRate: 10, fault: atMost(1900, plugin.ErrTooLarge)}, best: 10 * 1900},
		{name: "20,000 events a second", model: model{latency: 50 * ms, eventRate: 2e4, policy: slowRetry}, best: 2e4},
		{name: "2,000 events a second", model: model{latency: 5 * ms, eventRate: 2e3}, best: 2e3},
		{name: "20,000 events in each second", model: model{latency: 20 * ms, eventRate: 2e4, window: true}, best: 2e4},
		{name: "refusals by chance", model: model{latency: 50 * ms, chance: 0.005}, offer: 5e4, best: 5e4},
		{name: "an event each", model: model{latency: 500 * ms, policy: perEvent}, offer: 1000, best: 1000},
		{name: "an event each, 40 at once", model: model{latency: 100 * ms, concurrency: 40, jitter: 0.3, policy: perEvent}, best: 400},
		{name: "an event each, 200 a second", model: model{latency: 5 * ms, requestRate: 200, policy: perEvent}, best: 200},
	} {
		simulate(t, c.name, func(t *testing.T) {
			d, s := c.model.start(), defaults()
			if c.ordered {
				s.InFlight, s.Ordered = 1, true
			}
			r, offer, length := newRig(d, s, plenty), c.offer, 10*time.Second
			if offer == 0 {
				offer, length = 1e6, time.Minute
			}
			r.flood(offer, 8*time.Second)
			share := r.flood(offer, length) / c.best
			tuning := r.Traffic().Tuning
			r.drain(t)
			refused := float64(d.refused) / float64(d.requests)
			t.Logf("%.0f%% of the best rate, with %.1f%% of %d requests refused. %s", 100*share, 100*refused, d.requests, tuning.Why)
			if share < 0.8 || refused >= 0.05 {
				t.Fail()
			}
		})
	}
}

func TestATrickleNeverWaits(t *testing.T) {
	simulate(t, "", func(t *testing.T) {
		r := newRig(model{latency: 50 * ms}.start(), defaults(), plenty)
		r.flood(1e5, 5*time.Second)
		time.Sleep(time.Second)
		for range 200 {
			events, start := batch(1), time.Now()
			event.Bind(events, false, func(error) {
				if took := time.Since(start); took != 50*ms {
					t.Errorf("an event took %s", took)
				}
			})
			r.give(events)
			time.Sleep(30 * ms)
		}
		r.wantLimit(t, monitor.ByDemand)
		r.drain(t)
	})
}

func TestSendersThatAwaitTheirEventsAreNotKeptWaiting(t *testing.T) {
	simulate(t, "", func(t *testing.T) {
		r := newRig(model{latency: 100 * ms}.start(), defaults(), plenty)
		idle := make(chan struct{}, 64)
		for range cap(idle) {
			idle <- struct{}{}
		}
		for start := time.Now(); time.Since(start) < 10*time.Second; {
			<-idle
			events := batch(1)
			event.Bind(events, false, func(error) { idle <- struct{}{} })
			r.give(events)
		}
		if r.drain(t); r.given < 64*100*8/10 {
			t.Errorf("%d events went, of a possible %d", r.given, 64*100)
		}
	})
}

func TestLimitsHold(t *testing.T) {
	for name, c := range map[string]struct {
		change        func(*tune.Settings, *plugin.Policy)
		peak, largest int
		limit         monitor.Limit
	}{
		"settings": {func(s *tune.Settings, _ *plugin.Policy) { s.InFlightSetting, s.BatchSetting = "a", "b" }, 2, 125, monitor.BySetting},
		"workers":  {func(s *tune.Settings, _ *plugin.Policy) { s.InFlightSetting = "a" }, 2, 4000, monitor.BySetting},
		"order":    {func(s *tune.Settings, _ *plugin.Policy) { s.InFlight, s.Ordered = 1, true }, 1, 4000, monitor.ByOrder},
		"policy":   {func(_ *tune.Settings, p *plugin.Policy) { p.MaxInFlight, p.MaxEvents = 5, 300 }, 5, 300, monitor.ByCeiling},
		"no retry": {func(_ *tune.Settings, p *plugin.Policy) { p.MaxAttempts = 1 }, 2, 125, monitor.ByCeiling},
	} {
		simulate(t, name, func(t *testing.T) {
			d, s := model{latency: 200 * ms}.start(), defaults()
			c.change(&s, &d.policy)
			r := newRig(d, s, plenty)
			r.flood(1e6, 20*time.Second)
			r.wantLimit(t, c.limit)
			if r.drain(t); d.peak != c.peak || d.largest != c.largest {
				t.Errorf("%d requests at once, and %d events in one", d.peak, d.largest)
			}
		})
	}
}

func TestAnOutputLeavesMemoryForOthers(t *testing.T) {
	simulate(t, "", func(t *testing.T) {
		const share = 32 << 20
		r := newRig(model{latency: 500 * ms}.start(), defaults(), 4*share)
		r.flood(1e6, 20*time.Second)
		r.wantLimit(t, monitor.ByMemory)
		if peak := r.memory.Report().Holdings[0].Peak; peak < share*4/10 || peak > share*2/3 {
			t.Errorf("it held %d bytes of %d", peak, share)
		}
		r.drain(t)
	})
}

func TestABusyDestinationIsNotBuried(t *testing.T) {
	simulate(t, "", func(t *testing.T) {
		d := model{latency: ms, perEvent: ms / 10, threads: 4, jitter: 0.5}.start()
		r := newRig(d, defaults(), plenty)
		r.flood(1e6, 2*time.Minute)
		before := r.Traffic()
		r.flood(1e6, time.Minute)
		after := r.Traffic()
		if latency := (after.Took - before.Took) / time.Duration(after.Requests-before.Requests); latency > 300*ms {
			t.Errorf("a request takes %s, with %+v", latency, after.Tuning)
		}
		r.wantLimit(t, monitor.ByDestination)
		r.drain(t)
	})
}

func TestASizeLimitCostsNoEvents(t *testing.T) {
	for name, c := range map[string]struct {
		most    int
		outcome error
	}{
		"413":             {700, plugin.ErrTooLarge},
		"413 for a batch": {40, plugin.ErrTooLarge},
		"400":             {700, plugin.Rejected(errBusy)},
		"a reset":         {700, errBusy},
		"429":             {700, plugin.Throttled(errBusy, 0)},
	} {
		simulate(t, name, func(t *testing.T) {
			d := model{latency: 50 * ms, fault: atMost(c.most, c.outcome)}.start()
			r := newRig(d, defaults(), plenty)
			rate := r.flood(5e4, 20*time.Second)
			if r.drain(t); r.dead.Load() > 0 || rate < 4e4 || d.refused*50 > d.requests {
				t.Errorf("%d dead letters at %.0f events a second, with %d of %d requests refused", r.dead.Load(), rate, d.refused, d.requests)
			}
		})
	}
}

func TestFindingABadEventLeavesRequestsLarge(t *testing.T) {
	simulate(t, "", func(t *testing.T) {
		events := batch(125)
		d := model{latency: 50 * ms, fault: func(sent []*event.Event) error {
			if slices.Contains(sent, events[0]) {
				return plugin.Divisible(errBusy)
			}
			return nil
		}}.start()
		r := newRig(d, defaults(), plenty)
		r.give(events)
		time.Sleep(10 * time.Second)
		d.do(func() {
			if r.dead.Load() != 1 || d.arrived != 124 || d.requests > 16 {
				t.Errorf("%d dead letters and %d delivered after %d requests", r.dead.Load(), d.arrived, d.requests)
			}
		})
		r.flood(1e6, 5*time.Second)
		r.drain(t)
		if d.largest <= 125 {
			t.Errorf("later requests have at most %d events", d.largest)
		}
	})
}

func TestOneBadEventTakesNoMoreThanABatchWithIt(t *testing.T) {
	for name, outcome := range map[string]error{"rejected": plugin.Rejected(errBusy), "held": errBusy} {
		simulate(t, name, func(t *testing.T) {
			bad := batch(1)
			d := model{latency: 50 * ms, fault: func(events []*event.Event) error {
				if slices.Contains(events, bad[0]) {
					return outcome
				}
				return nil
			}}.start()
			r := newRig(d, defaults(), plenty)
			r.flood(1e5, 5*time.Second)
			r.give(bad)
			rate := r.flood(2e4, time.Minute)
			time.Sleep(10 * time.Minute)
			if lost := int64(r.given) - r.Counters.Out.Load(); lost < 1 || lost > 125 || rate < 1.6e4 {
				t.Errorf("%d events were not delivered, at %.0f a second", lost, rate)
			}
			r.Abandon()
		})
	}
}

func TestTheRateComesBack(t *testing.T) {
	for name, spell := range map[string]func(*destination){
		"after an outage":    func(d *destination) { d.fault = func([]*event.Event) error { return errors.New("down") } },
		"after only 429s":    func(d *destination) { d.chance = 1 },
		"after a rate limit": func(d *destination) { d.requestRate = 5 },
		"after a slow spell": func(d *destination) { d.perEvent = ms },
	} {
		simulate(t, name, func(t *testing.T) {
			well := model{latency: 100 * ms}
			d := well.start()
			r := newRig(d, defaults(), plenty)
			r.flood(1e5, 5*time.Second)
			d.do(func() { spell(d) })
			time.AfterFunc(time.Minute, func() { d.do(func() { d.fault, d.chance, d.requestRate, d.perEvent = nil, 0, 0, 0 }) })
			r.flood(3e4, 90*time.Second)
			if rate := r.flood(3e4, 10*time.Second); rate < 2.4e4 {
				t.Errorf("%.0f events a second, with %+v", rate, r.Traffic().Tuning)
			}
			r.drain(t)
		})
	}
}

func TestASlowDestinationIsRetriedWithoutDelay(t *testing.T) {
	simulate(t, "", func(t *testing.T) {
		d := model{latency: 30 * time.Second}.start()
		r := newRig(d, defaults(), plenty)
		r.give(batch(1))
		r.Wait()
		d.fault = func([]*event.Event) error {
			d.fault = nil
			return errBusy
		}
		start := time.Now()
		r.give(batch(1))
		if r.drain(t); time.Since(start) > 32*time.Second {
			t.Errorf("took %s", time.Since(start))
		}
	})
}

func TestRefusalsThatIgnoreTheLoadDoNotStopTheFlow(t *testing.T) {
	for _, chance := range []float64{0.015, 0.03, 0.06, 0.1, 0.3} {
		// The jitter of retries has no seed. At 0.3, one run in 25 has an unlucky minute, so the median counts.
		rates := make([]float64, 5)
		for i := range rates {
			simulate(t, "", func(t *testing.T) {
				r := newRig(model{latency: 10 * ms, chance: chance}.start(), defaults(), plenty)
				rates[i] = r.flood(3e4, time.Minute)
				r.drain(t)
			})
		}
		slices.Sort(rates)
		// Two batches in flight, each of which waits out its backoff, would give this.
		untuned := min(2*125/(0.01+chance/(1-chance)*0.1), 3e4)
		if rates[len(rates)/2] < 0.8*untuned || rates[0] < 0.1*untuned {
			t.Errorf("with %.2f refused, %.0f events a second and not %.0f", chance, rates, untuned)
		}
	}
}

func TestOrderHoldsThroughRefusalsAndAStop(t *testing.T) {
	simulate(t, "", func(t *testing.T) {
		var given, arrived []*event.Event
		d := model{latency: 50 * ms, chance: 0.05, fault: atMost(1500, plugin.ErrTooLarge)}.start()
		d.seen = func(events []*event.Event) { arrived = append(arrived, events...) }
		r := newRig(d, tune.Settings{InFlight: 1, BatchSize: 125, Ordered: true}, plenty)
		for range 500 {
			events := batch(100)
			given = append(given, events...)
			r.give(events)
		}
		left := r.Abandon()
		time.Sleep(time.Second)
		delivered := int(r.Counters.Out.Load())
		d.do(func() {
			if d.largest <= 125 || !slices.Equal(append(arrived[:delivered], left...), given) || r.memory.Report().Held != 0 {
				t.Errorf("of %d events %d were delivered and %d came back, in requests of up to %d", len(given), delivered, len(left), d.largest)
			}
		})
	})
}

func TestEachShardIsTunedApart(t *testing.T) {
	for _, strategy := range []shard.Strategy{shard.RoundRobin, shard.Hash} {
		simulate(t, string(strategy), func(t *testing.T) {
			near, far := model{latency: 5 * ms}.start(), model{latency: 2 * time.Second}.start()
			narrow := model{latency: 20 * ms, concurrency: 3, policy: plugin.Policy{MaxEvents: 300}}.start()
			shards := []shard.Shard{{ID: "out/near", Output: near}, {ID: "out/far", Output: far}, {ID: "out/narrow", Output: narrow}}
			r := newRig(shard.New(shards, shard.Options{Strategy: strategy, Key: event.ParseTemplate("%{key}")}), defaults(), plenty)
			r.flood(3e4, 30*time.Second)
			rate := r.flood(3e4, 20*time.Second)
			r.drain(t)
			if rate < 2.4e4 || narrow.largest > 300 || narrow.refused*20 > narrow.requests || far.arrived < r.given/10 {
				t.Errorf("%.0f events a second, with %+v", rate, r.Output.(monitor.Sharded).Shards())
			}
		})
	}
}

// With these seeds the first count of the requests at once is too high, or a refusal follows a trial
// of larger requests.
func TestAnUnluckyStartDoesNotHalveTheRate(t *testing.T) {
	for _, c := range []struct {
		seed          uint64
		jitter, offer float64
	}{{3, 0.1, 1e6}, {5, 0.05, 6e4}, {15, 0.1, 1e6}, {29, 0.05, 6e4}} {
		simulate(t, "", func(t *testing.T) {
			d := model{latency: 20 * ms, perEvent: ms / 10, concurrency: 4, jitter: c.jitter}.start()
			d.random = rand.New(rand.NewPCG(c.seed, 7))
			r := newRig(d, defaults(), plenty)
			r.flood(c.offer, 12*time.Second)
			share := r.flood(c.offer, 12*time.Second) / (4 * 4000 / 0.42)
			r.drain(t)
			if share < 0.8 {
				t.Errorf("seed %d reaches %.0f%% of the best rate", c.seed, 100*share)
			}
		})
	}
}
