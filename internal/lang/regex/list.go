package regex

import "slices"

// List is patterns that are tried in turn on one text. Once failures have cost about as much as
// reading the text, one pass over it rules out most of the others. It is safe for concurrent use.
type List struct {
	patterns []*Regexp
	joints   []*joint // one for each maxJointMembers patterns
}

// NewList returns a List of the patterns, which costs nothing until it is used.
func NewList(patterns []*Regexp) *List {
	l := &List{patterns: patterns}
	for part := range slices.Chunk(patterns, maxJointMembers) {
		l.joints = append(l.joints, &joint{patterns: part})
	}
	return l
}

// ListMatcher searches for the patterns of a List. It belongs to one goroutine.
type ListMatcher struct {
	list     *List
	setUp    func(*Matcher)
	matchers []*Matcher // made on first use
	// The next eager texts are screened before pattern eagerAt, where that last paid.
	eager, eagerAt int

	// What is known of the text since Begin.
	asked   *joint
	verdict verdict
	wasted  int // the steps of the searches that failed
}

// NewMatcher returns a ListMatcher, which calls setUp on each Matcher that it makes.
func (l *List) NewMatcher(setUp func(*Matcher)) *ListMatcher {
	return &ListMatcher{list: l, setUp: setUp, matchers: make([]*Matcher, len(l.patterns))}
}

// eagerTexts is how many texts are taken to be like the last one that was searched in full.
const eagerTexts = 15

// Begin must come before the first Find on each text.
func (lm *ListMatcher) Begin() {
	if lm.eager > 0 {
		lm.eager--
	} else if lm.asked != nil && lm.wasted > 0 {
		lm.eager = eagerTexts
	}
	lm.asked, lm.wasted = nil, 0
}

// Matcher returns the Matcher of pattern i, for its limits and groups. Search only through Find.
func (lm *ListMatcher) Matcher(i int) *Matcher {
	if lm.matchers[i] == nil {
		m := lm.list.patterns[i].NewMatcher()
		if len(lm.matchers) > 1 {
			m.list, m.place = lm, i
		}
		lm.setUp(m)
		lm.matchers[i] = m
	}
	return lm.matchers[i]
}

// findSteps is what a search costs before its first step, with its look for required text.
const findSteps = 32

// Find is Matcher.Find for pattern i, from the start of s.
func (lm *ListMatcher) Find(i int, s string) (bool, error) {
	worthIt := lm.eager > 0 && i >= lm.eagerAt || lm.wasted > len(s)
	if worthIt && i < len(lm.matchers)-1 || lm.asked == lm.list.joints[i/maxJointMembers] {
		if rejected, _ := lm.judge(i, s); rejected {
			if m := lm.matchers[i]; m != nil {
				m.found = false
			}
			return false, nil
		}
	}
	m := lm.Matcher(i)
	matched, err := m.Find(s, 0)
	if !matched {
		lm.wasted += findSteps + m.spent()
	}
	return matched, err
}

// judge returns what the screens say of pattern i. They may say neither.
func (lm *ListMatcher) judge(i int, s string) (rejected, admitted bool) {
	if j := lm.list.joints[i/maxJointMembers]; lm.asked != j {
		if lm.asked == nil && lm.eager == 0 {
			lm.eagerAt = i
		}
		lm.asked, lm.verdict = j, j.judge(s)
	}
	bit := uint32(1) << (i % maxJointMembers)
	return lm.verdict.rejected&bit != 0, lm.verdict.admitted&bit != 0
}
