package config

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/config/logstash"
	"github.com/sluice/sluice/internal/config/outline"
	"github.com/sluice/sluice/internal/config/settings"
	"github.com/sluice/sluice/internal/config/yaml"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/lang/cond"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

// Syntax is a front end: one way to write a pipeline as text.
type Syntax struct {
	// Name is what --format takes, and Title what people call it.
	Name, Title string
	// Endings are those of its file names. A file that is written gets the first.
	Endings []string
	// Looks tells users which text is recognised as this syntax.
	Looks string

	// language names a file of this syntax in messages. Syntaxes of one language share parse, and
	// their files can make one pipeline.
	language string
	// recognise reports whether a source is in this syntax. Its text starts after any blanks and
	// comments. It may be nil.
	recognise func(Source) bool
	parse     func([]Source, Options) (*graph.Graph, plugin.Problems)
	// follow is for a syntax with one main file. It returns that, and the files that it includes.
	follow func(Source, Options) *Files
	// write is nil for a syntax that is only read.
	write func(*graph.Graph, Options) ([]byte, error)
	// writeUnder replaces write in Convert, for a syntax that leaves part of a pipeline to the settings.
	writeUnder func(*graph.Graph, Options, *settings.Settings, load.Catalog) ([]byte, error)
	// outline says where the parts and comments of valid sources are, whose texts end with a line feed.
	// Without it, a syntax's comments are not kept. hasComments says that comments can be written in it.
	outline     func([]Source, Options) *outline.Outline
	hasComments bool
}

// Syntaxes returns every front end. A source is in the first that recognises its text, or else in
// the first with its file ending, or else in the last.
func Syntaxes() []Syntax {
	return []Syntax{
		{
			Name: FluentBit, Title: "Fluent Bit", language: "a Fluent Bit config",
			Looks:     "It is given with `-c`, or starts with a section such as `[INPUT]` or `pipeline:`, or with `@INCLUDE` or `@SET`.",
			recognise: looksLikeFluentBit, parse: parseFluentBit, follow: followFluentBit, outline: outlineFluentBit,
		},
		{
			Name: "yaml", Title: "Graph YAML", Endings: []string{".yaml", ".yml"}, language: "a graph",
			Looks: "It starts with `graph:`, `---` or a key such as `x-defaults:`.", recognise: looksLikeYAML, parse: parseGraphs, outline: outlineGraphs, hasComments: true,
			write: func(g *graph.Graph, _ Options) ([]byte, error) { return yaml.Write(g) },
		},
		{
			Name: "json", Title: "Graph JSON", Endings: []string{".json"}, language: "a graph",
			Looks: "It starts with `{`. In a `.conf` file it must also hold `\"graph\"`.", recognise: looksLikeJSON, parse: parseGraphs, outline: outlineGraphs,
			write: func(g *graph.Graph, _ Options) ([]byte, error) { return yaml.WriteJSON(g), nil },
		},
		{
			Name: "conf", Title: "Logstash .conf", Endings: []string{".conf"}, language: "a Logstash config",
			Looks: "It starts with `input {`, `filter {` or `output {`, or is nothing else.", recognise: looksLikeLogstash, parse: parseLogstash,
			write: writeLogstash, writeUnder: writeLogstashUnder, outline: outlineLogstash, hasComments: true,
		},
	}
}

// Writable reports whether a graph can be written in the syntax.
func (s Syntax) Writable() bool { return s.write != nil }

func (o Options) syntaxOf(source Source) Syntax {
	for _, s := range Syntaxes() {
		if s.Name == o.Syntax {
			return s
		}
	}
	return syntaxOf(source)
}

func syntaxOf(source Source) Syntax {
	syntaxes := Syntaxes()
	source.Text = source.Text[cond.SpaceLen(source.Text):]
	for _, s := range syntaxes {
		if s.recognise != nil && s.recognise(source) {
			return s
		}
	}
	ending := strings.ToLower(filepath.Ext(source.Name))
	for _, s := range syntaxes {
		if slices.Contains(s.Endings, ending) {
			return s
		}
	}
	return syntaxes[len(syntaxes)-1]
}

func looksLikeYAML(s Source) bool {
	holdsAnchors := strings.HasPrefix(s.Text, "x-") && strings.HasPrefix(s.Text[nameLen(s.Text):], ":")
	return strings.HasPrefix(s.Text, "graph:") || strings.HasPrefix(s.Text, "---") || holdsAnchors
}

// looksLikeJSON allows for a Logstash config that is split over files, one of which starts with the
// brace of a section.
func looksLikeJSON(s Source) bool {
	if !strings.HasPrefix(s.Text, "{") {
		return false
	}
	return !strings.HasSuffix(s.Name, ".conf") || strings.Contains(s.Text, `"graph"`)
}

func looksLikeLogstash(s Source) bool {
	word := s.Text[:cond.WordLen(s.Text)]
	rest := s.Text[len(word):]
	return slices.Contains([]string{"input", "filter", "output"}, word) && strings.HasPrefix(rest[cond.SpaceLen(rest):], "{")
}

func outlineGraphs(sources []Source, _ Options) *outline.Outline {
	var texts []string
	for _, s := range sources {
		texts = append(texts, s.Text)
	}
	return yaml.Outline(texts)
}

func logstashFiles(sources []Source) (files []logstash.File) {
	for _, s := range sources {
		files = append(files, logstash.File(s))
	}
	return files
}

func parseLogstash(sources []Source, o Options) (*graph.Graph, plugin.Problems) {
	return logstash.Parse(logstashFiles(sources), o.logstash())
}

func outlineLogstash(sources []Source, o Options) *outline.Outline {
	return logstash.Outline(logstashFiles(sources), o.logstash())
}

func writeLogstash(g *graph.Graph, o Options) ([]byte, error) { return logstash.Write(g, o.logstash()) }
