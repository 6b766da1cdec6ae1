package engine

import (
	"errors"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/delivery/spill"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/monitor"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/plugin"
)

// leftovers keeps what an abandoned pipeline could not deliver, for the next start.
type leftovers struct {
	spilled, lost atomic.Int64
	// resending counts the spills of earlier runs that have not all been handed on yet.
	resending sync.WaitGroup

	// inherited is what the pipeline before this one had to keep in memory.
	inherited []kept
	writing   monitor.Stopwatch

	mu     sync.Mutex
	spills map[string]*spill.Spill // by the id of their vertex
	kept   []kept
}

// kept is events that a reload could not spill. They stay in memory, unacknowledged, for the next
// pipeline.
type kept struct {
	target spill.Target
	events []*event.Event
}

var errAbandoned = errors.New("the pipeline stopped before the events were delivered")

func (p *Pipeline) spillDir() string {
	return filepath.Join(p.Settings.PathData, "spill", store.Name(p.Settings.PipelineID))
}

func configFile(v *graph.Vertex) string {
	if absolute, err := filepath.Abs(v.Pos.File); err == nil {
		return absolute
	}
	return v.Pos.File
}

func (p *Pipeline) spillTarget(n *Node) spill.Target {
	v := n.Vertex
	t := spill.Target{ID: v.ID, Component: v.Component, Config: configFile(v)}
	for _, other := range p.Graph.Vertices {
		if other != v && other.Component == v.Component {
			t.Others = append(t.Others, other.ID)
		}
	}
	if before := p.before(n); before != nil {
		t.Before = &spill.Target{ID: before.ID, Component: before.Vertex.Component, Config: configFile(before.Vertex)}
	}
	return t
}

// before returns the only node that sends to a filter or predicate, if that route leads nowhere else.
func (p *Pipeline) before(n *Node) (before *Node) {
	if n.kind != plugin.KindFilter && n.kind != plugin.KindPredicate {
		return nil
	}
	for _, m := range p.Nodes[:n.index] {
		for _, r := range m.routes {
			if !slices.Contains(r.targets, n) {
				continue
			}
			if before != nil || len(r.targets) > 1 {
				return nil
			}
			before = m
		}
	}
	return before
}

// setAside ends events that an abandoned pipeline could not give to n. Those whose source will
// repeat them are left unacknowledged, and the others are spilled. A reload spills all, since the
// inputs that it keeps do not start over.
func (p *Pipeline) setAside(n *Node, events []*event.Event) {
	if len(p.Stages) == 0 { // a Stepper, which stores nothing
		return
	}
	var repeated, unique []*event.Event
	for _, e := range events {
		if e.Replayable() && !p.retiring.Load() {
			repeated = append(repeated, e)
		} else {
			unique = append(unique, e)
		}
	}
	eventops.Release(repeated, errAbandoned)
	if len(unique) > 0 {
		p.store(p.spillTarget(n), unique, p.retiring.Load())
	}
}

// store spills events. If that fails they are kept in memory where keep allows it, or else lost.
func (p *Pipeline) store(target spill.Target, events []*event.Event, keep bool) {
	l := &p.leftovers
	l.mu.Lock()
	err := errKeeping
	if !keep || len(l.kept) == 0 { // or else later events would overtake those
		err = p.spill(target, events)
	}
	if err != nil && keep {
		if len(l.kept) == 0 {
			p.log.Warn("cannot write undelivered events to path.data, so the reload carries them over in memory", "error", err)
		}
		l.kept = append(l.kept, kept{target, events})
		l.mu.Unlock()
		return
	}
	l.mu.Unlock()
	if err == nil {
		l.spilled.Add(int64(len(events)))
	} else if lost := len(slices.DeleteFunc(slices.Clone(events), (*event.Event).Replayable)); lost > 0 {
		l.lost.Add(int64(lost))
		p.log.Error("cannot keep undelivered events in path.data", "vertex", target.ID, "events", lost, "error", err)
	}
	eventops.Release(events, err)
}

var errKeeping = errors.New("earlier events could not be spilled")

// spill is called with the lock held.
func (p *Pipeline) spill(target spill.Target, events []*event.Event) error {
	l := &p.leftovers
	l.writing.Start(monitor.Clock())
	defer l.writing.Stop()
	if l.spills[target.ID] == nil {
		s, err := spill.Create(store.OS{}, p.spillDir(), target)
		if err != nil {
			return err
		}
		if l.spills == nil {
			l.spills = map[string]*spill.Spill{}
		}
		l.spills[target.ID] = s
	}
	return l.spills[target.ID].Add(events)
}

// keptEvents returns what is being carried over in memory.
func (l *leftovers) keptEvents() []kept {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.kept)
}

// closeLeftovers closes the spills. Unless a successor is to take them, it first makes a last
// attempt to spill the events that are kept in memory.
func (p *Pipeline) closeLeftovers(succeeded bool) (err error) {
	l := &p.leftovers
	if !succeeded {
		for _, k := range l.keptEvents() {
			p.store(k.target, k.events, false)
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if !succeeded {
		l.kept = nil
	}
	for _, s := range l.spills {
		err = errors.Join(err, s.Close())
	}
	clear(l.spills)
	return err
}
