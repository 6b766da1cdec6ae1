package engine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

// original is what may be true of [event][original] at a vertex.
type original struct {
	present bool
	// scrub is a field from which something was taken that the original text still holds.
	scrub *load.Read
}

// checkLeaks warns if what a filter takes out of a field reaches an output in [event][original]. It
// warns once, since one remedy serves for all.
func checkLeaks(g *graph.Graph, instances map[*graph.Vertex]*load.Instance, problems *plugin.Problems) {
	arriving := map[string]original{}
	for _, v := range g.Sorted() {
		state, in := arriving[v.ID], instances[v]
		switch {
		case in == nil:
			continue
		case v.Kind() == plugin.KindInput:
			state.present = in.Fields.KeepsOriginal
		case in.Fields.ClearsOriginal, slices.ContainsFunc(v.Arms, testsOriginal):
			state = original{} // a config that tests for the field has it in mind
		case v.Kind() == plugin.KindOutput && state.scrub != nil:
			problems.Warnf(graph.CodeLeak, state.scrub.Pos, "what this takes out of %s is still in [event][original] when the event reaches %s", state.scrub.Field, v.ID).
				Hintf(`if it is a secret, use the redact filter, which covers the whole event, or add remove_field => ["[event][original]"]`)
			return
		case state.present:
			state.scrub = cmp.Or(state.scrub, in.Fields.Scrub)
		}
		for _, edge := range v.Edges() {
			other := arriving[edge.ID]
			arriving[edge.ID] = original{state.present || other.present, cmp.Or(other.scrub, state.scrub)}
		}
	}
}

func testsOriginal(arm graph.Arm) bool {
	return strings.Contains(arm.Condition, load.Original().String())
}
