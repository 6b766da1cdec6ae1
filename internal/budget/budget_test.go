package budget

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
)

func TestAnAccountWaitsOnceItsShareIsSpent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := New(800)
		a := b.Account(Holder{"main", "q", Events})
		if !a.TryReserve(299) || !a.TryReserve(1000) || a.TryReserve(1) {
			t.Fatal("any amount is to be admitted below the share, and none above it")
		}
		done := make(chan error, 1)
		go func() { done <- a.Reserve(t.Context(), 5) }()
		synctest.Wait()
		if len(done) > 0 {
			t.Fatal("it did not wait")
		}
		a.Release(1000)
		if err := <-done; err != nil || b.Report().Held != 304 {
			t.Fatalf("error %v, report %+v", err, b.Report())
		}
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if err := a.Reserve(ctx, 1); !errors.Is(err, context.Canceled) || b.Report().Held != 304 {
			t.Fatalf("error %v, report %+v", err, b.Report())
		}
	})
}

func TestOneHolderCannotStopAnother(t *testing.T) {
	b := New(800)
	b.Account(Holder{"a", "q", Events}).Charge(5000)
	for _, h := range []Holder{{"b", "q", Events}, {"a", "q", Working}, {"a", "in", Reading}} {
		if !b.Account(h).TryReserve(10) {
			t.Errorf("%v was refused", h)
		}
	}
	if top := b.Report().Holdings[0]; top.Pipeline != "a" || top.Held != 5000 {
		t.Errorf("the largest holding is %+v", top)
	}
}

func TestEventsGiveWayToState(t *testing.T) {
	b := New(800)
	b.Account(Holder{"a", "maps", State}).Charge(300)
	var sum int64
	for _, s := range b.Report().Shares {
		sum += s.Limit
	}
	if sum != 800 {
		t.Errorf("the shares add up to %d", sum)
	}
}
