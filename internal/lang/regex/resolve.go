package regex

import "slices"

// resolve numbers the groups and checks what can only be checked once the whole pattern is read.
func resolve(root *node, parens []*node) *tree {
	t := &tree{root: root, names: []string{""}, groups: []*node{root}}
	named := slices.ContainsFunc(parens, func(n *node) bool { return n.text != "" })
	for _, n := range parens {
		if named && n.text == "" {
			n.kind = kindConcat
			continue
		}
		n.group = len(t.groups)
		t.groups, t.names = append(t.groups, n), append(t.names, n.text)
	}
	checkNumber := func(n *node, number int) {
		if named && n.text == "" {
			reject(n.offset, "numbered backref/call is not allowed in a pattern with named groups: use the name")
		}
		if number < 1 || number > len(parens) {
			reject(n.offset, "invalid backref number: there is no group %d", number)
		}
	}
	root.walk(func(n *node) {
		switch n.kind {
		case kindBackref, kindIf:
			t.stateful = true
			for i, number := range n.refs {
				checkNumber(n, number)
				n.refs[i] = parens[number-1].group
			}
		case kindCall:
			t.stateful, t.hasCalls = true, true
			if n.text != "" {
				n.group = t.calledGroup(n)
			} else if n.group != 0 {
				checkNumber(n, n.group)
			}
		case kindAbsent:
			t.stateful = true
		case kindBehind:
			resolveBehind(n)
		}
	})
	if t.hasCalls {
		t.checkRecursion()
	}
	return t
}

func (t *tree) calledGroup(n *node) int {
	group := slices.Index(t.names, n.text)
	if group < 0 {
		reject(n.offset, "undefined name <%s> reference", n.text)
	}
	if slices.Contains(t.names[group+1:], n.text) {
		reject(n.offset, "cannot call <%s>: several groups have that name", n.text)
	}
	return group
}

// resolveBehind finds how far a look-behind reaches. Top-level alternatives of different
// lengths become a look-behind each, which the caller's walk then visits.
func resolveBehind(n *node) {
	body := n.subs[0]
	if n.negated && body.contains(kindCapture) {
		reject(n.offset, "invalid pattern in look-behind: a negative one cannot capture")
	}
	if n.min = body.fixedWidth(); n.min >= 0 {
		return
	}
	if body.kind != kindAlternate {
		reject(n.offset, "invalid pattern in look-behind: each alternative must be plain text of a fixed length")
	}
	n.kind, n.subs = kindAlternate, nil
	if n.negated {
		n.kind = kindConcat
	}
	for _, sub := range body.subs {
		n.subs = append(n.subs, &node{kind: kindBehind, negated: n.negated, offset: n.offset, subs: []*node{sub}})
	}
}

// checkRecursion rejects a group that can call itself without consuming anything, or that
// cannot finish without calling itself.
func (t *tree) checkRecursion() {
	finishes, empty := t.fixpoint(false), t.fixpoint(true)
	const visiting, done = 1, 2
	state := make([]uint8, len(t.groups))
	var enter func(group int)
	var leading func(n *node)
	leading = func(n *node) {
		if n.kind == kindCall {
			enter(n.group)
		}
		for _, sub := range n.subs {
			leading(sub)
			if n.kind == kindConcat && !completes(sub, empty, true) {
				return
			}
		}
	}
	enter = func(group int) {
		if state[group] == visiting || !finishes[group] {
			reject(t.groups[group].offset, "never ending recursion")
		}
		if state[group] != done {
			state[group] = visiting
			leading(t.groups[group])
			state[group] = done
		}
	}
	for group := range t.groups {
		enter(group)
	}
}

// fixpoint returns, for each group, what completes says of it.
func (t *tree) fixpoint(withoutText bool) []bool {
	known := make([]bool, len(t.groups))
	for changed := true; changed; {
		changed = false
		for i, g := range t.groups {
			if !known[i] && completes(g, known, withoutText) {
				known[i], changed = true, true
			}
		}
	}
	return known
}

// completes reports whether some path leads through n, calling only groups known to complete.
func completes(n *node, known []bool, withoutText bool) bool {
	switch n.kind {
	case kindLiteral, kindClass, kindCluster:
		return !withoutText
	case kindCall:
		return known[n.group]
	case kindAlternate, kindIf:
		return slices.ContainsFunc(n.subs, func(sub *node) bool { return completes(sub, known, withoutText) })
	case kindRepeat:
		if n.min == 0 {
			return true
		}
	case kindAhead, kindBehind, kindAbsent:
		if withoutText {
			return true
		}
	}
	return !slices.ContainsFunc(n.subs, func(sub *node) bool { return !completes(sub, known, withoutText) })
}
