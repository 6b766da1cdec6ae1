package disk

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/internal/store/storetest"
)

// with runs a test on a started queue, in a bubble.
func with(t *testing.T, o Options, test func(t *testing.T, r *rig)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, o)
		defer r.close()
		test(t, r)
	})
}

// crashAfter has the power fail at the given call to the disk, unless the result is called first.
func (r *rig) crashAfter(calls int, seed uint64) (now func()) {
	fs, next := r.fs, make(chan *storetest.FS, 1)
	fs.Hook(func(storetest.Op, string) error {
		r.mu.Lock()
		defer r.mu.Unlock()
		if calls--; calls == 0 {
			next <- fs.PowerLoss(seed)
		}
		return nil
	})
	return func() {
		r.mu.Lock()
		if calls > 0 {
			calls = 0
			next <- fs.PowerLoss(seed)
		}
		r.mu.Unlock()
		r.crashed(<-next)
	}
}

func TestPowerLossAtEveryStepKeepsWhatWasAcknowledged(t *testing.T) {
	for calls := 1; calls < 50; calls++ {
		for seed := range uint64(6) {
			with(t, Options{PageCapacity: 400}, func(t *testing.T, r *rig) {
				crash := r.crashAfter(calls, seed)
				var delivered []int
				for i := range 12 {
					r.offer(3, false)
					pass(10 * time.Millisecond)
					if i%2 == 1 {
						events, _ := r.q.Take(ended(), nil, nil, 4)
						delivered = append(delivered, r.ids(events)...)
						eventops.Release(events, nil)
					}
				}
				crash()
				r.start()
				delivered = append(delivered, r.drain()...)
				for _, id := range r.acked() {
					if !slices.Contains(delivered, id) {
						t.Fatalf("call %d, seed %d: event %d was acknowledged, and lost", calls, seed, id)
					}
				}
				r.wantWorking()
			})
		}
	}
}

// threeFrames leaves the events 0 to 5 in one segment, and returns it and where its frames end.
func (r *rig) threeFrames() (path string, data []byte, ends []int) {
	for range 3 {
		r.push(2)
		ends = append(ends, int(r.q.Stats().Bytes))
	}
	r.stop()
	path = r.files(".seg")[0]
	return path, r.read(path), ends
}

func TestTornTailAtEveryOffsetKeepsThePrefix(t *testing.T) {
	with(t, Options{}, func(t *testing.T, r *rig) {
		path, data, ends := r.threeFrames()
		for size := range len(data) + 1 {
			r.fs = storetest.New()
			r.fs.Put(path, data[:size])
			r.start()
			r.push(1)
			r.stop()
			r.start()
			whole, _ := slices.BinarySearch(ends, size+1)
			r.want(fmt.Sprint("size ", size), r.drain(), append(run(0, 2*whole), r.made-1))
			if r.stop(); strings.Contains(r.log.String(), "damaged") {
				t.Fatalf("size %d: an unfinished write was called damage: %s", size, &r.log)
			}
		}
	})
}

func TestEmptyOrZeroFilledSegmentIsEmpty(t *testing.T) {
	for victim := range 3 {
		for _, size := range []int{0, 5, 200_000} {
			with(t, Options{PageCapacity: 1}, func(t *testing.T, r *rig) {
				for range 3 {
					r.push(1)
				}
				r.stop()
				r.fs.Put(r.files(".seg")[victim], make([]byte, size))
				r.start()
				r.want("the rest", r.drain(), slices.Delete(run(0, 3), victim, victim+1))
				// Only a later segment can tell that events are missing.
				if got := r.q.Stats().Damaged; (got == 1) != (victim < 2) {
					t.Errorf("segment %d: %d damaged", victim, got)
				}
				r.wantWorking()
			})
		}
	}
}

