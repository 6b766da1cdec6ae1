package outline

import "slices"

// Patch returns the edits that make in a user's text the change from before to after. Those two
// are the graph of that text and the changed graph, as one writer writes them, so they differ only
// where the graphs do. With coarse, an option that has changed is replaced whole.
//
// A text can say things that an outline does not see, such as that two places share a value. So the
// caller must read the result, to see whether it means what after does.
func Patch(text, before, after *Outline, coarse bool) []Edit {
	p := patcher{text: text, before: before, after: after, coarse: coarse, step: text.step()}
	p.children([]*Node{text.Root}, before.Root, after.Root)
	return Sort(p.edits)
}

type patcher struct {
	text, before, after *Outline
	coarse              bool
	// step is one level of the text's indentation.
	step  string
	edits []Edit
}

func (p *patcher) edit(start, end int, text string) {
	p.edits = append(p.edits, Edit{Span{start, end}, text})
}

// node patches one node of the text. It has several parts if its key is repeated.
func (p *patcher) node(parts []*Node, before, after *Node, flow bool) {
	if head := p.after.head(after); head != p.before.head(before) {
		for _, part := range parts {
			p.edit(part.Start, part.Head, head)
		}
	}
	if p.before.body(before) == p.after.body(after) {
		return
	}
	if before.Shape == "" || before.Shape != after.Shape || p.coarse && before.Option || !p.children(parts, before, after) {
		p.replace(parts[0], after, flow)
		for _, part := range parts[1:] {
			p.remove(part, true)
		}
	}
}

// children patches what a node holds. It reports false, and makes no edit, if the text holds that
// in another way than before does.
func (p *patcher) children(parts []*Node, before, after *Node) bool {
	first := parts[0]
	if first.Close == 0 && len(after.Children) == 0 {
		return false
	}
	c := &changes{homes: map[*Node]*Node{}, removed: map[*Node]bool{}, added: map[*Node][]*Node{}}
	written, ok := p.locate(parts, before, after, c)
	if !ok {
		return false
	}
	kept := make([]bool, len(before.Children))
	previous := first // which stands for the place before its first child
	for j, i := range p.align(before.Children, after.Children) {
		child := after.Children[j]
		switch {
		case i != none && written[i] != nil:
			kept[i] = true
			p.node(written[i], before.Children[i], child, c.homes[written[i][0]].Flow)
			previous = written[i][len(written[i])-1]
		case i == none || p.before.whole(before.Children[i]) != p.after.whole(child):
			c.added[previous] = append(c.added[previous], child)
		}
	}
	for i, isKept := range kept {
		for _, part := range written[i] {
			c.removed[part] = !isKept
		}
	}
	for _, part := range parts {
		if c.homes[part] == nil {
			p.rearrange(part, c)
		} else {
			p.rearrange(&Node{Children: []*Node{part}, Close: part.End}, c)
		}
	}
	return true
}

// changes are the children that a node loses and gains.
type changes struct {
	// homes holds the part that each child of the text is in.
	homes   map[*Node]*Node
	removed map[*Node]bool
	// added holds the children of after that follow a child of the text, or that start a part.
	added map[*Node][]*Node
}

// locate returns the parts in the text of each child of before. One that the text only implies has none.
func (p *patcher) locate(parts []*Node, before, after *Node, c *changes) (written [][]*Node, ok bool) {
	var all []*Node
	for _, part := range parts {
		children := part.Children
		if part.Shape == "" && len(parts) > 1 {
			children = []*Node{part} // a repeated key makes a list of its values
		} else if part.Shape != before.Shape {
			return nil, false
		}
		for _, child := range children {
			c.homes[child] = part
		}
		all = append(all, children...)
	}
	if len(before.Children) > 0 && before.Children[0].Named {
		byKey := map[string][]*Node{}
		for _, child := range all {
			byKey[child.Key] = append(byKey[child.Key], child)
		}
		for _, child := range before.Children {
			written = append(written, byKey[child.Key])
		}
		return written, true
	}
	if n := len(before.Children); len(all) == n+1 && all[n].Idle {
		c.removed[all[n]] = slices.ContainsFunc(after.Children, func(child *Node) bool { return p.after.head(child) == p.text.head(all[n]) })
		all = all[:n]
	}
	for _, child := range all {
		written = append(written, []*Node{child})
	}
	return written, len(all) == len(before.Children)
}
