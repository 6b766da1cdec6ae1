// Package yaml reads and writes graphs as YAML and JSON.
package yaml

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/spelling"
	"github.com/sluice/sluice/plugin"
)

// Limits bound what a file can cost. Both must be positive.
type Limits struct{ Nesting, AliasNodes int }

// File is what could be read of one file.
type File struct {
	Vertices []*graph.Vertex
	// Unread holds the ids of the vertices that were too broken to keep.
	Unread []string
	// Failed says that even the ids in the file are not all known.
	Failed bool
	// Incomplete says that some edge or shard was lost.
	Incomplete bool
	Problems   plugin.Problems
}

// Parse reads a graph. A name that ends in .json calls for strict JSON.
func Parse(name, text string, limits Limits) File {
	r := reader{name: name, text: text, limits: limits}
	for _, document := range r.documents() {
		root := r.value(document)
		if !r.Failed {
			r.root(root)
		}
	}
	return r.File
}

// reader first turns nodes into values, which settles aliases, merges and repeats, and then
// values into vertices.
type reader struct {
	File
	name, text string
	limits     Limits
	lines      []int // the offset of each line, found on first use
	// lastWins takes a repeated key as Logstash does, with a warning.
	lastWins bool
	// asWritten keeps every entry of a repeated key, and the spelling of every scalar.
	asWritten bool

	depth, aliasNodes int
	// alias is the outermost alias that is being expanded, or nil.
	alias *yaml.Node
	// styles holds the style of each string that is not plain, for finding its first character.
	styles map[plugin.Pos]yaml.Style
	// The last answer of offset, so that a file of one long line is walked once.
	lastPos    plugin.Pos
	lastOffset int
}

func (r *reader) syntax(at plugin.Pos, format string, args ...any) *plugin.Problem {
	return r.Problems.Errorf(plugin.CodeSyntax, at, format, args...)
}

func (r *reader) root(root graph.Value) {
	const shape = "a graph file starts with graph:, and has one entry under that for each vertex"
	if root.Kind != graph.Map && root.Kind != graph.Null {
		r.syntax(root.Pos, "this file is not a graph").Hintf("%s", shape)
		r.Failed = true
	}
	hasGraph := graph.Find(root.Entries, "graph") != nil
	for _, e := range root.Entries {
		switch {
		case e.Key == "graph":
			r.Vertices = append(r.Vertices, r.vertices(e, false)...)
		case strings.HasPrefix(e.Key, "x-"):
		case hasGraph && graph.Find(e.Value.Entries, "component") != nil:
			r.syntax(e.Pos, "the vertex %q is outside graph", e.Key).Hintf("indent it; keys that only hold anchors start with x-")
			r.Unread = append(r.Unread, e.Key)
		case hasGraph:
			r.syntax(e.Pos, "unknown key %q", e.Key).Hintf("only graph comes at the top, and keys that start with x-, to hold anchors")
		case spelling.Nearest(e.Key, []string{"graph"}) != "":
			r.syntax(e.Pos, "unknown key %q", e.Key).Hintf(`did you mean "graph"?`)
			r.Vertices = append(r.Vertices, r.vertices(e, false)...)
		default:
			r.syntax(e.Pos, "expected graph, found %q", e.Key).Hintf("%s", shape)
			r.Failed = true
			return
		}
	}
}

func (r *reader) vertices(parent graph.Entry, shards bool) []*graph.Vertex {
	if k := parent.Value.Kind; k != graph.Map && k != graph.Null {
		r.syntax(parent.Value.Pos, "%s takes a mapping from ids to vertices", parent.Key).Hintf("write id: {component: ...} for each, with no dash before it")
		r.Failed = true
	}
	var vertices []*graph.Vertex
	for _, e := range parent.Value.Entries {
		if v := r.vertex(e, shards); v != nil {
			vertices = append(vertices, v)
		} else {
			r.Unread = append(r.Unread, e.Key)
		}
	}
	return vertices
}

