package engine

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/monitor"
	"github.com/sluice/sluice/internal/spelling"
)

// MaxTapRate is the most events a second that one tap samples.
const MaxTapRate = 1000

const (
	maxTaps = 32
	// maxTapBytes bounds what one tap costs a second, and what its viewer can leave unread.
	maxTapBytes = 4 << 20
)

// Tap samples the events that leave a vertex. It never blocks the pipeline: a viewer that does
// not keep up loses samples.
type Tap struct {
	// Events closes when the tap is closed or its pipeline ends.
	Events <-chan Tapped

	node    *Node
	to      string
	rate    float64
	release func() bool
	// posts are the nodes that show it their events: its own, and those where origins are recorded.
	posts   []*Node
	origins *originKeeper // nil unless origins were asked for
	keep    atomic.Pointer[func(*event.Event) bool]
	passed  atomic.Int64

	mu     sync.Mutex
	events chan Tapped // nil once closed
	// What may still be sampled, as of the Clock reading filled. Both refill within a second.
	allowed, bytes float64
	filled         time.Duration
	// line holds the edges that wait for a sample, or else a batch's first edge would get them all.
	line []waitingEdge
}

type waitingEdge struct {
	to   string
	seen time.Duration // when it last had events
}

// Tapped is one event on an edge. At an output, From and To are both that output.
type Tapped struct {
	From, To string
	// JSON is the event, with its @metadata.
	JSON []byte
	At   time.Time
	// Origin is set by TapWithOrigins.
	Origin *Origin
}

// Tap starts to sample the edge from a vertex to another, or with to empty, all its edges. For an
// output it samples what reaches it. The caller must Close the tap.
func (w *Watch) Tap(vertexID, to string, perSecond int) (*Tap, error) {
	return w.pipeline.tap(vertexID, to, perSecond, nil)
}

// TapWithOrigins is Tap for samples that can be traced. While it is open, the inputs keep copies.
func (w *Watch) TapWithOrigins(vertexID, to string, perSecond int) (*Tap, error) {
	return w.pipeline.tap(vertexID, to, perSecond, newOriginKeeper(w.pipeline))
}