func TestBitFlipCostsItsFrameAlone(t *testing.T) {
	for _, compression := range []string{"none", "speed"} {
		with(t, Options{Compression: compression}, func(t *testing.T, r *rig) {
			r.size = 60
			path, data, ends := r.threeFrames()
			r.opts.Compression = "none"
			starts := append([]int{store.HeaderSize}, ends...)
			for at := range data {
				bad := slices.Clone(data)
				bad[at] ^= 1 << (at % 8)
				r.fs = storetest.New()
				r.fs.Put(path, bad)
				r.log.Reset()
				r.start()
				got, copies := r.drain(), r.files(damagedSuffix)
				if hit, _ := slices.BinarySearch(ends, at+1); at < store.HeaderSize {
					r.want("a flip in the frame that holds no events", got, run(0, 6))
				} else {
					r.want(fmt.Sprint("a flip at ", at), got, slices.Delete(run(0, 6), 2*hit, 2*hit+2))
					if r.q.Stats().Damaged != 1 || !strings.Contains(r.log.String(), "level=ERROR") ||
						len(copies) != 1 || !bytes.Equal(r.read(copies[0]), bad[starts[hit]:ends[hit]]) {
						t.Fatalf("a flip at %d: %+v, copies %v, log %s", at, r.q.Stats(), copies, &r.log)
					}
				}
				r.wantWorking()
				r.stop()
			}
		})
	}
}

func TestCopiesOfDamageAreBounded(t *testing.T) {
	with(t, Options{PageCapacity: 1}, func(t *testing.T, r *rig) {
		for range 30 {
			r.push(1)
		}
		pass(freshFor)
		for _, path := range r.files(".seg") {
			r.fs.Put(path, bytes.Repeat([]byte("x"), 100))
		}
		r.want("events", r.drain(), nil)
		if damaged, copies := r.q.Stats().Damaged, len(r.files(damagedSuffix)); damaged != 30 || copies != maxDamagedFiles {
			t.Errorf("%d damaged, %d copies", damaged, copies)
		}
		r.wantWorking()
	})
}

func TestCheckpointIsRebuiltFromTheSegments(t *testing.T) {
	for name, c := range map[string]struct {
		spoil func(current, stale []byte) []byte
		first int
	}{
		"intact":                   {func(current, _ []byte) []byte { return current }, 5},
		"missing":                  {func(_, _ []byte) []byte { return nil }, 4},
		"empty":                    {func(_, _ []byte) []byte { return []byte{} }, 4},
		"corrupt":                  {func(current, _ []byte) []byte { current[11] ^= 1; return current }, 4},
		"naming a deleted segment": {func(_, stale []byte) []byte { return stale }, 4},
		"of another queue":         {func(_, _ []byte) []byte { return checkpoint{11, "other.seg"}.encode() }, 4},
	} {
		with(t, Options{PageCapacity: 1}, func(_ *testing.T, r *rig) {
			path := filepath.Join(r.q.dir, checkpointName)
			for range 3 {
				r.push(4)
			}
			eventops.Release(r.take(1), nil)
			pass(100 * time.Millisecond)
			stale := r.read(path)
			eventops.Release(r.take(4), nil)
			r.stop()
			if data := c.spoil(r.read(path), stale); data == nil {
				r.must(r.fs.Remove(path))
			} else {
				r.fs.Put(path, data)
			}
			r.start()
			r.want(name, r.drain(), run(c.first, 12))
			r.wantWorking()
		})
	}
}

func TestFullDiskStopsAcknowledgingAndResumes(t *testing.T) {
	with(t, Options{}, func(t *testing.T, r *rig) {
		r.size = 200
		r.push(2)
		r.fs.SetCapacity(1500)
		// What is pending is several times what the disk can ever hold at once.
		release := r.holdSyncs()
		for range 20 {
			r.push(1)
		}
		release()
		pass(time.Minute)
		stats, before := r.q.Stats(), len(r.acked())
		if !errors.Is(stats.Err, syscall.ENOSPC) || stats.Backlog != 22 || before > 6 || r.offer(1, false) {
			t.Fatalf("%d acknowledged, with %+v", before, stats)
		}
		var got []int
		for range 30 {
			got = append(got, r.drain()...)
			pass(2 * maxRetry)
		}
		r.want("delivered", got, run(0, 22))
		r.want("acknowledged", r.acked(), run(0, 22))
		r.fs.SetCapacity(1 << 20)
		r.wantWorking()
	})
}

// holdSyncs makes syncs wait until the result is called.
func (r *rig) holdSyncs() (release func()) {
	gate := make(chan struct{})
	r.fs.Hook(func(op storetest.Op, _ string) error {
		if op == storetest.Sync {
			<-gate
		}
		return nil
	})
	return func() { close(gate) }
}

func TestStartOnAFullDiskDrains(t *testing.T) {
	with(t, Options{}, func(_ *testing.T, r *rig) {
		r.push(5)
		r.stop()
		r.must(r.fs.Remove(filepath.Join(r.q.dir, checkpointName)))
		r.fs.SetCapacity(r.q.Stats().Bytes)
		r.start()
		r.want("the backlog", r.drain(), run(0, 5))
		pass(time.Second)
		r.size = 1
		r.fs.SetCapacity(300)
		r.wantWorking()
	})
}

