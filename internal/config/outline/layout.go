package outline

import (
	"slices"
	"strings"
)

// The edits of a patcher, which follow the layout that the text has at their place.

// writerStep is one level of indentation in what the writers write.
const writerStep = "  "

// step returns one level of the text's indentation.
func (o *Outline) step() string {
	for _, section := range o.Root.Children {
		for _, n := range section.Children {
			step, deeper := strings.CutPrefix(o.indent(n.Start), o.indent(section.Start))
			if deeper && step != "" && !o.Indented {
				return step
			}
		}
	}
	return writerStep
}

// moved returns a span of after, indented to start on a line that has the given indentation.
func (p *patcher) moved(s Span, indent string) string {
	lines := p.after.lines(s)
	margin := p.after.indent(s.Start)
	for i := 1; i < len(lines); i++ {
		if lines[i] == "" {
			continue
		}
		line := strings.TrimPrefix(lines[i], margin)
		spaces := len(line) - len(strings.TrimLeft(line, " "))
		lines[i] = indent + strings.ReplaceAll(line[:spaces], writerStep, p.step) + line[spaces:]
	}
	return strings.Join(lines, "\n")
}

// onOneLine returns a node of after, with its key, on one line.
func (p *patcher) onOneLine(n *Node) string {
	if n.Named {
		return p.after.head(n) + p.after.Arrow + p.after.oneLine(n)
	}
	return p.after.oneLine(n)
}

// replace gives a node of the text the value of a node of after.
func (p *patcher) replace(old, n *Node, flow bool) {
	text := p.text
	belowKey := func(o *Outline, n *Node) bool {
		return n.Body == n.End || strings.Contains(o.Text[n.Head:n.Body], "\n")
	}
	// In an indented syntax, whatever follows a value of several lines might become part of it.
	crowded := text.Indented && strings.Contains(p.after.body(n), "\n") && text.blanksEnd(old.End) != text.lineEnd(old.End)
	inline := flow || crowded || !text.startsLine(old.Start)
	indent := text.indent(old.Start)
	switch {
	case inline && old.Named && belowKey(text, old):
		p.edit(old.Head, old.End, p.after.Arrow+p.after.oneLine(n))
	case inline:
		p.edit(old.Body, old.End, p.after.oneLine(n))
	case old.Named && n.Named && (belowKey(text, old) || belowKey(p.after, n)):
		p.edit(old.Head, old.End, p.moved(Span{n.Head, n.End}, indent))
	default:
		p.edit(old.Body, old.End, p.moved(Span{n.Body, n.End}, indent))
	}
}

// pastComma returns the end of a node with its comma.
func pastComma(n *Node) int { return max(n.End, n.Comma+1) }

// remove takes a node out with its comma, and with its lines if it has them to itself. follows says
// that a sibling before it stays.
func (p *patcher) remove(n *Node, follows bool) {
	text, end := p.text, pastComma(n)
	switch {
	case text.startsLine(n.Start) && text.endsLine(end):
		p.edit(text.lineStart(n.Start), text.lineEnd(end)+1, "")
	case follows && !text.startsLine(n.Start):
		p.edit(text.blanksStart(n.Start), end, "")
	default:
		p.edit(n.Start, text.blanksEnd(end), "")
	}
}

// rearrange removes and adds the children of one node of the text, and mends its commas.
func (p *patcher) rearrange(home *Node, c *changes) {
	if len(home.Children) == 0 {
		p.fill(home, c.added[home])
		return
	}
	left := len(c.added[home])
	for _, child := range home.Children {
		left += len(c.added[child])
		if !c.removed[child] {
			left++
		}
	}
	// comma counts one child off, and returns what must follow it.
	comma := func() string {
		left--
		if home.Commas && left > 0 {
			return ","
		}
		return ""
	}
	for _, n := range c.added[home] {
		p.insertFirst(home, n, comma())
	}
	follows := false
	for i, child := range home.Children {
		if c.removed[child] {
			p.remove(child, follows)
			continue
		}
		follows = true
		needed := comma()
		if needed != "" && child.Comma == 0 {
			p.edit(child.End, child.End, needed)
		} else if needed == "" && child.Comma != 0 && i < len(home.Children)-1 {
			p.edit(child.Comma, child.Comma+1, "")
		}
		for _, n := range c.added[child] {
			p.insertAfter(home, child, n, comma())
		}
	}
}

