package config

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/config/fluentbit"
	"github.com/sluice/sluice/internal/config/outline"
	"github.com/sluice/sluice/internal/config/yaml"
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

// outlineFluentBit is enough to find comments. A classic file has them only on lines of their own.
func outlineFluentBit(sources []Source, _ Options) *outline.Outline {
	all := &outline.Outline{Root: new(outline.Node)}
	for _, s := range sources {
		start := len(all.Text)
		all.Text += s.Text
		isYAML := fluentbit.IsYAML(s.Text)
		if isYAML {
			one := yaml.Outline([]string{s.Text})
			if one == nil {
				return nil
			}
			for _, literal := range one.Literals {
				all.Literals = append(all.Literals, outline.Span{Start: start + literal.Start, End: start + literal.End})
			}
		}
		for line := range strings.Lines(s.Text) {
			span := outline.Span{Start: start, End: start + len(line) - 1}
			start += len(line)
			if text := strings.TrimSpace(line); text == "" || text[0] == '#' {
				continue
			}
			all.Root.Children = append(all.Root.Children, &outline.Node{Span: span})
			if !isYAML {
				all.Literals = append(all.Literals, span)
			}
		}
	}
	return all
}

func followFluentBit(main Source, o Options) *Files {
	files := &Files{Sources: []Source{main}}
	files.Settings = fluentbit.Follow(fluentbit.File(main), o.fluentBit(), func(pattern string) []fluentbit.File {
		names, _ := filepath.Glob(pattern) // the parser reports a pattern that finds nothing
		var found []Source
		for _, name := range names {
			more, unread := Read(name)
			found = append(found, more...)
			files.Problems = append(files.Problems, unread...)
		}
		for _, s := range found {
			if !slices.Contains(files.Sources, s) {
				files.Sources = append(files.Sources, s)
			}
		}
		return fluentBitFiles(found)
	})
	return files
}
