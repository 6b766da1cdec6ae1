package regex

import (
	"slices"
	"unicode/utf8"
)

// rewriter turns a tree into an equivalent one that makes faster code. Equivalent means that the
// same ends and groups are offered, first offers in the same order. Capture nodes keep their
// identity, as calls refer to them.
type rewriter struct{ classes classCache }

func rewrite(t *tree) {
	r := rewriter{classes: classCache{}}
	t.root = r.node(t.root)
	t.groups[0] = t.root
}

// node returns the measured replacement for n.
func (r rewriter) node(n *node) *node {
	for i, sub := range n.subs {
		n.subs[i] = r.node(sub)
	}
	switch n.kind {
	case kindConcat:
		return sequence(n.subs...)
	case kindAlternate:
		return r.alternate(n.subs)
	case kindRepeat:
		n.subs[0] = r.asClass(n.subs[0])
		if unrolled := r.unroll(n); unrolled != nil {
			return unrolled
		}
	case kindAhead, kindBehind:
		n.subs[0] = r.asClass(n.subs[0])
	}
	return n.measure()
}

// flatten replaces each node of kind k with its children.
func flatten(k kind, subs []*node) []*node {
	if !slices.ContainsFunc(subs, func(n *node) bool { return n.kind == k }) {
		return subs
	}
	out := make([]*node, 0, 2*len(subs))
	for _, sub := range subs {
		if sub.kind == k {
			out = append(out, sub.subs...)
		} else {
			out = append(out, sub)
		}
	}
	return out
}

// sequence concatenates measured nodes, joining adjacent literals.
func sequence(subs ...*node) *node {
	const longest = 256 // keeps the copying linear
	subs = flatten(kindConcat, subs)
	out := subs[:0]
	for _, sub := range subs {
		if last := len(out) - 1; last >= 0 && sub.kind == kindLiteral && out[last].kind == kindLiteral && len(out[last].text) < longest {
			out[last] = (&node{kind: kindLiteral, text: out[last].text + sub.text}).measure()
		} else {
			out = append(out, sub)
		}
	}
	return join(kindConcat, out).measure()
}

// oneChar returns the characters n matches if it always matches exactly one, and otherwise nil.
func oneChar(n *node) spans {
	if n.kind == kindClass {
		return n.class.spans
	}
	if c, w := utf8.DecodeRuneInString(n.text); n.kind == kindLiteral && w == len(n.text) {
		return spans{{c, c}}
	}
	return nil
}

func (r rewriter) class(s spans) *node {
	return (&node{kind: kindClass, class: r.classes.get(s)}).measure()
}

// asClass turns a literal of one character into a class.
func (r rewriter) asClass(n *node) *node {
	if s := oneChar(n); s != nil && n.kind == kindLiteral {
		return r.class(s)
	}
	return n
}

// alternate merges neighbouring alternatives of one character into a class.
func (r rewriter) alternate(subs []*node) *node {
	subs = flatten(kindAlternate, subs)
	out := subs[:0]
	for len(subs) > 0 {
		var merged spans
		n := 0
		for ; n < len(subs) && oneChar(subs[n]) != nil; n++ {
			merged = append(merged, oneChar(subs[n])...)
		}
		if n > 1 {
			out, subs = append(out, r.class(merged.normal())), subs[n:]
		} else {
			out, subs = append(out, subs[0]), subs[1:]
		}
	}
	return join(kindAlternate, out).measure()
}

func star(body *node) *node {
	return (&node{kind: kindRepeat, max: unbounded, subs: []*node{body}}).measure()
}

// unroll turns (?:c|x)* or (?:c+|x)* into c*(?:xc*)*, where c is a class that x cannot start
// with. Most of the text is then passed by runs. It returns nil for any other repeat.
func (r rewriter) unroll(n *node) *node {
	const largest = 64 // x+ needs two copies of x
	body := n.subs[0]
	if n.lazy || n.max != unbounded || n.min > 1 || body.kind != kindAlternate || body.empty || body.size > largest {
		return nil
	}
	var best *node
	var others []*node
	for i, sub := range body.subs {
		if sub.shape() == 2 {
			sub = sub.subs[0]
		}
		if oneChar(sub) == nil || best != nil && oneChar(sub).size() <= oneChar(best).size() {
			continue
		}
		rest := slices.Delete(slices.Clone(body.subs), i, i+1)
		if !slices.ContainsFunc(rest, func(x *node) bool { return !x.first.disjoint(sub.first) }) {
			best, others = r.asClass(sub), rest
		}
	}
	if best == nil {
		return nil
	}
	x := join(kindAlternate, others).measure()
	loop := sequence(star(best), star(sequence(x, star(best))))
	if n.min == 0 {
		return loop
	}
	return sequence(join(kindAlternate, []*node{best, x}).measure(), loop)
}
