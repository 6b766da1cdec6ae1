package ui

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/config"
	"github.com/sluice/sluice/internal/config/settings"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

// draft is the graph in an editor, with what the page wants done with it.
type draft struct {
	Vertices []vertex `json:"vertices"`
	Format   string   `json:"format"`
	samples
}

// problem is a plugin.Problem, placed in a draft. The id of a shard is "parent/shard".
type problem struct {
	plugin.Problem
	Vertex string `json:"vertex,omitempty"`
	Option string `json:"option,omitempty"`
}

// plugins answers with what the editor makes its palette and forms of.
func (u *UI) plugins(request) (any, error) {
	return each(u.Catalog, func(s plugin.Spec) object {
		own := len(load.OptionsOf(s))
		options := []object{}
		for i, o := range append(load.OptionsOf(s), load.CommonOptionsOf(s)...) {
			if o.Refused == "" && o.Ignored == "" && o.Deprecated == "" && o.Name != "id" {
				options = append(options, object{
					"name": o.Name, "type": o.Type, "help": o.Help, "default": o.Default, "values": o.Enum,
					"required": o.Required, "advanced": o.Advanced, "secret": o.Secret, "common": i >= own,
				})
			}
		}
		return object{"component": s.Component(), "summary": u.Summary(s), "options": options}
	}), nil
}

// syntaxes answers with those that the editor can export a draft in.
func syntaxes(request) (any, error) {
	var writable []object
	for _, s := range config.Syntaxes() {
		if s.Writable() {
			writable = append(writable, object{"name": s.Name, "title": s.Title, "ending": s.Endings[0]})
		}
	}
	return writable, nil
}

// reading returns the settings under which a draft is read: those of the pipeline on show.
func (u *UI) reading(q request) (settings.Settings, config.Options) {
	all := u.Pipelines()
	if i, err := q.find(all); err == nil {
		options := all[i].Definition.Options
		options.DefaultStdio = false
		return all[i].Definition.Settings, options
	}
	return *u.Settings, config.Options{SupportEscapes: u.Settings.Escapes}
}

// parse turns pasted text into a draft, or says what is wrong with it.
func (u *UI) parse(q request, pasted struct{ Text string }) (any, error) {
	s, options := u.reading(q)
	sources := []config.Source{{Name: "config", Text: strings.ReplaceAll(pasted.Text, "\r\n", "\n")}}
	options.Syntax, options.Variables = "", nil // pasted text may be in any syntax, and sees no secrets
	g, problems := config.Parse(sources, options)
	if problems.Errors() > 0 {
		var text strings.Builder
		problems = slices.DeleteFunc(problems, func(p plugin.Problem) bool { return p.Severity != plugin.SeverityError })
		config.Render(&text, problems[:min(len(problems), 10)], sources, false)
		return nil, fmt.Errorf("%s", text.String())
	}
	return object{"vertices": fromGraph(config.WithQueueSettings(g, &s).Vertices, nil)}, nil
}

func (u *UI) export(q request, d draft) (any, error) {
	s, options := u.reading(q)
	text, err := config.Convert(&graph.Graph{Vertices: toGraph(d.Vertices)}, d.Format, options, &s, u.Catalog)
	return object{"text": string(text)}, err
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

func warnOfHidden(vertices []*graph.Vertex, problems *plugin.Problems) {
	for _, v := range vertices {
		for _, o := range v.Options {
			if holdsHidden(o.Value) {
				problems.Warnf(plugin.CodeSuspicious, o.Pos, "%s has a part that was hidden, since it may be a secret", o.Key).
					Hintf("replace %s with the real text, or with a ${VARIABLE}", config.Hidden)
			}
		}
		warnOfHidden(v.Shards, problems)
	}
}

func holdsHidden(v graph.Value) bool {
	return strings.Contains(v.Text, config.Hidden) || slices.ContainsFunc(v.Items, holdsHidden) ||
		slices.ContainsFunc(v.Entries, func(e graph.Entry) bool { return holdsHidden(e.Value) })
}
