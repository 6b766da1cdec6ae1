package configtest

import (
	"encoding/xml"
	"fmt"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/cli/screen"
	"github.com/sluice/sluice/internal/config"
	"github.com/sluice/sluice/plugin"
)

// shownEvents bounds the events that are explained for one test, whose file may have thousands.
const shownEvents = 50

// Explain returns why the test failed, field by field, as lines that cannot steer a terminal.
func (r Result) Explain(colour screen.Colour) string {
	var out strings.Builder
	if r.Err != nil {
		fmt.Fprintf(&out, "  %s\n", screen.Safe(r.Err.Error()))
	}
	show := func(style screen.Style, label string, f *field) {
		if f != nil {
			fmt.Fprintf(&out, "    %s %s\n", colour.Paint(style, label+" "+screen.Safe(f.name)), screen.SafeJSON(f.value.AppendJSON(nil)))
		}
	}
	for i, m := range r.mismatches {
		if i == shownEvents {
			fmt.Fprintf(&out, "  and %s\n", screen.Count(int64(len(r.mismatches)-i), "more event"))
			break
		}
		fmt.Fprintf(&out, "  %s, event %d ", screen.Safe(m.output), m.index+1)
		switch {
		case m.want == nil:
			out.WriteString("was not expected:\n")
		case !m.got:
			fmt.Fprintf(&out, "did not arrive (%s):\n", m.place())
		default:
			fmt.Fprintf(&out, "differs (%s):\n", m.place())
		}
		for _, d := range m.differences {
			show(screen.Red, "- want", d.want)
			show(screen.Green, "+ got ", d.got)
			if d.want != nil && d.got != nil && lookAlike(d.want.value, d.got.value) {
				fmt.Fprintf(&out, "      their accents are encoded differently: %+q and %+q\n", d.want.value.Text(), d.got.value.Text())
			}
		}
	}
	return out.String()
}

// place says where the expected event is written.
func (m mismatch) place() string {
	if m.recorded {
		return screen.Safe(fmt.Sprintf("%s:%d", m.want.Pos.File, m.want.Pos.Line))
	}
	return fmt.Sprintf("line %d", m.want.Pos.Line)
}

func lookAlike(a, b event.Value) bool {
	return norm.NFC.String(string(a.AppendJSON(nil))) == norm.NFC.String(string(b.AppendJSON(nil)))
}

// Errors returns what is wrong with the file or its config, beside the source lines. A config's
// warnings are left to `sluice check`.
func (s *Suite) Errors(colour screen.Colour) string {
	var shown plugin.Problems
	for _, p := range s.Problems.Sorted() {
		if p.Severity == plugin.SeverityError || p.File == s.Path {
			shown = append(shown, p)
		}
	}
	var out strings.Builder
	config.Render(&out, shown, s.Sources, bool(colour))
	return out.String()
}

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string      `xml:"name,attr"`
	Class   string      `xml:"classname,attr"`
	File    string      `xml:"file,attr"`
	Line    int         `xml:"line,attr,omitempty"`
	Time    string      `xml:"time,attr,omitempty"`
	Failure *junitCause `xml:"failure"`
	Error   *junitCause `xml:"error"`
}

type junitCause struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit returns the outcomes as the XML that CI servers read. A broken file is a test with an error.
func JUnit(suites []*Suite) ([]byte, error) {
	var all struct {
		XMLName xml.Name `xml:"testsuites"`
		junitCounts
		Suites []junitSuite `xml:"testsuite"`
	}
	for _, s := range suites {
		suite := junitSuite{Name: s.Path}
		if s.Problems.Errors() > 0 {
			suite.Errors++
			suite.Cases = append(suite.Cases, junitCase{Name: "load", Class: s.Path, File: s.Path, Error: &junitCause{"the file or its config has errors", s.Errors(false)}})
		}
		for _, r := range s.Results {
			c := junitCase{Name: r.Name, Class: s.Path, File: s.Path, Line: r.Pos.Line, Time: fmt.Sprintf("%.3f", r.Time.Seconds())}
			if r.Err != nil {
				c.Error, suite.Errors = &junitCause{"the test could not run", r.Explain(false)}, suite.Errors+1
			} else if r.Failed() {
				c.Failure, suite.Failures = &junitCause{"the events differ", r.Explain(false)}, suite.Failures+1
			}
			suite.Cases = append(suite.Cases, c)
		}
		suite.Tests = len(suite.Cases)
		all.junitCounts = junitCounts{all.Tests + suite.Tests, all.Failures + suite.Failures, all.Errors + suite.Errors}
		all.Suites = append(all.Suites, suite)
	}
	text, err := xml.MarshalIndent(all, "", "  ")
	return fmt.Appendf(nil, "%s%s\n", xml.Header, text), err
}
