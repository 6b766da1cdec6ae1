// Package graph is a pipeline as plain data, and the checks on its shape. Every config syntax
// lowers to it, and everything else reads only the graph. ${VAR} references stay unexpanded in it.
package graph

import (
	"strings"

	"github.com/sluice/sluice/plugin"
)

// Graph is a pipeline: vertices, in written order, and the edges that they name.
type Graph struct {
	Vertices []*Vertex
	// Incomplete says that part of the text could not be read, so that what is missing from the
	// graph may not be missing from the config.
	Incomplete bool
	// InputOptional makes the lack of an input a warning. Logstash accepts a config without one, so
	// that the files of a folder can be checked singly.
	InputOptional bool
}

// MainQueue is the id of the queue that the setting queue.type applies to. A front end whose syntax
// has no queues puts it after the inputs, and a graph that was converted from one keeps it.
const MainQueue = "main-queue"

// WithVertices returns a graph like g that has other vertices.
func (g *Graph) WithVertices(vertices []*Vertex) *Graph {
	other := *g
	other.Vertices = vertices
	return &other
}

// Vertex is one component of a pipeline.
type Vertex struct {
	ID string
	// Generated says that nobody wrote the id, so no stored state may depend on it.
	Generated bool
	// Implicit says that nobody wrote the vertex: Sluice supplied it.
	Implicit bool
	// Component is a kind and a name, such as "filter-grok".
	Component string
	// Options are in written order, with each name once.
	Options []Entry
	// To is where events go next. A predicate has Arms instead.
	To   []Ref
	Arms []Arm
	// Shards are the private outputs of a sharded output. Their ids are local to it.
	Shards []*Vertex
	// Weight is a shard's share of the traffic; 0 means that none was written.
	Weight int
	// Pos is where the vertex starts, and ComponentPos where its component is named.
	Pos, ComponentPos plugin.Pos
}

// Ref is the far end of an edge.
type Ref struct {
	ID  string
	Pos plugin.Pos
}

// Else is the condition of the arm that takes what no earlier arm did.
const Else = "__ELSE__"

// Arm is one way out of a predicate. The first arm whose condition is true takes the event.
type Arm struct {
	Condition string
	To        []Ref
	// Pos is the place of the condition's first character.
	Pos plugin.Pos
	// Written is the source from Pos on, where quoting or indentation makes it differ from
	// Condition. It serves At.
	Written string
}

// Kind returns the kind of the vertex's component, which may be none that exists.
func (v *Vertex) Kind() plugin.Kind {
	kind, _, _ := strings.Cut(v.Component, "-")
	return plugin.Kind(kind)
}

// Name returns the component without its kind, such as "grok".
func (v *Vertex) Name() string {
	_, name, _ := strings.Cut(v.Component, "-")
	return name
}

// Edges returns every edge out of the vertex, those of all its arms included, in written order.
func (v *Vertex) Edges() []Ref {
	edges := v.To[:len(v.To):len(v.To)]
	for _, arm := range v.Arms {
		edges = append(edges, arm.To...)
	}
	return edges
}

// Index maps each id to its vertex. Of duplicates it keeps the first.
func (g *Graph) Index() map[string]*Vertex {
	index := make(map[string]*Vertex, len(g.Vertices))
	for _, v := range g.Vertices {
		if index[v.ID] == nil {
			index[v.ID] = v
		}
	}
	return index
}

// Sorted returns the vertices with each before all those that it leads to, and otherwise close
// to written order. Edges to unknown ids are ignored; vertices on or below a cycle are left out.
func (g *Graph) Sorted() []*Vertex {
	index := g.Index()
	waiting := make(map[*Vertex]int, len(g.Vertices))
	for _, v := range g.Vertices {
		for _, edge := range v.Edges() {
			waiting[index[edge.ID]]++
		}
	}
	sorted := make([]*Vertex, 0, len(g.Vertices))
	for _, v := range g.Vertices {
		if waiting[v] == 0 {
			sorted = append(sorted, v)
		}
	}
	for i := 0; i < len(sorted); i++ {
		for _, edge := range sorted[i].Edges() {
			next := index[edge.ID]
			waiting[next]--
			if next != nil && waiting[next] == 0 {
				sorted = append(sorted, next)
			}
		}
	}
	return sorted
}
