package shard_test

import (
	"errors"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/delivery/shard"
	"github.com/sluice/sluice/plugin"
)

// homes sends every key once, and returns the initial of the shard that each went to.
func (r *rig) homes() string {
	r.drain(0)
	from := r.sent
	r.push(keys / batchSize)
	homes := make([]byte, keys)
	for n, name := range r.drain(from) {
		homes[n%keys] = name[0]
	}
	return string(homes)
}

// Keys must go to the same shard in every release. These values come from a second implementation
// of the formula.
func TestKeysHaveFixedHomes(t *testing.T) {
	for weight, want := range map[int]string{
		1: "nwnneewwewwnneenennnnnneeweneenewnwwenwnwnwnwwnnwewenwnnennewweewnewwwweeeeewwww",
		3: "nwnnnnwwewwnnnnnnnnnnnnnnneneennnnwnnnwnnnnnwwnnnenennnnennewwnewnnwnwwnnenewwwn",
	} {
		simulate(t, "", func(r *rig) {
			r.fake("north").weight = weight
			if got := r.start(2, shard.Options{Strategy: shard.Hash}, "west north east").homes()[:len(want)]; got != want {
				r.t.Errorf("weight %d:\n got %s\nwant %s", weight, got, want)
			}
		})
	}
}

func TestLosingAShardMovesOnlyItsKeys(t *testing.T) {
	for names, heirs := range map[string]string{"a b c": "bc", "a b c d e": "d"} {
		simulate(t, names, func(r *rig) {
			r.fake("a").weight = 2
			before := r.start(2, shard.Options{Strategy: shard.Hash, Active: 3}, names).homes()
			r.fake("a").set(failing(errDown))
			took := map[byte]bool{}
			for key, home := range []byte(r.homes()) {
				if before[key] == 'a' {
					took[home] = true
				} else if home != before[key] {
					r.t.Errorf("key %d moved from %c to %c", key, before[key], home)
				}
			}
			if got := string(slices.Sorted(maps.Keys(took))); got != heirs {
				r.t.Errorf("its keys went to %s", got)
			}
			r.fake("a").set(nil)
			r.trickle(3 * time.Second)
			if ramping := r.homes(); ramping == before {
				r.t.Error("every key came back at once")
			}
			r.trickle(4 * time.Second)
			if r.homes() != before {
				r.t.Error("the keys did not come back")
			}
		})
	}
}

func TestKeysWaitInOrderForTheirShard(t *testing.T) {
	for name, c := range map[string]struct {
		affinity bool
		outcome  error
	}{"down": {true, errDown}, "throttled": {false, plugin.Throttled(errors.New("429"), time.Second)}} {
		simulate(t, name, func(r *rig) {
			r.jitter("a", "b")
			before := r.start(1, shard.Options{Strategy: shard.Hash, KeepAffinity: c.affinity}, "a b").homes()
			r.fake("a").set(failing(c.outcome))
			a := r.fake("a")
			time.AfterFunc(time.Minute, func() { a.set(nil) })
			if r.homes() != before || !slices.IsSorted(a.got) || !slices.IsSorted(r.fake("b").got) {
				r.t.Error("keys moved, or lost their order")
			}
		})
	}
}
