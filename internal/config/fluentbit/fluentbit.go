// Package fluentbit turns a Fluent Bit config, classic or YAML, into a graph.
//
// Both syntaxes are first read into a document of sections. A table for each kind of plugin then
// translates a section into vertices, and the routing by tag becomes predicates. Whatever option no
// translation has asked for is an error, so none is dropped silently.
package fluentbit

import (
	"path/filepath"
	"slices"

	"github.com/sluice/sluice/internal/config/yaml"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/plugin"
)

// File is the main file of a config, or one that it names.
type File struct{ Name, Text string }

// Options are what bears on reading a config besides its text.
type Options struct {
	// Variables is the environment.
	Variables graph.Variables
	Limits    yaml.Limits
}

// Follow calls open with the path or glob of each file that main includes or takes parsers from.
// open returns the files that it finds, which Parse needs after main. Follow returns the settings
// that the service section gives, and leaves all problems to Parse.
func Follow(main File, o Options, open func(pattern string) []File) []graph.Entry {
	return read(main, o, open).settings()
}

// Parse returns the graph of all that it could read. The first file is the main one.
func Parse(files []File, o Options) (*graph.Graph, plugin.Problems) {
	d := readAll(files, o)
	d.settings()
	g := d.lower()
	return g, d.problems.Sorted()
}

func readAll(files []File, o Options) *document {
	d := read(files[0], o, func(pattern string) []File {
		return slices.DeleteFunc(slices.Clone(files), func(f File) bool {
			matches, _ := filepath.Match(pattern, filepath.Clean(f.Name)) // a bad pattern finds nothing
			return !matches && pattern != filepath.Clean(f.Name)
		})
	})
	for _, f := range files {
		if !d.seen[filepath.Clean(f.Name)] {
			d.fail(plugin.Pos{File: f.Name, Line: 1, Column: 1}, "%s does not include this file", files[0].Name).
				Hintf("a Fluent Bit config has one main file; name it with -c")
		}
	}
	return d
}
