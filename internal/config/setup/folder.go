package setup

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/sluice/sluice/internal/config"
	"github.com/sluice/sluice/internal/config/settings"
	"github.com/sluice/sluice/internal/config/yaml"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/lang/textfile"
)

// readYAML reads one file of the settings folder. It reports false if there is no such file.
func (r *Report) readYAML(s *settings.Settings, name string) (graph.Value, bool) {
	path := filepath.Join(s.PathSettings, name)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return graph.Value{}, false
	}
	var text string
	if err == nil {
		text, err = textfile.Decode(data)
	}
	r.Sources = append(r.Sources, config.Source{Name: path, Text: text})
	if bad, ok := errors.AsType[*textfile.EncodingError](err); ok {
		r.Problems.Errorf(graph.CodeEncoding, graph.Pos{File: path, Line: bad.Line, Column: bad.Column}, "%s", bad.Reason)
	} else if err != nil {
		r.Problems.Errorf(graph.CodeMissingFile, graph.Pos{File: path}, "%v", err)
	} else {
		root, problems := yaml.ParseSettings(path, text, yaml.Limits{Nesting: max(s.Nesting, 1), AliasNodes: max(s.YAMLAliasNodes, 1)})
		if r.Problems = append(r.Problems, problems...); problems.Errors() == 0 {
			return root, true
		}
	}
	return graph.Value{}, true
}

// Flatten turns the nested keys of settings into dotted ones. A key with no value is left at its default.
func Flatten(entries []graph.Entry) []graph.Entry { return flatten("", entries) }

func flatten(prefix string, entries []graph.Entry) (flat []graph.Entry) {
	for _, e := range entries {
		switch e.Key = prefix + e.Key; e.Value.Kind {
		case graph.Map:
			flat = append(flat, flatten(e.Key+".", e.Value.Entries)...)
		case graph.Null:
		default:
			flat = append(flat, e)
		}
	}
	return flat
}

func (p *Process) readSettingsFile(s *settings.Settings) []graph.Entry {
	if _, err := os.Stat(s.PathSettings); err != nil {
		p.Problems.Errorf(graph.CodeMissingFile, graph.Pos{}, "path.settings: %v", err)
	}
	keystore := filepath.Join(s.PathSettings, "logstash.keystore")
	if _, err := os.Stat(keystore); err == nil {
		p.Problems.Errorf(graph.CodeUnsupported, graph.Pos{File: keystore}, "Sluice does not read Logstash's keystore").
			Hintf("pass its secrets as environment variables, and move the file out of the settings folder")
	}
	root, _ := p.readYAML(s, "logstash.yml")
	if root.Kind != graph.Map && root.Kind != graph.Null {
		p.Problems.Errorf(graph.CodeSyntax, root.Pos, "logstash.yml is not a mapping of settings").Hintf("write one a line, with a space after the colon: pipeline.workers: 2")
	}
	return Flatten(root.Entries)
}

func (p *Process) readPipelinesFile() (pipelines []*Pipeline, r Report) {
	const shape = "write a list, in which each pipeline starts with - pipeline.id: NAME and has path.config or config.string"
	root, found := r.readYAML(&p.Settings, "pipelines.yml")
	at := graph.Pos{File: filepath.Join(p.Settings.PathSettings, "pipelines.yml")}
	if !found {
		r.Problems.Errorf(graph.CodeMissingFile, at, "there is no such file").Hintf("write it, or name a config with -f")
	} else if len(root.Items) == 0 && r.Problems.Errors() == 0 {
		r.Problems.Errorf(graph.CodeSyntax, cmp.Or(root.Pos, at), "pipelines.yml lists no pipeline").Hintf(shape)
	}
	for _, item := range root.Items {
		own := Flatten(item.Entries)
		text := graph.Find(own, textKey)
		if (text != nil) == names(own, "path.config") {
			r.Problems.Errorf(graph.CodeMissingOption, item.Pos, "a pipeline needs either path.config or config.string").Hintf(shape)
			continue
		}
		s, ok := p.pipelineSettings(own, &r.Problems)
		if slices.ContainsFunc(pipelines, func(other *Pipeline) bool { return other.Settings.PipelineID == s.PipelineID }) {
			r.Problems.Errorf(graph.CodeDuplicateID, item.Pos, "two pipelines have the id %q", s.PipelineID).Hintf("give each its own pipeline.id")
		} else if ok && text != nil {
			pipelines = append(pipelines, read(s, own, &config.Source{Name: at.File + "[" + s.PipelineID + "]", Text: text.Value.Text}))
		} else if ok {
			pipelines = append(pipelines, read(s, own, nil))
		}
	}
	return pipelines, r
}

// pipelineSettings lays a pipeline's own settings over those of the process.
func (p *Process) pipelineSettings(own []graph.Entry, problems *graph.Problems) (settings.Settings, bool) {
	own = withoutText(own)
	alone, found := settings.Load(own, p.vars) // so that the process's warnings do not repeat
	for _, e := range alone.ProcessWide() {
		found.Errorf(graph.CodeInvalidOption, e.Pos, "%s holds for the whole process", e.Key).Hintf("move it to logstash.yml")
	}
	*problems = append(*problems, found...)
	s, _ := settings.Load(slices.Concat(p.entries, own), p.vars)
	return s, found.Errors() == 0
}
