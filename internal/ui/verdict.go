package ui

import (
	"cmp"
	"errors"
	"io"
	"log/slog"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/config"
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

// readBack writes the draft out and reads it back, so that it meets every check that its export will,
// and each part of it has a line. What JSON cannot say is then copied from the draft.
func (d draft) readBack(o config.Options) (*graph.Graph, plugin.Problems, error) {
	plain := &graph.Graph{Vertices: toGraph(d.Vertices)}
	copyMarks(plain.Vertices, nil)
	text, err := config.Export(plain, "json", o)
	if err != nil {
		return nil, nil, err
	}
	g, problems := config.Parse([]config.Source{{Name: "draft.json", Text: string(text)}}, o)
	g.InputOptional = d.InputOptional
	copyMarks(g.Vertices, toGraph(d.Vertices))
	return g, problems, nil
}

// copyMarks marks vertices as Implicit, and their hashes as Hashed, where those with their ids are.
func copyMarks(vertices, from []*graph.Vertex) {
	index := (&graph.Graph{Vertices: from}).Index()
	for _, v := range vertices {
		other := cmp.Or(index[v.ID], new(graph.Vertex))
		v.Implicit = other.Implicit
		copyHashed(v.Options, other.Options)
		copyMarks(v.Shards, other.Shards)
	}
}

func copyHashed(entries, from []graph.Entry) {
	for i := range entries {
		var other graph.Value
		if len(from) == len(entries) {
			other = from[i].Value
		}
		entries[i].Value.Hashed = other.Hashed
		copyHashed(entries[i].Value.Entries, other.Entries)
	}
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
	for _, v := range g.Vertices {
		if v.Name() == "pipeline" {
			notes.Infof(codeUnchecked, v.Pos, "its addresses were not compared with those of other pipelines")
		}
	}
	warnOfNoOutput(g, &problems)
	return append(problems, notes...)
}

// warnOfNoOutput gives the warning of a config whose only output is the one that Sluice supplies.
func warnOfNoOutput(g *graph.Graph, problems *plugin.Problems) {
	input := slices.IndexFunc(g.Vertices, func(v *graph.Vertex) bool { return v.Kind() == plugin.KindInput })
	outputs := slices.DeleteFunc(slices.Clone(g.Vertices), func(v *graph.Vertex) bool { return v.Kind() != plugin.KindOutput })
	if input >= 0 && len(outputs) == 1 && outputs[0].Implicit {
		problems.Warnf(graph.CodeDeadEnd, outputs[0].Pos, "the pipeline has no output, so its events are discarded").Hintf("add one beside this, and remove this")
	}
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
