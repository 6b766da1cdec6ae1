package engine

import "github.com/sluice/sluice/plugin"

// checkIsolation warns about a volatile queue that seems meant to shield other outputs from its
// own, below an input whose senders wait: they would wait for its events all the same.
func (p *Pipeline) checkIsolation(problems *plugin.Problems) {
	waiting := map[*Stage]*Node{} // the input whose senders wait for each volatile stage
	for _, n := range p.Nodes {
		input := waiting[n.Stage]
		if n.Traits.Has(plugin.AwaitsAcks) {
			input = n
		}
		if input == nil {
			continue
		}
		ends := len(n.feeds())
		for i := 0; n.Stage != nil && i < len(n.Stage.Nodes); i++ {
			if n.Stage.Nodes[i].kind == plugin.KindOutput {
				ends++
			}
		}
		for _, st := range n.feeds() {
			if st.Durable != nil {
				continue
			}
			waiting[st] = input
			if ends > 1 && !st.Node.Vertex.Generated {
				problems.Warnf(plugin.CodeSuspicious, st.Node.Vertex.Pos, "%s cannot isolate its outputs: the senders of %s still wait for them", st.Node.ID, input.ID).
					Hintf("make it a queue-persisted, which acknowledges events once it has stored them")
			}
		}
	}
}
