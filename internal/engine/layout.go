package engine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/monitor"
	"github.com/sluice/sluice/plugin"
)

// layout describes a pipeline that has started, for its monitoring.
func (p *Pipeline) layout() *monitor.Layout {
	layout := &monitor.Layout{Pipeline: p.Settings.PipelineID, Vertices: make([]monitor.VertexLayout, len(p.Nodes))}
	if p.deadLetters != nil {
		layout.DeadLetterDir = p.deadLetters.Store.Dir
	}
	outputs, greedy, inputs := 0, map[*Stage]bool{}, map[*Stage][]int{}
	for i, n := range p.Nodes {
		l := &layout.Vertices[i]
		*l = monitor.VertexLayout{ID: n.ID, Name: n.Vertex.Name(), Kind: n.kind, Traits: n.Traits, Parts: n.Parts, Addresses: addresses(n.Instance)}
		switch n.kind {
		case plugin.KindOutput:
			l.Remote, l.Destination, l.Slot = !n.Sender.Local(), destination(n.Instance, p.variables), outputs
			outputs++
		case plugin.KindFilter:
			l.Serial = n.Serial
			l.Pool = poolOptions(n.Instance)
		}
		for _, st := range n.feeds() {
			others, fed := greedy[st]
			greedy[st] = (others || !fed) && (greedy[n.Stage] || n.Traits.Has(plugin.Finite))
			if n.kind == plugin.KindInput {
				inputs[st] = append(inputs[st], i)
			}
		}
	}
	for i, st := range p.Stages {
		q := st.layout()
		q.Inputs = inputs[st]
		q.Greedy = greedy[st] && !q.Remote // the group's backlog does not come from this node's pace
		layout.Vertices[q.Vertex].Slot, layout.Queues = i, append(layout.Queues, q)
	}
	return layout
}

func (st *Stage) layout() monitor.QueueLayout {
	setBy := func(option, setting string) string {
		if graph.Find(st.Node.Vertex.Options, option) != nil {
			return "the option " + option + " of " + st.Node.ID
		}
		return setting
	}
	q := monitor.QueueLayout{
		Vertex: st.Node.index, Workers: st.Workers, BatchSize: st.BatchSize, Ordered: st.Ordered,
		Durable: st.Durable != nil, Remote: st.Remote != nil, Written: !st.Node.Vertex.Implicit,
		WorkersSetting: setBy("workers", "pipeline.workers"),
	}
	if st.Queue.Base().Options.Ordered == "true" {
		q.OrderSetting = setBy("ordered", "pipeline.ordered")
	}
	for _, n := range st.Nodes {
		q.Below = append(q.Below, n.index)
	}
	return q
}

// addresses returns those on which a component and its shards join other pipelines.
func addresses(in *load.Instance) []string {
	all := slices.Clone(in.Addresses)
	for _, shard := range in.Shards {
		all = append(all, addresses(shard)...)
	}
	return all
}

// poolOptions names the options of a filter that bound its look-ups over all workers.
func poolOptions(in *load.Instance) string {
	var names []string
	for _, o := range load.OptionsOf(in.Spec) {
		switch o.Name {
		case "pool_max", "pool_max_per_route":
			names = append(names, o.Name)
		case "sequel_opts":
			names = append(names, "max_connections in sequel_opts")
		}
	}
	return strings.Join(names, " and ")
}

// destination returns where an output sends to, without credentials.
func destination(in *load.Instance, variables graph.Variables) string {
	options := load.OptionsOf(in.Spec)
	text := func(option string) string {
		entry := graph.Find(in.Vertex.Options, option)
		if entry == nil || isSecret(options, option) {
			return ""
		}
		var items []string
		for _, item := range append([]graph.Value{entry.Value}, entry.Value.Items...) {
			text, _ := variables.Expand(item.Text) // the load has checked it
			if option != "path" || strings.Contains(text, "://") {
				text = bareAddress(text)
			}
			if text != "" {
				items = append(items, text)
			}
		}
		return strings.Join(items, " ")
	}
	address := cmp.Or(text("url"), text("hosts"), text("bootstrap_servers"), text("host"))
	if port := text("port"); address != "" && port != "" {
		return address + ":" + port
	}
	return cmp.Or(address, text("path"))
}
