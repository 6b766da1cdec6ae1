package regex

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

// forced searches with the memo on, or off, from the start, whatever that costs.
func forced(m *Matcher, s string, memoise bool) string {
	const steps = 300_000
	m.from, m.quick, m.limit, m.granted, m.fuel = 0, steps, steps, steps, steps
	m.pause = steps
	m.screened = m.prog.start.screen == nil
	if memoise && !m.prog.stateful {
		m.memo = newMemo(len(m.prog.insts), len(s))
	}
	result := m.search(s)
	m.memo, m.found = nil, result == matched
	switch result {
	case matched:
		return bounds(m)
	case failed, hopeless:
		return "none"
	}
	return "timeout"
}

// inOnePass searches with the one-pass automaton from the first attempt on.
func inOnePass(m *Matcher, s string) string {
	m.pause, m.doubts = 0, 0
	m.SetStepLimit(300_000)
	return describe(m, s, 0)
}

// checkEngines compares every way of matching with the plainest one. It returns how many of the
// subjects matched.
func checkEngines(t *testing.T, pattern string, o Options, subjects ...string) (matches int) {
	t.Helper()
	fast, err := Compile(pattern, o)
	if err != nil {
		var syntax *SyntaxError
		if !errors.As(err, &syntax) || syntax.Offset < 0 || syntax.Offset > len(pattern) {
			t.Fatalf("%q: bad error %v", pattern, err)
		}
		return 0
	}
	plain, err := compile(pattern, o, false)
	if err != nil { // counted classes, written out, may be too large
		return 0
	}
	literals := fast.RequiredLiterals()
	m, reference := fast.NewMatcher(), plain.NewMatcher()
	for _, s := range subjects {
		want := forced(reference, s, false)
		if want == "timeout" {
			continue
		}
		for engine, got := range map[string]string{
			"optimised": forced(m, s, false), "optimised with memo": forced(m, s, true), "memo": forced(reference, s, true),
			"one pass, learning": inOnePass(m, s), "one pass": inOnePass(m, s),
		} {
			if got != want && got != "timeout" {
				t.Errorf("%q %+v on %q: %s gives %s, plain gives %s", pattern, o, s, engine, got, want)
			}
		}
		if want == "none" {
			continue
		}
		matches++
		if screen := fast.prog().start.screen; screen != nil && !screen.admits(s, 0, len(s)) {
			t.Errorf("%q %+v matches %q, which its screen rejects", pattern, o, s)
		}
		lower := []byte(s)
		for i, c := range lower {
			if 'A' <= c && c <= 'Z' {
				lower[i] += 'a' - 'A'
			}
		}
		for _, set := range literals {
			if !slices.ContainsFunc(set, func(l string) bool { return strings.Contains(string(lower), l) }) {
				t.Errorf("%q %+v matches %q, which has none of %q", pattern, o, s, set)
			}
		}
	}
	return matches
}

func TestEnginesAgree(t *testing.T) {
	checkEngines(t, `(?=(?:(?>\da.|baa|a??.|\w+[[:upper:]1].)()*(\P{L}{0}){1,3}?)*)*b`, Options{}, "aba\xc3a ")
	c := newCaseMaker(1)
	matches := 0
	for i := 0; i < 4000 && !t.Failed(); i++ {
		matches += checkRandomCase(t, c)
	}
	if matches < 4000 {
		t.Errorf("only %d subjects matched, too few to prove much", matches)
	}
}

func checkRandomCase(t *testing.T, c *caseMaker) int {
	pattern, o := c.pattern()
	if c.IntN(40) == 0 { // large enough for guards
		var branches []string
		for range 20 {
			branches = append(branches, c.char()+c.char()+c.sequence(1))
		}
		pattern = "(?:(?:" + strings.Join(branches, "|") + ")b|" + c.char() + c.char() + ")" + c.pick("", "+") + c.char()
	}
	broken := c.subject(4) + c.pick("\xff", "\xc3", "\xa9", "\xe6\x9d", "\uFFFD") + c.subject(4)
	return checkEngines(t, pattern, o, c.subject(4), c.subject(8), c.subject(8), c.subject(40), broken)
}

func FuzzMatch(f *testing.F) {
	for _, c := range matchCases {
		f.Add(c.pattern, c.subject, uint8(0))
	}
	f.Fuzz(func(t *testing.T, pattern, subject string, flags uint8) {
		checkEngines(t, pattern, Options{IgnoreCase: flags&1 != 0, DotAll: flags&2 != 0, Extended: flags&4 != 0}, subject)
	})
}
