package outline

import (
	"slices"
	"sort"
	"strings"
)

// Anchor is something that a comment can be about: a vertex, an arm, an option or a part of one.
type Anchor struct {
	// From and To are its offsets in the two texts. To is Nowhere if the second does not spell it.
	From, To int
	Vertex   bool
	// Removed says that the user has removed it, and so the comments beside it and within it.
	Removed bool
}

// Nowhere is the offset of what a text does not spell.
const Nowhere = -1

// side is where a comment stands, as seen from its anchor.
type side int

const (
	above side = iota
	beside
	below
)

// Carry returns the edits that put comments of one text into another, each by its anchor.
func Carry(from, to *Outline, comments []Span, anchors []Anchor) []Edit {
	slices.SortStableFunc(anchors, func(a, b Anchor) int { return a.From - b.From })
	c := carrier{from: from, to: to, anchors: anchors, taken: map[int]bool{}}
	for _, comment := range to.Comments() {
		c.taken[comment.End] = true
	}
	header := 0
	for _, comment := range comments {
		text := strings.TrimRight(from.Text[comment.Start:comment.End], " \t")
		if len(from.Root.Children) > 0 && comment.Start < from.Root.Children[0].Start {
			c.insert(0, text+"\n")
			header++
		} else {
			c.carry(comment.Start, text)
		}
	}
	if header > 0 {
		c.edits[header-1].Text += "\n"
	}
	return Sort(c.edits)
}

type carrier struct {
	from, to *Outline
	anchors  []Anchor
	// taken holds the ends of the lines that have a comment.
	taken map[int]bool
	edits []Edit
}

func (c *carrier) insert(at int, text string) { c.edits = append(c.edits, Edit{Span{at, at}, text}) }

func (c *carrier) carry(at int, text string) {
	anchor, where := c.anchorOf(at)
	if anchor != nil && anchor.To != Nowhere {
		c.place(text, anchor.To, where)
		return
	}
	owner := c.owner(at)
	if anchor != nil && anchor.Removed && (where == beside || owner != nil && owner.Removed) {
		return
	}
	for _, next := range c.anchors[c.firstFrom(at):] {
		if next.To != Nowhere {
			c.place(text, next.To, above)
			return
		}
	}
	c.insert(len(c.to.Text), text+"\n")
}

// firstFrom returns the index of the first anchor from an offset on.
func (c *carrier) firstFrom(offset int) int {
	return sort.Search(len(c.anchors), func(i int) bool { return c.anchors[i].From >= offset })
}

// within returns the first anchor from start up to end, or nil.
func (c *carrier) within(start, end int) *Anchor {
	if i := c.firstFrom(start); i < len(c.anchors) && c.anchors[i].From < end {
		return &c.anchors[i]
	}
	return nil
}

// path returns the nodes that hold an offset, from the root down, and the children of the last that
// come before and after it.
func (o *Outline) path(offset int) (path []*Node, previous, next *Node) {
	for n := o.Root; ; {
		path = append(path, n)
		i := sort.Search(len(n.Children), func(i int) bool { return n.Children[i].End > offset })
		if i < len(n.Children) && n.Children[i].Start <= offset {
			n = n.Children[i]
			continue
		}
		if i > 0 {
			previous = n.Children[i-1]
		}
		if i < len(n.Children) {
			next = n.Children[i]
		}
		return path, previous, next
	}
}

// owner returns the anchor of the innermost node that holds an offset and has one, or nil.
func (c *carrier) owner(offset int) *Anchor {
	path, _, _ := c.from.path(offset)
	for _, n := range slices.Backward(path[1:]) {
		if anchor := c.within(n.Start, n.Start+1); anchor != nil {
			return anchor
		}
	}
	return nil
}

// anchorOf says what the comment at an offset is about. Without an anchor, it is about whatever comes next.
func (c *carrier) anchorOf(at int) (*Anchor, side) {
	from := c.from
	if !from.startsLine(at) {
		line := from.blanksEnd(from.lineStart(at))
		if anchor := c.within(line, at); anchor != nil {
			return anchor, beside
		}
		owner := c.owner(from.blanksStart(at) - 1)
		if strings.ContainsAny(from.Text[line:line+1], "}]") {
			return c.lastOf(owner, at), below
		}
		return owner, beside
	}
	path, previous, next := from.path(at)
	depth := len(from.indent(at))
	switch {
	case from.Indented && previous != nil && depth > 0 && (next == nil || depth > len(from.indent(next.Start))):
		for len(previous.Children) > 0 {
			last := previous.Children[len(previous.Children)-1]
			if !from.startsLine(last.Start) || len(from.indent(last.Start)) > depth {
				break
			}
			previous = last
		}
		return c.owner(previous.Start), below
	case next != nil && c.within(at, next.End) != nil:
		return c.within(at, next.End), above
	case next != nil || len(path) == 1:
		return c.owner(at), above
	case previous != nil:
		return c.lastOf(c.owner(previous.Start), at), below
	}
	return c.owner(at), below
}

// lastOf returns the anchor, or for a vertex the last one inside it that comes before an offset. What
// follows an if also follows the plugins in it.
func (c *carrier) lastOf(anchor *Anchor, offset int) *Anchor {
	if anchor == nil || !anchor.Vertex {
		return anchor
	}
	for i := c.firstFrom(offset) - 1; i >= 0; i-- {
		if c.anchors[i].Vertex {
			return &c.anchors[i]
		}
	}
	return anchor
}

// place puts a comment by an offset of the second text, and never into a string.
func (c *carrier) place(text string, at int, where side) {
	to := c.to
	start := to.freeLineStart(at)
	indent := to.indent(start)
	end := to.lineEnd(at)
	switch {
	case where == beside && !c.taken[end] && end == to.freeLineEnd(at):
		c.taken[end] = true
		c.insert(end, " "+text)
	case where == below:
		path, _, _ := to.path(at)
		i := slices.IndexFunc(path[1:], func(n *Node) bool { return n.Start >= at || n.Body == at && !n.Named })
		if i >= 0 {
			end = path[i+1].End
		}
		c.insert(to.freeLineEnd(end)+1, indent+text+"\n")
	case to.Text[start+len(indent)] == '}': // above an else, it would be in the arm before
		c.insert(to.freeLineEnd(at)+1, indent+writerStep+text+"\n")
	default:
		c.insert(start, indent+text+"\n")
	}
}

// freeLineStart returns the last start of a line, up to an offset, that is in no literal.
func (o *Outline) freeLineStart(offset int) int {
	for {
		offset = o.lineStart(offset)
		literal, inside := o.literalAt(offset)
		if !inside {
			return offset
		}
		offset = literal.Start
	}
}

// freeLineEnd returns the first end of a line, from an offset on, that is in no literal.
func (o *Outline) freeLineEnd(offset int) int {
	for {
		offset = o.lineEnd(offset)
		literal, inside := o.literalAt(offset + 1)
		if !inside {
			return offset
		}
		offset = literal.End
	}
}
