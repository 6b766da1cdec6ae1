package shard_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/internal/delivery/shard"
	"github.com/sluice/sluice/plugin"
)

type shares = map[string]float64

var errRefused = fmt.Errorf("dial: %w", syscall.ECONNREFUSED)

func simulate(t *testing.T, name string, test func(r *rig)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, func(t *testing.T) { test(newRig(t)) }) })
}

// jitter makes each attempt of the shards take between 1 and 3 ms.
func (r *rig) jitter(names ...string) {
	var mu sync.Mutex
	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range names {
		r.fake(name).latency = func() time.Duration {
			mu.Lock()
			defer mu.Unlock()
			return time.Millisecond + time.Duration(random.IntN(2000))*time.Microsecond
		}
	}
}

func TestWeightsHoldWhileEveryShardIsFull(t *testing.T) {
	for _, room := range []int{1, 4} {
		simulate(t, fmt.Sprint("room ", room), func(r *rig) {
			r.fake("a").weight, r.fake("b").weight = 5, 2
			r.jitter("a", "b", "c")
			r.start(room, shard.Options{}, "a b c").wantShares(800, shares{"a": 5, "b": 2, "c": 1})
			if peak := r.fake("a").peak; peak != room {
				r.t.Errorf("a had %d attempts in flight", peak)
			}
		})
	}
}

func TestRandomFollowsTheWeights(t *testing.T) {
	simulate(t, "", func(r *rig) {
		r.fake("a").weight = 3
		r.start(2, shard.Options{Strategy: shard.Random}, "a b").push(8000)
		went := r.drain(0)
		// The bounds are six standard deviations from 0.75.
		if share := float64(len(r.fake("a").got)) / float64(r.sent); share < 0.72 || share > 0.78 {
			r.t.Errorf("a's share is %.3f", share)
		}
		for n := range 100 * batchSize {
			if went[n] == "b" && went[n+batchSize] == "b" || went[n] != went[n+4*batchSize] {
				return
			}
		}
		r.t.Error("the batches went in a fixed rotation")
	})
}

func TestLeastLoadedPrefersTheIdleShard(t *testing.T) {
	simulate(t, "", func(r *rig) {
		r.fake("a").latency = func() time.Duration { return 95 * time.Millisecond }
		r.start(64, shard.Options{Strategy: shard.LeastLoaded}, "a b").trickle(time.Second)
		if r.drain(0); r.fake("a").peak != 1 || len(r.fake("a").calls) < 5 {
			r.t.Errorf("a had %d attempts, %d at once", len(r.fake("a").calls), r.fake("a").peak)
		}
	})
}

func TestFailoverUsesTheFirstHealthyShardEvenWhenItIsFull(t *testing.T) {
	simulate(t, "", func(r *rig) {
		r.start(2, shard.Options{Strategy: shard.Failover}, "a b c").wantShares(50, shares{"a": 1})
		r.fake("a").set(failing(errDown))
		r.wantShares(50, shares{"b": 1})
		r.fake("b").set(failing(errDown))
		r.wantShares(50, shares{"c": 1})
		r.wantStates("ejected ejected active")
		r.fake("b").set(nil)
		r.trickle(8 * time.Second)
		r.wantShares(50, shares{"b": 1})
		r.fake("a").set(nil)
		r.trickle(30 * time.Second)
		r.wantShares(50, shares{"a": 1})
		r.wantStates("active spare spare")
	})
}

func TestASpareInheritsTheWeightAndGivesItBack(t *testing.T) {
	simulate(t, "", func(r *rig) {
		r.fake("a").weight = 3
		r.start(2, shard.Options{Active: 2}, "a b c").wantShares(400, shares{"a": 3, "b": 1})
		r.fake("a").set(failing(errRefused))
		r.push(2)
		r.drain(0)
		r.wantStates("ejected active active")
		r.wantShares(400, shares{"c": 3, "b": 1})
		r.fake("a").set(nil)
		r.trickle(time.Second)
		r.wantStates("probing active active")
		var rates []int
		for range 4 {
			before := len(r.fake("a").got)
			r.trickle(time.Second)
			r.drain(0)
			rates = append(rates, len(r.fake("a").got)-before)
		}
		if !slices.IsSorted(rates) || rates[3] < 2*rates[0] {
			r.t.Errorf("the ramp is %v events a second", rates)
		}
		r.trickle(time.Second)
		r.wantStates("active active spare")
		r.wantShares(400, shares{"a": 3, "b": 1})
	})
}

