package shard_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/delivery/shard"
	"github.com/sluice/sluice/plugin"
)

func (r *rig) capped(attempts int, outcome error, names string) {
	for name := range strings.FieldsSeq(names) {
		r.fake(name).policy.MaxAttempts = attempts
		r.fake(name).set(failing(outcome))
	}
}

func TestRunningOutOfAttemptsFailsOverFirst(t *testing.T) {
	for _, strategy := range []shard.Strategy{shard.RoundRobin, shard.Random, shard.LeastLoaded, shard.Failover, shard.Hash} {
		for name, outcome := range map[string]error{"failing": errDown, "throttled": plugin.Throttled(errDown, time.Second)} {
			simulate(t, string(strategy)+" "+name, func(r *rig) {
				r.capped(1, outcome, "a b")
				r.start(2, shard.Options{Strategy: strategy, Active: 2}, "a b c").push(20)
				r.drain(0)
				r.wantDead(nil)
			})
		}
		simulate(t, string(strategy)+" all spent", func(r *rig) {
			r.capped(1, errDown, "a")
			r.capped(3, errDown, "b")
			r.start(2, shard.Options{Strategy: strategy}, "a b").push(1)
			r.drain(0)
			if len(r.dead) != batchSize || len(r.fake("b").calls) < 3 {
				r.t.Errorf("%d dead letters after %d attempts on b", len(r.dead), len(r.fake("b").calls))
			}
		})
	}
	for _, recovers := range []string{"a", "b"} {
		simulate(t, "held until "+recovers+" is back", func(r *rig) {
			r.capped(1, errDown, "a")
			r.fake("b").set(failing(errRefused))
			r.start(2, shard.Options{Strategy: shard.Failover}, "a b").push(2)
			time.Sleep(5 * time.Minute)
			r.fake(recovers).set(nil)
			r.drain(0)
			r.wantDead(nil)
		})
	}
	simulate(t, "nested", func(r *rig) {
		r.capped(1, errDown, "a b")
		inner := shard.Shard{ID: "out/near", Output: shard.New(r.shards("out/near/", "a b"), shard.Options{})}
		r.startWith(2, shard.Options{Strategy: shard.Failover}, append([]shard.Shard{inner}, r.shards("out/", "c")...)).push(5)
		r.drain(0)
		r.wantDead(nil)
	})
	simulate(t, "keys that wait", func(r *rig) {
		r.capped(1, errDown, "a")
		r.start(2, shard.Options{Strategy: shard.Hash, KeepAffinity: true}, "a b").push(1)
		if r.drain(0); len(r.dead) == 0 || len(r.dead) == batchSize {
			r.t.Errorf("dead letters: %v", r.dead)
		}
	})
}

type probed struct {
	*fake
	down atomic.Bool
}

func (p *probed) Probe(context.Context) error {
	if p.down.Load() {
		return errRefused
	}
	return nil
}

func TestSparesAreProbed(t *testing.T) {
	start := func(r *rig, o shard.Options) *probed {
		spare := &probed{fake: r.fake("b")}
		r.startWith(2, o, append(r.shards("out/", "a"), shard.Shard{ID: "out/b", Output: spare}))
		if err := r.group.Start(context.Background()); err != nil {
			r.t.Fatal(err)
		}
		r.t.Cleanup(func() { r.group.Close() })
		return spare
	}
	for name, o := range map[string]shard.Options{"active": {Active: 1}, "failover": {Strategy: shard.Failover}} {
		simulate(t, name, func(r *rig) {
			spare := start(r, o)
			r.trickle(time.Second)
			r.wantStates("active spare")
			spare.down.Store(true)
			r.trickle(10 * time.Second)
			for range 40 {
				r.wantStates("active ejected")
				r.trickle(time.Second)
			}
			spare.down.Store(false)
			r.trickle(11 * time.Second)
			r.wantStates("active spare")
			if r.drain(0); len(spare.calls) > 0 || r.group.Shards()[1].LastError == "" {
				r.t.Errorf("the spare had %d batches, and is %+v", len(spare.calls), r.group.Shards()[1])
			}
		})
		simulate(t, name+" with a wrong probe", func(r *rig) {
			start(r, o).down.Store(true)
			time.Sleep(time.Minute)
			r.fake("a").set(failing(errRefused))
			r.trickle(time.Minute)
			r.drain(0)
			r.wantStates("ejected active")
		})
	}
}
