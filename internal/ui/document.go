package ui

import (
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/plugin"
)

// vertex is a graph.Vertex as the pages hold it. assets/types.js has the same types.
type vertex struct {
	ID        string   `json:"id"`
	Generated bool     `json:"generated,omitempty"`
	Implicit  bool     `json:"implicit,omitempty"`
	Component string   `json:"component"`
	Options   []entry  `json:"options"`
	To        []string `json:"to"`
	Arms      []arm    `json:"arms"`
	Shards    []vertex `json:"shards"`
	Weight    int      `json:"weight,omitempty"`
	// Source is set for a vertex of a running graph that somebody wrote.
	Source *source `json:"source,omitempty"`
	// Origin is set for a vertex of a draft: it is its place in the config that was loaded.
	Origin plugin.Pos `json:"origin,omitzero"`
}

type arm struct {
	Condition string   `json:"condition"`
	To        []string `json:"to"`
}

type entry struct {
	Key   string `json:"key"`
	Value value  `json:"value"`
}

// value keeps what plain JSON would lose in a browser: the order of keys, and the text of numbers.
type value struct {
	Kind    string  `json:"kind"`
	Text    string  `json:"text,omitempty"`
	Items   []value `json:"items,omitempty"`
	Entries []entry `json:"entries,omitempty"`
	Hashed  bool    `json:"hashed,omitempty"`
}

type source struct {
	File  string   `json:"file"`
	Line  int      `json:"line"`
	Lines []string `json:"lines"`
}

// valueKinds follows graph.ValueKind.
func valueKinds() []string { return []string{"null", "string", "number", "bool", "list", "map"} }

// each converts a list. The result is never nil, which JSON would make null.
func each[A, B any](list []A, convert func(A) B) []B {
	converted := make([]B, len(list))
	for i, a := range list {
		converted[i] = convert(a)
	}
	return converted
}

// fromGraph converts vertices, with excerpts of the files if any are given.
func fromGraph(vertices []*graph.Vertex, files map[string][]string) []vertex {
	id := func(r graph.Ref) string { return r.ID }
	return each(vertices, func(v *graph.Vertex) vertex {
		return vertex{
			ID: v.ID, Generated: v.Generated, Implicit: v.Implicit, Component: v.Component, Options: each(v.Options, fromEntry), To: each(v.To, id),
			Arms:   each(v.Arms, func(a graph.Arm) arm { return arm{a.Condition, each(a.To, id)} }),
			Shards: fromGraph(v.Shards, files), Weight: v.Weight, Source: excerpt(v, files[v.Pos.File]),
		}
	})
}

// withOrigins gives converted vertices the places of those that they were made from.
func withOrigins(converted []vertex, vertices []*graph.Vertex) []vertex {
	for i, v := range vertices {
		converted[i].Origin = v.Pos
		withOrigins(converted[i].Shards, v.Shards)
	}
	return converted
}

func fromEntry(e graph.Entry) entry { return entry{e.Key, fromValue(e.Value)} }

func fromValue(v graph.Value) value {
	return value{valueKinds()[v.Kind], v.Text, each(v.Items, fromValue), each(v.Entries, fromEntry), v.Hashed}
}

func toGraph(vertices []vertex) []*graph.Vertex {
	ref := func(id string) graph.Ref { return graph.Ref{ID: id} }
	return each(vertices, func(v vertex) *graph.Vertex {
		return &graph.Vertex{
			ID: v.ID, Generated: v.Generated, Implicit: v.Implicit, Component: v.Component, Options: each(v.Options, toEntry), To: each(v.To, ref),
			Arms:   each(v.Arms, func(a arm) graph.Arm { return graph.Arm{Condition: a.Condition, To: each(a.To, ref)} }),
			Shards: toGraph(v.Shards), Weight: v.Weight, Pos: v.Origin,
		}
	})
}

func toEntry(e entry) graph.Entry { return graph.Entry{Key: e.Key, Value: toValue(e.Value)} }

func toValue(v value) graph.Value {
	kind := graph.ValueKind(max(slices.Index(valueKinds(), v.Kind), 0))
	return graph.Value{Kind: kind, Text: v.Text, Items: each(v.Items, toValue), Entries: each(v.Entries, toEntry), Hashed: v.Hashed}
}

// excerpt returns a vertex's first line, those indented below it, and the brace that closes them.
func excerpt(v *graph.Vertex, lines []string) *source {
	const mostLines, longestLine = 30, 400
	if v.Implicit || v.Pos.Line < 1 || v.Pos.Line > len(lines) {
		return nil
	}
	indent := func(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
	s, margin := &source{File: v.Pos.File, Line: v.Pos.Line}, indent(lines[v.Pos.Line-1])
	for i, line := range lines[v.Pos.Line-1 : min(v.Pos.Line-1+mostLines, len(lines))] {
		body := strings.TrimSpace(line)
		if i > 0 && body != "" && indent(line) <= margin && (body[0] != '}' || indent(line) < margin) {
			break
		}
		if line = strings.TrimRight(line[min(margin, indent(line)):], " \t\r"); len(line) > longestLine {
			line = strings.ToValidUTF8(line[:longestLine], "") + "…"
		}
		s.Lines = append(s.Lines, line)
	}
	for len(s.Lines) > 1 && s.Lines[len(s.Lines)-1] == "" {
		s.Lines = s.Lines[:len(s.Lines)-1]
	}
	return s
}
