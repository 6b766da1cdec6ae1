package logstash

import (
	"slices"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/plugin"
)

const ifElse = "predicate-ifelse"

// lower joins the sections into a graph. What nobody wrote is placed at start.
func (p *parser) lower(start plugin.Pos) *graph.Graph {
	p.supplyDefaults(start)
	inputs, filters, outputs := p.sections[plugin.KindInput], p.sections[plugin.KindFilter], p.sections[plugin.KindOutput]
	queue := &graph.Vertex{ID: graph.MainQueue, Implicit: true, Component: "queue-memory", Pos: start}
	vertices := append(flatten(nil, inputs), queue)
	vertices = flatten(flatten(vertices, filters), outputs)
	p.nameVertices(vertices)
	for _, in := range inputs {
		in.vertex.To = []graph.Ref{{ID: graph.MainQueue, Pos: in.vertex.Pos}}
	}
	queue.To = inSequence(filters, inParallel(outputs))
	return &graph.Graph{Vertices: vertices, Incomplete: p.skipped, InputOptional: true}
}

func (p *parser) supplyDefaults(at plugin.Pos) {
	supply := func(kind plugin.Kind, name string, options ...graph.Entry) {
		v := &graph.Vertex{Component: string(kind) + "-" + name, Implicit: true, Options: options, Pos: at}
		p.sections[kind] = append(p.sections[kind], statement{vertex: v})
	}
	if _, written := p.sections[plugin.KindInput]; !written && p.DefaultStdio {
		supply(plugin.KindInput, "stdin", graph.Entry{Key: "type", Value: graph.Value{Kind: graph.String, Text: "stdin", Pos: at}, Pos: at})
	}
	if _, written := p.sections[plugin.KindOutput]; !written && p.DefaultStdio {
		supply(plugin.KindOutput, "stdout")
	}
	if !slices.ContainsFunc(flatten(nil, p.sections[plugin.KindOutput]), func(v *graph.Vertex) bool { return v.Kind() == plugin.KindOutput }) {
		if inputs := p.sections[plugin.KindInput]; len(inputs) > 0 && !p.skipped {
			p.problems.Warnf(graph.CodeDeadEnd, inputs[0].vertex.Pos, "the pipeline has no output, so its events are discarded").
				Hintf("add one, such as output { stdout { } }")
		}
		supply(plugin.KindOutput, "null")
	}
}

// flatten appends the vertices of a body in written order.
func flatten(vertices []*graph.Vertex, body []statement) []*graph.Vertex {
	for _, s := range body {
		vertices = append(vertices, s.vertex)
		for _, inner := range s.bodies {
			vertices = flatten(vertices, inner)
		}
	}
	return vertices
}

// nameVertices moves each id out of the options, and generates those that are missing.
func (p *parser) nameVertices(vertices []*graph.Vertex) {
	taken := make(map[string]*graph.Vertex, len(vertices))
	for _, v := range vertices {
		option := take(v, "id")
		if option == nil {
			continue
		}
		id := option.Value
		if len(id.Items) == 1 {
			id = id.Items[0]
		}
		other := taken[id.Text]
		switch {
		case id.Text == "":
			p.problems.Errorf(plugin.CodeInvalidOption, id.Pos, "id takes one name").Hintf(`write id => "name"`)
		case id.Text == graph.MainQueue:
			p.problems.Errorf(graph.CodeDuplicateID, id.Pos, "the id %q belongs to the pipeline's queue", graph.MainQueue).Hintf("choose another")
		case other != nil:
			p.problems.Errorf(graph.CodeDuplicateID, id.Pos, "the id %q is used twice", id.Text).Hintf("rename this one or the one at %s", other.Pos)
		default:
			v.ID, taken[id.Text] = id.Text, v
		}
	}
	twins := map[string]int{}
	for _, v := range vertices {
		if v.ID != "" {
			continue
		}
		for base := baseID(v); v.ID == "" || taken[v.ID] != nil; {
			twins[base]++
			v.ID = twinID(base, twins[base])
		}
		taken[v.ID] = v
		markGenerated(v)
	}
}

// inSequence chains filters so that they end at next, and returns the way in.
func inSequence(body []statement, next []graph.Ref) []graph.Ref {
	for _, s := range slices.Backward(body) {
		v := s.vertex
		for i := range v.Arms {
			v.Arms[i].To = inSequence(s.bodies[i], next)
		}
		if n := len(v.Arms); n == 0 {
			v.To = next
		} else if v.Arms[n-1].Condition != graph.Else {
			v.Arms = append(v.Arms, graph.Arm{Condition: graph.Else, To: next, Pos: v.Pos})
		}
		next = []graph.Ref{{ID: v.ID, Pos: v.Pos}}
	}
	return next
}

// inParallel returns the edges that give an event to each statement of an output section.
func inParallel(body []statement) []graph.Ref {
	var edges []graph.Ref
	for _, s := range body {
		for i := range s.vertex.Arms {
			s.vertex.Arms[i].To = inParallel(s.bodies[i])
		}
		edges = append(edges, graph.Ref{ID: s.vertex.ID, Pos: s.vertex.Pos})
	}
	return slices.Clip(edges)
}
