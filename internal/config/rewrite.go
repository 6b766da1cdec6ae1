package config

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/sluice/sluice/internal/config/outline"
	"github.com/sluice/sluice/internal/config/settings"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
)

// Writer writes a graph that was read from files, and may have been changed since. Each vertex that
// was in the files has the Pos that Parse gave it. The files are as they were saved, or as Read gives them.
type Writer struct {
	Options Options
	// Settings are those that the pipeline runs under.
	Settings *settings.Settings
	Catalog  load.Catalog
}

// Written is a pipeline as text.
type Written struct {
	Files []Source
	// Patched says that these are the files that were read, changed only where the graph was.
	Patched bool
	// Notes say what could not be kept.
	Notes []string
}

// Translate is Convert with the comments of the files. It gives one file, which has no name.
func (w Writer) Translate(g *graph.Graph, files []Source, format string) (Written, error) {
	return w.translate(g, open(files, w.Options), format)
}

// Rewrite changes the files only where the graph has changed, if they are in the given syntax.
// Otherwise it is Translate.
func (w Writer) Rewrite(g *graph.Graph, files []Source, format string) (Written, error) {
	return w.rewrite(g, open(files, w.Options), format)
}

// write returns the text of a graph, and that text read back, or nil if it cannot be.
func (w Writer) write(g *graph.Graph, format string) (Written, *document, error) {
	text, err := Convert(g, format, w.Options, w.Settings, w.Catalog)
	if err != nil {
		return Written{}, nil, err
	}
	written := Written{Files: []Source{{Text: string(text)}}}
	w.Options.Syntax = format
	d := open(written.Files, w.Options)
	if d == nil || d.outline == nil {
		return written, nil, nil
	}
	return written, d, nil
}

func (w Writer) translate(g *graph.Graph, from *document, format string) (Written, error) {
	written, to, err := w.write(g, format)
	isSyntax := slices.ContainsFunc(Syntaxes(), func(s Syntax) bool { return s.Name == format })
	if err != nil || from == nil || !isSyntax {
		return written, err
	}
	if from.outline == nil {
		if slices.ContainsFunc(from.sources, func(s Source) bool { return strings.Contains(s.Text, "#") }) {
			written.Notes = []string{"The comments of this config could not be told from its values, and are left out."}
		}
		return written, nil
	}
	comments := slices.DeleteFunc(from.outline.Comments(), func(c outline.Span) bool {
		return strings.HasPrefix(from.outline.Text[c.Start:], queueComment) // the writer says that anew, where it holds
	})
	switch {
	case len(comments) == 0:
	case to == nil:
		written.Notes = []string{"The comments are left out until the errors are mended."}
	case !to.syntax.hasComments:
		written.Notes = []string{fmt.Sprintf("%s has no comments, so they are left out.", to.syntax.Title)}
	default:
		return w.withComments(g, from, to, comments), nil
	}
	return written, nil
}

// withComments returns the files of one document with some comments of another.
func (w Writer) withComments(g *graph.Graph, from, to *document, comments []outline.Span) Written {
	w.Options.Syntax = to.syntax.Name
	if len(comments) == 0 {
		return Written{Files: to.files}
	}
	files := to.edited(outline.Carry(from.outline, to.outline, comments, anchors(from, to, g)))
	if !w.same(open(files, w.Options), to) {
		return Written{Files: to.files, Notes: []string{"Some comments could not be placed, and are left out."}}
	}
	return Written{Files: files}
}

func (w Writer) rewrite(g *graph.Graph, from *document, format string) (Written, error) {
	if from == nil || from.outline == nil || from.syntax.Name != format || !from.syntax.Writable() {
		return w.translate(g, from, format)
	}
	if sameGraph(WithQueueSettings(from.graph, w.Settings), WithQueueSettings(g, w.Settings)) {
		return Written{Files: from.files, Patched: true}, nil
	}
	_, after, err := w.write(g, format)
	if err != nil {
		return Written{}, err
	}
	_, before, _ := w.write(from.graph, format) // without it, the files are written anew
	for _, coarse := range []bool{false, true} {
		if before == nil || after == nil {
			break
		}
		edits := outline.Patch(from.outline, before.outline, after.outline, coarse)
		patched := open(from.edited(edits), w.Options)
		if w.same(patched, after) {
			written := w.withComments(g, from, patched, overwritten(from.outline.Comments(), edits))
			written.Patched = true
			return written, nil
		}
	}
	written, err := w.translate(g, from, format)
	written.Notes = append(written.Notes, "The changes could not be made in place, so the whole config is written anew.")
	return written, err
}

// overwritten returns the comments that sorted edits replace.
func overwritten(comments []outline.Span, edits []outline.Edit) []outline.Span {
	return slices.DeleteFunc(comments, func(c outline.Span) bool {
		i := sort.Search(len(edits), func(i int) bool { return edits[i].End > c.Start })
		return i == len(edits) || edits[i].Start > c.Start
	})
}

// same reports whether a document could be read, and means what another does.
func (w Writer) same(d, wanted *document) bool {
	return d != nil && d.outline != nil && sameGraph(WithQueueSettings(d.graph, w.Settings), WithQueueSettings(wanted.graph, w.Settings))
}

// sameGraph compares all but places, and the order of vertices and of their options.
func sameGraph(a, b *graph.Graph) bool {
	index := b.Index()
	return len(a.Vertices) == len(b.Vertices) && !slices.ContainsFunc(a.Vertices, func(v *graph.Vertex) bool { return !sameVertex(v, index[v.ID]) })
}

func sameVertex(a, b *graph.Vertex) bool {
	sameEdges := func(a, b []graph.Ref) bool {
		return slices.EqualFunc(a, b, func(x, y graph.Ref) bool { return x.ID == y.ID })
	}
	options := func(v *graph.Vertex) graph.Value {
		all := graph.Value{Kind: graph.Map, Entries: v.Options}.InRunOrder()
		slices.SortFunc(all.Entries, func(x, y graph.Entry) int { return strings.Compare(x.Key, y.Key) })
		return all
	}
	return b != nil && a.ID == b.ID && a.Component == b.Component && a.Weight == b.Weight && options(a).Equal(options(b)) &&
		sameEdges(a.To, b.To) && slices.EqualFunc(a.Shards, b.Shards, sameVertex) &&
		slices.EqualFunc(a.Arms, b.Arms, func(x, y graph.Arm) bool { return x.Condition == y.Condition && sameEdges(x.To, y.To) })
}
