package config

import (
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/config/outline"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/plugin"
)

// refuseHidden reports each value that still has Hidden in place of a secret. A filter may well
// write that word into events, so there it counts only where Conceal would have put it.
func refuseHidden(vertices []*graph.Vertex, problems *plugin.Problems) {
	for _, v := range vertices {
		for _, o := range v.Options {
			found := placeholders(nil, o.Value)
			if len(found) > 0 && v.Kind() == plugin.KindFilter {
				c := newConcealer(nil)
				c.options(v.Kind(), v.Name(), []graph.Entry{o})
				found = slices.DeleteFunc(found, func(value graph.Value) bool {
					return !slices.ContainsFunc(c.hidden, func(h hiddenValue) bool { return h.Pos == value.Pos })
				})
			}
			for _, value := range found {
				problems.Errorf(graph.CodeHiddenValue, value.Pos, "%s has %s where the editor left out what may be a secret", o.Key, Hidden).
					Hintf("put back the real text, or a ${VARIABLE}")
			}
		}
		refuseHidden(v.Shards, problems)
	}
}

// placeholders appends the texts in v that hold Hidden. As the default of a variable it is meant as it stands.
func placeholders(found []graph.Value, v graph.Value) []graph.Value {
	if strings.Contains(strings.ReplaceAll(v.Text, ":"+Hidden+"}", ""), Hidden) {
		found = append(found, v)
	}
	for _, item := range v.Items {
		found = placeholders(found, item)
	}
	for _, e := range v.Entries {
		found = placeholders(found, e.Value)
	}
	return found
}

// ConcealFiles returns a pipeline's files with Hidden in place of what Conceal hides, in values and in
// comments. They are still a config, which is converted if their syntax is only read. The result is
// nil if that cannot be done.
func (w Writer) ConcealFiles(sources []Source) []Source {
	from := open(sources, w.Options)
	if from == nil || from.outline == nil {
		return nil
	}
	shown, lines := Conceal(from.graph, sources, w.Catalog)
	hasSecret := slices.ContainsFunc(sources, func(s Source) bool { return strings.Join(lines[s.Name], "\n") != s.Text })
	// What is no part of the graph would stay in the text unseen, such as a value that is overridden.
	hasSpare := from.outline.Shares || slices.ContainsFunc(from.problems, func(p plugin.Problem) bool { return p.Code == plugin.CodeSuspicious })
	write := w.rewrite
	if hasSpare && hasSecret || slices.ContainsFunc(from.graph.Vertices, isDefaultStdio) {
		write = w.translate
	}
	syntax := from.syntax
	if !syntax.Writable() {
		syntax = Syntaxes()[slices.IndexFunc(Syntaxes(), Syntax.Writable)]
	}
	w.Options.Syntax = syntax.Name
	written, err := write(shown, from, syntax.Name)
	if err != nil {
		return nil
	}
	d := open(written.Files, w.Options)
	if d == nil || d.outline == nil {
		return nil
	}
	var edits []outline.Edit
	for _, c := range d.outline.Comments() {
		edits = append(edits, outline.Edit{Span: c, Text: collapse(mask(maskPaths(d.outline.Text[c.Start:c.End])))})
	}
	return d.edited(edits)
}

// isDefaultStdio reports whether a vertex is an input or output that only the command line implies.
func isDefaultStdio(v *graph.Vertex) bool {
	return v.Implicit && v.Kind() != plugin.KindQueue && v.Name() != "null"
}
