package engine

import (
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/delivery/spill"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/plugin"
)

// entry is where events that were set aside come back into the graph.
type entry struct {
	node *Node
	// past says that they have been through the node, and go on from it.
	past bool
}

// stage returns the stage whose workers take events from the entry on. It is nil if they go
// straight into a queue or to an output.
func (at entry) stage() *Stage {
	switch n := at.node; {
	case n.kind == plugin.KindFilter || n.kind == plugin.KindPredicate:
		return n.above[0]
	case at.past:
		return n.Stage
	}
	return nil
}

// legacy is what earlier runs left for one entry.
type legacy struct {
	spills []*spill.Spill
	kept   []*event.Event
	sent   chan struct{} // closed once all of it has been handed on
}

// resendLeftovers starts sending what earlier runs left.
func (p *Pipeline) resendLeftovers() {
	legacies := p.gatherLegacies()
	for at, l := range legacies {
		waiting := at.newer()
		for _, w := range waiting {
			w.Add(1)
		}
		p.leftovers.resending.Go(func() {
			for other, older := range legacies {
				if at.follows(other) {
					<-older.sent
				}
			}
			p.resend(at, l)
			close(l.sent)
			for _, w := range waiting {
				w.Done()
			}
		})
	}
}

// newer returns what holds back the events that must not overtake those of the entry.
func (at entry) newer() (waiting []*sync.WaitGroup) {
	for _, st := range at.node.above {
		if st.Ordered {
			waiting = append(waiting, &st.behind)
		}
	}
	if st := at.node.Stage; st != nil && st.Ordered {
		waiting = append(waiting, &st.refilling)
	}
	return waiting
}

// follows reports whether order is kept, and the events of other had got further than these.
func (at entry) follows(other entry) bool {
	st := at.stage()
	if st == nil || !st.Ordered {
		return false
	}
	return other.node.index > at.node.index && slices.Contains(other.node.above, st) ||
		other.node == at.node && other.past && !at.past
}

func (p *Pipeline) gatherLegacies() map[entry]*legacy {
	legacies := map[entry]*legacy{}
	legacyOf := func(at entry) *legacy {
		if at.node != nil && legacies[at] == nil {
			legacies[at] = &legacy{sent: make(chan struct{})}
		}
		return legacies[at]
	}
	spills, err := spill.OpenAll(store.OS{}, p.spillDir())
	if err != nil {
		p.log.Warn("cannot read events that an earlier run left; they stay where they are", "error", err)
	}
	for _, s := range spills {
		if l := legacyOf(p.entryOf(s.Target)); l != nil {
			l.spills = append(l.spills, s)
			continue
		}
		p.log.Warn("an earlier run left events for a vertex that this config lacks; give that id to a vertex of the same plugin to send them, or delete the folder",
			"id", s.Target.ID, "component", s.Target.Component, "folder", s.Dir, "error", s.Close())
	}
	for _, k := range p.leftovers.inherited {
		at := p.entryOf(k.target)
		if at.node != nil && at.node.Stage != nil {
			// They are still charged to a volatile queue, so pushing them could wait for their own end.
			at.past = at.node.Stage.Durable == nil
		}
		if l := legacyOf(at); l != nil {
			l.kept = append(l.kept, k.events...)
			continue
		}
		p.log.Warn("events wait in memory for a vertex that this config lacks; give that id to a vertex of the same plugin to send them",
			"id", k.target.ID, "component", k.target.Component, "events", len(k.events))
		p.leftovers.kept = append(p.leftovers.kept, k)
	}
	p.leftovers.inherited = nil
	return legacies
}

// entryOf returns where the events of a target go on, with a nil node if nowhere. If their filter
// is gone or changed they go on from the vertex before it, and so meet whatever took its place.
func (p *Pipeline) entryOf(t spill.Target) entry {
	none := func(*graph.Vertex) bool { return false }
	if n := p.nodeOf(p.Graph.Heir(t.ID, t.Component, none)); n != nil {
		return entry{node: n}
	}
	if t.Before != nil {
		if n := p.nodeOf(p.Graph.Heir(t.Before.ID, t.Before.Component, none)); n != nil && configFile(n.Vertex) == t.Before.Config {
			return entry{node: n, past: n.kind == plugin.KindFilter}
		}
	}
	return entry{node: p.nodeOf(p.Graph.Heir(t.ID, t.Component, func(v *graph.Vertex) bool {
		return configFile(v) == t.Config && !slices.Contains(t.Others, v.ID) // only an id carries events to another file
	}))}
}

func (p *Pipeline) nodeOf(v *graph.Vertex) *Node {
	if i := slices.IndexFunc(p.Nodes, func(n *Node) bool { return n.Vertex == v }); i >= 0 {
		return p.Nodes[i]
	}
	return nil
}

// resend returns once all of a legacy has been handed on.
func (p *Pipeline) resend(at entry, l *legacy) {
	n := at.node
	p.log.Info("sending the events that an earlier run left", "vertex", n.ID)
	send := func(events []*event.Event, bytes int) {
		if n.Stage != nil {
			_ = p.enqueue(n, events) // it sets aside what it cannot queue
		} else if f := p.reserve(n, events, bytes); f != nil {
			f.Go()
		}
	}
	if stage := at.stage(); stage != nil {
		parts, done := make(chan []*event.Event), make(chan struct{})
		p.employ(stage, func(w *worker) bool {
			for events := range parts {
				w.arena.Reset()
				if !w.process(at, events) {
					return false
				}
			}
			return true
		}, func() { close(done) })
		defer func() { close(parts); <-done }()
		send = func(events []*event.Event, _ int) { parts <- events }
	}
	inParts := func(events []*event.Event) {
		for len(events) > 0 {
			count, bytes := eventops.Cut(events, p.Settings.BatchSize, minBatchBytes, 0)
			send(events[:count:count], bytes)
			events = events[count:]
		}
	}
	for _, s := range l.spills {
		p.readSpill(s, inParts)
	}
	inParts(l.kept)
}

// readSpill gives a spill's events to send, and deletes it once they have all ended. If the
// pipeline is abandoned first the rest stay where they are, except that a reload spills them again
// behind those that were in flight.
func (p *Pipeline) readSpill(s *spill.Spill, send func([]*event.Event)) {
	whole := new(event.Event) // stands for the file: its events inherit its acknowledgement
	event.Bind([]*event.Event{whole}, true, func(err error) {
		finish := s.Remove
		if err != nil {
			finish = s.Close
		}
		if err := finish(); err != nil {
			p.log.Warn("cannot close a spill", "folder", s.Dir, "error", err)
		}
	})
	var failure error
	for failure == nil {
		events, sent, err := s.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if p.working.Err() != nil && (!p.retiring.Load() || len(p.leftovers.keptEvents()) > 0) {
			failure = errAbandoned
			break
		}
		if err != nil {
			p.log.Error("cannot read some of the events that an earlier run left", "folder", s.Dir, "error", err)
			if _, damaged := errors.AsType[*store.Damage](err); !damaged {
				failure = err
			}
		}
		for _, e := range events {
			e.Inherit(whole)
		}
		eventops.Watch(events, func(_ int, err error) { // one call covers them all, since they share whole
			if err == nil {
				sent()
			}
		})
		send(events)
	}
	eventops.Release([]*event.Event{whole}, failure)
}
