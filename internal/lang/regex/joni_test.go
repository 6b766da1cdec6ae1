//go:build services

package regex

import (
	"bytes"
	"cmp"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"unicode"
)

var (
	joniPatterns = flag.Int("joni.patterns", 12_000, "how many patterns to compare with Joni")
	joniSeed     = flag.Uint64("joni.seed", 1, "seed of the patterns to compare with Joni")
)

type joniCase struct {
	pattern  string
	options  Options
	subjects []string
}

// askJoni returns, for each case, Joni's answer to the pattern and then to each subject.
func askJoni(t *testing.T, cases []joniCase) [][]string {
	t.Helper()
	var in, stderr bytes.Buffer
	for _, c := range cases {
		o := c.options
		fmt.Fprintf(&in, "P %d %x\n", bit(o.IgnoreCase)|bit(o.Extended)<<1|bit(o.DotAll)<<2, c.pattern)
		for _, s := range c.subjects {
			fmt.Fprintf(&in, "S 0 %x\n", s)
		}
	}
	classpath := cmp.Or(os.Getenv("SLUICE_JONI_CLASSPATH"), "/usr/share/java/joni.jar:/usr/share/java/jcodings.jar")
	// The small heap ends Joni's endless loops quickly.
	cmd := exec.CommandContext(t.Context(), "java", "-Xmx48m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", classpath, "testdata/JoniDriver.java")
	cmd.Stdin, cmd.Stderr = &in, &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("running Joni (needs a JDK and libjruby-joni-java, or SLUICE_JONI_CLASSPATH): %v\n%s", err, &stderr)
	}
	lines := strings.Split(string(out), "\n")
	answers := make([][]string, len(cases))
	for i, c := range cases {
		answers[i], lines = lines[:1+len(c.subjects)], lines[1+len(c.subjects):]
	}
	return answers
}

// compareWithJoni returns one disagreement for each pattern that has any.
func compareWithJoni(t *testing.T, cases []joniCase) (disagreements []string) {
	t.Helper()
	var refused, lenient, searches, matches, crashes int
	for i, answers := range askJoni(t, cases) {
		c := cases[i]
		re, err := Compile(c.pattern, c.options)
		if strings.HasPrefix(answers[0], "crash") {
			crashes++
			continue
		}
		if err == nil && strings.Contains(answers[0], "look-behind") && (c.options.IgnoreCase || strings.Contains(c.pattern, "(?i")) {
			lenient++ // in Joni, folding can make a class vary in length
			continue
		}
		if (err == nil) != (answers[0] == "ok") {
			disagreements = append(disagreements, fmt.Sprintf("%#q %v: got error %v, Joni says %s", c.pattern, c.options, err, answers[0]))
			continue
		}
		if err != nil {
			refused++
			continue
		}
		m := re.NewMatcher()
		for k, s := range c.subjects {
			want := answers[1+k]
			if strings.HasPrefix(want, "crash") {
				crashes++
				continue
			}
			searches++
			matches += int(bit(want != "none"))
			got := describe(re.NewMatcher(), s, 0)
			if got == want {
				got = inOnePass(m, s)
			}
			if got != want {
				disagreements = append(disagreements, fmt.Sprintf("%#q %v on %q: got %s, Joni says %s", c.pattern, c.options, s, got, want))
				break
			}
		}
	}
	t.Logf("%d patterns, %d refused by both, %d look-behinds only by Joni; %d searches, %d matches; Joni crashed %d times; %d disagreements",
		len(cases), refused, lenient, searches, matches, crashes, len(disagreements))
	return disagreements
}

func TestAgreesWithJoni(t *testing.T) {
	maker := newCaseMaker(*joniSeed)
	var cases []joniCase
	for _, c := range matchCases {
		cases = append(cases, joniCase{c.pattern, Options{}, []string{c.subject}})
	}
	maker.closedRefs = true // inside a group, Joni sees bounds left over from abandoned attempts
	for range *joniPatterns {
		pattern, o := maker.pattern()
		subjects := []string{maker.subject(3), maker.subject(6), maker.subject(6), maker.subject(10), maker.subject(10)}
		if strings.Contains(strings.ToLower(pattern), `\z`) {
			// Joni's shortcut for \z and \Z misses a match after a final multi-byte character.
			for i, s := range subjects {
				subjects[i] = strings.TrimRightFunc(s, func(r rune) bool { return r > unicode.MaxASCII })
			}
		}
		cases = append(cases, joniCase{pattern, o, subjects})
	}
	for _, d := range compareWithJoni(t, cases) {
		t.Error(d)
	}
}
