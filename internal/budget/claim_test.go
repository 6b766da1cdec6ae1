package budget

import (
	"context"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func readingClaims(share int64) (*Budget, *Claims) {
	b := New(4 * share)
	return b, NewClaims(b.Account(Holder{Use: Reading}))
}

func TestClaimsLargerThanTheShareAllFinishWithinOneOverdraft(t *testing.T) {
	const share, largest = 1 << 20, 3 << 20
	b, claims := readingClaims(share)
	var readers sync.WaitGroup
	for seed := range uint64(50) {
		readers.Go(func() {
			random, c := rand.New(rand.NewPCG(seed, 0)), claims.New()
			for range 10 {
				for size, whole := 0, random.IntN(largest); size < whole; size += random.IntN(50_000) {
					if err := c.Grow(t.Context(), size); err != nil {
						t.Error(err)
					}
				}
				c.Shrink(0)
			}
		})
	}
	readers.Wait()
	if r := b.Report(); r.Held != 0 || r.Holdings[0].Peak > share+share/8+largest || claims.reserved != 0 {
		t.Errorf("%+v, with %d reserved", r, claims.reserved)
	}
}

func TestAStalledClaimGivesWayOnlyWhenAnotherWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, claims := readingClaims(1 << 20)
		hoarder, other := claims.New(), claims.New()
		if !hoarder.TryGrow(2<<20) || hoarder.Stalled(0, time.Hour, time.Second) {
			t.Fatal("a lone claim was refused or cut")
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if other.Grow(ctx, 1<<20) == nil || hoarder.Stalled(0, time.Hour, time.Second) {
			t.Fatal("two claims overdrew, or one that gave up still waits")
		}
		admitted := make(chan error)
		go func() { admitted <- other.Grow(t.Context(), 1<<20) }()
		synctest.Wait()
		if hoarder.Stalled(progressBytes, time.Hour, time.Second) || !hoarder.Stalled(1, time.Second, time.Second) {
			t.Error("progress and a trickle are not told apart")
		}
		hoarder.Shrink(0)
		if err := <-admitted; err != nil {
			t.Error(err)
		}
	})
}

func TestHoardersLeaveRoomForAReaderThatFinishes(t *testing.T) {
	_, claims := readingClaims(1 << 20)
	steady := claims.New()
	steady.Shrink(0)
	for claims.New().TryGrow(2 * Free) {
	}
	if !steady.TryGrow(smallClaim/2) || !claims.New().TryGrow(Free) || claims.Borrow(1) {
		t.Error("the reserve is not kept for those that need it")
	}
}
