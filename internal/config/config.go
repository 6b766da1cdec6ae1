// Package config turns the text of a pipeline into a graph, in any syntax, and a graph back
// into text. It also shows problems beside the lines that caused them.
package config

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/config/logstash"
	"github.com/sluice/sluice/internal/config/yaml"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/lang/cond"
	"github.com/sluice/sluice/plugin"
)

// Source is one file of a pipeline, or text from the command line.
type Source struct{ Name, Text string }

// Options are the settings that bear on reading and writing a config.
type Options struct {
	// SupportEscapes is config.support_escapes.
	SupportEscapes bool
	// MaxNesting is limits.nesting, and MaxAliasNodes limits.yaml_alias_nodes; 0 is the default.
	MaxNesting, MaxAliasNodes int
	// DefaultStdio gives a Logstash config with no input section stdin { type => stdin }, and one
	// with no output section stdout.
	DefaultStdio bool
	// Syntax names the syntax of the sources. If it is empty, they are recognised.
	Syntax string
	// Variables is the environment, for a syntax in which it can change the shape of the graph.
	Variables graph.Variables `json:"-"`
}

func (o Options) logstash() logstash.Options {
	return logstash.Options{SupportEscapes: o.SupportEscapes, MaxNesting: o.limits().Nesting, DefaultStdio: o.DefaultStdio}
}

func (o Options) limits() yaml.Limits {
	defaults := plugin.DefaultLimits()
	return yaml.Limits{Nesting: cmp.Or(o.MaxNesting, defaults.Nesting), AliasNodes: cmp.Or(o.MaxAliasNodes, defaults.YAMLAliasNodes)}
}

// Parse reads the sources as one pipeline. The graph is never nil: it holds all that could be
// read, so that its shape (Graph.Check) and its plugins can be checked in the same pass.
func Parse(sources []Source, o Options) (*graph.Graph, plugin.Problems) {
	g, problems := parseSources(sources, o)
	refuseHidden(g.Vertices, &problems)
	return g, problems
}

// SyntaxOf returns the syntax of a pipeline, which is that of its first source with more than comments.
func (o Options) SyntaxOf(sources []Source) Syntax {
	var first Source
	if written := withContent(sources); len(written) > 0 {
		first = written[0]
	}
	return o.syntaxOf(first)
}

// withContent leaves out the files with only comments, which suit any syntax, unless there is no other.
func withContent(sources []Source) []Source {
	return slices.DeleteFunc(slices.Clone(sources), func(s Source) bool { return cond.SpaceLen(s.Text) == len(s.Text) && len(sources) > 1 })
}

func parseSources(sources []Source, o Options) (*graph.Graph, plugin.Problems) {
	var problems plugin.Problems
	for _, s := range sources {
		blank := cond.SpaceLen(s.Text)
		if strings.HasPrefix(s.Text[blank:], "```") {
			problems.Errorf(plugin.CodeSyntax, startOf(s).Advance(s.Text[:blank]), "this is a Markdown code fence, not part of a config").
				Hintf("remove this line, and the closing ``` too")
			return &graph.Graph{Incomplete: true}, problems
		}
	}
	syntax := o.SyntaxOf(sources)
	if syntax.follow != nil {
		return syntax.parse(sources, o)
	}
	written := withContent(sources)
	for _, s := range written {
		if other := syntaxOf(s); other.language != syntax.language {
			problems.Errorf(plugin.CodeSyntax, startOf(s), "this file is %s, but %s is %s", other.language, written[0].Name, syntax.language).
				Hintf("a pipeline has one syntax: choose its files with a pattern such as '*.conf', or convert with `sluice graph`")
			return &graph.Graph{Incomplete: true}, problems
		}
	}
	return syntax.parse(written, o)
}

func startOf(s Source) plugin.Pos { return plugin.Pos{File: s.Name, Line: 1, Column: 1} }

func parseGraphs(sources []Source, o Options) (*graph.Graph, plugin.Problems) {
	g := new(graph.Graph)
	var problems plugin.Problems
	unread, failed := map[string]bool{}, false
	for _, s := range sources {
		file := yaml.Parse(s.Name, s.Text, o.limits())
		g.Vertices = append(g.Vertices, file.Vertices...)
		problems = append(problems, file.Problems...)
		for _, id := range file.Unread {
			unread[id] = true
		}
		failed = failed || file.Failed
		g.Incomplete = g.Incomplete || file.Incomplete || file.Failed || len(file.Unread) > 0
	}
	if len(g.Vertices) == 0 && !g.Incomplete {
		problems.Errorf(graph.CodeUnreachable, plugin.Pos{File: sources[0].Name}, "the graph is empty, so the pipeline has no input").
			Hintf("list its vertices under graph:")
		g.Incomplete = true
	}
	// An edge to a vertex that could not be read is no further error.
	index := g.Index()
	lost := func(edge graph.Ref) bool { return index[edge.ID] == nil && (failed || unread[edge.ID]) }
	for _, v := range g.Vertices {
		v.To = slices.DeleteFunc(v.To, lost)
		for i := range v.Arms {
			v.Arms[i].To = slices.DeleteFunc(v.Arms[i].To, lost)
		}
	}
	return g, problems.Sorted()
}
