package plugin

import "sync/atomic"

// Troubled is an input that keeps trying when it cannot listen or read. While it says so, the node
// is red and not ready.
type Troubled interface {
	// Trouble returns why the input gets no events just now, or nil. It may be called from any
	// goroutine, from Start on, and does not wait.
	Trouble() error
}

// LastTrouble holds the outcome of the latest attempt at something. Embedding it makes an input
// Troubled. It is safe for concurrent use.
type LastTrouble struct{ err atomic.Pointer[error] }

// SetTrouble records why an attempt failed, or with nil that it did not.
func (t *LastTrouble) SetTrouble(err error) { t.err.Store(&err) }

// Trouble returns what SetTrouble was last given.
func (t *LastTrouble) Trouble() error {
	if err := t.err.Load(); err != nil {
		return *err
	}
	return nil
}

// Profiler is a filter that never waits, and can say which of its parts takes the CPU.
type Profiler interface {
	// Parts returns the same parts in the same order on every call, from any goroutine.
	Parts() []Part
}

// Part is a piece of a filter's work, such as one pattern.
type Part struct {
	// Name completes the sentence "Its costliest part is".
	Name string
	// Cost is the work so far, in a unit of the filter's own choice; it may be a sample. Wasted is
	// how much of it led to no result.
	Cost, Wasted int64
}
