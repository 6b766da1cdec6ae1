package plugin

import "sync/atomic"

// Troubled is an input or filter that keeps trying when it cannot do its work. While it says so, the node
// is red and not ready.
type Troubled interface {
	// Trouble returns why it cannot just now, or nil. It may be called from any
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

// Dropping is a plugin that can lose something other than events, such as datagrams.
type Dropping interface {
	// Drops counts them since it started, by reason. It names the same reasons on every call,
	// may be called from any goroutine, and does not wait.
	Drops() map[string]int64
}
