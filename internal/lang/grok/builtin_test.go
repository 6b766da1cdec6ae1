package grok

import (
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/lang/regex"
)

func TestEveryPatternCompiles(t *testing.T) {
	for naming, want := range []int{Legacy: 317, ECS: 361} {
		l := NewLibrary(Naming(naming))
		if got := len(l.Names()); got != want {
			t.Errorf("naming %d has %d patterns, want %d", naming, got, want)
		}
		for _, name := range l.Names() {
			p, problems := l.Compile("%{"+name+"}", true)
			if len(problems) > 0 {
				t.Errorf("%s: %+v", name, problems)
			} else if p.Regexp.NumGroups() != len(p.Captures) {
				t.Errorf("%s has %d groups for %d captures", name, p.Regexp.NumGroups(), len(p.Captures))
			}
		}
	}
}

func TestRulesAreDefinedOnceAndUsed(t *testing.T) {
	uses := regexp.MustCompile(`\{([a-z]\w*)[ }]`)
	defined, used := [2]map[string]bool{{}, {}}, map[string]bool{}
	eachRule(func(name string, naming Naming, r rule) {
		if defined[naming][name] {
			t.Errorf("%s is defined twice", name)
		}
		defined[naming][name] = true
		for _, use := range uses.FindAllStringSubmatch(r.body, -1) {
			used[use[1]] = true
		}
	})
	for _, names := range defined {
		for name := range names {
			if isFragment(name) && !used[name] {
				t.Errorf("nothing uses %s", name)
			}
		}
	}
}

