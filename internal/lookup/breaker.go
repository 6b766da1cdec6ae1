package lookup

import (
	"fmt"
	"sync"
	"time"
)

// Breaker keeps a silent service from costing every event a timeout. After three slow failures in
// a row, calls fail at once for as long as the last one took. Quick failures cost little, and so
// never stop a call that might succeed. The zero Breaker is ready, and safe for concurrent use.
type Breaker struct {
	mu       sync.Mutex
	failures int
	until    time.Time
	cause    error
}

const (
	slowFailure  = 500 * time.Millisecond
	slowFailures = 3
	longestRest  = 30 * time.Second
)

// Do makes the call, unless the service is being left alone.
func (b *Breaker) Do(call func() error) error {
	start := time.Now()
	b.mu.Lock()
	resting, cause := start.Before(b.until), b.cause
	b.mu.Unlock()
	if resting {
		return cause
	}
	err := call()
	took := time.Since(start)
	b.mu.Lock()
	defer b.mu.Unlock()
	if err == nil || took < slowFailure {
		b.failures, b.until = 0, time.Time{}
		return err
	}
	b.failures++
	if b.failures >= slowFailures {
		b.until, b.cause = time.Now().Add(min(took, longestRest)), fmt.Errorf("not tried, because the service has stopped answering: %w", err)
	}
	return err
}
