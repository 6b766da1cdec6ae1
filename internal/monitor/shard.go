package monitor

import "time"

// Shard is the state of one private output of a sharded output.
type Shard struct {
	// ID is "parent/shard". State is "active", "spare", "ejected" or "probing".
	ID, State string
	// Out counts the events delivered, and Failures the attempts that failed.
	Out, Failures int64
	// LastError is the cause of the latest failure, or empty.
	LastError string
	// Keyed says that the shard is chosen by a key, so its events cannot go to a faster one.
	Keyed bool
	Traffic
}

// Sharded is an output that spreads its events over others.
type Sharded interface {
	// Shards returns them in written order. It may be called from any goroutine, and does not wait.
	Shards() []Shard
}

// Traffic describes the requests to one destination, which is an output or a shard. Its totals
// never fall, so that rates and latencies can be worked out for any window.
type Traffic struct {
	// Requests counts the calls of Send that have ended, and Throttled those of them that the
	// destination answered with a request to slow down.
	Requests, Throttled int64
	// Sending is the time of all requests, those under way included, without any wait for room.
	Sending time.Duration
	// Took is the time of the requests that have ended.
	Took time.Duration
	// InFlight is the number of requests under way.
	InFlight int
	// Rejected counts the events that the destination refused for good.
	Rejected int64
	Tuning   Tuning
}

// Tuning is how hard a destination is driven just now. It is zero for an output that is not tuned.
type Tuning struct {
	// InFlight is the most requests that may be under way, and BatchSize the most events in each.
	InFlight, BatchSize int
	// Limit is what keeps them from rising.
	Limit Limit
	// Setting names what the user set, if Limit is BySetting or ByOrder, such as "pipeline.batch.size".
	Setting string
	// Why is a sentence for people on what was chosen.
	Why string
}

// Limit is what keeps a destination from being driven harder.
type Limit string

// The limits.
const (
	ByDemand      Limit = "demand"      // there are no more events to send
	Rising        Limit = "rising"      // nothing yet: higher values are still being tried
	ByDestination Limit = "destination" // higher values made it slower to answer, and delivered no more
	ByThrottling  Limit = "throttling"  // it answers 429 or 503, or times out
	ByMemory      Limit = "memory"      // limits.memory
	ByOrder       Limit = "order"       // order is kept, and requests are as large as they may be
	BySetting     Limit = "setting"     // a value that the user set
	ByCeiling     Limit = "ceiling"     // the highest values that Sluice tries
)
