package engine

import (
	"errors"
	"slices"
	"time"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

// Estate is the inputs that a retired pipeline leaves running, with their ports, connections and
// half-read lines. Give it to a successor with Inherit, or else Close it.
type Estate struct {
	from  *Pipeline
	nodes []*Node
}

// Retire stops the pipeline in favour of next, which has not started. The inputs that next has
// unchanged keep running. What an output does not take soon is spilled, for next to send. Wait for
// Run to return before starting next.
func (p *Pipeline) Retire(next *Pipeline) Estate {
	estate := Estate{from: p}
	p.mu.Lock()
	defer p.mu.Unlock()
	defer p.stop()
	if p.closing || p.stopping.Err() != nil {
		return estate
	}
	p.retiring.Store(true)
	for _, n := range p.Nodes {
		if n.kind == plugin.KindInput && next.sameInput(p, n) != nil {
			n.bequeathed.Store(true)
			estate.nodes = append(estate.nodes, n)
		}
	}
	return estate
}

// sameInput returns the input that is n, of the pipeline from, unchanged.
func (p *Pipeline) sameInput(from *Pipeline, n *Node) *Node {
	if p.Settings.ECS != from.Settings.ECS || p.Settings.Limits() != from.Settings.Limits() {
		return nil
	}
	for _, m := range p.Nodes {
		if m.ID == n.ID && m.Vertex.Component == n.Vertex.Component && sameEntries(m.Vertex.Options, n.Vertex.Options) {
			return m
		}
	}
	return nil
}

func sameEntries(a, b []graph.Entry) bool {
	return slices.EqualFunc(a, b, func(x, y graph.Entry) bool { return x.Key == y.Key && sameValue(x.Value, y.Value) })
}

func sameValue(a, b graph.Value) bool {
	return a.Kind == b.Kind && a.Text == b.Text && slices.EqualFunc(a.Items, b.Items, sameValue) && sameEntries(a.Entries, b.Entries)
}

// Inherit takes over the running inputs and the events that could not be spilled, before Start. The pipeline must be the one that was
// given to Retire, or be built from the same config as the one that retired. If it then fails to
// start, the estate is still whole.
func (p *Pipeline) Inherit(estate Estate) {
	if estate.from != nil {
		p.leftovers.inherited = estate.from.leftovers.keptEvents()
	}
	for _, old := range estate.nodes {
		n := p.sameInput(estate.from, old)
		n.Plugin, n.Abilities, n.source, n.inherited = old.Plugin, old.Abilities, old.source, true
	}
}

// Close ends inputs that no pipeline could take. What they still push is spilled.
func (e Estate) Close() error {
	var inputs []*load.Instance
	for _, n := range e.nodes {
		n.source.point(sink{e.from, n}, stranded)
		n.source.stop()
		<-n.source.done
		inputs = append(inputs, n.Instance)
	}
	if e.from == nil {
		return nil
	}
	return errors.Join(closeAll(inputs), e.from.closeLeftovers(false))
}

// silentOutput is how long a retiring pipeline waits for an output that neither fails nor delivers.
const silentOutput = 3 * time.Second

// stuckDetector returns a function that reports whether an output or a remote queue is failing, or
// an output has had events and delivered none for a while.
func (p *Pipeline) stuckDetector() func() bool {
	ended, since := make([]int64, len(p.Nodes)), make([]time.Time, len(p.Nodes))
	return func() bool {
		for i, n := range p.Nodes {
			if n.Remote() && n.Stage.Queue.Stats().Err != nil {
				return true
			}
			if n.Sender == nil {
				continue
			}
			passed, arrived := relayed(n.Instance)
			now := n.Counters.Out.Load() + n.Counters.Failed.Load() + arrived
			if idle := now >= n.Counters.In.Load()+passed; idle || now != ended[i] || since[i].IsZero() {
				ended[i], since[i] = now, time.Now()
			} else if !n.Sender.Health().FailingSince.IsZero() || time.Since(since[i]) > silentOutput {
				return true
			}
		}
		return false
	}
}

// relayed adds up the counts of an output and its shards.
func relayed(in *load.Instance) (passed, ended int64) {
	if in.Relayed != nil {
		passed, ended = in.Relayed()
	}
	for _, shard := range in.Shards {
		p, e := relayed(shard)
		passed, ended = passed+p, ended+e
	}
	return passed, ended
}
