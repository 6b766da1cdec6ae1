package graph

import (
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/spelling"
	"github.com/sluice/sluice/plugin"
)

// Sharded is the only component that has shards.
const Sharded = "output-sharded"

// These bound the reports whose cost grows with the size of the graph.
const (
	maxSuggestions = 100
	maxCycles      = 20
)

// Check returns everything that is wrong with the graph's shape. It reports causes and not their
// consequences: the top of an unreachable branch, say, and not what lies below it. Components and
// options are not its business, and a vertex of an unknown kind may stand anywhere.
func (g *Graph) Check() plugin.Problems {
	c := checker{graph: g, index: g.Index(), entered: map[string]bool{}, parents: map[string]*Vertex{}}
	c.ids(g.Vertices)
	for _, v := range g.Vertices {
		c.shards(v, v, v.ID)
	}
	for _, v := range g.Vertices {
		c.arms(v)
		c.edges(v)
	}
	c.cycles()
	if !g.Incomplete {
		c.ends()
	}
	return c.Sorted()
}

type checker struct {
	plugin.Problems
	graph *Graph
	index map[string]*Vertex
	// entered holds the ids that some edge names, or was meant to.
	entered map[string]bool
	// parents maps a shard's id, bare and in full, to the vertex at the top of its family.
	parents     map[string]*Vertex
	suggestions int
}

func (c *checker) ids(vertices []*Vertex) {
	first := make(map[string]*Vertex, len(vertices))
	for _, v := range vertices {
		if other := first[v.ID]; other != nil {
			c.Errorf(CodeDuplicateID, v.Pos, "the id %q is used twice", v.ID).Hintf("rename this one or the one at %s", other.Pos)
		} else {
			first[v.ID] = v
		}
	}
}

func (c *checker) shards(top, v *Vertex, path string) {
	switch {
	case v.Component == Sharded && len(v.Shards) == 0 && !c.graph.Incomplete:
		c.Errorf(plugin.CodeMissingOption, v.Pos, "the sharded output %q has no shards", path).Hintf("list its outputs under shards:")
	case v.Component != Sharded && len(v.Shards) > 0:
		c.Errorf(CodeShardEdge, v.Shards[0].Pos, "%q has shards, but is a %s", path, v.Component).Hintf("only %s has shards", Sharded)
	}
	c.ids(v.Shards)
	for _, shard := range v.Shards {
		id := path + "/" + shard.ID
		c.parents[shard.ID], c.parents[id] = top, top
		if knownKind(shard) && shard.Kind() != plugin.KindOutput {
			c.Errorf(CodeShardEdge, shard.Pos, "the shard %q is a %s", id, shard.Component).Hintf("a shard is an output")
		} else if edges := shard.Edges(); len(edges) > 0 {
			c.Errorf(CodeBadEdge, edges[0].Pos, "the shard %q cannot send events on", id).Hintf("remove its to")
		}
		c.shards(top, shard, id)
	}
}

func (c *checker) arms(v *Vertex) {
	switch {
	case v.Kind() == plugin.KindPredicate && len(v.To) > 0:
		c.Errorf(CodeBadEdge, v.To[0].Pos, "the predicate %q needs a condition for each way out", v.ID).
			Hintf(`write to: [["CONDITION", [id]], ["%s", [id]]]`, Else)
	case v.Kind() != plugin.KindPredicate && knownKind(v) && len(v.Arms) > 0:
		c.Errorf(CodeBadEdge, v.Arms[0].Pos, "%q has conditions, but is not a predicate", v.ID).
			Hintf("write to: [id], and put the conditions on a predicate-ifelse vertex")
	default:
		if i := slices.IndexFunc(v.Arms, func(a Arm) bool { return a.Condition == Else }); i >= 0 && i+1 < len(v.Arms) {
			c.Errorf(CodeBadEdge, v.Arms[i+1].Pos, "no event reaches an arm after %s", Else).Hintf("make %s the last arm of %q", Else, v.ID)
		}
	}
}

func (c *checker) edges(v *Vertex) {
	edges := v.Edges()
	if len(edges) > 0 && isSink(v) {
		if v.Kind() == plugin.KindOutput {
			c.Errorf(CodeBadEdge, edges[0].Pos, "the output %q cannot send events on", v.ID).
				Hintf("remove its to; to feed several vertices, list them all in the to of the vertex above")
		} else {
			c.Errorf(CodeBadEdge, edges[0].Pos, "the queue %q only produces, so it cannot send events on", v.ID).Hintf("remove its to, or its role")
		}
	}
	for _, edge := range edges {
		c.entered[edge.ID] = true
		target := c.index[edge.ID]
		switch {
		case target == nil:
			c.unknown(v, edge)
		case target.Kind() == plugin.KindInput:
			c.Errorf(CodeBadEdge, edge.Pos, "%q is an input, so nothing can send to it", edge.ID).Hintf("send to a queue, filter, predicate or output")
		case kafkaRole(target) == "consume":
			c.Errorf(CodeBadEdge, edge.Pos, "the queue %q only consumes, so nothing can send to it", edge.ID).Hintf("remove this edge, or the queue's role")
		}
	}
}

