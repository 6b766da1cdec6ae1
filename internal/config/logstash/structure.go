package logstash

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/plugin"
)

// structure recovers sections and nested conditions from a graph: the reverse of lower. The graph
// has passed Check, and the first reason why it cannot be done is kept in err.
type structure struct {
	index  map[string]*graph.Vertex
	placed map[*graph.Vertex]bool
	// stages holds the vertices that belong in the filter section.
	stages map[*graph.Vertex]*stage
	err    error
}

// A stage is a filter, or a predicate whose arms all meet again.
type stage struct {
	// join is the first stage that every way on from this one meets; nil is the output section.
	join *graph.Vertex
	// height counts the joins from here to the output section, and outputs is the way into that.
	height  int
	outputs []graph.Ref
}

func inexpressible(v *graph.Vertex, format string, args ...any) error {
	return fmt.Errorf("the Logstash language cannot express the vertex %q: %s", v.ID, fmt.Sprintf(format, args...))
}

func (s *structure) refuse(v *graph.Vertex, format string, args ...any) {
	if s.err == nil {
		s.err = inexpressible(v, format, args...)
	}
}

// sectionsOf returns the bodies of the input, filter and output sections.
func sectionsOf(g *graph.Graph) (inputs, filters, outputs []statement, err error) {
	s := structure{index: g.Index(), placed: map[*graph.Vertex]bool{}, stages: map[*graph.Vertex]*stage{}}
	for _, v := range g.Vertices {
		s.vet(v)
		if v.Kind() == plugin.KindInput {
			inputs = append(inputs, statement{vertex: v})
		}
	}
	if s.err != nil {
		return nil, nil, nil, s.err
	}
	// A config without inputs is one file of several. Its graph starts at the queue.
	start := []graph.Ref{{ID: graph.MainQueue}}
	if len(inputs) > 0 {
		start = inputs[0].vertex.To
	} else if s.index[graph.MainQueue] == nil {
		return nil, nil, nil, errors.New("cannot convert a graph that has no input")
	}
	for _, in := range inputs {
		if !sameTargets(in.vertex.To, start) {
			s.refuse(in.vertex, "it leads elsewhere than %q, and in a config all inputs feed the same filters", inputs[0].vertex.ID)
		}
	}
	queue := s.index[start[0].ID]
	if len(start) == 1 && queue.Kind() == plugin.KindQueue {
		start = queue.To
	} else {
		queue = nil
	}
	for _, v := range g.Vertices {
		if v.Kind() == plugin.KindQueue && v != queue {
			s.refuse(v, "a config has only one queue, straight after all its inputs")
		}
	}
	for _, v := range slices.Backward(g.Sorted()) {
		s.findStage(v)
	}
	filters = s.sequence(start, nil)
	outputs = s.parallel(s.outputsAfter(start))
	for _, v := range g.Vertices {
		if !s.placed[v] && v != queue && v.Kind() != plugin.KindInput {
			s.refuse(v, "nothing leads to it")
		}
	}
	return inputs, filters, outputs, s.err
}

// vet refuses the components that have no spelling in a config.
func (s *structure) vet(v *graph.Vertex) {
	kind := v.Kind()
	switch {
	case kind == plugin.KindQueue && (v.Component != "queue-memory" || len(v.Options) > 0):
		s.refuse(v, "the kind and options of a config's queue are settings; it is a queue-memory without options, or a queue-persisted with only those that queue.* settings give")
	case kind == plugin.KindPredicate && (v.Component != ifElse || len(v.Options) > 0):
		s.refuse(v, "its conditions are those of a %s without options, and this is a %s", ifElse, v.Component)
	case kind != plugin.KindInput && kind != plugin.KindQueue && kind != plugin.KindFilter && kind != plugin.KindPredicate && kind != plugin.KindOutput || v.Name() == "":
		s.refuse(v, "%q is not a component", v.Component)
	}
}

func sameTargets(a, b []graph.Ref) bool {
	ids := func(edges []graph.Ref) []string {
		ids := make([]string, len(edges))
		for i, edge := range edges {
			ids[i] = edge.ID
		}
		slices.Sort(ids)
		return ids
	}
	return len(a) == len(b) && slices.Equal(ids(a), ids(b))
}

// stageAt returns the vertex that edges lead to if it is a single stage, and otherwise nil.
func (s *structure) stageAt(edges []graph.Ref) *graph.Vertex {
	if len(edges) == 1 && s.stages[s.index[edges[0].ID]] != nil {
		return s.index[edges[0].ID]
	}
	return nil
}

func (s *structure) outputsAfter(edges []graph.Ref) []graph.Ref {
	if v := s.stageAt(edges); v != nil {
		return s.stages[v].outputs
	}
	return edges
}

func (s *structure) height(v *graph.Vertex) int {
	if v == nil {
		return 0
	}
	return s.stages[v].height
}

// findStage records v if it is a stage. Everything below v has been seen.
func (s *structure) findStage(v *graph.Vertex) {
	first := v.To
	if n := len(v.Arms); n > 0 && v.Arms[n-1].Condition == graph.Else {
		first = v.Arms[n-1].To
	} else if v.Kind() != plugin.KindFilter {
		return
	}
	join, outputs := s.stageAt(first), s.outputsAfter(first)
	for _, arm := range v.Arms {
		if len(outputs) == 0 || !sameTargets(s.outputsAfter(arm.To), outputs) {
			return
		}
		for other := s.stageAt(arm.To); other != join; {
			if s.height(other) > s.height(join) {
				other = s.stages[other].join
			} else {
				join = s.stages[join].join
			}
		}
	}
	s.stages[v] = &stage{join: join, height: s.height(join) + 1, outputs: outputs}
}

func (s *structure) place(v *graph.Vertex) bool {
	if s.placed[v] {
		s.refuse(v, "several branches share it, and in a config each plugin stands in one place")
	}
	s.placed[v] = true
	return s.err == nil
}

// sequence returns the filters from edges up to, but without, stop.
func (s *structure) sequence(edges []graph.Ref, stop *graph.Vertex) []statement {
	var body []statement
	for v := s.stageAt(edges); v != stop && s.place(v); v = s.stages[v].join {
		one := statement{vertex: v}
		for _, arm := range v.Arms {
			one.bodies = append(one.bodies, s.sequence(arm.To, s.stages[v].join))
		}
		body = append(body, one)
	}
	return body
}

func (s *structure) parallel(edges []graph.Ref) []statement {
	var body []statement
	for _, edge := range edges {
		v := s.index[edge.ID]
		if v.Kind() == plugin.KindFilter {
			s.refuse(v, "it is on a branch that does not meet the others again, and in a config all filters come before all outputs")
		}
		if !s.place(v) {
			return nil
		}
		one := statement{vertex: v}
		for _, arm := range v.Arms {
			if s.stageAt(arm.To) != nil && v.Arms[len(v.Arms)-1].Condition != graph.Else {
				s.refuse(v, "it has no %s, and in a config the events that no branch takes go on to the next filter; "+
					"send them there through a filter-drop", graph.Else)
			}
			one.bodies = append(one.bodies, s.parallel(arm.To))
		}
		body = append(body, one)
	}
	return body
}