func (r *reader) vertex(from graph.Entry, isShard bool) *graph.Vertex {
	v := &graph.Vertex{ID: from.Key, Pos: from.Pos}
	if from.Key == "" {
		r.syntax(from.Pos, "a vertex needs an id")
		return nil
	}
	for _, e := range from.Value.Entries {
		key := e.Key
		keys := []string{"component", "options", "to", "shards", "weight"}
		if key == "id" {
			r.misplacedID(e)
		} else if !slices.Contains(keys, key) {
			key = spelling.Nearest(key, keys)
			r.syntax(e.Pos, "a vertex has no key %q", e.Key).
				Hintf("%s", spelling.Hint(e.Key, keys, "it has component, options and to; a plugin's own settings go under options"))
			r.Incomplete = true
			if graph.Find(from.Value.Entries, key) != nil {
				continue
			}
		}
		switch key {
		case "component":
			v.Component, v.ComponentPos = e.Value.Text, e.Value.Pos
		case "options":
			v.Options = r.options(e.Value)
		case "to":
			r.edges(v, e.Value)
		case "shards":
			v.Shards = r.vertices(e, true)
		case "weight":
			v.Weight = r.weight(e, isShard)
		}
	}
	if v.Component == "" {
		r.syntax(from.Pos, "the vertex %q names no component", v.ID).Hintf("indent one under it, such as component: filter-grok")
		return nil
	}
	return v
}

func (r *reader) misplacedID(e graph.Entry) {
	r.Problems.Errorf(graph.CodeUnknownOption, e.Pos, "in a graph, a vertex's id is its key").Hintf("remove id here, and rename the vertex's key if you want that name")
}

func (r *reader) options(v graph.Value) []graph.Entry {
	if v.Kind != graph.Map && v.Kind != graph.Null {
		r.syntax(v.Pos, "options takes a mapping").Hintf("write name: value for each, with a space after the colon and no dash before it")
	}
	var options []graph.Entry
	for _, e := range v.Entries {
		if e.Key == "id" {
			r.misplacedID(e)
		} else {
			options = append(options, e)
		}
	}
	return options
}

func (r *reader) weight(e graph.Entry, isShard bool) int {
	if !isShard {
		r.syntax(e.Pos, "only a shard has a weight").Hintf("remove it")
		return 0
	}
	return graph.ParseWeight(e.Value, &r.Problems)
}

// edges reads `to`, which holds ids or arms.
func (r *reader) edges(v *graph.Vertex, to graph.Value) {
	if to.Kind != graph.List || len(to.Items) == 0 || to.Items[0].Kind < graph.List {
		v.To = r.refs(to)
		return
	}
	for _, item := range to.Items {
		if len(item.Items) != 2 || item.Items[0].Kind >= graph.List || item.Items[0].Kind == graph.Null {
			r.syntax(item.Pos, "an arm is a condition and a list of ids").Hintf(`write ["CONDITION", [id]], with quotes round the condition`)
			r.Incomplete = true
			continue
		}
		arm := r.arm(item.Items[0])
		arm.To = r.refs(item.Items[1])
		v.Arms = append(v.Arms, arm)
	}
}

func (r *reader) refs(to graph.Value) []graph.Ref {
	ids := to.Items
	if to.Kind != graph.List && to.Kind != graph.Null {
		ids = []graph.Value{to}
	}
	var refs []graph.Ref
	for _, id := range ids {
		if id.Text == "" {
			r.syntax(id.Pos, "expected the id of a vertex").Hintf("write to: [id, id]")
			r.Incomplete = true
		} else {
			refs = append(refs, graph.Ref{ID: id.Text, Pos: id.Pos})
		}
	}
	return refs
}

// arm returns an arm that knows where each character of its condition is.
func (r *reader) arm(condition graph.Value) graph.Arm {
	written := r.text[r.offset(condition.Pos):]
	start := 0
	if style := r.styles[condition.Pos]; style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
		_, body, _ := strings.Cut(written, "\n")
		start = len(written) - len(strings.TrimLeft(body, " \n"))
	} else if style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0 {
		start = strings.IndexAny(written, `"'`) + 1
	}
	arm := graph.Arm{Condition: strings.TrimSpace(condition.Text), Pos: condition.Pos.Advance(written[:start])}
	written = written[start:]
	if !strings.HasPrefix(written, arm.Condition) {
		arm.Written = written[:min(len(written), 4*len(arm.Condition)+256)]
	}
	return arm
}
