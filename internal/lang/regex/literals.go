package regex

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	maxSpellings  = 64 // of one stretch of the pattern
	maxClassChars = 8  // a larger class ends a stretch
	maxLiteralLen = 64
	maxChoiceSets = 3 // that one alternation requires
	maxTurns      = 3 // of a repeat that is spelt out
	// A stretch this short tells little, so it also takes in this much of what follows it.
	shortStretch = 3
)

// RequiredLiterals supports prefilters over many patterns. Each inner list holds non-empty
// literals, with A to Z lower-cased and every other byte as it is. Any text that the pattern
// matches contains, once lower-cased in the same way, at least one literal of every list. The most
// selective list comes first; with no lists, nothing is known. Each call works the answer out anew.
func (re *Regexp) RequiredLiterals() [][]string {
	sets := literalsOf(parse(re.source, re.options).root).all()
	slices.SortStableFunc(sets, moreSelective)
	return slices.CompactFunc(sets, slices.Equal)
}

// literalFacts is what is known of the lower-cased text that a node matches.
type literalFacts struct {
	exact    []string   // if not nil, every spelling
	required [][]string // otherwise, sets of which the text contains a member each
	starts   []string   // and, if not nil, it starts with one of these
}

// all returns the facts as required sets.
func (f literalFacts) all() [][]string {
	if f.exact == nil {
		return f.required
	}
	if slices.Contains(f.exact, "") {
		return nil
	}
	return [][]string{minimalSet(f.exact)}
}

// heads returns the spellings of up to n bytes that the text starts with.
func (f literalFacts) heads(n int) []string {
	heads := slices.Concat(f.exact, f.starts)
	if heads == nil {
		return []string{""}
	}
	for i, text := range heads {
		heads[i] = text[:min(len(text), n)]
	}
	slices.Sort(heads)
	return slices.Compact(heads)
}

// product returns each of a followed by each of b.
func product(a, b []string) []string {
	out := make([]string, 0, len(a)*len(b))
	for _, first := range a {
		for _, second := range b {
			out = append(out, first+second)
		}
	}
	return out
}

// minimalSet drops the members that contain another.
func minimalSet(set []string) []string {
	slices.SortFunc(set, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	var out []string
	for _, s := range set {
		if !slices.ContainsFunc(out, func(kept string) bool { return strings.Contains(s, kept) }) {
			out = append(out, s)
		}
	}
	return out
}

// moreSelective orders minimal sets by their shortest member, then by size.
func moreSelective(a, b []string) int {
	return cmp.Or(len(b[0])-len(a[0]), len(a)-len(b), slices.Compare(a, b))
}

func lowerASCII(s string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r | 0x20
		}
		return r
	}, s)
}

func literalsOf(n *node) literalFacts {
	switch n.kind {
	case kindLiteral:
		return literalFacts{exact: []string{lowerASCII(n.text)}}
	case kindClass:
		return classLiterals(n.class.spans)
	case kindAssert, kindKeep, kindAhead, kindBehind:
		return literalFacts{exact: []string{""}}
	case kindConcat, kindCapture, kindAtomic:
		return sequenceLiterals(n.subs)
	case kindAlternate, kindIf:
		return choiceLiterals(n.subs)
	case kindRepeat:
		return repeatLiterals(n, literalsOf(n.subs[0]))
	}
	return literalFacts{}
}

func repeatLiterals(n *node, body literalFacts) literalFacts {
	switch {
	case n.min == 0 && n.max == 1 && body.exact != nil:
		return literalFacts{exact: append(body.exact, "")}
	case n.max != unbounded && n.min <= n.max && n.max <= maxTurns && len(body.exact) == 1:
		var exact []string
		for turns := n.min; turns <= n.max; turns++ {
			exact = append(exact, strings.Repeat(body.exact[0], turns))
		}
		return literalFacts{exact: exact}
	case n.min > 0:
		return literalFacts{required: body.all(), starts: body.heads(shortStretch)}
	}
	return literalFacts{}
}

func classLiterals(s spans) literalFacts {
	if s.size() > maxClassChars || s.has(utf8.RuneError) {
		return literalFacts{}
	}
	var exact []string
	for _, sp := range s {
		for r := sp.lo; r <= sp.hi; r++ {
			exact = append(exact, lowerASCII(string(r)))
		}
	}
	slices.Sort(exact)
	return literalFacts{exact: slices.Compact(exact)}
}

func sequenceLiterals(subs []*node) literalFacts {
	var facts literalFacts
	stretch := []string{""}
	flush := func(telling bool) {
		if telling {
			facts.required = append(facts.required, literalFacts{exact: stretch}.all()...)
		}
		if facts.starts == nil {
			facts.starts = stretch
		}
		stretch = []string{""}
	}
	for _, sub := range subs {
		f := literalsOf(sub)
		if f.exact == nil || len(stretch)*len(f.exact) > maxSpellings || len(stretch[0]) > maxLiteralLen {
			alone := slices.Equal(stretch, []string{""}) // then f's own sets say more
			stretch = lengthened(stretch, f)
			flush(!alone)
		}
		if f.exact == nil {
			facts.required = append(facts.required, f.required...)
		} else {
			stretch = product(stretch, f.exact)
		}
	}
	if facts.starts == nil {
		return literalFacts{exact: stretch}
	}
	flush(true)
	return facts
}

// lengthened adds to a short stretch as much of the start of what follows as does not make too
// many spellings.
func lengthened(stretch []string, next literalFacts) []string {
	if !slices.ContainsFunc(stretch, func(text string) bool { return len(text) <= shortStretch }) {
		return stretch
	}
	for n := shortStretch; n > 0; n-- {
		if heads := next.heads(n); len(stretch)*len(heads) <= maxSpellings {
			return product(stretch, heads)
		}
	}
	return stretch
}

func choiceLiterals(subs []*node) literalFacts {
	facts := make([]literalFacts, len(subs))
	var union []string
	exact := true
	for i, sub := range subs {
		facts[i] = literalsOf(sub)
		union, exact = append(union, facts[i].exact...), exact && facts[i].exact != nil
	}
	if exact && len(union) <= maxSpellings {
		return literalFacts{exact: union}
	}
	var starts []string
	for _, f := range facts {
		starts = append(starts, f.heads(shortStretch)...)
	}
	return literalFacts{required: requiredOfChoice(facts), starts: starts}
}

// requiredOfChoice joins one set of each branch. It takes the most selective of each, and then puts
// each of a few others in the place of their branch's.
func requiredOfChoice(branches []literalFacts) [][]string {
	sets, best := make([][][]string, len(branches)), make([][]string, len(branches))
	for i, f := range branches {
		sets[i] = f.all()
		if len(sets[i]) == 0 {
			return nil
		}
		slices.SortStableFunc(sets[i], moreSelective)
		best[i] = sets[i][0]
	}
	required := [][]string{minimalSet(slices.Concat(best...))}
	for i, own := range sets {
		for _, other := range own[1:min(len(own), 1+maxChoiceSets-len(required))] {
			required = append(required, minimalSet(slices.Concat(slices.Concat(best[:i]...), other, slices.Concat(best[i+1:]...))))
		}
	}
	return required
}