func TestSpreadCoversEveryShard(t *testing.T) {
	r, active := newRig(t), map[string]int{}
	for node := range 300 {
		for _, s := range shard.New(r.shards("out/", "a b c"), shard.Options{Active: 2, SpreadBy: fmt.Sprint("node-", node)}).Shards() {
			if s.State == "active" {
				active[s.ID]++
			}
		}
	}
	for _, id := range []string{"out/a", "out/b", "out/c"} {
		if active[id] < 170 || active[id] > 230 {
			t.Errorf("of 300 nodes, these use each shard: %v", active)
		}
	}
}

func TestProbesBackOffAfterThreeFailures(t *testing.T) {
	simulate(t, "", func(r *rig) {
		a := r.fake("a")
		a.set(failing(errDown))
		r.start(2, shard.Options{}, "a b").trickle(100 * time.Second)
		r.drain(0)
		if a.calls[2].Sub(a.calls[0]) > 100*time.Millisecond {
			r.t.Error("it was ejected before its third failure")
		}
		for i, seconds := range []time.Duration{1, 2, 4, 8, 16, 30, 30} {
			most := seconds * time.Second
			if gap := a.calls[i+3].Sub(a.calls[i+2]); gap < most*3/4 || gap > most+20*time.Millisecond {
				r.t.Errorf("probe %d came after %s", i, gap)
			}
		}
		if s := r.group.Shards()[0]; s.Failures != int64(len(a.calls)) || s.LastError != "503" || r.sender.Health().Failures != 0 {
			r.t.Errorf("%+v", s)
		}
	})
}

func TestASilentShardHoldsOnlyItsOwnRoom(t *testing.T) {
	for _, strategy := range []shard.Strategy{shard.RoundRobin, shard.Random, shard.LeastLoaded} {
		simulate(t, string(strategy), func(r *rig) {
			r.fake("a").set(silent)
			start := time.Now()
			r.start(4, shard.Options{Strategy: strategy}, "a b c").push(8000)
			if took := time.Since(start); took > 1100*time.Millisecond { // two healthy shards take a second
				r.t.Errorf("took %s", took)
			}
			if r.drain(0); time.Since(start).Round(time.Second) != 30*time.Second || len(r.fake("a").calls) != 4 {
				r.t.Errorf("a had %d attempts, which ended after %s", len(r.fake("a").calls), time.Since(start))
			}
			r.wantStates("ejected active active")
		})
	}
}

func TestASlowShardLeavesTheOthersTheirRate(t *testing.T) {
	simulate(t, "", func(r *rig) {
		r.fake("a").latency = func() time.Duration { return 100 * time.Millisecond }
		start := time.Now()
		r.start(2, shard.Options{}, "a b c").push(8000)
		if took := time.Since(start); took > 2100*time.Millisecond {
			r.t.Errorf("took %s, and two healthy shards take 2s", took)
		}
		r.drain(0)
		r.wantStates("active active active")
	})
}

func TestALocalShardThatHangsLeavesAWorkerFree(t *testing.T) {
	simulate(t, "", func(r *rig) {
		for _, name := range []string{"a", "b", "c"} {
			r.fake(name).policy.Local = true
		}
		start := time.Now()
		r.start(2, shard.Options{}, "a b c").wantShares(30, shares{"a": 1, "b": 1, "c": 1})
		if took := time.Since(start); took != 30*time.Millisecond {
			r.t.Errorf("took %s, so the attempts were not made on the worker", took)
		}
		r.fake("a").set(silent)
		done := make(chan struct{})
		for range 2 {
			go func() { r.push(1000); done <- struct{}{} }()
		}
		if <-done; time.Since(start) > 2*time.Second {
			r.t.Errorf("both workers were held up for %s", time.Since(start))
		}
		<-done
		if r.drain(0); r.sender.Health().Failures > 0 {
			r.t.Errorf("%+v", r.sender.Health())
		}
	})
}

