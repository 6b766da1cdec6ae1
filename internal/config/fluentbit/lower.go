package fluentbit

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/plugin"
)

// lowering builds the graph from its end, so that every vertex finds its targets made.
type lowering struct {
	*document
	vertices []*graph.Vertex // last first
	taken    map[string]bool
	ids      map[*section]string
}

func (d *document) lower() *graph.Graph {
	l := &lowering{document: d, taken: map[string]bool{}, ids: map[*section]string{}}
	l.nameSections()
	next := l.filterPasses(l.allOutputs())
	for _, s := range slices.Backward(d.inputs) {
		l.input(s, next)
	}
	slices.Reverse(l.vertices)
	return &graph.Graph{Vertices: l.vertices, Incomplete: d.incomplete}
}

// nameSections gives each plugin its alias, or Fluent Bit's name for it. Inputs come first, since
// their names are those of stored state.
func (l *lowering) nameSections() {
	for _, s := range slices.Concat(l.inputs, l.outputs, l.filters) {
		l.ids[s] = l.unique(cmp.Or(s.text("alias", ""), s.instance))
	}
}

func (l *lowering) unique(base string) string {
	id := base
	for n := 2; l.taken[id]; n++ {
		id = fmt.Sprintf("%s-%d", base, n)
	}
	l.taken[id] = true
	return id
}

// add puts a copy of v into the graph, before next, and returns the way in.
func (l *lowering) add(v *graph.Vertex, id string, next []graph.Ref) []graph.Ref {
	added := *v
	added.ID, added.To = id, next
	l.vertices = append(l.vertices, &added)
	return []graph.Ref{{ID: id, Pos: v.Pos}}
}

// chain adds filters that serve the vertex owner, and names them after it.
func (l *lowering) chain(owner string, filters []component, next []graph.Ref) []graph.Ref {
	ids := make([]string, len(filters))
	for i, f := range filters {
		ids[i] = l.unique(owner + "-" + f.Name())
	}
	for i, f := range slices.Backward(filters) {
		next = l.add(f.Vertex, ids[i], next)
	}
	return next
}

// branch adds a predicate. With no otherwise, the events that fail the condition end there.
func (l *lowering) branch(id, condition string, at plugin.Pos, then, otherwise []graph.Ref) []graph.Ref {
	v := &graph.Vertex{Component: "predicate-ifelse", Pos: at, ComponentPos: at, Arms: []graph.Arm{{Condition: condition, To: then, Pos: at}}}
	if otherwise != nil {
		v.Arms = append(v.Arms, graph.Arm{Condition: graph.Else, To: otherwise, Pos: at})
	}
	return l.add(v, l.unique(id), nil)
}

// input adds an input with a queue of its own, since Fluent Bit buffers each apart.
func (l *lowering) input(s *section, next []graph.Ref) {
	queue := queueOf(s)
	input, found := translate(s, inputs())
	if !found {
		return
	}
	id := l.ids[s]
	next = l.processorsOf(s, next)
	l.add(input.Vertex, id, l.add(queue.Vertex, l.unique(id+"-queue"), next))
}

// allOutputs returns the edges that offer an event to every output.
func (l *lowering) allOutputs() []graph.Ref {
	var edges []graph.Ref
	outputs := l.withoutShards(l.outputs)
	for _, s := range slices.Backward(outputs) {
		m := matchOf(s)
		if m.isZero() && len(outputs) == 1 && len(l.inputs) == 1 {
			m.wildcard = "*" // as in Fluent Bit
		}
		output, found := translateOutput(s, s.usualRetryLimit())
		if !found || !m.check(s) {
			continue
		}
		way := l.processorsOf(s, l.add(output.Vertex, l.ids[s], nil))
		edges = append(l.ifMatches(m, l.ids[s], way, nil), edges...)
	}
	if edges != nil {
		return edges
	}
	if !l.incomplete {
		l.problems.Warnf(graph.CodeDeadEnd, plugin.Pos{File: l.main.Name}, "no output takes any record, so all are discarded").
			Hintf("add an output with a Match")
	}
	return l.add(&graph.Vertex{Component: "output-null", Implicit: true, Pos: plugin.Pos{File: l.main.Name}}, l.unique("null"), nil)
}
