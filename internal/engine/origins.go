package engine

import (
	"bytes"
	"hash/maphash"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/monitor"
	"github.com/sluice/sluice/plugin"
)

// Origin is an event as it was before the filters changed it, for a trace to start from.
type Origin struct {
	// Record holds the event in the binary form, as it left a vertex.
	Record []byte
	// To is empty, unless nothing earlier is known of the event than the tapped edge, which leads to
	// To. It was then among the filters when the tap began, or a filter made it on a timer.
	To string

	node *Node
}

// From returns the id of that vertex. It is the input that the event came by, if that is known. For
// an event that was stored, or had passed filters, before the tap began, it may be a queue.
func (o *Origin) From() string { return o.node.ID }

const (
	// steadyRecords is how many events a second are recorded while the tap wants no sample. In a
	// pipeline that is no faster than this, every event has its origin.
	steadyRecords = 2000
	// maxRecordedBytes bounds the origins of the events under way, and again those of stored ones,
	// where the memory budget would allow more.
	maxRecordedBytes = 16 << 20
	// originBytes is what an origin takes besides its record.
	originBytes = 256
)

// originKeeper marks events with their origins on behalf of one tap, and exists only as long as that.
// Nobody knows at an input which events will reach the tap, so it records all of them while the
// tap waits for a sample, and otherwise a steady few.
//
// A mark does not survive a durable queue. The keeper knows those events again by their hash.
type originKeeper struct {
	pipeline *Pipeline
	memory   *budget.Account
	limit    int // the bytes that maxRecordedBytes and the budget allow
	// due is the Clock reading from which the tap wants its next sample, and skipped the one at
	// which events last went by unrecorded.
	due, skipped atomic.Int64
	held         atomic.Int64 // bytes

	mu      sync.Mutex
	allowed float64 // records, as of the Clock reading filled
	filled  time.Duration
	seed    maphash.Seed
	// stored holds the origins of the events in durable queues. When it is full it becomes older.
	// It is nil once the tap is closed.
	stored, older           map[uint64]*Origin
	storedBytes, olderBytes int
}

func newOriginKeeper(p *Pipeline) *originKeeper {
	k := &originKeeper{pipeline: p, seed: maphash.MakeSeed(), stored: map[uint64]*Origin{}, filled: monitor.Clock() - time.Second}
	k.memory = p.memory.Account(budget.Holder{Pipeline: "ui", Vertex: "tap", Use: budget.State})
	k.limit = min(maxRecordedBytes, k.memory.Share()/8)
	k.skipped.Store(int64(k.filled))
	return k
}

// close forgets the origins of stored events. Those of the events under way end with them.
func (k *originKeeper) close() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.memory.Release(k.storedBytes + k.olderBytes)
	k.stored, k.older, k.storedBytes, k.olderBytes = nil, nil, 0, 0
}

// hold counts the bytes of origins that events take along, or give back if it is negative.
func (k *originKeeper) hold(bytes int) {
	k.held.Add(int64(bytes))
	k.memory.Settle(0, bytes)
}

// posts returns the nodes above the tapped one at which the keeper has work.
func (k *originKeeper) posts(tapped *Node) (posts []*Node) {
	leads := map[*Node]bool{tapped: true}
	for _, n := range slices.Backward(k.pipeline.Nodes) {
		targets := n.targets()
		if !slices.ContainsFunc(targets, func(m *Node) bool { return leads[m] }) {
			continue
		}
		leads[n] = true
		if n.kind == plugin.KindInput || n.kind == plugin.KindQueue || slices.ContainsFunc(targets, (*Node).durable) {
			posts = append(posts, n)
		}
	}
	return posts
}

func (n *Node) targets() (all []*Node) {
	for _, r := range n.routes {
		all = append(all, r.targets...)
	}
	return all
}

func (n *Node) durable() bool { return n.Stage != nil && n.Stage.Durable != nil }

// pass sees the events that leave a node for the targets.
func (k *originKeeper) pass(n *Node, targets []*Node, events []*event.Event) {
	if n.kind == plugin.KindInput || n.kind == plugin.KindQueue {
		k.record(n, events)
	}
	if slices.ContainsFunc(targets, (*Node).durable) {
		k.remember(events)
	}
}