func TestOnlyUnresolvedEventsGoToAnotherShard(t *testing.T) {
	simulate(t, "", func(r *rig) {
		r.fake("a").set(func(_ context.Context, n, _ int) error {
			return map[int]error{3: plugin.Rejected(errors.New("400")), 7: errDown, 9: errDown}[n]
		})
		r.start(2, shard.Options{}, "a b").push(1)
		if r.drain(0); !slices.Equal(r.fake("b").got, []int{7, 9}) || len(r.fake("a").calls) != 1 {
			r.t.Errorf("b got %v", r.fake("b").got)
		}
		r.wantDead(map[int]string{3: "out/a: 400"})
	})
}

func TestWithEveryShardDownEventsAreHeld(t *testing.T) {
	for _, strategy := range []shard.Strategy{shard.RoundRobin, shard.Failover, shard.Hash} {
		simulate(t, string(strategy), func(r *rig) {
			for _, name := range []string{"a", "b", "c"} {
				r.fake(name).set(failing(errDown))
			}
			r.start(2, shard.Options{Strategy: strategy, Active: 2}, "a b c")
			pushed := make(chan struct{})
			go func() { r.push(40); close(pushed) }()
			select {
			case <-pushed:
				r.t.Error("there was room for 40 batches")
			case <-time.After(10 * time.Minute):
			}
			if h := r.sender.Health(); time.Since(h.FailingSince) < 9*time.Minute || !errors.Is(h.LastError, errDown) {
				r.t.Errorf("%+v", h)
			}
			r.fake("c").do(func() {
				if calls := len(r.fakes["c"].calls); calls < 20 || calls > 40 {
					r.t.Errorf("the spare had %d attempts", calls)
				}
			})
			r.fake("c").set(nil)
			start := time.Now()
			<-pushed
			if r.drain(0); time.Since(start) > 30100*time.Millisecond {
				r.t.Errorf("recovery took %s", time.Since(start))
			}
			r.wantDead(nil)
		})
	}
}

func TestBadEventsEjectNoShard(t *testing.T) {
	simulate(t, "rejected", func(r *rig) {
		r.fake("a").set(failing(plugin.Rejected(errDown)))
		r.start(2, shard.Options{}, "a").push(20)
		if r.drain(0); len(r.dead) != r.sent || r.group.Shards()[0].Failures != 0 {
			r.t.Errorf("%d dead letters, and %+v", len(r.dead), r.group.Shards())
		}
		r.wantStates("active")
	})
	simulate(t, "retried for ever", func(r *rig) {
		poison := func(_ context.Context, n, _ int) error { return map[int]error{0: errDown}[n] }
		r.fake("a").set(poison)
		r.fake("b").set(poison)
		r.start(2, shard.Options{}, "a b").trickle(time.Second)
		time.Sleep(time.Minute)
		r.wantStates("active active")
		r.fake("b").set(nil)
		r.drain(0)
	})
}

func TestThrottlingLowersConcurrency(t *testing.T) {
	simulate(t, "", func(r *rig) {
		a := r.fake("a")
		a.set(failing(plugin.Throttled(errors.New("429"), 0)))
		r.start(8, shard.Options{}, "a b").push(100)
		r.drain(0)
		a.peak = 0
		r.push(100)
		if r.drain(0); a.peak != 1 {
			r.t.Errorf("%d attempts at once", a.peak)
		}
		r.wantStates("active active")

		a.set(failing(plugin.Throttled(errors.New("429"), 3*time.Second)))
		a.calls = nil
		r.trickle(4 * time.Second)
		if r.drain(0); len(a.calls) != 2 || a.calls[1].Sub(a.calls[0]) < 3*time.Second {
			r.t.Errorf("attempts at %v", a.calls)
		}
		a.set(nil)
		time.Sleep(3 * time.Second)
		r.trickle(time.Minute)
		r.push(400)
		if r.drain(0); a.peak != 8 {
			r.t.Errorf("concurrency came back to %d", a.peak)
		}
	})
}

