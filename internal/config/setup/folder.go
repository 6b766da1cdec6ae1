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
	"github.com/sluice/sluice/internal/text/textfile"
	"github.com/sluice/sluice/plugin"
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
		r.Problems.Errorf(plugin.CodeEncoding, plugin.Pos{File: path, Line: bad.Line, Column: bad.Column}, "%s", bad.Reason)
	} else if err != nil {
		r.Problems.Errorf(plugin.CodeMissingFile, plugin.Pos{File: path}, "%v", err)
	} else {
		root, problems := yaml.ParseSettings(path, text, yaml.Limits{Nesting: max(s.Nesting, 1), AliasNodes: max(s.YAMLAliasNodes, 1)})
		r.Problems = append(r.Problems, problems...)
		if problems.Errors() == 0 {
			return root, true
		}
	}
	return graph.Value{}, true
}

// Flatten turns the nested keys of settings into dotted ones. A key with no value is left at its default.
func Flatten(entries []graph.Entry) []graph.Entry { return flatten("", entries) }

func flatten(prefix string, entries []graph.Entry) (flat []graph.Entry) {
	for _, e := range entries {
		e.Key = prefix + e.Key
		switch e.Value.Kind {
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
		p.Problems.Errorf(plugin.CodeMissingFile, plugin.Pos{}, "path.settings: %v", err)
	}
	root, _ := p.readYAML(s, "logstash.yml")
	if root.Kind != graph.Map && root.Kind != graph.Null {
		p.Problems.Errorf(plugin.CodeSyntax, root.Pos, "logstash.yml is not a mapping of settings").Hintf("write one a line, with a space after the colon: pipeline.workers: 2")
	}
	return slices.DeleteFunc(Flatten(root.Entries), func(e graph.Entry) bool { return e.Key == textKey && e.Value.Text == "" })
}

const shape = "write a list, in which each pipeline starts with - pipeline.id: NAME and has path.config or config.string"

func (p *Process) readPipelinesFile() (pipelines []*Pipeline, r Report) {
	root, found := r.readYAML(&p.Settings, "pipelines.yml")
	at := plugin.Pos{File: filepath.Join(p.Settings.PathSettings, "pipelines.yml")}
	if !found {
		r.Problems.Errorf(plugin.CodeMissingFile, at, "there is no such file").Hintf("write it, or name a config with -f")
	} else if len(root.Items) == 0 && r.Problems.Errors() == 0 {
		r.Problems.Errorf(plugin.CodeSyntax, cmp.Or(root.Pos, at), "pipelines.yml lists no pipeline").Hintf(shape)
	}
	for _, item := range root.Items {
		d := p.readEntry(item, at.File, &r.Problems)
		if d == nil {
			continue
		}
		id := d.Settings.PipelineID
		if slices.ContainsFunc(pipelines, func(other *Pipeline) bool { return other.Settings.PipelineID == id }) {
			r.Problems.Errorf(graph.CodeDuplicateID, item.Pos, "two pipelines have the id %q", id).Hintf("give each its own pipeline.id")
			continue
		}
		d.listing = r.Sources
		pipelines = append(pipelines, d)
	}
	return pipelines, r
}

// readEntry reads one item of pipelines.yml. Its errors belong to that pipeline. If it is unclear
// which pipeline the item means, they are added to the listing's problems, and the result is nil.
func (p *Process) readEntry(item graph.Value, file string, listing *plugin.Problems) *Pipeline {
	own := Flatten(item.Entries)
	s, problems := p.pipelineSettings(own)
	text := graph.Find(own, textKey)
	if (text != nil) == names(own, "path.config") {
		problems.Errorf(plugin.CodeMissingOption, item.Pos, "a pipeline needs either path.config or config.string").Hintf(shape)
	}
	if problems.Errors() > 0 {
		if id := graph.Find(own, "pipeline.id"); id == nil || isBlamed(*id, problems) {
			*listing = append(*listing, problems...)
			return nil
		}
		broken := &Pipeline{Settings: s, Report: Report{Problems: problems}}
		broken.seal(own)
		return broken
	}
	*listing = append(*listing, problems...)
	if text == nil {
		return p.read(s, own, nil)
	}
	return p.read(s, own, &config.Source{Name: file + "[" + s.PipelineID + "]", Text: text.Value.Text})
}

// pipelineSettings lays those of a pipeline's own settings that are valid over those of the process.
func (p *Process) pipelineSettings(own []graph.Entry) (settings.Settings, plugin.Problems) {
	own = withoutText(own)
	alone, problems := settings.Load(own, p.vars) // so that the process's warnings do not repeat
	for _, e := range alone.ProcessWide() {
		problems.Errorf(plugin.CodeInvalidOption, e.Pos, "%s holds for the whole process", e.Key).Hintf("move it to logstash.yml")
	}
	own = slices.DeleteFunc(own, func(e graph.Entry) bool { return isBlamed(e, problems) })
	s, _ := settings.Load(slices.Concat(p.entries, own), p.vars)
	return s, problems
}

func isBlamed(e graph.Entry, problems plugin.Problems) bool {
	return slices.ContainsFunc(problems, func(p plugin.Problem) bool {
		return p.Severity == plugin.SeverityError && (p.Pos == e.Pos || p.Pos == e.Value.Pos)
	})
}
