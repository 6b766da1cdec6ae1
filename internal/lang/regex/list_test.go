package regex

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
)

// checkList holds a ListMatcher, and the verdicts behind it, to what each pattern does alone. It
// returns how many patterns the verdicts ruled out.
func checkList(t *testing.T, lm *ListMatcher, s string) (ruledOut int) {
	t.Helper()
	const steps = 300_000
	lm.Begin()
	for i, re := range lm.list.patterns {
		alone := re.NewMatcher()
		alone.SetStepLimit(steps)
		lm.Matcher(i).SetStepLimit(steps)
		want, err := alone.Find(s, 0)
		got, listErr := lm.Find(i, s)
		if err != nil || listErr != nil {
			continue
		}
		if got != want || bounds(lm.Matcher(i)) != bounds(alone) {
			t.Errorf("%q on %q gives %s in a list, and %s alone", re, s, bounds(lm.Matcher(i)), bounds(alone))
		}
		if lm.list.joints[i/maxJointMembers].judge(s).rejected>>(i%maxJointMembers)&1 != 0 {
			if ruledOut++; want {
				t.Errorf("%q matches %q, which the joint screen rejects", re, s)
			}
		}
	}
	return ruledOut
}

func listOf(t *testing.T, patterns ...string) *List {
	var list []*Regexp
	for _, p := range patterns {
		list = append(list, mustCompile(t, p))
	}
	return NewList(list)
}

func TestListAgreesWithItsPatterns(t *testing.T) {
	c, ruledOut := newCaseMaker(2), 0
	for range 40 {
		var patterns []*Regexp
		for size := 2 + c.IntN(2*maxJointMembers); len(patterns) < size; {
			pattern, o := c.pattern()
			if re, err := Compile(c.pick("", "", "^", `\A`)+pattern, o); err == nil {
				patterns = append(patterns, re)
			}
		}
		lm := NewList(patterns).NewMatcher(func(*Matcher) {})
		for _, s := range []string{"", c.subject(4), c.subject(40), c.subject(8) + "\n" + c.subject(8), c.subject(4) + "\xe6\x9d" + c.subject(4)} {
			ruledOut += checkList(t, lm, s)
		}
	}
	if ruledOut < 700 {
		t.Errorf("only %d searches were ruled out, too few to prove much", ruledOut)
	}
}

func TestJointVerdicts(t *testing.T) {
	j := listOf(t, `\d+-\d+`, `^[a-z]+:`, `(\w)\1`, `\Ax`).joints[0]
	for s, want := range map[string]verdict{
		"at 12-3":    {rejected: 0b1010, admitted: 0b0001},
		"xy: é":      {rejected: 0b0001, admitted: 0b1010},
		"1\nlater: ": {rejected: 0b1001},
	} {
		if got := j.judge(s); got != want {
			t.Errorf("%q: got %04b, want %04b", s, got, want)
		}
	}
}

func TestListWorksWhenItsTableIsFull(t *testing.T) {
	var patterns []string
	for c := 'a'; c < 'i'; c++ {
		patterns = append(patterns, fmt.Sprintf(`%c[a-h]{7}[!?]`, c))
	}
	list := listOf(t, patterns...)
	var workers sync.WaitGroup
	for seed := range uint64(2) {
		workers.Go(func() {
			r, lm := rand.New(rand.NewPCG(seed, 1)), list.NewMatcher(func(*Matcher) {})
			for range 300 {
				var s strings.Builder
				for range 150 {
					s.WriteByte("abcdefgh"[r.IntN(8)])
				}
				checkList(t, lm, s.String()+"!")
			}
		})
	}
	workers.Wait()
	if !list.joints[0].full.Load() {
		t.Errorf("the table has only %d states", len(list.joints[0].states))
	}
}

func FuzzList(f *testing.F) {
	f.Add(`^\w+:`, `(?<n>\d+)-`, `é|x$`, "a\nb: 12-é")
	f.Fuzz(func(t *testing.T, a, b, c, subject string) {
		var patterns []*Regexp
		for _, p := range []string{a, b, c} {
			if re, err := Compile(p, Options{}); err == nil {
				patterns = append(patterns, re)
			}
		}
		checkList(t, NewList(patterns).NewMatcher(func(*Matcher) {}), subject)
	})
}