func TestFailedCommitIsWrittenAgainElsewhere(t *testing.T) {
	for _, op := range []storetest.Op{storetest.Sync, storetest.Write, storetest.SyncDir, storetest.Create} {
		for seed := range uint64(10) {
			with(t, Options{}, func(t *testing.T, r *rig) {
				r.push(2)
				if op == storetest.SyncDir || op == storetest.Create {
					r.stop() // these come only with a new segment
					r.start()
				}
				r.failing(op, syscall.EIO)
				r.push(2)
				pass(time.Minute)
				r.want("acknowledged during the fault", r.acked(), run(0, 2))
				if stats := r.q.Stats(); !errors.Is(stats.Err, syscall.EIO) || r.offer(1, false) || len(r.files(".seg")) > 2 {
					t.Fatalf("%s: no push-back, or litter: %+v, %v", op, stats, r.files(""))
				}
				r.fs.Hook(nil)
				pass(2 * maxRetry)
				r.want("acknowledged after it", r.acked(), run(0, 4))
				r.crashed(r.fs.PowerLoss(seed))
				r.start()
				r.want("after a power loss", r.drain(), run(0, 4))
				r.wantWorking()
			})
		}
	}
}

func TestFailedSyncIsReportedToASenderThatWaits(t *testing.T) {
	with(t, Options{}, func(t *testing.T, r *rig) {
		r.push(1)
		r.failing(storetest.Sync, syscall.EIO)
		r.offer(1, true)
		synctest.Wait()
		if err := r.outcome(1); !errors.Is(err, syscall.EIO) {
			t.Fatalf("the sender heard %v", err)
		}
		r.fs.Hook(nil)
		pass(maxRetry)
		if err := r.q.Stats().Err; err != nil {
			t.Fatalf("with nothing to write, the queue did not notice that the disk works: %v", err)
		}
		r.push(1)
		r.want("delivered", r.drain(), []int{0, 2})
	})
}

func TestCloseOnABrokenDiskReportsTheLoss(t *testing.T) {
	with(t, Options{}, func(t *testing.T, r *rig) {
		r.failing(storetest.Sync, syscall.EIO)
		r.push(3)
		if err := r.q.Close(); err == nil || !strings.Contains(err.Error(), "3 events were lost") || r.outcome(0) == nil {
			t.Errorf("Close returned %v, and the input heard %v", err, r.outcome(0))
		}
	})
}

func TestReadErrorSkipsNothing(t *testing.T) {
	for _, op := range []storetest.Op{storetest.Open, storetest.Read} {
		with(t, Options{}, func(t *testing.T, r *rig) {
			r.push(3)
			pass(freshFor)
			r.failing(op, syscall.EMFILE)
			if _, err := r.q.Take(t.Context(), nil, nil, 5); !errors.Is(err, syscall.EMFILE) || r.q.Stats().Err == nil {
				t.Errorf("Take returned %v", err)
			}
			r.fs.Hook(nil)
			r.want("afterwards", r.drain(), run(0, 3))
			r.wantWorking()
		})
	}
}

func TestSegmentRemovedByHandIsSkipped(t *testing.T) {
	with(t, Options{PageCapacity: 1}, func(t *testing.T, r *rig) {
		for range 3 {
			r.push(1)
		}
		pass(freshFor)
		r.must(r.fs.Remove(r.files(".seg")[1]))
		r.want("the rest", r.drain(), []int{0, 2})
		if !strings.Contains(r.log.String(), "events=1") {
			t.Errorf("log: %s", &r.log)
		}
		r.wantWorking()
	})
}

func TestEventLargerThanASegmentAndTheQueueIsStored(t *testing.T) {
	with(t, Options{PageCapacity: 1 << 10, MaxBytes: 8 << 10}, func(t *testing.T, r *rig) {
		r.push(1)
		r.size = bufferBytes + 1
		r.push(1)
		r.size = 20
		r.crashed(r.fs.PowerLoss(0))
		r.start()
		events := r.take(5)
		r.want("both", r.ids(events), run(0, 2))
		if n := events[1].Size(); n < bufferBytes {
			t.Errorf("the event has %d bytes", n)
		}
		eventops.Release(events, nil)
		r.wantWorking()
	})
}
