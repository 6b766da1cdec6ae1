package ui

import (
	"errors"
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
	// Format is the syntax to export in, and Loaded the config that the draft came from, if any.
	Format string `json:"format"`
	Loaded loaded `json:"loaded"`
	// InputOptional is that of Loaded, for a check that needs no more of it.
	InputOptional bool `json:"inputOptional"`
	samples
}

// loaded is a config as the editor was given it. The page keeps it, and sends it back with an export.
type loaded struct {
	Syntax        string `json:"syntax"`
	Files         []file `json:"files"`
	InputOptional bool   `json:"inputOptional"`
}

// file is a config.Source.
type file struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

func fromSources(sources []config.Source) []file {
	return each(sources, func(s config.Source) file { return file(s) })
}

func toSources(files []file) []config.Source {
	return each(files, func(f file) config.Source { return config.Source(f) })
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
		// A draft may be in any syntax, and sees none of the environment.
		options.DefaultStdio, options.Syntax, options.Variables = false, "", nil
		return all[i].Definition.Settings, options
	}
	return *u.Settings, config.Options{SupportEscapes: u.Settings.Escapes}
}

// opening asks for a draft of one text, of several files, or of the running pipeline.
type opening struct {
	Text    string `json:"text"`
	Files   []file `json:"files"`
	Running bool   `json:"running"`
}

// parse turns a config into a draft, or says what is wrong with it.
func (u *UI) parse(q request, o opening) (any, error) {
	switch {
	case o.Running:
		return u.parseRunning(q)
	case len(o.Files) > 0:
		return u.parseFiles(q, toSources(o.Files))
	}
	return u.parseFiles(q, []config.Source{{Name: "config", Text: o.Text}})
}

func (u *UI) parseFiles(q request, files []config.Source) (any, error) {
	const mostProblems = 10
	s, options := u.reading(q)
	sources := config.Decode(files)
	g, problems := config.Parse(sources, options)
	// What was hidden can be filled in again in the editor.
	problems = slices.DeleteFunc(problems, func(p plugin.Problem) bool { return p.Severity != plugin.SeverityError || isHidden(p) })
	if len(problems) > 0 {
		var text strings.Builder
		config.Render(&text, problems[:min(len(problems), mostProblems)], sources, false)
		return nil, errors.New(text.String())
	}
	vertices := config.WithQueueSettings(g, &s).Vertices
	return object{
		"vertices": withOrigins(fromGraph(vertices, nil), vertices),
		"loaded":   loaded{options.SyntaxOf(sources).Name, fromSources(files), g.InputOptional},
	}, nil
}

// parseRunning makes a draft of the pipeline on show. The browser stores a draft, so this one holds
// nothing that the live page would hide.
func (u *UI) parseRunning(q request) (any, error) {
	all := u.Pipelines()
	i, err := q.find(all)
	if err != nil {
		return nil, err
	}
	d := all[i].Definition
	writer := config.Writer{Options: d.Options, Settings: &d.Settings, Catalog: u.Catalog}
	if files := writer.ConcealFiles(d.Sources); files != nil {
		return u.parseFiles(q, files)
	}
	if all[i].Pipeline.IsPlaceholder() {
		return nil, errors.New("the config of this pipeline has errors, so it cannot be copied; mend its files, which `sluice check` helps with")
	}
	g, _ := config.Conceal(all[i].Pipeline.Graph, nil, u.Catalog)
	return object{"vertices": fromGraph(g.Vertices, nil)}, nil
}

func isHidden(p plugin.Problem) bool { return p.Code == graph.CodeHiddenValue }

func (u *UI) export(q request, d draft) (any, error) {
	s, options := u.reading(q)
	writer := config.Writer{Options: options, Settings: &s, Catalog: u.Catalog}
	written, err := writer.Rewrite(&graph.Graph{Vertices: toGraph(d.Vertices)}, toSources(d.Loaded.Files), d.Format)
	if err != nil {
		return nil, err
	}
	return object{"files": fromSources(written.Files), "patched": written.Patched, "notes": append([]string{}, written.Notes...)}, nil
}
