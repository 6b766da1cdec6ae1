// Package outline changes the text of a config in place, and moves comments from one text to
// another. It knows no syntax: each front end says where the parts of a valid text are.
package outline

import (
	"cmp"
	"slices"
	"sort"
	"strings"
)

// Span is the text from one byte offset up to another.
type Span struct{ Start, End int }

// Node is one part of a text: a value, with the key or the condition before it if it has one.
type Node struct {
	Span
	// Head is where the key or condition ends, and Body is where the value starts.
	Head, Body int
	// Named says that the node is known among its siblings by its Key, and not by its place.
	Named bool
	Key   string
	// Shape is empty for a single value. Only nodes of one shape can be changed into each other.
	Shape    string
	Children []*Node
	// Open and Close are the offsets of the brackets round the children. Close is 0 without any.
	Open, Close int
	// Commas says that commas separate the children. Comma is the offset of the one after this node, or 0.
	Commas bool
	Comma  int
	// Chained says that each child starts on the last line of the one before, as an else does.
	Chained bool
	// Flow says that the children must be written as Outline.OneLine writes them.
	Flow bool
	// Option says that the node is an option of a plugin.
	Option bool
	// Idle says that the node may change nothing, so that a writer may leave it out.
	Idle bool
}

// Outline is the structure of a text. Each of its lines ends with a line feed.
type Outline struct {
	Text string
	Root *Node
	// Literals are the strings and conditions, in order. Outside them, # starts a comment.
	Literals []Span
	// Indented says that indentation has a meaning, and that the lines of a literal move with it.
	Indented bool
	// Shares says that the text may hold values for several places, or for none.
	Shares bool
	// Arrow stands between a key and its value.
	Arrow string
	// OneLine writes a node's value on one line. It is nil if joining the value's lines does that.
	OneLine func(*Node) string
}

// Edit replaces a span of a text.
type Edit struct {
	Span
	Text string
}

// Sort puts edits in the order of their places, and trims those that overlap. Insertions at one
// place keep their order.
func Sort(edits []Edit) []Edit {
	slices.SortStableFunc(edits, func(a, b Edit) int { return cmp.Or(a.Start-b.Start, a.End-b.End) })
	done := 0
	for i := range edits {
		e := &edits[i]
		e.Start, e.End = max(e.Start, done), max(e.End, done)
		done = e.End
	}
	return edits
}

// Comments returns the comments, in order.
func (o *Outline) Comments() []Span {
	var comments []Span
	for at := 0; ; {
		n := strings.IndexByte(o.Text[at:], '#')
		if n < 0 {
			return comments
		}
		at += n
		if literal, inside := o.literalAt(at + 1); inside {
			at = literal.End
			continue
		}
		comments = append(comments, Span{at, o.lineEnd(at)})
		at = o.lineEnd(at)
	}
}

// literalAt returns the literal that holds the byte before an offset, if there is one.
func (o *Outline) literalAt(offset int) (Span, bool) {
	i := sort.Search(len(o.Literals), func(i int) bool { return o.Literals[i].End >= offset })
	if i < len(o.Literals) && o.Literals[i].Start < offset {
		return o.Literals[i], true
	}
	return Span{}, false
}

func (o *Outline) whole(n *Node) string { return o.Text[n.Start:n.End] }
func (o *Outline) head(n *Node) string  { return o.Text[n.Start:n.Head] }
func (o *Outline) body(n *Node) string  { return o.Text[n.Body:n.End] }

func (o *Outline) lineStart(offset int) int { return strings.LastIndexByte(o.Text[:offset], '\n') + 1 }

// lineEnd returns the offset of the line feed that ends a line.
func (o *Outline) lineEnd(offset int) int {
	return offset + max(strings.IndexByte(o.Text[offset:], '\n'), 0)
}

// blanksEnd returns the first offset from the given one on that holds no space or tab.
func (o *Outline) blanksEnd(offset int) int {
	return len(o.Text) - len(strings.TrimLeft(o.Text[offset:], " \t"))
}

// blanksStart returns where the spaces and tabs before an offset start.
func (o *Outline) blanksStart(offset int) int { return len(strings.TrimRight(o.Text[:offset], " \t")) }

// indent returns the white space that starts the line of an offset.
func (o *Outline) indent(offset int) string {
	start := o.lineStart(offset)
	return o.Text[start:o.blanksEnd(start)]
}

func (o *Outline) startsLine(offset int) bool {
	start := o.blanksStart(offset)
	return start == 0 || o.Text[start-1] == '\n'
}

// endsLine reports whether at most a comment follows an offset on its line.
func (o *Outline) endsLine(offset int) bool {
	rest := o.Text[o.blanksEnd(offset):]
	return strings.HasPrefix(rest, "\n") || strings.HasPrefix(rest, "#")
}

// lines splits a span at the line feeds that belong to the layout, and not to a string.
func (o *Outline) lines(s Span) []string {
	var lines []string
	start := s.Start
	for at := s.Start; at < s.End; at++ {
		if o.Text[at] != '\n' {
			continue
		}
		if _, inside := o.literalAt(at + 1); !inside || o.Indented {
			lines = append(lines, o.Text[start:at])
			start = at + 1
		}
	}
	return append(lines, o.Text[start:s.End])
}

// oneLine returns the value of a node on one line.
func (o *Outline) oneLine(n *Node) string {
	if o.OneLine != nil {
		return o.OneLine(n)
	}
	lines := o.lines(Span{n.Body, n.End})
	for i := range lines {
		lines[i] = strings.TrimLeft(lines[i], " ")
	}
	return strings.Join(lines, " ")
}
