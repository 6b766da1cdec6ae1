package config

import (
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/config/outline"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/text/textfile"
	"github.com/sluice/sluice/plugin"
)

const byteOrderMark = "\uFEFF"

// Decode returns sources as Read would, had they been files with these bytes. What is not valid
// text is left for the parser to refuse.
func Decode(sources []Source) []Source {
	sources = slices.Clone(sources)
	for i, s := range sources {
		sources[i].Text, _ = textfile.Decode([]byte(s.Text))
	}
	return sources
}

// document is the files of a pipeline, read without an error.
type document struct {
	// files are as they were saved. sources are those decoded, with a line feed at the end of each.
	files, sources []Source
	syntax         Syntax
	graph          *graph.Graph
	problems       plugin.Problems
	// outline is of the joined sources. It is nil if the syntax has none, or cannot follow the text.
	outline *outline.Outline
}

// open reads files, and returns nil if they have an error.
func open(files []Source, o Options) *document {
	d := &document{files: files, sources: Decode(files)}
	for i, s := range d.sources {
		d.sources[i].Text = strings.TrimSuffix(s.Text, "\n") + "\n"
	}
	d.graph, d.problems = parseSources(d.sources, o)
	if len(files) == 0 || d.problems.Errors() > 0 {
		return nil
	}
	d.syntax = o.SyntaxOf(d.sources)
	if d.syntax.outline != nil {
		d.outline = d.syntax.outline(d.sources, o)
	}
	return d
}

// offsets returns a function that finds a place in the joined sources.
func (d *document) offsets() func(plugin.Pos) int {
	var characters []int        // the offset of each
	lines := map[string][]int{} // the first character of each line, by file
	start := 0
	for _, s := range d.sources {
		for i := range s.Text {
			if i == 0 || s.Text[i-1] == '\n' {
				lines[s.Name] = append(lines[s.Name], len(characters))
			}
			characters = append(characters, start+i)
		}
		start += len(s.Text)
	}
	return func(at plugin.Pos) int {
		if at.Line < 1 || at.Line > len(lines[at.File]) {
			return outline.Nowhere
		}
		return characters[min(lines[at.File][at.Line-1]+max(at.Column-1, 0), len(characters)-1)]
	}
}

// edited returns the files after sorted edits of their joined sources. An insertion between two
// files goes to the first.
func (d *document) edited(edits []outline.Edit) []Source {
	files := slices.Clone(d.files)
	start := 0
	for i, s := range d.sources {
		end := start + len(s.Text)
		var own []outline.Edit
		for _, e := range edits {
			starts := start < e.Start && e.Start < end || e.Start == start && (e.End > start || i == 0) || e.Start == end && e.End == end
			if !starts {
				e.Text = ""
			}
			if starts || e.Start < start && start < e.End {
				e.Span = outline.Span{Start: max(e.Start, start) - start, End: min(e.End, end) - start}
				own = append(own, e)
			}
		}
		if own != nil {
			files[i].Text = editFile(files[i].Text, own)
		}
		start = end
	}
	return files
}

// editFile makes edits of a decoded text in the file itself, which keeps its line endings.
func editFile(file string, edits []outline.Edit) string {
	newline := "\n"
	if strings.Contains(file, "\r\n") {
		newline = "\r\n"
	} else if strings.Contains(file, "\r") && !strings.Contains(file, "\n") {
		newline = "\r"
	}
	ended := strings.HasSuffix(file, newline[len(newline)-1:])
	if !ended {
		file += newline
	}
	rest := strings.TrimPrefix(file, byteOrderMark)
	var out strings.Builder
	out.WriteString(file[:len(file)-len(rest)])
	// take returns the bytes of the file up to an offset of the decoded text.
	decoded := 0
	take := func(offset int) string {
		n := 0
		for ; decoded < offset && n < len(rest); decoded++ {
			if strings.HasPrefix(rest[n:], "\r\n") {
				n++
			}
			n++
		}
		taken := rest[:n]
		rest = rest[n:]
		return taken
	}
	for _, e := range edits {
		out.WriteString(take(e.Start))
		take(e.End)
		out.WriteString(strings.ReplaceAll(e.Text, "\n", newline))
	}
	out.WriteString(rest)
	if ended {
		return out.String()
	}
	return strings.TrimSuffix(out.String(), newline)
}
