package regex

import (
	"errors"
	"strings"
	"testing"
	"time"
)

// Each pattern ends in a test that the screen cannot see through, so the machine does the work.
func TestWorkIsLinear(t *testing.T) {
	const size = 100_000
	for pattern, unit := range map[string]string{
		`.*(?=x)`:                  "a",
		`\S+\s*(?=x)`:              "é",
		`a\S+(?=x)`:                "a",
		`.*.*.*(?<=x)`:             "ab",
		`a.*?b.*?a.*?(?<=x)`:       "ab",
		`(?m)a.*?b.*?a.*?b(?<=x)`:  "ab",
		`(a+)+(?<=x)`:              "a",
		`(a|aa)*(?<=x)`:            "a",
		`(?:a*)*?(?:a?b?)*(?<=x)`:  "a",
		`^(\w+\s?)*(?<=x)$`:        "word ",
		`a(?:[^\\"]|\\.)*(?<=x)"?`: `a\n`,
		`(?:ab)+(?=x)`:             "ab",
		`(?:\w+,)+(?=x)`:           "ab,",
		`a\w++(?=x)`:               "a",
		`(?=.*$)a(?<=x)`:           "a",
		`(?!.*?b$)a`:               "ab",
		`(?=.*b)(?=.*x)`:           "ab",
		`(?>.*a)b(?<=x)`:           "ab",
		`(?=.*x)a`:                 "a",
	} {
		m := mustCompile(t, pattern).NewMatcher()
		m.SetStepLimit(150 * size)
		if ok, err := m.Find(strings.Repeat(unit, size/len(unit)), 0); ok || err != nil {
			t.Errorf("%#q: got %v, %v", pattern, ok, err)
		}
	}
}

func TestLongMatchesNeedNoStack(t *testing.T) {
	s := `"` + strings.Repeat(`some text \" `, 100_000) + `"`
	for _, pattern := range []string{`"(?:[^\\"]|\\.)*"`, `"(?>\\.|[^\\"]+)+"`, `^(.*) (.*?)$`, `(?:.|\n)*`} {
		m := mustCompile(t, pattern).NewMatcher()
		ok, err := m.Find(s, 0)
		if _, end := m.Group(0); !ok || err != nil || end != len(s) {
			t.Errorf("%#q: got %v, %v, end %d", pattern, ok, err, end)
		}
		if len(m.stack) == 0 || len(m.stack) > 64 { // a large stack is dropped
			t.Errorf("%#q: kept a stack of %d frames", pattern, len(m.stack))
		}
	}
}

func TestLimits(t *testing.T) {
	exponential, hard := mustCompile(t, `^(a+)+\1$`), strings.Repeat("a", 60)+"!"
	for name, configure := range map[string]func(*Matcher){
		"steps": func(m *Matcher) { m.SetTimeout(0); m.SetStepLimit(10_000) },
		"clock": func(m *Matcher) { m.SetTimeout(time.Millisecond); m.SetStepLimit(1 << 62) },
	} {
		m := exponential.NewMatcher()
		configure(m)
		if _, err := m.Find(hard, 0); !errors.Is(err, ErrTimeout) {
			t.Errorf("%s: got %v", name, err)
		}
		if got := groupsText(m, "aa"); got != "aa|a" {
			t.Errorf("%s: the next search gave %q", name, got)
		}
	}
}

func TestStackIsBounded(t *testing.T) {
	m := mustCompile(t, `(?:(a)|ab)*(?<=x)`).NewMatcher()
	if _, err := m.Find(strings.Repeat("a", maxFrames), 0); !errors.Is(err, ErrTimeout) || m.stack != nil {
		t.Errorf("got %v, and kept %d frames", err, len(m.stack))
	}
}
