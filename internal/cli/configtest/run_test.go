package configtest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/plugins/all"
)

const head = "config: p.conf\nsettings: {pipeline.ecs_compatibility: disabled}\ntests:\n"

// run returns the outcome of a file of tests for a config that only drops, and the file afterwards.
func run(t *testing.T, update bool, text string) (*Suite, string) {
	dir := t.TempDir()
	path := filepath.Join(dir, "p.test.yaml")
	for name, text := range map[string]string{path: text, filepath.Join(dir, "p.conf"): `input { stdin { } } filter { if [drop] { drop { } } } output { stdout { } }`} {
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	s := (&Runner{Catalog: all.Catalog(), Update: update}).Run(path)
	after, _ := os.ReadFile(path)
	return s, string(after)
}

func TestEventsAreComparedFieldByField(t *testing.T) {
	for _, c := range [][3]string{
		{`{a: {b: 1}}`, `{"[a][b]": 1}`, ""},
		{`{"[a][b]": 1, "@metadata": {m: 1}}`, `{a: <any>, c: <absent>}`, ""},
		{`{"@timestamp": "2024-03-01T10:00:00+01:00"}`, `{"@timestamp": "2024-03-01T09:00:00Z"}`, ""},
		{`{"@timestamp": "2024-03-01T09:00:00Z"}`, `{}`, `+ got [@timestamp] "2024-03-01T09:00:00.000Z"`},
		{`{host: elsewhere.test}`, `{}`, `+ got [host] "elsewhere.test"`},
		{`{"@metadata": {m: 1}}`, `{"@metadata": {m: 2}}`, `- want [@metadata][m] 2 + got [@metadata][m] 1`},
		{`{a: é}`, `{a: "e\u0301"}`, "- want [a] \"e\u0301\" + got [a] \"é\" " + `their accents are encoded differently: "e\u0301" and "\u00e9"`},
		{`{a: 1}`, `{a: "1"}`, `- want [a] "1" + got [a] 1`},
		{`{a: [1.0]}`, `{a: [1]}`, `- want [a] [1] + got [a] [1.0]`},
		{`{a: null}`, `{a: <absent>, b: <any>}`, `- want [a] "<absent>" + got [a] null - want [b] "<any>"`},
		{`{a: "\e\x9b"}`, `{}`, `+ got [a] "\u001B\u009b"`},
	} {
		s, _ := run(t, false, head+"- events: ["+c[0]+"]\n  expect: {stdout: ["+c[1]+"]}")
		_, got, _ := strings.Cut(s.Results[0].Explain(false), "\n")
		if got = strings.Join(strings.Fields(got), " "); !strings.EqualFold(got, c[2]) || s.Results[0].Failed() != (c[2] != "") {
			t.Errorf("%s against %s: %s", c[0], c[1], got)
		}
	}
}

func TestASettingWithNoValueKeepsItsDefault(t *testing.T) {
	s, _ := run(t, false, "config: p.conf\nsettings:\n  pipeline:\n    workers:\n  queue:\ntests:\n- events: [{drop: 1}]\n  expect: {stdout: []}")
	if len(s.Results) != 1 || s.Results[0].Failed() {
		t.Errorf("%+v", s)
	}
}

func TestUpdateKeepsAllButTheExpectations(t *testing.T) {
	const before = `# top
  -   events: [{a: 1, b: 2}, {n: 1}, {c: 3}]   # odd spacing
      expect:
        # the only output
        stdout:
          - a: 0 # changes
            # about b
            b: 2
            gone: x # was here
          - {c: 3}

  # between
  - expect: {stdout: [{drop: 1}]}
    events: [{drop: 1}]
  - lines: |
      # not a comment
  - events:
    - {drop: 1}
# end
`
	const after = `# top
  -   events: [{a: 1, b: 2}, {n: 1}, {c: 3}]   # odd spacing
      expect:
        # was here
        # the only output
        stdout:
          - a: 1 # changes
            # about b
            b: 2
          - n: 1
          - {c: 3}

  # between
  - expect: {stdout: []}
    events: [{drop: 1}]
  - lines: |
      # not a comment
    expect:
      stdout:
        - message: '# not a comment'
  - events:
    - {drop: 1}
    expect: nothing
# end
`
	for _, saved := range []func(string) string{
		func(s string) string { return s }, func(s string) string { return "\uFEFF" + strings.ReplaceAll(s, "\n", "\r\n") },
	} {
		s, got := run(t, true, saved(head+before))
		if got != saved(head+after) {
			t.Errorf("%s%s", s.Errors(false), got)
		}
		for _, r := range s.Results {
			if r.Failed() || !r.Updated {
				t.Errorf("%+v", r)
			}
		}
	}
}

func TestUpdateLeavesWhatItCannotRewrite(t *testing.T) {
	for _, text := range []string{
		"- {lines: a, expect: nothing}\n",
		"- lines: a\n  expect: &e {stdout: []}\n",
		"- &t\n  lines: a\n  expect: {stdout: [{message: a}]}\n- <<: *t\n  lines: b\n",
	} {
		if s, after := run(t, true, head+text); after != head+text || !strings.Contains(s.Errors(false), "cannot update") {
			t.Errorf("%s%s", s.Errors(false), after)
		}
	}
}

func FuzzAnUpdatedTestPasses(f *testing.F) {
	for _, text := range []string{"", "007", "1.10", "true", "~", "<<", "a: b # c", " a\n\nb ", "“q”", "\u00a0x", "[a]", "<absent>", "0o7", "\x1b\u2028", "- x"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var quoted strings.Builder
		for _, r := range text {
			fmt.Fprintf(&quoted, `\U%08x`, r)
		}
		q := `"` + quoted.String() + `"`
		s, after := run(t, true, head+"- events: [{v: "+q+", o: {? "+q+" : [1.5, 1.0e+20, {k: "+q+"}, {}, [], null]}, l: ["+q+"]}]\n")
		if s.Problems.Errors() > 0 || s.Results[0].Failed() {
			t.Errorf("%s%+v\n%s", s.Errors(false), s.Results, after)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add(head + "- {lines: [a], ignore: x, expect: {stdout: [{a: 1}]}}")
	f.Fuzz(func(t *testing.T, text string) {
		if file, problems := parse("t.yaml", text, false); problems.Errors() == 0 && (!file.tests[0].asserts || len(file.tests[0].feed) == 0) {
			t.Error("a test that checks nothing was accepted")
		}
	})
}
