package ui

import (
	"errors"
	"io"
	"log/slog"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/config/settings"
	"github.com/sluice/sluice/internal/engine"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

// codeUnchecked marks the note that says why a vertex of a draft was only partly checked.
const codeUnchecked plugin.Code = "unchecked"

// problem is a plugin.Problem, placed in a draft. The id of a shard is "parent/shard".
type problem struct {
	plugin.Problem
	Vertex string `json:"vertex,omitempty"`
	Option string `json:"option,omitempty"`
}

// checkedSettings returns those of a pipeline's settings that bear on what check says of its graph.
func checkedSettings(s *settings.Settings) (entries []graph.Entry) {
	add := func(name, text string) {
		entries = append(entries, graph.Entry{Key: name, Value: graph.Value{Kind: graph.String, Text: text}})
	}
	add("pipeline.ordered", s.Ordered)
	add("queue.type", s.QueueType)
	add("geoip.database_dir", s.GeoIPDir)
	if s.Written("pipeline.workers") != nil {
		add("pipeline.workers", strconv.Itoa(s.Workers))
	}
	return entries
}

// verdict runs the checks of `sluice check`. A draft gets no file or variable of this machine, so a
// plugin that needs one is not built, and gets a note that says so.
func verdict(g *graph.Graph, s settings.Settings, catalog load.Catalog) plugin.Problems {
	var notes plugin.Problems
	host := plugin.Host{Stdin: strings.NewReader(""), Stdout: io.Discard, Log: slog.New(slog.DiscardHandler), Sandbox: true}
	loader := &load.Loader{
		Catalog: catalog, Host: engine.HostFor(&s, load.Host{Host: host}),
		Skip: func(spec plugin.Spec, options []graph.Entry) string { return outOfReach(spec, options, catalog) },
		Skipped: func(v *graph.Vertex, reason string) {
			notes.Infof(codeUnchecked, v.Pos, "only the names and types of its options were checked, since %s", reason)
		},
	}
	problems := engine.Check(g, s, loader)
	return append(problems, notes...)
}

// outOfReach says what a plugin needs that a draft does not get, or returns "".
func outOfReach(spec plugin.Spec, options []graph.Entry, catalog load.Catalog) string {
	if name := unsetVariable(graph.Value{Entries: options}); name != "" {
		return "it needs the variable " + name
	}
	alone := &graph.Graph{Vertices: []*graph.Vertex{{Component: spec.Component(), Options: options}}}
	if files := load.NamedFiles(alone, catalog, nil); len(files) > 0 {
		return "it reads " + files[0].Path
	}
	return ""
}

// unsetVariable returns the name of the first variable in v that has no default, or "".
func unsetVariable(v graph.Value) string {
	_, err := graph.Variables(nil).Expand(v.Text)
	if unset, ok := errors.AsType[*graph.UnsetError](err); ok {
		return unset.Name
	}
	inner := slices.Clone(v.Items)
	for _, e := range v.Entries {
		inner = append(inner, e.Value)
	}
	for _, value := range inner {
		if name := unsetVariable(value); name != "" {
			return name
		}
	}
	return ""
}

// placed says which vertex and option each problem is about. The graph was read from a text in which
// each of those starts a line.
func placed(problems plugin.Problems, g *graph.Graph) []problem {
	places := placesOf(nil, "", g.Vertices)
	slices.SortStableFunc(places, func(a, b problem) int { return a.Line - b.Line })
	return each(problems.Sorted(), func(p plugin.Problem) problem {
		var place problem
		if i, _ := slices.BinarySearchFunc(places, p.Line+1, func(a problem, line int) int { return a.Line - line }); i > 0 {
			place = places[i-1]
		}
		place.Problem = p
		return place
	})
}

// placesOf appends the line on which each vertex, option and list of edges starts.
func placesOf(places []problem, parent string, vertices []*graph.Vertex) []problem {
	for _, v := range vertices {
		add := func(at plugin.Pos, option string) {
			places = append(places, problem{plugin.Problem{Pos: at}, parent + v.ID, option})
		}
		add(v.Pos, "")
		for _, o := range v.Options {
			add(o.Pos, o.Key)
		}
		if len(v.Arms) > 0 {
			add(v.Arms[0].Pos, "")
		} else if len(v.To) > 0 {
			add(v.To[0].Pos, "")
		}
		places = placesOf(places, parent+v.ID+"/", v.Shards)
	}
	return places
}
