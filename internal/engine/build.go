package engine

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync/atomic"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/config/settings"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/monitor"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/plugin"
)

// Build checks the graph and builds its components, without opening a port or a store. It takes
// from host what the settings do not give: variables, standard streams and the log. The pipeline
// is nil if the graph is incomplete or any of the problems is an error.
func Build(g *graph.Graph, s settings.Settings, catalog load.Catalog, host load.Host) (*Pipeline, plugin.Problems) {
	return build(g, s, &load.Loader{Catalog: catalog, Host: HostFor(&s, host)})
}

// Check returns the problems that Build would, with a loader that may leave components out.
func Check(g *graph.Graph, s settings.Settings, loader *load.Loader) plugin.Problems {
	_, problems := build(g, s, loader)
	return problems
}

func build(g *graph.Graph, s settings.Settings, loader *load.Loader) (*Pipeline, plugin.Problems) {
	var problems plugin.Problems
	p := assemble(g, loader, &problems, func(g *graph.Graph) *graph.Graph { return withQueueSettings(g, &s, &problems) })
	if p == nil || slices.ContainsFunc(p.Nodes, func(n *Node) bool { return n.kind == plugin.KindQueue && n.Skipped != "" }) {
		return nil, problems
	}
	p.addStages(s, &problems)
	if problems.Errors() > 0 {
		return nil, problems
	}
	p.checkIsolation(&problems)
	return p, problems
}

// addStages makes a linked graph ready to run under the settings.
func (p *Pipeline) addStages(s settings.Settings, problems *plugin.Problems) {
	p.Settings = s
	p.deadLetters = p.newDeadLetterWriter()
	for _, n := range p.Nodes {
		n.Counters.CountsBytes = s.ServesFluentBitMetrics()
		if n.kind == plugin.KindQueue {
			p.Stages = append(p.Stages, p.newStage(n, problems))
		}
	}
}

// assemble checks the graph, loads its components and links them. adjust, unless it is nil, may
// change the graph once that has its implicit queues. The result is nil after an error.
func assemble(g *graph.Graph, loader *load.Loader, problems *plugin.Problems, adjust func(*graph.Graph) *graph.Graph) *Pipeline {
	*problems = g.Check()
	sound := problems.Errors() == 0 && !g.Incomplete
	if sound {
		g = g.WithQueues()
	}
	if adjust != nil {
		g = adjust(g)
	}
	instances := loader.LoadAll(g.Vertices, problems)
	if sound {
		checkFields(g, instances, problems)
		checkLeaks(g, instances, problems)
	}
	if !sound || problems.Errors() > 0 {
		return nil
	}
	return newPipeline(g, instances, &loader.Host)
}

// newPipeline links the loaded components of a graph.
func newPipeline(g *graph.Graph, instances map[*graph.Vertex]*load.Instance, host *load.Host) *Pipeline {
	p := &Pipeline{Graph: g, log: host.Log, variables: host.Variables, memory: host.Budget}
	p.working, p.abandon = context.WithCancel(context.Background())
	p.stopping, p.stop = context.WithCancel(p.working)
	p.filtering, p.cutOff = context.WithCancel(context.Background())
	p.link(instances)
	return p
}

// bytesPerJSONValue is the budget that one element of parsed JSON needs: about half of that while it
// is read, and room for a second worker to do the same.
const bytesPerJSONValue = 384

// HostFor returns host with what the settings give filled in.
func HostFor(s *settings.Settings, host load.Host) load.Host {
	host.PipelineID, host.NodeName, host.Hostname = s.PipelineID, s.NodeName, settings.Hostname()
	host.ECSMode, host.DataDir, host.GeoIPDir = s.ECS, s.PathData, s.GeoIPDir
	host.SupportEscapes, host.Limits = s.Escapes, s.Limits()
	host.Limits.JSONValues = int(min(host.Budget.Report().Limit/bytesPerJSONValue, math.MaxInt32))
	host.Log = host.Log.With("pipeline", s.PipelineID)
	return host
}

// link makes the nodes and their routes.
func (p *Pipeline) link(instances map[*graph.Vertex]*load.Instance) {
	byID := make(map[string]*Node, len(instances))
	for i, v := range p.Graph.Sorted() {
		n := &Node{Instance: instances[v], index: i, kind: v.Kind()}
		if n.kind == plugin.KindInput {
			n.source = newSource(n.Instance)
		}
		n.Sharded, _ = n.Output.(monitor.Sharded)
		n.Counters.Edges = make([]atomic.Int64, len(v.Edges()))
		p.Nodes, byID[v.ID] = append(p.Nodes, n), n
	}
	for _, n := range slices.Backward(p.Nodes) {
		arms := n.Vertex.Arms
		if n.kind != plugin.KindPredicate && n.kind != plugin.KindOutput {
			arms = []graph.Arm{{To: n.Vertex.To}}
		}
		n.readOnly = n.kind == plugin.KindPredicate || n.kind == plugin.KindOutput
		if n.Traits.Has(plugin.NeedsOrder) {
			n.inOrder = n
		}
		edge := 0
		for _, arm := range arms {
			r := route{edge: edge}
			for _, ref := range arm.To {
				r.targets = append(r.targets, byID[ref.ID])
				n.inOrder = cmp.Or(n.inOrder, byID[ref.ID].inOrder)
			}
			n.readOnly = n.readOnly && !slices.ContainsFunc(r.targets, func(t *Node) bool { return !t.readOnly })
			n.routes, edge = append(n.routes, r), edge+len(arm.To)
		}
		if n.kind == plugin.KindPredicate {
			p.addDecider(n)
		}
	}
	for _, d := range slices.Backward(p.deciders) { // from the top down
		raiseLadder(d)
	}
}