func TestNotation(t *testing.T) {
	r := rule{namespace: "n.s", body: ` \({A}([(\]{x]{2}){B old -|.new:int}
		{h16 _ a.b}{legacy: {C c}}
		& {ecs:(?=\})}
		> x
		| y`}
	for naming, want := range []string{
		Legacy: `\(%{A}(?:[(\]{x]{2})%{B:old} (?:\h{1,4}) %{C:c}\tx|y`,
		ECS:    `\(%{A}(?:[(\]{x]{2})(?:-|%{B:[n][s][new]:int}) (?<[a][b]>\h{1,4})(?=\})\tx|y`,
	} {
		if got := r.render(Naming(naming)); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

// TestTextAccepted gives, for each text, the first part of it that the pattern matches.
func TestTextAccepted(t *testing.T) {
	for name, cases := range map[string][][2]string{
		"NUMBER":       {{"x-1.50.2", "-1.50"}, {".5", ".5"}, {"7.", "7"}, {"--1", ""}},
		"POSINT":       {{"0 07 70", "70"}},
		"BASE16FLOAT":  {{"0xA.8 ", "0xA.8"}},
		"QS":           {{`a "b\"c" "d"`, `"b\"c"`}, {`\"a" `, ""}, {"''", "''"}, {"`a\nb`", "`a\nb`"}},
		"IPV4":         {{"192.0.2.255.", "192.0.2.255"}, {"010.001.2.3", "010.001.2.3"}, {"192.0.2.256", ""}, {"1192.0.2.1", ""}},
		"IPV6":         {{"::", "::"}, {"2001:db8::1/64", "2001:db8::1"}, {"fe80::1%eth0 up", "fe80::1%eth0 up"}, {"1:2:3:4:5:6:7:8:9", "1:2:3:4:5:6:7:8"}, {"1:2:3:4:5:6:192.0.2.1", "1:2:3:4:5:6:192.0.2.1"}, {"::ffff:192.0.2.1", "::ffff:192"}, {"10:20:30", ""}},
		"HOSTPORT":     {{"a-1.example.org.:80", "a-1.example.org.:80"}, {"::192.0.2.1:80", "::192.0.2.1:80"}},
		"MAC":          {{"0000.5e00.5301", "0000.5e00.5301"}, {"00-00-5E-00-53:01", ""}},
		"PATH":         {{"in /srv/café//x y", "/srv/café//x"}, {`C:\a b\c?`, `C:\a b\c`}},
		"URI":          {{"see ftp://u:p@example.org/a;b?c=[1] ok", "ftp://u:p@example.org/a;b?c=[1]"}},
		"MONTH":        {{"Mär", "Mär"}, {"dezember", "dezember"}, {"Sept JAN", ""}},
		"MONTHNUM":     {{"12", "1"}, {"09", "09"}},
		"MONTHDAY":     {{"31", "31"}, {"32", "3"}},
		"SECOND":       {{"60", "6"}, {"59,25", "59,25"}},
		"TIME":         {{"23:59:60.5", "23:59:60.5"}, {"24:00:00", "4:00:00"}, {"10:20:304", ""}},
		"LOGLEVEL":     {{"warning", "warning"}, {"INF", "INF"}, {"wARN", ""}},
		"CISCO_ACTION": {{"denied by ACL", "denied"}},
	} {
		for _, c := range cases {
			want := "v=" + c[1]
			if c[1] == "" {
				want = noMatch
			}
			for _, naming := range []Naming{Legacy, ECS} {
				if got := parse(t, NewLibrary(naming), "%{"+name+":v}", c[0]); got != want {
					t.Errorf("%s on %q: got %q, want %q", name, c[0], got, want)
				}
			}
		}
	}
}

// TestFormats reads paragraphs of a pattern's name, a log line, and its fields in each naming
// that has the pattern.
func TestFormats(t *testing.T) {
	data, err := os.ReadFile("testdata/formats.txt")
	if err != nil {
		t.Fatal(err)
	}
	namings := map[string]Naming{"legacy": Legacy, "ecs": ECS}
	for paragraph := range strings.SplitSeq(strings.TrimSpace(string(data)), "\n\n") {
		lines := strings.Split(paragraph, "\n")
		for _, expectation := range lines[2:] {
			naming, want, _ := strings.Cut(expectation, ": ")
			if got := parse(t, NewLibrary(namings[naming]), "%{"+lines[0]+"}", lines[1]); got != want {
				t.Errorf("%s, %s:\ngot  %s\nwant %s", lines[0], naming, got, want)
			}
		}
	}
}

// A Matcher that has been used often runs the one-pass automaton, and a new one backtracks.
func TestFormatsMatchAlikeWhenBusy(t *testing.T) {
	data, err := os.ReadFile("testdata/formats.txt")
	if err != nil {
		t.Fatal(err)
	}
	r := rand.New(rand.NewPCG(1, 2))
	for paragraph := range strings.SplitSeq(strings.TrimSpace(string(data)), "\n\n") {
		lines := strings.Split(paragraph, "\n")
		for _, naming := range []Naming{Legacy, ECS} {
			p, _ := NewLibrary(naming).Compile("%{"+lines[0]+"}", true)
			if p == nil {
				continue
			}
			busy := p.Regexp.NewMatcher()
			for i := range 400 {
				line := lines[1]
				if i >= 250 {
					at, from := r.IntN(len(line)), r.IntN(len(line))
					line = line[:at] + line[from:min(from+r.IntN(3), len(line))] + line[min(at+r.IntN(3), len(line)):]
				}
				fresh := p.Regexp.NewMatcher()
				got, _ := busy.Find(line, 0)
				want, _ := fresh.Find(line, 0)
				if got != want || got && !slices.Equal(groups(busy), groups(fresh)) {
					t.Fatalf("%s on %q: got %v, want %v", lines[0], line, groups(busy), groups(fresh))
				}
			}
		}
	}
}

func groups(m *regex.Matcher) (bounds []int) {
	for i := range len(m.Bounds()) / 2 {
		start, end := m.Group(i)
		bounds = append(bounds, start, end)
	}
	return bounds
}

func BenchmarkCompile(b *testing.B) {
	for b.Loop() {
		x := expander{library: NewLibrary(ECS), namedOnly: true}
		x.expand("%{COMBINEDAPACHELOG}", origin{})
		if _, err := regex.Compile(string(x.out), regex.Options{DotAll: true}); err != nil {
			b.Fatal(err)
		}
	}
}
