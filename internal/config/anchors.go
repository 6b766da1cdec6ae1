package config

import (
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/config/outline"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/plugin"
)

// anchors finds in a second document what a first one's comments can be about. The second was written
// from g, whose vertices have the places that they had in the first.
func anchors(from, to *document, g *graph.Graph) []outline.Anchor {
	a := anchorer{from: from.offsets(), to: to.offsets(), kept: map[plugin.Pos]*graph.Vertex{}, written: map[*graph.Vertex]*graph.Vertex{}}
	a.match(g.Vertices, to.graph.Vertices)
	a.vertices(from.graph.Vertices)
	return a.anchors
}

type anchorer struct {
	from, to func(plugin.Pos) int
	// kept holds the vertices of g by their places, and written what each is in the second document.
	kept    map[plugin.Pos]*graph.Vertex
	written map[*graph.Vertex]*graph.Vertex
	anchors []outline.Anchor
}

// match pairs vertices with those that were read back: by what they hold and their ids, and since a
// syntax may make up other ids, then by either of the two.
func (a *anchorer) match(vertices, read []*graph.Vertex) {
	taken := map[*graph.Vertex]bool{}
	for _, key := range []func(*graph.Vertex) string{
		func(v *graph.Vertex) string { return v.ID + " " + content(v) }, content, func(v *graph.Vertex) string { return v.ID },
	} {
		free := map[string][]*graph.Vertex{}
		for _, v := range read {
			if !taken[v] {
				free[key(v)] = append(free[key(v)], v)
			}
		}
		for _, v := range vertices {
			if k := key(v); a.written[v] == nil && len(free[k]) > 0 {
				a.written[v], free[k] = free[k][0], free[k][1:]
				taken[a.written[v]] = true
			}
		}
	}
	for _, v := range vertices {
		a.kept[v.Pos] = v
		if other := a.written[v]; other != nil {
			a.match(v.Shards, other.Shards)
		}
	}
}

// content returns the words of a vertex, which every syntax keeps.
func content(v *graph.Vertex) string {
	words := appendWords(nil, graph.Value{Entries: v.Options})
	slices.Sort(words)
	for _, arm := range v.Arms {
		if arm.Condition != graph.Else {
			words = append(words, strings.Fields(arm.Condition)...)
		}
	}
	return v.Component + " " + strings.Join(words, " ")
}

func appendWords(words []string, v graph.Value) []string {
	if v.Text != "" {
		words = append(words, v.Text)
	}
	for _, item := range v.Items {
		words = appendWords(words, item)
	}
	for _, e := range v.Entries {
		words = appendWords(append(words, e.Key), e.Value)
	}
	return words
}

// part is an arm, an entry or an item. Its name tells it from its siblings.
type part struct {
	name  string
	at    plugin.Pos
	value graph.Value
}

func armsOf(v *graph.Vertex) (parts []part) {
	for _, arm := range v.Arms {
		parts = append(parts, part{name: arm.Condition, at: arm.Pos})
	}
	return parts
}

func partsOf(v graph.Value) (parts []part) {
	for _, item := range v.Items {
		parts = append(parts, part{item.Text, item.Pos, item})
	}
	for _, e := range v.Entries {
		parts = append(parts, part{e.Key, e.Pos, e.Value})
	}
	return parts
}

func (a *anchorer) add(from, to plugin.Pos, vertex, removed bool) {
	if at := a.from(from); at != outline.Nowhere {
		a.anchors = append(a.anchors, outline.Anchor{From: at, To: a.to(to), Vertex: vertex, Removed: removed})
	}
}

func (a *anchorer) vertices(vertices []*graph.Vertex) {
	for _, v := range vertices {
		kept := a.kept[v.Pos]
		written := a.written[kept]
		if written == nil {
			written = new(graph.Vertex)
		}
		a.add(v.Pos, written.Pos, true, kept == nil)
		// A vertex that a syntax leaves to the settings has lost none of its parts to the user.
		removable := kept == nil || written.Pos.Line > 0
		a.parts(armsOf(v), armsOf(written), kept == nil)
		a.parts(partsOf(graph.Value{Entries: v.Options}), partsOf(graph.Value{Entries: written.Options}), removable)
		a.vertices(v.Shards)
	}
}

// parts pairs parts by name. One whose name is gone was edited, if a new name stands in its place.
func (a *anchorer) parts(from, to []part, removable bool) {
	free := map[string][]int{}
	for i, p := range to {
		free[p.name] = append(free[p.name], i)
	}
	old := map[string]bool{}
	for _, p := range from {
		old[p.name] = true
	}
	for i, p := range from {
		var found part
		if same := free[p.name]; len(same) > 0 {
			found, free[p.name] = to[same[0]], same[1:]
		} else if len(from) == len(to) && !old[to[i].name] {
			found = to[i]
		}
		a.add(p.at, found.at, false, removable && found.at.Line == 0)
		inner := partsOf(found.value)
		if p.value.Kind == graph.List && found.value.Kind < graph.List && found.at.Line > 0 {
			inner = []part{{found.value.Text, found.value.Pos, found.value}}
		}
		a.parts(partsOf(p.value), inner, removable)
	}
}
