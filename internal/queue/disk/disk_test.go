package disk

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/internal/store/storetest"
)

func TestPushReturnsBeforeTheSyncAndAcknowledgesAfter(t *testing.T) {
	with(t, Options{}, func(t *testing.T, r *rig) {
		release := r.holdSyncs()
		r.size = bufferBytes / 4
		for r.offer(1, false) {
		}
		go func() { _ = r.q.Push(t.Context(), r.events(1, false)) }()
		pass(time.Second)
		stats, blocked, early := r.q.Stats(), r.q.Base().Pressure.Blocked(), len(r.acked())+len(r.take(1))
		release()
		if stats.Backlog != 4 || time.Since(stats.Oldest) != time.Second || blocked != 0 || early != 0 {
			t.Errorf("%d seen before the sync; blocked for %v; %+v", early, blocked, stats)
		}
		pass(time.Second)
		r.want("acknowledged", r.acked(), run(0, 5))
		if n := len(r.take(100)); n != 4 {
			t.Errorf("a batch has %d large events", n)
		}
	})
}

func TestTakeGathersSmallFramesAndSplitsLargeOnes(t *testing.T) {
	with(t, Options{PageCapacity: 1000}, func(_ *testing.T, r *rig) {
		for range 30 {
			r.push(1)
		}
		r.size = 1000
		r.push(470)
		for first := 0; first < 500; first += 125 {
			r.want("a batch", r.ids(r.take(125)), run(first, first+125))
		}
	})
}

func TestCheckpointIsContiguousAndPrompt(t *testing.T) {
	with(t, Options{}, func(t *testing.T, r *rig) {
		r.push(10)
		a, _, c := r.take(3), r.take(3), r.take(3)
		eventops.Release(c, nil)
		synctest.Wait()
		eventops.Release(a, nil)
		pass(100 * time.Millisecond)
		if s := r.q.Stats(); s.Backlog != 4 || s.Acked != 6 {
			t.Errorf("%+v", s)
		}
		r.crashed(r.fs.Kill())
		r.start()
		r.want("after a kill", r.ids(r.take(2)), run(3, 5))
		r.stop()
		r.start()
		eventops.Release(r.take(5), nil)
		pass(2 * settleDelay)
		r.crashed(r.fs.PowerLoss(0))
		r.start()
		r.want("after a power loss", r.drain(), run(8, 10))
		if r.stop(); len(r.files(".seg")) != 0 {
			t.Errorf("a drained queue left %v", r.files(".seg"))
		}
	})
}

func TestEventsThatWereGivenUpStayStored(t *testing.T) {
	with(t, Options{PageCapacity: 1}, func(t *testing.T, r *rig) {
		r.push(2)
		r.push(2)
		eventops.Release(r.take(1), nil)
		eventops.Release(r.take(1), errors.New("abandoned"))
		r.drain()
		if s := r.q.Stats(); s.Backlog != 1 || s.Oldest.IsZero() {
			t.Errorf("%+v", s)
		}
		r.stop()
		r.start()
		r.want("at the next start", r.drain(), run(1, 4))
	})
}

func TestOldestFollowsTheBacklogAcrossARestart(t *testing.T) {
	with(t, Options{}, func(t *testing.T, r *rig) {
		var pushed []time.Time
		for range 3 {
			pushed = append(pushed, time.Now())
			r.push(2)
			pass(time.Hour)
		}
		for i, want := range pushed {
			if i == 2 {
				r.stop()
				r.start()
			}
			waiting, events := r.q.Stats(), r.take(2)
			if taken := r.q.Stats(); !waiting.Oldest.Equal(want) || !taken.Oldest.Equal(want) || taken.Backlog != int64(6-2*i) {
				t.Errorf("push %d: %+v, then %+v", i, waiting, taken)
			}
			eventops.Release(events, nil)
		}
	})
}

func TestLimitsPushBack(t *testing.T) {
	for _, o := range []Options{{MaxEvents: 10}, {MaxBytes: 2000}, {MaxBytes: 1}} {
		with(t, o, func(t *testing.T, r *rig) {
			for r.made < 100 && r.offer(1, false) {
				pass(time.Second)
			}
			if s := r.q.Stats(); o.MaxEvents > 0 && s.Backlog != 10 || o.MaxBytes > 0 && (s.Bytes < s.MaxBytes || s.Bytes > s.MaxBytes+200) {
				t.Fatalf("refused at %+v", s)
			}
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			if err := r.q.Push(ctx, []*event.Event{event.New(nil, event.Now())}); !errors.Is(err, queue.ErrFull) {
				t.Errorf("a push that gave up returned %v", err)
			}
			if blocked := r.q.Base().Pressure.Blocked(); blocked != time.Second {
				t.Errorf("blocked for %v", blocked)
			}
			late := r.events(1, false)
			go func() { _ = r.q.Push(t.Context(), late) }()
			var got []int
			for range 2 {
				got = append(got, r.drain()...)
				pass(time.Second)
			}
			r.want("delivered", got, run(0, r.made))
		})
	}
}

