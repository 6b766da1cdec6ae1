package engine

import (
	"errors"
	"io"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/sluice/sluice/internal/delivery/spill"
	"github.com/sluice/sluice/internal/event"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/store"
)

// leftovers keeps what an abandoned pipeline could not deliver, for the next start.
type leftovers struct {
	spilled, lost atomic.Int64
	// resending counts the spills of earlier runs that have not all been handed on yet.
	resending sync.WaitGroup

	mu     sync.Mutex
	spills map[*Node]*spill.Spill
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

func (p *Pipeline) spillTarget(v *graph.Vertex) spill.Target {
	t := spill.Target{ID: v.ID, Component: v.Component, Config: configFile(v)}
	for _, other := range p.Graph.Vertices {
		if other != v && other.Component == v.Component {
			t.Others = append(t.Others, other.ID)
		}
	}
	return t
}

// setAside ends events that an abandoned pipeline could not give to n. Those whose source will
// repeat them are left unacknowledged, and the others are spilled. A reload spills all, since the
// inputs that it keeps do not start over.
func (p *Pipeline) setAside(n *Node, events []*event.Event) {
	var repeated, unique []*event.Event
	for _, e := range events {
		if e.Replayable() && !p.retiring.Load() {
			repeated = append(repeated, e)
		} else {
			unique = append(unique, e)
		}
	}
	event.Release(repeated, errAbandoned)
	if len(unique) == 0 {
		return
	}
	err := p.spill(n, unique)
	if err == nil {
		p.leftovers.spilled.Add(int64(len(unique)))
	} else {
		p.leftovers.lost.Add(int64(len(unique)))
		p.log.Error("cannot keep undelivered events in path.data", "vertex", n.ID, "events", len(unique), "error", err)
	}
	event.Release(unique, err)
}

func (p *Pipeline) spill(n *Node, events []*event.Event) error {
	l := &p.leftovers
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.spills[n] == nil {
		s, err := spill.Create(store.OS{}, p.spillDir(), p.spillTarget(n.Vertex))
		if err != nil {
			return err
		}
		l.spills[n] = s
	}
	return l.spills[n].Add(events)
}

func (l *leftovers) close() (err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, s := range l.spills {
		err = errors.Join(err, s.Close())
	}
	clear(l.spills)
	return err
}

// resendSpills starts sending what earlier runs left.
func (p *Pipeline) resendSpills() {
	p.leftovers.spills = map[*Node]*spill.Spill{}
	spills, err := spill.OpenAll(store.OS{}, p.spillDir())
	if err != nil {
		p.log.Warn("cannot read events that an earlier run left; they stay where they are", "error", err)
	}
	heirs := map[*Node][]*spill.Spill{}
	for _, s := range spills {
		if n := p.heir(s.Target); n != nil {
			heirs[n] = append(heirs[n], s)
			continue
		}
		p.log.Warn("an earlier run left events for a vertex that this config lacks; give that id to one of its kind to send them, or delete the folder",
			"id", s.Target.ID, "component", s.Target.Component, "folder", s.Dir, "error", s.Close())
	}
	for n, spills := range heirs {
		var waiting []*sync.WaitGroup // of those whose newer events must not overtake these
		for _, st := range n.above {
			if st.Ordered {
				waiting = append(waiting, &st.behind)
			}
		}
		if n.Stage != nil && n.Stage.Ordered {
			waiting = append(waiting, &n.Stage.refilling)
		}
		for _, w := range waiting {
			w.Add(1)
		}
		p.leftovers.resending.Go(func() {
			for _, s := range spills {
				p.resend(n, s)
			}
			for _, w := range waiting {
				w.Done()
			}
		})
	}
}

// heir returns the node that takes a spill, or nil. Only its id can carry it to another file.
func (p *Pipeline) heir(t spill.Target) *Node {
	heir := p.Graph.Heir(t.ID, t.Component, func(v *graph.Vertex) bool {
		return configFile(v) == t.Config && !slices.Contains(t.Others, v.ID)
	})
	if i := slices.IndexFunc(p.Nodes, func(n *Node) bool { return n.Vertex == heir }); i >= 0 {
		return p.Nodes[i]
	}
	return nil
}

// resend hands a spill's events to n, and deletes it once they have all ended.
func (p *Pipeline) resend(n *Node, s *spill.Spill) {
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
	p.log.Info("sending the events that an earlier run left", "vertex", n.ID)
	var failure error
	for failure == nil {
		events, sent, err := s.Next()
		if errors.Is(err, io.EOF) {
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
		event.Watch(events, func(_ int, err error) { // one call covers them all, since they share whole
			if err == nil {
				sent()
			}
		})
		for part := range slices.Chunk(events, p.Settings.BatchSize) {
			if n.Stage != nil {
				failure = errors.Join(failure, p.enqueue(n, part))
			} else if f := p.reserve(n, part); f != nil {
				f.Go()
			}
		}
	}
	event.Release([]*event.Event{whole}, failure)
}
