// Package monitor measures a running pipeline, and diagnoses it. Its counters are safe for
// concurrent use, and are touched once a batch, never once an event.
//
// A Judge gives each queue a colour (health.go) and a Cause (diagnose.go). It looks first for a
// fault, then for what limits a queue that is strained, and last for what is failing or awaited at
// one that is not. Links lets it follow a cause into other pipelines. Findings sums a pipeline up
// for every view.
package monitor

import (
	"sync"
	"sync/atomic"
	"time"
)

// Vertex counts what one vertex has done since the pipeline started.
type Vertex struct {
	// In counts the events that reached the vertex. Out counts those that it passed on; for an
	// output, those delivered.
	In, Out atomic.Int64
	// Matched and Failed count a filter's successes and tagged failures. For a predicate Failed
	// counts undecidable conditions, and for an output dead letters.
	Matched, Failed atomic.Int64
	// Dropped counts the events that the config ended here.
	Dropped atomic.Int64
	// Retried counts the events that an output is to send again.
	Retried atomic.Int64
	// Bytes is the size of what an input made, a filter got or an output delivered, and DroppedBytes
	// that of what a filter dropped. They stay 0 unless CountsBytes is set before the start.
	Bytes, DroppedBytes atomic.Int64
	CountsBytes         bool
	// Busy is the time that workers spent in the vertex; for an output or queue that includes
	// waiting for its room. For an input it is the time spent pushing.
	Busy Stopwatch
	// Edges counts the events on each edge out, in the order of graph.Vertex.Edges.
	Edges []atomic.Int64
}

// Stopwatch adds up stretches of time that may overlap. Those still running count too.
type Stopwatch struct {
	mu      sync.Mutex
	sum     time.Duration // of the ends, less that of the starts
	running int
}

var epoch = time.Now()

// Clock returns a monotonic reading for a Stopwatch. It is cheaper than time.Now.
func Clock() time.Duration { return time.Since(epoch) }

// Start begins a stretch at the Clock reading now.
func (s *Stopwatch) Start(now time.Duration) { s.add(-now, 1) }

// Stop ends a stretch, and returns the Clock reading, for starting the next.
func (s *Stopwatch) Stop() time.Duration {
	now := Clock()
	s.add(now, -1)
	return now
}

func (s *Stopwatch) add(d time.Duration, running int) {
	s.mu.Lock()
	s.sum, s.running = s.sum+d, s.running+running
	s.mu.Unlock()
}

// Total returns the time of all stretches so far.
func (s *Stopwatch) Total() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.sum + time.Duration(s.running)*Clock()
}