func TestSealAndSuspend(t *testing.T) {
	for _, c := range []struct {
		drain, suspend, force bool
		want                  int
	}{{false, false, false, 3}, {false, true, false, 0}, {true, true, false, 3}, {true, true, true, 0}} {
		with(t, Options{Drain: c.drain}, func(t *testing.T, r *rig) {
			release := r.holdSyncs()
			r.push(3)
			var taken atomic.Int64
			var workers sync.WaitGroup
			for range 4 {
				workers.Go(func() {
					for {
						events, err := r.q.Take(t.Context(), nil, nil, 1)
						if errors.Is(err, io.EOF) {
							return
						}
						taken.Add(int64(len(events)))
						eventops.Release(events, nil)
					}
				})
			}
			r.q.Seal()
			if synctest.Wait(); c.suspend {
				queue.Durable(r.q).Suspend(c.force)
			}
			release()
			workers.Wait()
			r.stop()
			r.start()
			r.want("left for the next start", r.drain(), run(c.want, 3))
			if int(taken.Load()) != c.want {
				t.Errorf("%+v: %d taken", c, taken.Load())
			}
		})
	}
}

func TestConcurrentSendersShareSyncs(t *testing.T) {
	with(t, Options{}, func(t *testing.T, r *rig) {
		var senders sync.WaitGroup
		began := time.Now()
		for range 200 {
			senders.Go(func() {
				for range 20 {
					events, done := []*event.Event{event.New(nil, event.Now())}, make(chan error, 1)
					event.BindAwaited(events, func(err error) { done <- err })
					if err := r.q.Push(t.Context(), events); err != nil || <-done != nil {
						t.Error("a push failed")
					}
				}
			})
		}
		senders.Wait()
		if syncs := r.fs.Syncs(); syncs > 42 || float64(syncs-1) > 400*time.Since(began).Seconds()+0.5 || r.q.Stats().Backlog != 4000 {
			t.Errorf("%d syncs in %v for %d events", syncs, time.Since(began), r.q.Stats().Backlog)
		}
	})
}

func TestIdleQueueLeavesTheDiskAlone(t *testing.T) {
	with(t, Options{}, func(t *testing.T, r *rig) {
		r.wantWorking()
		pass(3 * settleDelay)
		r.fs.Hook(func(op storetest.Op, path string) error {
			t.Errorf("%s %s", op, path)
			return nil
		})
		pass(time.Hour)
		r.fs.Hook(nil)
	})
}

func TestCompressionShrinksAndCanBeChanged(t *testing.T) {
	with(t, Options{}, func(t *testing.T, r *rig) {
		r.size = 5000
		for _, compression := range []string{"speed", "balanced", "size", "none", "disabled"} {
			r.stop()
			r.opts.Compression = compression
			r.start()
			before := r.q.Stats().Bytes
			r.push(2)
			if grown := r.q.Stats().Bytes - before; (grown > 10_000) != strings.Contains("none disabled", compression) {
				t.Errorf("%s took %d bytes", compression, grown)
			}
		}
		r.want("delivered", r.drain(), run(0, 10))
	})
}

// countingFS counts the bytes that are read.
type countingFS struct {
	store.OS
	read *atomic.Int64
}

type countingFile struct {
	store.File
	read *atomic.Int64
}

func (c countingFS) Open(path string) (store.File, error) {
	f, err := c.OS.Open(path)
	return countingFile{f, c.read}, err
}

func (c countingFile) ReadAt(p []byte, at int64) (int, error) {
	c.read.Add(int64(len(p)))
	return c.File.ReadAt(p, at)
}

func liveHeap() int64 {
	var m runtime.MemStats
	runtime.GC()
	runtime.GC() // the second empties the pools
	runtime.ReadMemStats(&m)
	return int64(m.HeapAlloc)
}

func TestLargeBacklogTakesLittleMemoryAndLittleReading(t *testing.T) {
	const pushes, perPush = 48, 1000 // of 1 kB each
	fs, root := countingFS{read: new(atomic.Int64)}, t.TempDir()
	r := &rig{t: t, size: 1000, outcomes: map[int]error{}}
	start := func() {
		r.q = newQueue(Options{PageCapacity: 2 << 20}, fs, root, "main", "q", slog.New(slog.DiscardHandler))
		r.must(r.q.Start(t.Context()))
	}
	start()
	for range pushes {
		events := r.events(perPush, false)
		for i, e := range events {
			e.Root().Set(nil, "message", event.String(message(r.made-perPush+i, r.size+i)[:r.size+i%500]))
		}
		r.must(r.q.Push(t.Context(), events))
	}
	r.stop()
	base := liveHeap()
	start()
	defer r.close()
	if s := r.q.Stats(); s.Backlog != pushes*perPush || s.Bytes < 48<<20 || fs.read.Load() > 4<<20 {
		t.Fatalf("the start read %d bytes, and found %+v", fs.read.Load(), s)
	}
	for i := range pushes {
		events := r.take(perPush)
		r.want("a batch", r.ids(events), run(i*perPush, (i+1)*perPush))
		if eventops.Release(events, nil); i%12 == 0 && liveHeap()-base > 4<<20 {
			t.Fatalf("%d bytes are live after batch %d", liveHeap()-base, i)
		}
	}
}
