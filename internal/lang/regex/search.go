package regex

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"
)

// startPlan is what the search knows about where a match can start. Its zero value knows nothing.
type startPlan struct {
	once      bool       // only at the first position tried: the pattern starts with \A or \G
	lineStart bool       // only at the start of a line
	prefix    string     // only at this text
	table     *byteTable // only at these bytes
	// lead is an endless run that the pattern starts with. When an attempt fails, so would
	// every attempt from inside that run.
	lead     *inst
	required []string // each occurs in every match
	screen   *dfa     // proves that there is no match in the rest of the text
}

func (g *generator) planStart() startPlan {
	root := g.tree.root
	plan := startPlan{
		once:      anchored(root, func(a assertion) bool { return a == atTextStart || a == atSearchStart }),
		lineStart: anchored(root, func(a assertion) bool { return a == atTextStart || a == atLineStart }),
		required:  mandatoryText(root),
	}
	if starts := root.head(anyByte()); starts != anyByte() {
		plan.table = g.table(starts, byteSet{})
		if b := starts.sole(); b >= 0 {
			plan.prefix = string(rune(b))
		}
	}
	first := root
	for (first.kind == kindConcat || first.kind == kindCapture) && len(first.subs) > 0 {
		first = first.subs[0]
	}
	if first.kind == kindLiteral {
		plan.prefix = first.text
	}
	if g.stateful {
		return plan
	}
	if first.kind == kindRepeat && first.max == unbounded && first.subs[0].kind == kindClass {
		lead := runOf(first.subs[0].class)
		plan.lead = &lead
	}
	plan.screen = &dfa{prog: g.program, exit: g.here(), floating: !plan.once}
	return plan
}

// anchored reports whether every match of n begins with an assertion that is accepted.
func anchored(n *node, accept func(assertion) bool) bool {
	switch n.kind {
	case kindAssert:
		return accept(n.assertion)
	case kindConcat, kindCapture, kindAtomic:
		return len(n.subs) > 0 && anchored(n.subs[0], accept)
	case kindAlternate:
		return !slices.ContainsFunc(n.subs, func(sub *node) bool { return !anchored(sub, accept) })
	}
	return false
}

// mandatoryText returns the few most telling literals that every match of root contains.
func mandatoryText(root *node) []string {
	const most = 3
	var all []string
	var visit func(n *node)
	visit = func(n *node) {
		switch {
		case n.kind == kindLiteral:
			all = append(all, n.text)
		case n.kind == kindConcat, n.kind == kindCapture, n.kind == kindAtomic, n.kind == kindRepeat && n.min > 0:
			for _, sub := range n.subs {
				visit(sub)
			}
		}
	}
	visit(root)
	for i, text := range all {
		// Searching is fastest for a rare first byte, and a space is the commonest.
		all[i] = cmp.Or(strings.TrimLeft(text, " "), text)
	}
	slices.SortFunc(all, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(b, a)) })
	all = slices.Compact(all)
	return slices.Clone(all[:min(len(all), most)])
}

// next returns the first position from pos on where a match might start, or -1.
func (p *startPlan) next(s string, pos int) int {
	switch {
	case pos > len(s):
		return -1
	case p.lineStart:
		if pos == 0 || s[pos-1] == '\n' {
			return pos
		}
		if i := strings.IndexByte(s[pos:], '\n'); i >= 0 {
			return pos + i + 1
		}
		return -1
	case p.prefix != "":
		if i := strings.Index(s[pos:], p.prefix); i >= 0 {
			return pos + i
		}
		return -1
	case p.table != nil:
		for table := p.table; pos < len(s); pos++ {
			if c := s[pos]; table[c] != 0 && (c < utf8.RuneSelf || atBoundary(s, pos)) {
				return pos
			}
		}
		if p.table[endOfText] == 0 {
			return -1
		}
	}
	return pos
}

// screenSteps is the work that failed attempts must have cost, beyond a share of the text's
// length, before the screen is consulted.
const screenSteps = 48

// search tries each possible start in turn. Most texts match at the first, so the tests that rule
// out a whole text wait until attempts have failed.
func (m *Matcher) search(s string) outcome {
	plan := &m.prog.start
	copy(m.regs, m.prog.unset)
	m.calls = m.calls[:0]
	pos := m.from
	if plan.once {
		return m.try(s, pos)
	}
	for attempts := 0; ; attempts++ {
		if pos = plan.next(s, pos); pos < 0 {
			return failed
		}
		if attempts == 1 {
			for _, text := range plan.required {
				if !strings.Contains(s[pos:], text) {
					return failed
				}
			}
		}
		if !m.screened && m.spent()+4*attempts > screenSteps+min(len(s)-pos, clockSteps)/4 && !m.screen(s, pos) {
			return failed
		}
		if result := m.try(s, pos); result != failed {
			return result
		}
		if plan.lead != nil {
			pos = plan.lead.scan(s, pos)
		}
		pos = charAfter(s, pos)
	}
}
