package config

import (
	"path/filepath"
	"slices"

	"github.com/sluice/sluice/internal/config/fluentbit"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/plugin"
)

// FluentBit is the name of the syntax that -c reads.
const FluentBit = "fluent-bit"

func looksLikeFluentBit(s Source) bool {
	return fluentbit.IsClassic(s.Text) || fluentbit.IsYAML(s.Text)
}

func (o Options) fluentBit() fluentbit.Options {
	return fluentbit.Options{Variables: o.Variables, Limits: o.limits()}
}

func fluentBitFiles(sources []Source) []fluentbit.File {
	var files []fluentbit.File
	for _, s := range sources {
		files = append(files, fluentbit.File(s))
	}
	return files
}

func parseFluentBit(sources []Source, o Options) (*graph.Graph, plugin.Problems) {
	return fluentbit.Parse(fluentBitFiles(sources), o.fluentBit())
}

func fluentBitSettings(sources []Source, o Options) []graph.Entry {
	return fluentbit.Settings(fluentBitFiles(sources), o.fluentBit())
}

func followFluentBit(main Source, o Options) ([]Source, plugin.Problems) {
	sources := []Source{main}
	var problems plugin.Problems
	fluentbit.Follow(fluentbit.File(main), o.fluentBit(), func(pattern string) []fluentbit.File {
		names, _ := filepath.Glob(pattern) // the parser reports a pattern that finds nothing
		var found []Source
		for _, name := range names {
			more, unread := Read(name)
			found, problems = append(found, more...), append(problems, unread...)
		}
		for _, s := range found {
			if !slices.Contains(sources, s) {
				sources = append(sources, s)
			}
		}
		return fluentBitFiles(found)
	})
	return sources, problems
}
