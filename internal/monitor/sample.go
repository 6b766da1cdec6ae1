package monitor

import "time"

// Sample is a pipeline's counters at one moment. It is not changed once it has been shared.
type Sample struct {
	At       time.Time
	Events   Events
	Vertices []VertexSample
	Outputs  []OutputSample
	Queues   []QueueSample
	CPU      CPUSample
	Memory   MemorySample
	// Troubles holds, by the index of the vertex, why an input or filter cannot do its work.
	Troubles map[int]string
	// Overflows counts, likewise, the datagrams that found an input's buffer full.
	Overflows map[int]int64
	// DeadLetters is the advice while events wait for the dead-letter store, and otherwise empty.
	DeadLetters string
}

// MemorySample describes limits.memory, which all pipelines share.
type MemorySample struct {
	Limit int64
	// Pipeline and Vertex say who holds the most of it.
	Pipeline, Vertex string
	// Waited is how long the vertices of the sample's own pipeline have waited for it, by id.
	Waited map[string]time.Duration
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
	In, Out, Failed, Dropped     int64
	Retried, Bytes, DroppedBytes int64
	// Busy is the time of the workers. Spent also covers an output's attempts beside them.
	Busy, Spent time.Duration
}

// QueueSample is a reading of a queue and its workers. Most fields are those of queue.Stats.
type QueueSample struct {
	Held
	Busy                                     time.Duration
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
