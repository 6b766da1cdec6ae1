package dlq

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/plugin/plugintest"
)

func newWriter(s Store, maxBytes int64, policy string) *Writer {
	return &Writer{Store: s, MaxBytes: maxBytes, Policy: policy, Log: slog.New(slog.DiscardHandler)}
}

func letters(t *testing.T, n int) (all []Letter) {
	for i := range n {
		e := plugintest.Events(t, fmt.Sprintf(`{"n":%d,"@metadata":{"k":2.0}}`, i))[0]
		all = append(all, Letter{Vertex: "search", Component: "output-http", Reason: "400 Bad Request", Event: e})
	}
	return all
}

func write(t *testing.T, w *Writer, n int) {
	t.Helper()
	if err := w.Write(t.Context(), letters(t, n)); err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, s Store) (all []Letter, ids []uint64) {
	t.Helper()
	err := (&Reader{Store: s}).Each(func(some []Letter) error { all = append(all, some...); return nil })
	if err != nil {
		t.Fatal(err)
	}
	for _, l := range all {
		ids = append(ids, l.ID)
	}
	return all, ids
}

func wantIDs(t *testing.T, s Store, want ...uint64) {
	t.Helper()
	if _, ids := read(t, s); !slices.Equal(ids, want) {
		t.Errorf("the store has %v, want %v", ids, want)
	}
}

func TestTwoWritersAndRemovalKeepOneNumbering(t *testing.T) {
	s := At(t.TempDir(), "main")
	a, b := newWriter(s, 1<<20, DropOlder), newWriter(s, 1<<20, DropOlder)
	write(t, a, 2)
	write(t, b, 1)
	write(t, a, 1)
	if err := s.Remove(t.Context(), []uint64{1, 3}); err != nil {
		t.Fatal(err)
	}
	wantIDs(t, s, 2, 4)
	if err := s.Remove(t.Context(), []uint64{4, 2}); err != nil || a.Stats().Bytes != 0 {
		t.Fatal(err, a.Stats())
	}
	write(t, b, 1)
	wantIDs(t, s, 5)
}

func TestVersion1StillOpens(t *testing.T) {
	got, ids := read(t, At("testdata/v1", "main"))
	if !slices.Equal(ids, []uint64{2, 4}) || got[0].Vertex != "search" || got[0].Component != "output-http" ||
		got[0].Reason != "400 Bad Request" || got[0].Time.Year() != 2026 || plugintest.JSON(got[0].Event) != `{"n":1,"@metadata":{"k":2.0}}` {
		t.Errorf("read %+v", got)
	}
}

func TestAFullStoreDropsAsItsPolicySays(t *testing.T) {
	for policy, survivor := range map[string]uint64{DropOlder: 200, DropNewer: 1} {
		w := newWriter(At(t.TempDir(), "main"), 10_000, policy)
		write(t, w, 200)
		_, ids := read(t, w.Store)
		if s := w.Stats(); s.Bytes > 10_000 || s.Bytes < 8000 || int(s.Dropped)+len(ids) != 200 || !slices.Contains(ids, survivor) || s.LastDropped.IsZero() {
			t.Errorf("%s: %+v with %v", policy, s, ids)
		}
	}
}

func TestBlockWaitsForRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, done := newWriter(At(t.TempDir(), "main"), 100, Block), make(chan error, 1)
		go func() { done <- w.Write(t.Context(), letters(t, 2)) }()
		time.Sleep(time.Minute)
		wantIDs(t, w.Store, 1)
		if err := w.Store.Remove(t.Context(), []uint64{1}); err != nil || <-done != nil {
			t.Fatal(err)
		}
		wantIDs(t, w.Store, 2)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		if w.Write(ctx, letters(t, 1)) == nil || w.Stats().Dropped != 0 {
			t.Error("a blocked letter was dropped")
		}
	})
}

func TestOldLettersExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWriter(At(t.TempDir(), "main"), 1<<20, DropOlder)
		w.Retain = time.Hour
		for range 3 {
			write(t, w, 2)
			time.Sleep(40 * time.Minute)
		}
		if wantIDs(t, w.Store, 3, 4, 5, 6); w.Stats().Expired != 2 {
			t.Errorf("%+v", w.Stats())
		}
	})
}

func TestATornTailHidesNoLaterLetter(t *testing.T) {
	s := At(t.TempDir(), "main")
	write(t, newWriter(s, 1<<20, DropOlder), 2)
	segments, _ := s.segments()
	if err := os.Truncate(s.path(segments[0]), segments[0].size-5); err != nil {
		t.Fatal(err)
	}
	follower := Reader{Store: s}
	if got, err := follower.Read(10); len(got) != 1 || err != nil {
		t.Fatal(got, err)
	}
	write(t, newWriter(s, 1<<20, DropOlder), 1)
	if got, err := follower.Read(10); len(got) != 1 || got[0].ID != 3 || err != nil {
		t.Error(got, err)
	}
}

func FuzzLetter(f *testing.F) {
	f.Add((&Letter{Vertex: "v", Event: plugintest.Events(f, `{"a":[1]}`)[0]}).payload())
	f.Fuzz(func(t *testing.T, payload []byte) {
		if l, err := decodeLetter(store.Frame{Version: version, Payload: payload}); err == nil && l.Event == nil {
			t.Fatal("a letter without an event")
		}
	})
}
