// Package backoff spaces out the attempts at something that keeps failing.
package backoff

import (
	"math/rand/v2"
	"time"
)

// Delay returns the wait after the given number of failures. It starts at first and doubles up to
// most. Up to a quarter is taken off at random, so that many clients do not return together.
func Delay(first, most time.Duration, failures int) time.Duration {
	wait := first
	for ; failures > 1 && 0 < wait && wait < most; failures-- {
		wait *= 2
	}
	wait = min(wait, most)
	return wait - rand.N(wait/4+1)
}

// Retry counts the failures of one loop. It is not safe for concurrent use.
type Retry struct {
	First, Most time.Duration

	failures int
}

// Wait counts a failure and sleeps for its Delay. It reports false if stop closes first.
func (r *Retry) Wait(stop <-chan struct{}) bool {
	r.failures++
	select {
	case <-time.After(Delay(r.First, r.Most, r.failures)):
		return true
	case <-stop:
		return false
	}
}

// Reset records a success, so that the next wait is the shortest again.
func (r *Retry) Reset() { r.failures = 0 }
