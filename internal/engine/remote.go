package engine

import (
	"slices"

	"github.com/sluice/sluice/plugin"
)

// fed reports whether any vertex sends to n.
func (p *Pipeline) fed(n *Node) bool {
	return slices.ContainsFunc(p.Nodes[:n.index], func(m *Node) bool {
		return slices.ContainsFunc(m.routes, func(r route) bool { return slices.Contains(r.targets, n) })
	})
}

// crossed counts the events that entered the pipeline from a queue at which its graph starts, and
// those that left it through one at which the graph ends.
func (n *Node) crossed() (in, out int64) {
	switch c := &n.Counters; {
	case n.kind != plugin.KindQueue:
	case n.Stage.unfed:
		in = c.Out.Load()
	case len(n.Stage.Nodes) == 0:
		out = c.In.Load() - c.Failed.Load() - n.Stage.returned.Load()
	}
	return in, max(out, 0)
}
