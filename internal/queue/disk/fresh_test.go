package disk

import (
	"errors"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
	"unsafe"
	"weak"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/store/storetest"
)

func TestWorkersThatKeepUpReadNothing(t *testing.T) {
	with(t, Options{}, func(t *testing.T, r *rig) {
		r.failing(storetest.Read, syscall.EIO)
		r.push(5)
		events := r.take(5)
		r.want("from memory", r.ids(events), run(0, 5))
		eventops.Release(events, errors.New("given up"))
		r.want("acknowledged", r.acked(), run(0, 5))
		r.fs.Hook(nil)
		r.stop()
		r.start()
		r.want("from the disk", r.drain(), run(0, 5))
	})
}

// Whichever pushes are still in memory, each event comes once and in order, with no false damage.
func TestMemoryAndDiskGiveTheSameEvents(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, o := range []Options{{}, {PageCapacity: 200 << 10}, {Compression: "speed"}} {
		with(t, o, func(t *testing.T, r *rig) {
			var got []int
			for range 400 {
				switch step := random.IntN(10); {
				case step < 4:
					r.size = 1 + random.IntN(1<<random.IntN(18)) // some pushes have several frames
					r.must(r.q.Push(t.Context(), r.events(1+random.IntN(6), false)))
				case step < 6:
					pass(commitInterval)
				case step < 9:
					events := r.take(1 + random.IntN(12))
					got = append(got, r.ids(events)...)
					eventops.Release(events, nil)
				default:
					r.q.fresh.drop()
				}
			}
			pass(2 * commitInterval)
			r.want("events", append(got, r.drain()...), run(0, r.made))
			if damaged := r.q.Stats().Damaged; damaged > 0 {
				t.Errorf("%d were called damaged:\n%s", damaged, &r.log)
			}
		})
	}
}

func TestFreshEventsTakeLittleOfTheBudgetAndNotForLong(t *testing.T) {
	with(t, Options{}, func(t *testing.T, r *rig) {
		memory := budget.New(1 << 20)
		account := memory.Account(budget.Holder{Use: budget.Events})
		r.stop()
		r.q = newQueue(r.opts, r.fs, "root", "main", "q", r.q.log)
		r.q.base.Memory = account
		r.must(r.q.Start(t.Context()))
		r.size = 10_000
		for range 15 {
			r.push(2)
		}
		if held := memory.Report().Held; held == 0 || held > int64(account.Share()/4) {
			t.Errorf("%d bytes are held, of %d", held, account.Share())
		}
		pass(freshFor)
		if held := memory.Report().Held; held != 0 {
			t.Errorf("%d bytes are still held", held)
		}
		r.want("events", r.drain(), run(0, 30))
	})
}

// The memory of each batch is reused for the next, whether its events come from the disk or not.
func TestQuickWorkersTakeLargeBatchesInReusedMemory(t *testing.T) {
	with(t, Options{}, func(t *testing.T, r *rig) {
		base := &r.q.base
		base.Options.BatchSize, base.Options.Workers, base.Forgets = 10, 2, true
		base.Quick.Store(true)
		r.push(1000)
		pass(freshFor)
		r.push(1000)
		var got []int
		var arena event.Arena
		for len(got) < r.made {
			events, err := r.q.Take(t.Context(), &arena, nil, 10)
			r.must(err)
			if len(got) == 0 && len(events) != 1000 {
				t.Errorf("the first of two workers took %d of 2000 events", len(events))
			}
			got = append(got, r.ids(events)...)
			eventops.Release(events, nil)
			eventops.Recycle(&arena)
		}
		r.want("events", got, run(0, r.made))
	})
}

// Behind a backlog, a push waits for its sync without its events. They are made again to be set aside.
func TestEventsThatWereLetGoAreStillSetAside(t *testing.T) {
	for _, compression := range []string{"none", "speed"} {
		with(t, Options{Compression: compression}, func(t *testing.T, r *rig) {
			var aside []*event.Event
			r.q.base.SetAside = func(events []*event.Event) { aside = append(aside, events...) }
			r.push(200)
			r.failing(storetest.Write, syscall.ENOSPC)
			r.size = 100_000
			events := r.events(5, false)
			r.must(r.q.Push(t.Context(), events))
			pass(commitInterval)
			if r.q.pending[0].events != nil {
				t.Error("the events are kept, although they would wait for long")
			}
			r.stop()
			r.want("acknowledged at the stop", r.acked(), run(0, 200))
			if len(aside) != len(events) {
				t.Fatalf("%d events were set aside", len(aside))
			}
			for i, e := range aside {
				if !event.Equal(e.Root().Value(), events[i].Root().Value()) {
					t.Errorf("event %d has changed", i)
				}
			}
			eventops.Release(aside[:2], nil)
			r.want("acknowledged", r.acked(), run(0, 202))
		})
	}
}

// What a filter has left of a batch keeps the whole batch alive.
func TestSmallPushesKeepFewBatchesAlive(t *testing.T) {
	with(t, Options{}, func(t *testing.T, r *rig) {
		var batches []weak.Pointer[byte]
		for range 300 {
			text := strings.Repeat("x", batchBytes)
			batches = append(batches, weak.Make(unsafe.StringData(text)))
			events := r.events(1, false)
			events[0].Root().Set(nil, "kept", event.String(text[:10]))
			r.must(r.q.Push(t.Context(), events))
		}
		pass(2 * commitInterval)
		runtime.GC()
		alive := slices.DeleteFunc(batches, func(b weak.Pointer[byte]) bool { return b.Value() == nil })
		if len(alive) == 0 || len(alive)*batchBytes > freshBytes {
			t.Errorf("%d batches are alive", len(alive))
		}
		r.want("events", r.drain(), run(0, r.made))
	})
}

func TestDrainWaitsForTheSyncButNotForADiskThatFails(t *testing.T) {
	with(t, Options{}, func(t *testing.T, r *rig) {
		time.AfterFunc(time.Second, r.holdSyncs())
		r.push(3)
		r.q.Drain(t.Context())
		r.want("acknowledged", r.acked(), run(0, 3))
		r.failing(storetest.Sync, syscall.EIO)
		r.push(3)
		r.q.Drain(t.Context())
		r.want("acknowledged while it fails", r.acked(), run(0, 3))
		r.fs.Hook(nil)
	})
}
