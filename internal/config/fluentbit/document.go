package fluentbit

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/lang/cond"
	"github.com/sluice/sluice/plugin"
)

// document is a config with all that it includes, in neither syntax.
type document struct {
	Options
	main     File
	open     func(pattern string) []File
	seen     map[string]bool
	problems plugin.Problems
	// incomplete says that something could not be read or translated, and is missing from the graph.
	incomplete bool

	// defined holds the variables of @SET and env, and unset those that have been warned of.
	defined map[string]string
	unset   map[string]bool

	service                   *section
	inputs, filters, outputs  []*section
	parsers, multilineParsers []*section
}

func read(main File, o Options, open func(string) []File) *document {
	d := &document{Options: o, main: main, open: open, seen: map[string]bool{}, defined: map[string]string{}, unset: map[string]bool{}}
	d.service = d.newSection("service", plugin.Pos{File: main.Name})
	d.file(main)
	for _, name := range d.service.all("parsers_file") {
		files := d.find(d.expand(name), main, false)
		if files == nil {
			d.problems.Warnf(plugin.CodeMissingFile, name.Pos, "there is no parsers file %q", d.expand(name)).
				Hintf("the stock parsers need no file; a relative path starts from the working folder, or else from that of the config")
		}
		for _, f := range files {
			if !d.seen[filepath.Clean(f.Name)] {
				d.file(f)
			}
		}
	}
	for _, plugins := range [][]*section{d.inputs, d.filters, d.outputs} {
		for i, s := range plugins {
			s.instance = fmt.Sprintf("%s.%d", s.name(), i)
		}
	}
	return d
}

func (d *document) fail(at plugin.Pos, format string, args ...any) *plugin.Problem {
	d.incomplete = true
	return d.problems.Errorf(plugin.CodeSyntax, at, format, args...)
}

// IsClassic reports whether a text starts as the classic syntax does, after blanks and comments.
func IsClassic(text string) bool {
	line, _, _ := strings.Cut(text[cond.SpaceLen(text):], "\n")
	name, _, closed := strings.Cut(line, "]")
	return strings.HasPrefix(line, "@") || closed && slices.Contains(classicSections, strings.ToUpper(name)+"]")
}

func (d *document) file(f File) {
	d.seen[filepath.Clean(f.Name)] = true
	ending := strings.ToLower(filepath.Ext(f.Name))
	if !IsClassic(f.Text) && (IsYAML(f.Text) || ending == ".yaml" || ending == ".yml") {
		d.yaml(f)
	} else {
		d.classic(f)
	}
}

// find returns the files of a path or glob. A relative one starts from the working folder, or else
// from the folder of base; with baseFirst, it is the other way round.
func (d *document) find(pattern string, base File, baseFirst bool) []File {
	places := []string{filepath.Clean(pattern)}
	if !filepath.IsAbs(pattern) {
		places = append(places, filepath.Join(filepath.Dir(base.Name), pattern))
	}
	if baseFirst {
		slices.Reverse(places)
	}
	for _, place := range places {
		if files := d.open(place); len(files) > 0 {
			slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Name, b.Name) })
			return files
		}
	}
	return nil
}

// include reads the files that a value names, in its place.
func (d *document) include(name graph.Value, base File, baseFirst bool) {
	pattern := d.expand(name)
	files := d.find(pattern, base, baseFirst)
	switch {
	case files == nil && strings.Contains(pattern, "*"):
		d.problems.Warnf(plugin.CodeMissingFile, name.Pos, "no file matches %q", pattern)
	case files == nil:
		d.incomplete = true
		d.problems.Errorf(plugin.CodeMissingFile, name.Pos, "there is no file %q to include", pattern).
			Hintf("a relative path is looked for in the working folder and in %s", filepath.Dir(base.Name))
	}
	for _, f := range files {
		if d.seen[filepath.Clean(f.Name)] {
			d.problems.Warnf(plugin.CodeIgnored, name.Pos, "%s is included already, and is read only once", f.Name).Hintf("include each file once")
			continue
		}
		d.file(f)
	}
}
