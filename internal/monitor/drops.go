package monitor

// Dropping is an input that can lose messages before they become events.
type Dropping interface {
	// Drops counts them since the input started, by reason. It names the same reasons on every call,
	// may be called from any goroutine, and does not wait.
	Drops() map[string]int64
}
