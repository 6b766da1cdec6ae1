// Package parallel works through a list with a bounded number of goroutines.
package parallel

import (
	"sync"
	"sync/atomic"
)

// Each calls do for the items, starting them in order and at most limit at a time, and waits for
// them. The caller's goroutine takes part, so a single item needs no other.
func Each[T any](items []T, limit int, do func(T)) {
	var taken atomic.Int64
	work := func() {
		for n := int(taken.Add(1)); n <= len(items); n = int(taken.Add(1)) {
			do(items[n-1])
		}
	}
	var helpers sync.WaitGroup
	for range min(limit, len(items)) - 1 {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
}
