package memory

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/plugin/plugintest"
)

func events(t *testing.T, n int) []*event.Event {
	return plugintest.Events(t, slices.Repeat([]string{`{"m":"` + strings.Repeat("x", 1000) + `"}`}, n)...)
}

func take(t *testing.T, q queue.Queue, limit, want int) []*event.Event {
	t.Helper()
	got, err := q.Take(t.Context(), nil, nil, limit)
	if err != nil || len(got) != want {
		t.Fatalf("took %d events (%v), want %d", len(got), err, want)
	}
	return got
}

func TestAFullQueuePushesBack(t *testing.T) {
	for name, o := range map[string]Options{"events": {MaxEvents: 3, MaxBytes: 1 << 30}, "bytes": {MaxEvents: 1000, MaxBytes: 3000}} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				q := newQueue(o, false)
				if err := q.Push(t.Context(), events(t, 5)); err != nil {
					t.Fatal("a push larger than the limit must be admitted to an empty queue:", err)
				}
				ctx, cancel := context.WithTimeout(t.Context(), time.Second)
				defer cancel()
				if err := q.Push(ctx, events(t, 1)); !errors.Is(err, queue.ErrFull) || q.base.Pressure.Blocked() != time.Second {
					t.Fatalf("got %v after being blocked for %s", err, q.base.Pressure.Blocked())
				}
				take(t, q, 4, 4)
				if err := q.Push(ctx, events(t, 1)); err != nil {
					t.Fatal(err)
				}
				q.Seal()
				take(t, q, 4, 2)
				if _, err := q.Take(t.Context(), nil, nil, 4); !errors.Is(err, io.EOF) {
					t.Error(err)
				}
			})
		})
	}
}

func TestBacklogLastsUntilEventsEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, start := newQueue(Options{MaxEvents: 10, MaxBytes: 1 << 30}, false), time.Now()
		for range 2 {
			if err := q.Push(t.Context(), events(t, 2)); err != nil {
				t.Fatal(err)
			}
			time.Sleep(time.Second)
		}
		taken := take(t, q, 10, 4)
		eventops.Release(taken[1:], nil)
		if s := q.Stats(); s.Backlog != 2 || s.Acked != 2 || !s.Oldest.Equal(start) {
			t.Errorf("%+v", s)
		}
		eventops.Release(taken[:1], nil)
		if s := q.Stats(); s.Backlog != 0 || !s.Oldest.IsZero() {
			t.Errorf("%+v", s)
		}
	})
}

func TestASynchronousPushWaitsUntilItIsTaken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q, pushed := newQueue(Options{}, true), make(chan error, 1)
		go func() { pushed <- q.Push(t.Context(), events(t, 3)) }()
		take(t, q, 2, 2)
		if synctest.Wait(); len(pushed) > 0 {
			t.Fatal("the push returned with an event still waiting")
		}
		if take(t, q, 2, 1); <-pushed != nil {
			t.Error("the push failed")
		}
	})
}

func TestABatchThatEndsOnePushDoesNotSplitAnother(t *testing.T) {
	q := newQueue(Options{MaxEvents: 100, MaxBytes: 1 << 30}, false)
	for _, n := range []int{6, 1, 5, 5} {
		if err := q.Push(t.Context(), events(t, n)); err != nil {
			t.Fatal(err)
		}
	}
	for _, want := range []int{4, 3, 4, 1, 4, 1} {
		take(t, q, 4, want)
	}
}
