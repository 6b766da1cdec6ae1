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
		f := literalsOf(n.subs[0])
		if n.min > 0 {
			return literalFacts{required: f.all()}
		}
		if n.max == 1 && f.exact != nil {
			return literalFacts{exact: append(f.exact, "")}
		}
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
	var required [][]string
	stretch, whole := []string{""}, true
	flush := func() {
		required = append(required, literalFacts{exact: stretch}.all()...)
		stretch, whole = []string{""}, false
	}
	for _, sub := range subs {
		f := literalsOf(sub)
		if f.exact == nil || len(stretch)*len(f.exact) > maxSpellings || len(stretch[0]) > maxLiteralLen {
			flush()
		}
		if f.exact == nil {
			required = append(required, f.required...)
			continue
		}
		product := make([]string, 0, len(stretch)*len(f.exact))
		for _, a := range stretch {
			for _, b := range f.exact {
				product = append(product, a+b)
			}
		}
		stretch = product
	}
	if whole {
		return literalFacts{exact: stretch}
	}
	flush()
	return literalFacts{required: required}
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
	union = nil
	for _, f := range facts {
		sets := f.all()
		if len(sets) == 0 {
			return literalFacts{}
		}
		union = append(union, slices.MinFunc(sets, moreSelective)...)
	}
	return literalFacts{required: [][]string{minimalSet(union)}}
}