func (p *Pipeline) tap(vertexID, to string, perSecond int, origins *originKeeper) (*Tap, error) {
	var ids []string
	for _, n := range p.Nodes {
		ids = append(ids, n.ID)
	}
	i := slices.Index(ids, vertexID)
	if i < 0 {
		return nil, fmt.Errorf("there is no vertex %q; %s", vertexID, spelling.Hint(vertexID, ids, "`sluice top` lists them"))
	}
	n := p.Nodes[i]
	if to != "" && !slices.ContainsFunc(n.Vertex.Edges(), func(edge graph.Ref) bool { return edge.ID == to }) {
		return nil, fmt.Errorf("there is no edge from %q to %q", vertexID, to)
	}
	rate := min(max(perSecond, 1), MaxTapRate)
	t := &Tap{node: n, to: to, rate: float64(rate), events: make(chan Tapped, min(rate, 256)), origins: origins}
	t.Events, t.filled = t.events, monitor.Clock()-time.Second
	if origins != nil {
		t.posts = origins.posts(n)
	}
	t.posts = append(t.posts, n)
	for _, post := range t.posts {
		if !post.changeTaps(func(taps []*Tap) []*Tap { return append(taps, t) }) {
			t.leavePosts()
			return nil, fmt.Errorf("%s has %d taps open already", post.ID, maxTaps)
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.release = context.AfterFunc(p.working, t.Close)
	return t, nil
}

// changeTaps replaces the node's list, and reports false if that would be too long.
func (n *Node) changeTaps(change func([]*Tap) []*Tap) bool {
	for {
		old := n.taps.Load()
		var taps []*Tap
		if old != nil {
			taps = slices.Clone(*old)
		}
		next := &taps
		if taps = change(taps); len(taps) == 0 {
			next = nil
		}
		if len(taps) > maxTaps || n.taps.CompareAndSwap(old, next) {
			return len(taps) <= maxTaps
		}
	}
}

// Keep has the tap sample only the events that pass a test, or with nil any. The workers call the
// test for every event, so it must be quick, and must not change them.
func (t *Tap) Keep(test func(*event.Event) bool) {
	if test == nil {
		t.keep.Store(nil)
	} else {
		t.keep.Store(&test)
	}
}

// Passed returns how many events have gone by since the last call, sampled or not.
func (t *Tap) Passed() int64 { return t.passed.Swap(0) }

func (t *Tap) leavePosts() {
	for _, post := range t.posts {
		post.changeTaps(func(taps []*Tap) []*Tap { return slices.DeleteFunc(taps, func(other *Tap) bool { return other == t }) })
	}
	if t.origins != nil {
		t.origins.close()
	}
}

// Close ends the tap. It may be called more than once.
func (t *Tap) Close() {
	t.leavePosts()
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.events != nil {
		t.release()
		close(t.events)
		t.events = nil
	}
}

// sample shows the node's taps the events that are about to go to the targets.
func (n *Node) sample(targets []*Node, events []*event.Event) {
	if n.source != nil {
		n.sign(targets, events)
	}
	if taps := n.taps.Load(); taps != nil {
		for _, t := range *taps {
			t.see(n, targets, events)
		}
	}
}

func (t *Tap) see(n *Node, targets []*Node, events []*event.Event) {
	if t.origins != nil {
		t.origins.pass(n, targets, events)
	}
	i := slices.IndexFunc(targets, func(m *Node) bool { return t.to == "" || t.to == m.ID })
	if n != t.node || i < 0 {
		return
	}
	t.passed.Add(int64(len(events)))
	if keep := t.keep.Load(); keep != nil {
		events = those(events, *keep)
	}
	if len(events) > 0 {
		t.offer(targets[i].ID, events)
	}
}

// those returns the events that pass a test, in a new slice.
func those(events []*event.Event, test func(*event.Event) bool) (passed []*event.Event) {
	for _, e := range events {
		if test(e) {
			passed = append(passed, e)
		}
	}
	return passed
}

func (t *Tap) offer(to string, events []*event.Event) {
	if !t.mu.TryLock() {
		return
	}
	defer t.mu.Unlock()
	now := monitor.Clock()
	passed := (now - t.filled).Seconds()
	t.allowed, t.bytes, t.filled = min(t.allowed+passed*t.rate, t.rate), min(t.bytes+passed*maxTapBytes, maxTapBytes), now
	ahead := t.join(to, now)
	n := min(int(t.allowed)-ahead, cap(t.events)-len(t.events))
	if n > 0 && t.origins != nil {
		events = t.origins.prefer(events, now)
	}
	n = min(n, len(events))
	if n <= 0 {
		return
	}
	t.line = slices.Delete(t.line, ahead, ahead+1)
	for _, e := range events[rand.IntN(len(events)-n+1):][:n] {
		if t.bytes <= 0 || len(t.events) > 0 && e.Size() > maxTapBytes/cap(t.events) {
			return
		}
		t.take(to, e)
	}
}

// take makes a sample of an event, and counts it against what is allowed.
func (t *Tap) take(to string, e *event.Event) {
	sample := Tapped{From: t.node.ID, To: to, JSON: e.AppendJSONWithMetadata(nil), At: time.Now()}
	t.allowed--
	t.bytes -= float64(len(sample.JSON))
	if t.origins != nil {
		sample.Origin = t.origins.originOf(e)
		if sample.Origin == nil {
			sample.Origin = &Origin{Record: eventops.AppendBinary(nil, e), To: to, node: t.node}
		}
		t.bytes -= float64(len(sample.Origin.Record))
		wait := max((1-t.allowed)/t.rate, -t.bytes/maxTapBytes)
		t.origins.due.Store(int64(t.filled) + int64(wait*float64(time.Second)))
	}
	t.events <- sample
}

// join returns an edge's place in the line. One that has had no events for a second loses its place.
func (t *Tap) join(to string, now time.Duration) int {
	t.line = slices.DeleteFunc(t.line, func(w waitingEdge) bool { return now-w.seen > time.Second })
	place := slices.IndexFunc(t.line, func(w waitingEdge) bool { return w.to == to })
	if place < 0 {
		place, t.line = len(t.line), append(t.line, waitingEdge{to: to})
	}
	t.line[place].seen = now
	return place
}
