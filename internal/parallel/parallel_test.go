package parallel

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestEachKeepsToItsLimit(t *testing.T) {
	for limit, rounds := range map[int]time.Duration{0: 5, 1: 5, 2: 3, 9: 1} {
		synctest.Test(t, func(t *testing.T) {
			var sum atomic.Int64
			start := time.Now()
			Each([]int64{1, 2, 4, 8, 16}, limit, func(n int64) {
				time.Sleep(time.Second)
				sum.Add(n)
			})
			if took := time.Since(start); sum.Load() != 31 || took != rounds*time.Second {
				t.Errorf("with a limit of %d, the sum is %d after %v", limit, sum.Load(), took)
			}
		})
	}
}