// like returns a node of after, written like a sibling in the text, and whether that has lines of its own.
func (p *patcher) like(home, sibling, n *Node) (written string, ownLines bool) {
	indent := p.text.indent(sibling.Start)
	ownLines = p.text.startsLine(sibling.Start) || home.Close == 0
	lead := "" // such as the dash of an item
	if !n.Named {
		lead = p.text.Text[sibling.Start:sibling.Body]
	}
	switch {
	case home.Chained:
		return p.moved(n.Span, p.text.indent(home.Start)), false
	case home.Flow || !ownLines:
		return lead + p.onOneLine(n), ownLines
	case n.Named:
		return p.moved(n.Span, p.margin(sibling)), true
	}
	return lead + p.moved(Span{n.Body, n.End}, indent), true
}

// margin returns the white space that puts a line's text under the start of a node.
func (p *patcher) margin(n *Node) string {
	indent := p.text.indent(n.Start)
	return indent + strings.Repeat(" ", n.Start-p.text.lineStart(n.Start)-len(indent))
}

func (p *patcher) insertFirst(home, n *Node, comma string) {
	text, first := p.text, home.Children[0]
	written, ownLines := p.like(home, first, n)
	switch {
	case !ownLines:
		p.edit(first.Start, first.Start, written+comma+" ")
	case !text.startsLine(first.Start):
		p.edit(first.Start, first.Start, written+"\n"+p.margin(first))
	default:
		at := text.lineStart(first.Start)
		for at > home.Start && at > 0 && strings.HasPrefix(text.Text[text.blanksEnd(text.lineStart(at-1)):], "#") {
			at = text.lineStart(at - 1) // the comments above the first child are about it
		}
		p.edit(at, at, p.margin(first)+written+comma+"\n")
	}
}

func (p *patcher) insertAfter(home, sibling, n *Node, comma string) {
	end := pastComma(sibling)
	written, ownLines := p.like(home, sibling, n)
	switch {
	case !ownLines:
		p.edit(end, end, " "+written+comma)
	case !p.text.endsLine(end):
		p.edit(end, end, "\n"+p.margin(sibling)+written+comma)
	default:
		gap := ""
		if strings.HasSuffix(p.after.Text[:n.Start], "\n\n") {
			gap = "\n"
		}
		at := p.text.lineEnd(end) + 1
		p.edit(at, at, gap+p.margin(sibling)+written+comma+"\n")
	}
}

// fill puts the first children between a pair of brackets.
func (p *patcher) fill(home *Node, children []*Node) {
	if len(children) == 0 {
		return
	}
	text := p.text
	comma, padding := "", " "
	if home.Commas {
		comma, padding = ",", ""
	}
	roomy := text.startsLine(home.Close)
	spread := !home.Flow && text.startsLine(home.Start) && slices.ContainsFunc(children, func(n *Node) bool { return p.after.startsLine(n.Start) })
	margin := text.indent(home.Close)
	var written []string
	for _, n := range children {
		if home.Flow || !roomy && !spread {
			written = append(written, p.onOneLine(n))
		} else {
			written = append(written, p.moved(n.Span, margin+p.step))
		}
	}
	lines := margin + p.step + strings.Join(written, comma+"\n"+margin+p.step) + "\n"
	switch {
	case roomy:
		p.edit(text.lineStart(home.Close), text.lineStart(home.Close), lines)
	case spread:
		p.edit(home.Open+1, home.Close, "\n"+lines+margin)
	default:
		p.edit(home.Open+1, home.Close, padding+strings.Join(written, comma+" ")+padding)
	}
}
