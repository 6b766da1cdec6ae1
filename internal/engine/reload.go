package engine

import (
	"slices"

	"github.com/sluice/sluice/internal/config/settings"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/queue/disk"
	"github.com/sluice/sluice/plugin"
)

const placeholderID = "not-loaded"

// Placeholder returns what stands for a pipeline whose config did not load, so that it can be
// watched and replaced like one that could not start. It is one empty queue, and must not be started.
func Placeholder(s settings.Settings, catalog load.Catalog, host load.Host) *Pipeline {
	queue := &graph.Vertex{
		ID: placeholderID, Generated: true, Component: "queue-memory", To: []graph.Ref{{ID: "out"}},
		Options: []graph.Entry{{Key: "workers", Value: graph.Value{Kind: graph.Number, Text: "1"}}},
	}
	// Build takes only a whole graph, so the queue gets two ends, which are then cut off.
	p, problems := Build(&graph.Graph{Vertices: []*graph.Vertex{
		{ID: "in", Component: "input-generator", To: []graph.Ref{{ID: queue.ID}}}, queue, {ID: "out", Component: "output-null"},
	}}, s, catalog, host)
	if p == nil {
		panic("engine: the placeholder does not build: " + problems[0].String())
	}
	n := p.Stages[0].Node
	n.index, n.routes, n.Vertex.To, n.Counters.Edges, n.Stage.Nodes = 0, []route{{}}, nil, nil, nil
	p.Nodes, p.Graph = []*Node{n}, &graph.Graph{Vertices: []*graph.Vertex{n.Vertex}}
	p.Abandon()
	return p
}

// IsPlaceholder reports whether Placeholder made the pipeline.
func (p *Pipeline) IsPlaceholder() bool { return len(p.Nodes) == 1 && p.Nodes[0].ID == placeholderID }

// LeavesStoredEvents is HoldsStoredEvents, but also looks in path.queue for the queues that the
// graph does not have, as a placeholder's does not.
func (p *Pipeline) LeavesStoredEvents() bool {
	held, _ := disk.Orphans(p.Settings.QueuePath, p.Settings.PipelineID, nil) // what cannot be read cannot be drained either
	return p.HoldsStoredEvents() || slices.ContainsFunc(held, func(dir string) bool { return !inUse(dir) })
}

// RetireExcept is Retire, but the inputs with the given ids stop even if next has them unchanged.
func (p *Pipeline) RetireExcept(next *Pipeline, ids []string) Estate {
	all := next.Nodes
	defer func() { next.Nodes = all }()
	next.Nodes = slices.DeleteFunc(slices.Clone(all), func(n *Node) bool { return n.kind == plugin.KindInput && slices.Contains(ids, n.ID) })
	return p.Retire(next)
}
