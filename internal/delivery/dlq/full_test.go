package dlq

import (
	"context"
	"errors"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/internal/monitor"
	"github.com/sluice/sluice/internal/store/storetest"
)

func idsFrom(first, last, step uint64) (ids []uint64) {
	for id := first; id <= last; id += step {
		ids = append(ids, id)
	}
	return ids
}

func wantHealth(t *testing.T, g *Gauge, w *Writer, status monitor.Status, text string) {
	t.Helper()
	if h := g.Judge(w.Stats(), time.Now()); h.Status != status || !strings.Contains(h.Cause+" "+h.Action, text) {
		t.Errorf("got %+v, want %s with %q", h, status, text)
	}
}

func TestAFailingDiskHoldsLettersAndThenStoresEachOnce(t *testing.T) {
	for _, broken := range []storetest.Op{storetest.Mkdir, storetest.Lock, storetest.Create, storetest.Sync, storetest.List} {
		synctest.Test(t, func(t *testing.T) {
			disk := storetest.New()
			w := newWriter(Store{disk, "/dead"}, 1<<20, Block)
			gauge := NewGauge(w, time.Minute, Commands{})
			write(t, w, 2)
			disk.Hook(func(op storetest.Op, _ string) error {
				if op == broken {
					return syscall.EROFS
				}
				return nil
			})
			var pressure monitor.Pressure
			pressure.Withheld(1)
			pressure.Idle(1)
			done := make(chan error)
			go func() { done <- w.Write(t.Context(), letters(t, 5), &pressure) }()
			time.Sleep(time.Minute)
			wantHealth(t, gauge, w, monitor.Red, syscall.EROFS.Error())
			if pressure.Blocked() < time.Minute {
				t.Errorf("%s: the input was blocked for %s", broken, pressure.Blocked())
			}
			disk.Hook(nil)
			if err := <-done; err != nil {
				t.Fatal(err)
			}
			wantHealth(t, gauge, w, monitor.Green, "")
			_, ids := read(t, Store{disk.PowerLoss(1), "/dead"})
			if len(ids) != 7 {
				t.Errorf("%s: the store has %v", broken, ids)
			}
		})
	}
}

func TestAPurgeWorksOnAFullDisk(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		disk := storetest.New()
		w := newWriter(Store{disk, "/dead"}, 1<<20, Block)
		write(t, w, 20)
		disk.SetCapacity(w.Stats().Bytes + 5)
		done := make(chan error)
		go func() { done <- w.Write(t.Context(), letters(t, 5)) }()
		time.Sleep(time.Minute + time.Millisecond)
		if err := errors.Join(w.Store.Purge(t.Context(), idsFrom(1, 20, 1)), <-done); err != nil {
			t.Fatal(err)
		}
		if _, ids := read(t, w.Store); len(ids) != 5 {
			t.Errorf("the store has %v", ids)
		}
	})
}

func TestPurgingSomeLettersMakesRoomAndKeepsAReadersPlace(t *testing.T) {
	w := newWriter(At(t.TempDir(), "main"), 1<<20, Block)
	write(t, w, 30)
	before := w.Stats().Bytes
	follower := Reader{Store: w.Store}
	if got, err := follower.Read(10); len(got) != 10 || err != nil {
		t.Fatal(got, err)
	}
	if err := w.Store.Purge(t.Context(), idsFrom(1, 30, 3)); err != nil || w.Stats().Bytes > before*7/10 {
		t.Fatalf("%d bytes of %d are left (%v)", w.Stats().Bytes, before, err)
	}
	if got, err := follower.Read(100); len(got) != 14 || got[0].ID != 11 || err != nil {
		t.Errorf("read on with %v (%v)", got, err)
	}
	write(t, w, 1)
	if got, err := follower.Read(100); len(got) != 1 || got[0].ID != 31 || err != nil {
		t.Errorf("then read %v (%v)", got, err)
	}
}

func TestOversizedAndRecycledLettersAreTaken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		w := newWriter(At(t.TempDir(), "main"), 1000, Block)
		some := letters(t, 4)
		some[1].Reason = strings.Repeat("x", 2000)
		some[2].Recycled = true
		some[3].Reason = some[1].Reason
		if w.Write(ctx, some) == nil || w.Stats().Held != 0 {
			t.Errorf("a store past its limit took a new letter, or still counts it: %+v", w.Stats())
		}
		wantIDs(t, w.Store, 1, 2, 3)
	})
}

func TestExpiryMakesRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWriter(At(t.TempDir(), "main"), 200, Block)
		w.Retain = time.Hour
		write(t, w, 2)
		wantIDs(t, w.Store, 2)
		time.Sleep(2 * time.Hour)
		if err := w.Expire(t.Context()); err != nil || w.Stats().Bytes != 0 || w.Stats().Expired != 2 {
			t.Errorf("%+v (%v)", w.Stats(), err)
		}
	})
}

func TestAStoreIsYellowLongBeforeItIsFull(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWriter(Store{storetest.New(), "/dead"}, 100_000, Block)
		gauge := NewGauge(w, time.Minute, CommandsFor("/my data", "main", "/etc/a.conf"))
		grow := func(minutes, each int) {
			for range minutes {
				write(t, w, each)
				time.Sleep(time.Minute)
				gauge.Add(w.Stats().Bytes, time.Now())
			}
		}
		grow(10, 1)
		wantHealth(t, gauge, w, monitor.Green, "")
		grow(2, 50)
		wantHealth(t, gauge, w, monitor.Yellow, " minutes; once it is full, the pipeline waits")
		wantHealth(t, gauge, w, monitor.Yellow, "`sluice dlq purge --all --path.dead_letter_queue '/my data' --pipeline.id main`")
		grow(600, 0)
		wantHealth(t, gauge, w, monitor.Green, "")
		grow(300, 1)
		wantHealth(t, gauge, w, monitor.Yellow, " hours; once it is full")
	})
}
