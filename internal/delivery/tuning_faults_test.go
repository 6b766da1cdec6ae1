package delivery_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/delivery/shard"
	"github.com/sluice/sluice/internal/delivery/tune"
	"github.com/sluice/sluice/internal/monitor"
	"github.com/sluice/sluice/plugin"
)

// choosy is a destination that refuses some of a request's events, as a bulk API does.
type choosy struct {
	refuse func(e *event.Event) error
}

func (c choosy) Send(_ context.Context, events []*event.Event, r *plugin.Results) error {
	time.Sleep(50 * ms)
	for i, e := range events {
		r.Set(i, c.refuse(e))
	}
	return nil
}

func TestTheRateComesBackAfterRefusalsInPart(t *testing.T) {
	for name, refusal := range map[string]error{"held": errBusy, "throttled": plugin.Throttled(errBusy, 0)} {
		simulate(t, name, func(t *testing.T) {
			from := time.Now().Add(5 * time.Second)
			to := from.Add(20 * time.Minute)
			r := newRig(choosy{refuse: func(e *event.Event) error {
				key, _ := e.Root().Get("key")
				if now := time.Now(); now.After(from) && now.Before(to) && key.Text() >= "2" {
					return refusal
				}
				return nil
			}}, defaults(), plenty)
			r.flood(1e4, time.Until(to))
			late := time.Since(to)
			r.flood(1e4, 90*time.Second-late)
			rate := r.flood(1e4, 10*time.Second)
			if late > time.Minute || rate < 8e3 {
				t.Errorf("the flow resumed after %s, at %.0f events a second", late, rate)
			}
			r.drain(t)
		})
	}
}

func TestEachEventHasAllItsAttempts(t *testing.T) {
	const attempts = 5
	for _, ordered := range []bool{false, true} {
		simulate(t, fmt.Sprint("ordered ", ordered), func(t *testing.T) {
			var mu sync.Mutex
			tries := map[*event.Event]int{}
			from := time.Now().Add(3 * time.Second)
			d := model{latency: 200 * ms, policy: plugin.Policy{MaxAttempts: attempts}, fault: func(events []*event.Event) error {
				if time.Now().Before(from) {
					return nil
				}
				mu.Lock()
				defer mu.Unlock()
				for _, e := range events {
					tries[e]++
				}
				return errBusy
			}}.start()
			r := newRig(d, tune.Settings{InFlight: 1, BatchSize: 125, Ordered: ordered}, plenty)
			for time.Since(from) < 300*ms {
				r.give(batch(125))
				time.Sleep(5 * ms)
			}
			r.drain(t)
			counts := map[int]int{}
			for _, n := range tries {
				counts[n]++
			}
			if len(counts) != 1 || counts[attempts] == 0 {
				t.Errorf("the events by their number of attempts: %v", counts)
			}
		})
	}
}

func TestAShardThatOthersWaitForDoesNotSayThatItHasEnough(t *testing.T) {
	simulate(t, "", func(t *testing.T) {
		var shards []shard.Shard
		for i, latency := range []time.Duration{2 * time.Second, 5 * ms, 5 * ms} {
			shards = append(shards, shard.Shard{ID: fmt.Sprint("out/", i), Output: model{latency: latency}.start()})
		}
		group := shard.New(shards, shard.Options{Strategy: shard.Hash, Key: event.ParseTemplate("%{key}")})
		r := newRig(group, defaults(), plenty)
		var watching sync.WaitGroup
		watching.Go(func() {
			for second := range 20 {
				time.Sleep(time.Second + ms)
				if tuning := group.Shards()[0].Tuning; tuning.Limit == monitor.ByDemand {
					t.Errorf("after %d s: %s", second+1, tuning.Why)
				}
			}
		})
		r.flood(1e6, 21*time.Second)
		watching.Wait()
		r.drain(t)
	})
}