func TestAShardsOwnPolicyHolds(t *testing.T) {
	simulate(t, "timeout and attempts", func(r *rig) {
		r.fake("a").policy = plugin.Policy{Timeout: time.Second, MaxAttempts: 2, FirstBackoff: 4 * time.Second}
		r.fake("a").set(func(ctx context.Context, n, size int) error {
			if n == 9 {
				return silent(ctx, n, size)
			}
			return nil
		})
		start := time.Now()
		r.start(2, shard.Options{}, "a").push(1)
		if r.drain(0); time.Since(start) < 5*time.Second || time.Since(start) > 6*time.Second {
			r.t.Errorf("took %s", time.Since(start))
		}
		r.wantDead(map[int]string{9: "out/a: gave up after 2 attempts: context deadline exceeded"})
	})
	simulate(t, "halving", func(r *rig) {
		r.fake("a").set(func(_ context.Context, n, size int) error {
			if n == 0 {
				panic("oh")
			} else if size > 3 || n == 6 {
				return plugin.ErrTooLarge
			}
			return nil
		})
		r.start(2, shard.Options{}, "a b").push(1)
		if r.drain(0); len(r.fake("b").calls) > 0 || r.group.Shards()[0].Failures > 0 {
			r.t.Errorf("%+v", r.group.Shards())
		}
		r.wantDead(map[int]string{0: "out/a: bug in the plugin: oh", 6: "out/a: too large for the destination"})
	})
}

func (r *rig) nested(room int, outer shard.Strategy) {
	r.jitter("a", "b", "c")
	inner := shard.New(r.shards("out/in/", "a b"), shard.Options{})
	r.startWith(room, shard.Options{Strategy: outer}, append([]shard.Shard{{ID: "out/in", Output: inner, Weight: 2}}, r.shards("out/", "c")...))
}

func TestNestedShards(t *testing.T) {
	simulate(t, "", func(r *rig) {
		r.nested(2, shard.Failover)
		r.wantShares(100, shares{"a": 1, "b": 1})
		r.fake("a").set(silent)
		r.wantShares(100, shares{"b": 1})
		r.fake("a").set(failing(errDown))
		r.fake("b").set(failing(errDown))
		r.wantShares(100, shares{"c": 1})
		r.wantStates("ejected ejected ejected active")
		r.fake("a").set(nil)
		r.fake("b").set(nil)
		r.trickle(12 * time.Second)
		r.drain(0)
		r.wantStates("active active active spare")
	})
}

func TestOrderHoldsWithinEachShard(t *testing.T) {
	check := func(r *rig) {
		start := time.Now()
		r.push(600)
		r.drain(0)
		for name, f := range r.fakes {
			if !slices.IsSorted(f.got) || len(f.got) == 0 {
				r.t.Errorf("%s got %d events, out of order", name, len(f.got))
			}
		}
		if took := time.Since(start); took > 800*time.Millisecond {
			r.t.Errorf("took %s, so the shards did not work side by side", took)
		}
	}
	for _, strategy := range []shard.Strategy{shard.RoundRobin, shard.LeastLoaded} {
		simulate(t, string(strategy), func(r *rig) {
			r.jitter("a", "b", "c")
			check(r.start(1, shard.Options{Strategy: strategy}, "a b c"))
		})
	}
	simulate(t, "nested", func(r *rig) {
		r.nested(1, shard.RoundRobin)
		check(r)
	})
	simulate(t, "one destination", func(r *rig) {
		a := r.fake("a")
		r.jitter("a")
		r.startWith(1, shard.Options{OneDestination: true}, []shard.Shard{{ID: "one", Output: a}, {ID: "two", Output: a}}).push(100)
		if r.drain(0); !slices.IsSorted(a.got) {
			r.t.Error("out of order")
		}
	})
}

func TestAbandonEndsWaitingAttempts(t *testing.T) {
	simulate(t, "", func(r *rig) {
		r.fake("a").set(silent)
		r.start(2, shard.Options{Active: 1}, "a b").push(4)
		time.Sleep(time.Second)
		if left := r.sender.Abandon(); len(left) != r.sent {
			r.t.Errorf("%d events came back", len(left))
		}
		if synctest.Wait(); r.group.Shards()[0].Failures > 0 || len(r.fake("b").calls) > 0 {
			r.t.Errorf("%+v", r.group.Shards())
		}
	})
}