func (p *Pipeline) newStage(n *Node, problems *plugin.Problems) *Stage {
	st := &Stage{Node: n, Queue: n.Plugin.(queue.Queue), sealed: make(chan struct{}), unfed: !p.fed(n)}
	st.Durable, _ = n.Plugin.(queue.Durable)
	st.Remote, _ = n.Plugin.(queue.Remote)
	st.elastic, _ = n.Plugin.(queue.Elastic)
	if (st.elastic != nil || st.Durable != nil && st.Remote == nil) && p.written(st, "batch_size", "pipeline.batch.size") == "" {
		st.quickEvent = quickEvent
	}
	n.Stage = st
	p.settle(st, problems)
	p.allot(st)

	reached := make([]bool, len(p.Nodes))
	sharers := 0
	for _, m := range p.Nodes[n.index:] {
		if reached[m.index] {
			st.Nodes, m.above = append(st.Nodes, m), append(m.above, st)
			if m.Traits.Has(plugin.SharesState) {
				sharers++
			}
		}
		if m == n || reached[m.index] && m.kind != plugin.KindQueue {
			for _, r := range m.routes {
				for _, t := range r.targets {
					reached[t.index] = true
				}
			}
		}
	}
	st.forgets = !slices.ContainsFunc(st.Nodes, func(m *Node) bool { return !m.Traits.Has(plugin.Forgets) })
	st.Queue.Base().Forgets = st.forgets
	st.oneByOne = st.Ordered && sharers > 1
	return st
}

// minBatchBytes is the least that a batch may hold, however small the memory budget.
const minBatchBytes = 256 << 10

// allot gives a stage its part of the memory budget. For each worker there is a batch in hand and
// one in flight, and either may have doubled.
func (p *Pipeline) allot(st *Stage) {
	st.memory = p.account(st.Node, budget.Working)
	st.batchBytes = min(max(st.memory.Share()/(4*st.Workers), minBatchBytes), queue.MaxBatchBytes)
	base := st.Queue.Base()
	base.Memory, base.BatchBytes, base.Working = p.account(st.Node, budget.Events), st.batchBytes, p.working
	base.SetAside = func(events []*event.Event) { p.setAside(st.Node, events) }
}

func (p *Pipeline) account(n *Node, use budget.Use) *budget.Account {
	return p.memory.Account(budget.Holder{Pipeline: p.Settings.PipelineID, Vertex: n.ID, Use: use})
}

// settle fills in the queue's options from the pipeline's settings.
func (p *Pipeline) settle(st *Stage, problems *plugin.Problems) {
	o, s := &st.Queue.Base().Options, &p.Settings
	asked := o.Workers > 0 || o.Ordered == "" && s.Written("pipeline.workers") != nil
	if f := st.Node.inOrder; f != nil && cmp.Or(o.Ordered, s.Ordered) == "auto" {
		if o.Workers == 0 && s.Written("pipeline.workers") == nil {
			o.Workers = 1
			problems.Infof(graph.CodeOrder, f.Vertex.Pos, "%s needs its events in order, so %s has one worker", f.ID, st.Node.ID).
				Hintf("if their order does not matter, set pipeline.ordered to false")
		} else if workers := cmp.Or(o.Workers, s.Workers); workers > 1 {
			problems.Warnf(graph.CodeOrder, f.Vertex.Pos, "%s needs its events in order, which the %d workers of %s do not keep", f.ID, workers, st.Node.ID).
				Hintf("use one worker, or if their order does not matter, set pipeline.ordered to false")
		}
	}
	o.Workers, o.BatchSize, o.Ordered = cmp.Or(o.Workers, s.Workers), cmp.Or(o.BatchSize, s.BatchSize), cmp.Or(o.Ordered, s.Ordered)
	if o.Ordered == "true" && o.Workers > 1 {
		if asked {
			problems.Errorf(plugin.CodeInvalidOption, st.Node.Vertex.Pos, "%s is to keep order, which %d workers cannot", st.Node.ID, o.Workers).
				Hintf("use one worker, or set ordered to auto or false")
		}
		o.Workers = 1
	}
	st.Workers, st.BatchSize, st.Ordered = o.Workers, o.BatchSize, o.Ordered != "false" && o.Workers == 1
}
