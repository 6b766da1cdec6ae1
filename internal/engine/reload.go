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
	g := &graph.Graph{Vertices: []*graph.Vertex{{
		ID: placeholderID, Generated: true, Component: graph.MemoryQueue,
		Options: []graph.Entry{{Key: "workers", Value: graph.Value{Kind: graph.Number, Text: "1"}}},
	}}}
	var problems plugin.Problems // a memory queue with one worker has none
	loader := load.Loader{Catalog: catalog, Host: HostFor(&s, host)}
	p := newPipeline(g, loader.LoadAll(g.Vertices, &problems), &loader.Host)
	p.addStages(s, &problems)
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
