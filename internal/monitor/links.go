package monitor

import (
	"slices"
	"sync"

	"github.com/sluice/sluice/plugin"
)

// Links holds the latest verdicts of the pipelines of a process, so that each can follow a cause
// into the others. It is safe for concurrent use. The zero Links is ready, and a nil one is empty.
type Links struct {
	mu        sync.Mutex
	pipelines map[string]verdicts // by id
}

type verdicts struct {
	layout *Layout
	health []Health
}

// feed is the verdict on a queue that another one sends events to, or gets them from.
type feed struct {
	Health
	durable bool
	// pipeline is that of the queue, if it is reached over a link.
	pipeline string
}

// holdsBack reports whether the queue's cause keeps the events of those above it waiting.
func (f *feed) holdsBack() bool {
	return f.holdsUp() && (!f.durable || f.blockedOfLate > yellowBlocked)
}

// weight ranks the queues that could be to blame. One that pushes back comes before one that does not.
func (f *feed) weight() float64 { return 4*f.blockedOfLate + float64(f.urgency()) }

func (l *Links) publish(j *Judge) {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.pipelines == nil {
		l.pipelines = map[string]verdicts{}
	}
	l.pipelines[j.layout.Pipeline] = verdicts{j.layout, j.health}
}

// Forget drops the verdicts on a pipeline that has ended.
func (l *Links) Forget(layout *Layout) {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.pipelines[layout.Pipeline].layout == layout {
		delete(l.pipelines, layout.Pipeline)
	}
}

// find returns the queues that match, leaving out those whose cause has come through the pipeline
// that asks.
func (l *Links) find(asker string, match func(*Layout, *QueueLayout) bool) (found []feed) {
	if l == nil {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for id, p := range l.pipelines {
		for i := range p.layout.Queues {
			q, h := &p.layout.Queues[i], &p.health[i]
			if id != asker && match(p.layout, q) && !slices.Contains(h.via, asker) {
				found = append(found, feed{*h, q.Durable, id})
			}
		}
	}
	return found
}

// joins reports whether any of the vertices has one of the addresses.
func (l *Layout) joins(vertices []int, addresses []string) bool {
	return slices.ContainsFunc(vertices, func(vertex int) bool {
		return slices.ContainsFunc(l.Vertices[vertex].Addresses, func(a string) bool { return slices.Contains(addresses, a) })
	})
}

// heaviest returns the cause of the weightiest of the queues that are accepted.
func heaviest(feeds []feed, accept func(*feed) bool) (c Cause, found bool) {
	var best *feed
	for i := range feeds {
		f := &feeds[i]
		if accept(f) && (best == nil || f.weight() > best.weight() || f.weight() == best.weight() && f.pipeline < best.pipeline) {
			best = f
		}
	}
	if best == nil {
		return Cause{}, false
	}
	c = best.Cause
	if best.pipeline != "" {
		c.via = append(slices.Clip(c.via), best.pipeline)
	}
	return c, true
}

// follow returns the cause of a queue that one of the vertices is, or sends to over a link.
func (q *inquiry) follow(vertices []int, accept func(*feed) bool) (Cause, bool) {
	var feeds []feed
	for _, vertex := range vertices {
		l := &q.Vertices[vertex]
		if l.Kind == plugin.KindQueue {
			feeds = append(feeds, feed{Health: q.below[l.Slot], durable: q.Queues[l.Slot].Durable})
		}
		if l.Addresses != nil {
			receives := func(other *Layout, queue *QueueLayout) bool { return other.joins(queue.Inputs, l.Addresses) }
			feeds = append(feeds, q.judge.Links.find(q.Pipeline, receives)...)
		}
	}
	c, found := heaviest(feeds, accept)
	if !found {
		return c, false
	}
	return c.seenFrom(q.Pipeline, ""), true
}

// starvedBy returns the cause for idle queue i: that of a queue or pipeline above it which is held
// up or gets no events, and otherwise the one that it has.
func (j *Judge) starvedBy(i int, health []Health) Cause {
	own := &j.layout.Queues[i]
	var feeds []feed
	for above := range i {
		if slices.Contains(j.layout.Queues[above].Below, own.Vertex) {
			feeds = append(feeds, feed{Health: health[above]})
		}
	}
	for _, input := range own.Inputs {
		addresses := j.layout.Vertices[input].Addresses
		if addresses == nil {
			return health[i].Cause // it has a source of its own
		}
		sends := func(other *Layout, queue *QueueLayout) bool { return other.joins(queue.Below, addresses) }
		feeds = append(feeds, j.Links.find(j.layout.Pipeline, sends)...)
	}
	c, found := heaviest(feeds, func(f *feed) bool {
		return f.Kind == Upstream || f.Kind == FailingInput || f.holdsUp() && f.Status > Green
	})
	if !found {
		return health[i].Cause
	}
	c.Bottleneck, c.Kind, c.Fault = Inputs, Upstream, false
	return c.seenFrom(j.layout.Pipeline, "These workers have time to spare, because what feeds them is held up. ")
}