// record marks the events that have no origin yet. Only an input or a queue may call it, since
// other vertices share their events.
func (k *originKeeper) record(n *Node, events []*event.Event) {
	first := slices.IndexFunc(events, func(e *event.Event) bool { return k.originOf(e) == nil })
	if first < 0 || !k.admits(len(events)-first) {
		return
	}
	inputs := k.inputsOf(n)
	var scratch []byte
	for i, e := range events {
		if k.originOf(e) != nil || k.held.Load() > int64(k.limit) {
			continue
		}
		scratch = eventops.AppendBinary(scratch[:0], e)
		var origin *Origin
		if n.durable() {
			origin = k.recall(scratch)
		}
		if origin == nil {
			origin = &Origin{Record: bytes.Clone(scratch), node: startOf(e, n, inputs)}
		}
		size := len(origin.Record) + originBytes
		k.hold(size)
		eventops.Mark(events[i:i+1], origin, func(int, error) { k.hold(-size) })
	}
}

// admits reports whether so many events are to be recorded now.
func (k *originKeeper) admits(count int) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	now := monitor.Clock()
	k.allowed = min(k.allowed+(now-k.filled).Seconds()*steadyRecords, steadyRecords)
	k.filled = now
	switch {
	case k.allowed > 0:
		k.allowed -= float64(count)
	case int64(now) < k.due.Load():
		k.skipped.Store(int64(now))
		return false
	}
	return true
}

// inputsOf returns the inputs that feed a queue, or nil if anything else does too.
func (k *originKeeper) inputsOf(queue *Node) (inputs []*Node) {
	if queue.Remote() {
		return nil
	}
	for _, n := range k.pipeline.Nodes[:queue.index] {
		if !slices.ContainsFunc(n.routes, func(r route) bool { return slices.Contains(r.targets, queue) }) {
			continue
		}
		if n.kind != plugin.KindInput {
			return nil
		}
		inputs = append(inputs, n)
	}
	return inputs
}

// startOf returns the earliest vertex that an event, which is leaving n, is known to have left just
// as it is now. That is n, or one of the inputs that feed n.
func startOf(e *event.Event, n *Node, inputs []*Node) *Node {
	signer, _ := eventops.MarkOf(e).(*Node)
	switch {
	case len(inputs) == 1:
		return inputs[0]
	case slices.Contains(inputs, signer):
		return signer
	}
	return n
}

// sign marks an input's push, if other inputs share its queue, so that a tap that begins later can
// tell the backlog apart. It is all that origins cost while nobody taps.
func (n *Node) sign(targets []*Node, events []*event.Event) {
	shared := func(queue *Node) bool {
		return queue.Stage != nil && !queue.durable() && queue.Stage.producers.Load() > 1
	}
	if slices.ContainsFunc(targets, shared) {
		eventops.Mark(events, n, func(int, error) {})
	}
}

// remember keeps the origins of events that are about to be stored.
func (k *originKeeper) remember(events []*event.Event) {
	var scratch []byte
	for _, e := range events {
		origin := k.originOf(e)
		if origin == nil {
			continue
		}
		scratch = eventops.AppendBinary(scratch[:0], e)
		k.store(maphash.Bytes(k.seed, scratch), origin)
	}
}

func (k *originKeeper) store(hash uint64, origin *Origin) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.stored == nil {
		return
	}
	if k.storedBytes > k.limit/2 {
		k.memory.Release(k.olderBytes)
		k.older, k.olderBytes = k.stored, k.storedBytes
		k.stored, k.storedBytes = map[uint64]*Origin{}, 0
	}
	size := len(origin.Record) + originBytes
	k.stored[hash] = origin
	k.storedBytes += size
	k.memory.Charge(size)
}

// recall returns the origin of an event that was stored, or nil.
func (k *originKeeper) recall(record []byte) *Origin {
	hash := maphash.Bytes(k.seed, record)
	k.mu.Lock()
	defer k.mu.Unlock()
	if origin := k.stored[hash]; origin != nil {
		return origin
	}
	return k.older[hash]
}

// originOf returns the event's origin in this pipeline, or nil. One that came over a link may
// still have the mark of the pipeline before.
func (k *originKeeper) originOf(e *event.Event) *Origin {
	origin, _ := eventops.MarkOf(e).(*Origin)
	nodes := k.pipeline.Nodes
	if origin == nil || origin.node.index >= len(nodes) || nodes[origin.node.index] != origin.node {
		return nil
	}
	return origin
}

// prefer returns the events to take samples from: those whose input is known. It settles for the
// others when no more could have been recorded for a second.
func (k *originKeeper) prefer(events []*event.Event, now time.Duration) []*event.Event {
	if now-time.Duration(k.skipped.Load()) >= time.Second {
		return events
	}
	return those(events, func(e *event.Event) bool {
		origin := k.originOf(e)
		return origin != nil && origin.node.kind == plugin.KindInput
	})
}
