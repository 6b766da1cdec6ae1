package monitor

import (
	"time"

	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

// Layout is what does not change about a pipeline. Both lists are in topological order, and the
// lists of a Sample follow them.
type Layout struct {
	Vertices []VertexLayout
	Queues   []QueueLayout
}

// VertexLayout describes a vertex.
type VertexLayout struct {
	ID, Name string
	Kind     plugin.Kind
	// Remote marks an output whose attempts run beside the workers, and Destination says where to.
	Remote      bool
	Destination string
	// Holds marks a filter that may keep events from one batch to a later one.
	Holds bool
	// Parts is set for a filter that only computes, and can say on what.
	Parts func() []load.Part
	// Slot is a queue's index among the queues, or an output's among the outputs.
	Slot int
}

// QueueLayout describes a queue and its workers.
type QueueLayout struct {
	// Vertex is the queue's own index. Below are the vertices that its workers run, up to and
	// including the next queues and the outputs.
	Vertex             int
	Below              []int
	Workers, BatchSize int
	Ordered, Durable   bool
	// Remote says that its store is on brokers, and that its backlog is that of a group of nodes.
	Remote bool
	// OwnWorkers says that the queue's option sets the workers, and not pipeline.workers.
	OwnWorkers bool
	// Greedy says that its inputs have no pace of their own: they read as fast as they are let.
	Greedy bool
}

// Sample is a pipeline's counters at one moment. It is not changed once it has been shared.
type Sample struct {
	At       time.Time
	Events   Events
	Vertices []VertexSample
	Outputs  []OutputSample
	Queues   []QueueSample
	CPU      CPUSample
	// DeadLetters is the advice while events wait for the dead-letter store, and otherwise empty.
	DeadLetters string
}

// Events are the totals of a pipeline, as Logstash counts them: an event that goes to two outputs
// is out once.
type Events struct {
	In, Filtered, Out int64
	// Working is the time that workers spent on batches, and Pushing the time that inputs spent
	// handing events to queues.
	Working, Pushing time.Duration
}

// Plus returns the sum of two readings.
func (e Events) Plus(f Events) Events {
	return Events{e.In + f.In, e.Filtered + f.Filtered, e.Out + f.Out, e.Working + f.Working, e.Pushing + f.Pushing}
}

// VertexSample is a reading of a Vertex.
type VertexSample struct {
	In, Out int64
	// Busy is the time of the workers. Spent also covers an output's attempts beside them.
	Busy, Spent time.Duration
}

// OutputSample is what an output's attempts say about it.
type OutputSample struct {
	Sending  time.Duration
	Failures int64
	// FailingSince is zero if the last attempt worked. LastError stays, and holds no secret.
	FailingSince time.Time
	LastError    string
}

// QueueSample is a reading of a queue and its workers. Most fields are those of queue.Stats.
type QueueSample struct {
	Blocked, Busy                            time.Duration
	Backlog, Acked, MaxEvents, Damaged       int64
	Bytes, MaxBytes, FreeBytes, SegmentBytes int64
	Expired                                  int64
	Oldest                                   time.Time
	Path, Err                                string
}

// history keeps enough samples to look back over a span, about one for each step.
type history struct {
	span, step time.Duration
	samples    []*Sample // oldest first
}

func (h *history) add(s *Sample) {
	// A tenth less than the step, so that a tick that comes a little early is not skipped.
	if n := len(h.samples); n == 0 || s.At.Sub(h.samples[n-1].At) >= h.step-h.step/10 {
		h.samples = append(h.samples, s)
	}
	for len(h.samples) > 1 && s.At.Sub(h.samples[1].At) >= h.span {
		h.samples[0], h.samples = nil, h.samples[1:]
	}
}

// before returns the youngest sample that is at least age old, or else the oldest there is.
func (h *history) before(now time.Time, age time.Duration) *Sample {
	found := h.samples[0]
	for _, s := range h.samples[1:] {
		if now.Sub(s.At) < age {
			break
		}
		found = s
	}
	return found
}