func (c *checker) unknown(from *Vertex, edge Ref) {
	if parent := c.parents[edge.ID]; parent != nil {
		c.entered[parent.ID] = true
		c.Errorf(CodeShardEdge, edge.Pos, "%q is a shard of %q, and nothing else can send to a shard", edge.ID, parent.ID).Hintf("send to %q", parent.ID)
		return
	}
	p := c.Errorf(CodeUnknownID, edge.Pos, "there is no vertex %q", edge.ID)
	c.suggestions++
	if c.suggestions > maxSuggestions {
		return
	}
	var ids []string
	for _, v := range c.graph.Vertices {
		if v != from && !isSource(v) {
			ids = append(ids, v.ID)
		}
	}
	if near := spelling.Nearest(edge.ID, ids); near != "" {
		c.entered[near] = true
		p.Hintf("did you mean %q?", near)
	} else {
		p.Hintf("to lists the ids of other vertices, which are the keys under graph")
	}
}

// cycles reports each edge that closes a loop, unless the edge is refused already.
func (c *checker) cycles() {
	const done = -1
	depth := make(map[*Vertex]int, len(c.index)) // 1 + the place in path, while a vertex is on it
	var path []string
	var found int
	var visit func(v *Vertex)
	visit = func(v *Vertex) {
		path = append(path, v.ID)
		depth[v] = len(path)
		for _, edge := range v.Edges() {
			next := c.index[edge.ID]
			switch {
			case next == nil || isSink(v) || isSource(next) || depth[next] == done:
			case depth[next] == 0:
				visit(next)
			case found < maxCycles:
				found++
				c.Errorf(CodeCycle, edge.Pos, "the graph has a cycle: %s -> %s", strings.Join(path[depth[next]-1:], " -> "), next.ID).
					Hintf("remove one of these edges")
			}
		}
		path, depth[v] = path[:len(path)-1], done
	}
	for _, sources := range []bool{true, false} { // from the inputs first, to blame the edge that goes back
		for _, v := range c.graph.Vertices {
			if depth[v] == 0 && isSource(v) == sources {
				visit(v)
			}
		}
	}
}

// ends checks that events can enter the graph, reach each vertex, and leave.
func (c *checker) ends() {
	vertices := c.graph.Vertices
	hasInput := slices.ContainsFunc(vertices, mayStart)
	if !hasInput {
		var at plugin.Pos
		report := c.Errorf
		if i := slices.IndexFunc(vertices, func(v *Vertex) bool { return !v.Implicit }); i >= 0 {
			at = vertices[i].Pos
			if c.graph.InputOptional {
				report = c.Warnf
			}
		} else if len(vertices) > 0 {
			at = vertices[0].Pos
		}
		report(CodeUnreachable, at, "the pipeline has no input").Hintf("add one, such as stdin")
	}
	for _, v := range vertices {
		if hasInput && !mayStart(v) && !c.entered[v.ID] {
			c.Errorf(CodeUnreachable, v.Pos, "no input reaches %q", v.ID).Hintf("name it in the to of another vertex, or remove it")
		}
		if len(v.To) == 0 && len(v.Arms) == 0 && !mayEnd(v) {
			c.Errorf(CodeDeadEnd, v.Pos, "the %s %q leads nowhere", v.Kind(), v.ID).Hintf("give it a to; to discard its events, send them to an output-null")
		}
	}
}

func knownKind(v *Vertex) bool {
	k := v.Kind()
	return v.Name() != "" && (k == plugin.KindInput || k == plugin.KindQueue || k == plugin.KindFilter || k == plugin.KindPredicate || k == plugin.KindOutput)
}

func kafkaRole(v *Vertex) string {
	if v.Component == "queue-kafka" {
		if role := Find(v.Options, "role"); role != nil {
			return role.Value.Text
		}
	}
	return ""
}

func isSource(v *Vertex) bool { return v.Kind() == plugin.KindInput || kafkaRole(v) == "consume" }

func isSink(v *Vertex) bool { return v.Kind() == plugin.KindOutput || kafkaRole(v) == "produce" }

// undecided reports whether the vertex's place in a graph cannot be told from its text.
func undecided(v *Vertex) bool { return !knownKind(v) || strings.Contains(kafkaRole(v), "${") }

func mayStart(v *Vertex) bool { return isSource(v) || undecided(v) }

func mayEnd(v *Vertex) bool { return isSink(v) || undecided(v) }
