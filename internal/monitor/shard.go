package monitor

// Shard is the state of one private output of a sharded output.
type Shard struct {
	// ID is "parent/shard". State is "active", "spare", "ejected" or "probing".
	ID, State string
	// Out counts the events delivered, and Failures the attempts that failed.
	Out, Failures int64
	// LastError is the cause of the latest failure, or empty.
	LastError string
}

// Sharded is an output that spreads its events over others.
type Sharded interface {
	// Shards returns them in written order. It may be called from any goroutine, and does not wait.
	Shards() []Shard
}
