package grok

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// parse returns the captures that took part in the match, as field=text or field:type=text.
func parse(t testing.TB, l *Library, pattern, line string) string {
	t.Helper()
	p, problems := l.Compile(pattern, true)
	if p == nil {
		t.Fatalf("%s: %+v", pattern, problems)
	}
	m := p.Regexp.NewMatcher()
	if ok, err := m.Find(line, 0); !ok {
		return fmt.Sprint("no match, error ", err)
	}
	var fields []string
	for _, c := range p.Captures {
		if start, end := m.Group(c.Group); start < end {
			fields = append(fields, c.Field+[...]string{Text: "", Int: ":int", Float: ":float"}[c.Type]+"="+line[start:end])
		}
	}
	return strings.Join(fields, " | ")
}

const noMatch = "no match, error <nil>"

func withDefinitions(text string) *Library {
	l := NewLibrary(Legacy)
	l.Add(ParseFile("mine", text)...)
	return l
}

func TestExpansion(t *testing.T) {
	l := withDefinitions("SIDE port|aft\nBASE10NUM [xiv]+\noctet z")
	for _, c := range [][3]string{
		{`%{WORD:a} %{INT:[b][c]:int} %{INT:@d.e-f:float}`, "x 1 2", "a=x | [b][c]:int=1 | @d.e-f:float=2"},
		{`<%{SIDE}>(?<[a][b]>.+)`, "<aft>x\ny", "[a][b]=x\ny"},
		{`<%{SIDE}>`, "aft>", noMatch},
		{`%{NUMBER:n}`, "12 xii", "n=xii"},
		{`%{IPV6:ip} %{octet:z}`, "::1.2.3.4 z", "ip=::1.2.3.4 | z=z"},
		{`%{SKU:a=[A-Z]{2}\d\}?} %{SKU:b}`, "QZ1} AB2", "a=QZ1} | b=AB2"},
		{`%{INT:n}% %\{x\} %{} %{y`, "5% %{x} %{} %{y", "n=5"},
		{`%{WORD:a b} %{WORD:} %{INT:n:long}`, "x y 1", "a=x | n=1"},
		{`%{INT:n:int} %{WORD:w} %{INT:n:int}`, "1 x 2", "n:int=1 | n=2 | w=x"},
		{`(?<n:int>\d)(?<N:n:int>\d)`, "12", "int=1 | n:int=2"},
	} {
		if got := parse(t, l, c[0], c[1]); got != c[2] {
			t.Errorf("%s on %q: got %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func TestProblems(t *testing.T) {
	text := "A a%{B}\nB b%{A}\nOPEN ab[c\nLEFT x(%{WORD}\nRIGHT x)y\nTYPO ..%{GREEDYDAT}\nX0 x\n"
	for i := range 40 {
		text += fmt.Sprintf("X%d %%{X%d}%%{X%[2]d}\n", i+1, i)
	}
	l := withDefinitions(text + "BIG " + strings.Repeat("x", maxExpanded/2))
	for _, c := range []struct {
		pattern string
		kind    Kind
		place   string
		says    string
	}{
		{"ab %{word}", Unknown, "3", `did you mean "WORD"`},
		{"%{TYPO}", Unknown, "TYPO 2", `did you mean "GREEDYDATA"`},
		{"%{URIQUERY}", Unknown, "0", "ecs_compatibility"},
		{"%{quad}", Unknown, "0", "quad"},
		{"%{A}", Invalid, "B 1", "A > B > A"},
		{"%{S=.%{S}}", Invalid, "5", "S > S"},
		{"%{IP} %{OPEN}", Invalid, "OPEN 2", "regular expression"},
		{"%{LEFT} b", Invalid, "LEFT 1", "parenthesis"},
		{"a %{RIGHT}", Invalid, "RIGHT 1", "parenthesis"},
		{"%{IP} a)", Invalid, "7", "regular expression"},
		{"%{X40}", TooLarge, "0", "10000"},
		{"%{BIG}%{BIG}%{BIG}", TooLarge, "0", "MiB"},
		{"%{WORD:naïve}", Suspicious, "0", `"ïve" is ignored`},
		{"%{INT:n:integer}", Suspicious, "0", "int and float"},
	} {
		compiled, problems := l.Compile(c.pattern, true)
		if len(problems) != 1 || (compiled != nil) != (c.kind == Suspicious) {
			t.Errorf("%s: compiled %v, with %+v", c.pattern, compiled != nil, problems)
			continue
		}
		p := problems[0]
		place := fmt.Sprint(p.Offset)
		if p.In != nil {
			place = p.In.Name + " " + place
		}
		if p.Kind != c.kind || place != c.place || !strings.Contains(p.Message+p.Hint, c.says) {
			t.Errorf("%s: got %+v at %s", c.pattern, p, place)
		}
	}
	if _, problems := l.Compile("%{NOPE} %{NADA}", true); len(problems) != 2 {
		t.Errorf("two unknown names gave %+v", problems)
	}
}

func TestEqualPatternsAreShared(t *testing.T) {
	first, _ := NewLibrary(Legacy).Compile("%{NUMBER:n}", true)
	second, _ := NewLibrary(ECS).Compile("%{NUMBER:n}", true)
	other, _ := withDefinitions("BASE10NUM x").Compile("%{NUMBER:n}", true)
	if first != second || first == other {
		t.Errorf("got %p, %p and, for another definition, %p", first, second, other)
	}
}

func TestParseFile(t *testing.T) {
	got := ParseFile("f", "# note\n\n\t A \t a # b \nEMPTY\n  #B b\nC c")
	want := []Definition{{"A", "a # b ", "f", 3, 7}, {"EMPTY", "", "f", 4, 6}, {"C", "c", "f", 6, 3}}
	if !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestFindFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"p/b.grok", "p/a", "p/.hidden", "p/sub/c.grok", "q[1]/d"} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, nil, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range [][3]string{
		{"p", "*", "p/a p/b.grok"},
		{"./p/", "**/*.{grok,txt}", "p/b.grok p/sub/c.grok"},
		{"p", "*.none", ""},
		{"p/a", "*.grok", "p/a"},
		{"p/*", "*.grok", "p/a p/b.grok"},
		{"q[1]", "*", "q[1]/d"},
	} {
		if got, err := FindFiles(c[0], c[1]); err != nil || filepath.ToSlash(strings.Join(got, " ")) != c[2] {
			t.Errorf("%s with %s: got %v and %v, want %s", c[0], c[1], got, err, c[2])
		}
	}
	for _, entry := range []string{"none", "none/*", "p/*.none"} {
		if _, err := FindFiles(entry, "*"); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%s: got %v", entry, err)
		}
	}
}

func FuzzCompile(f *testing.F) {
	f.Add(`%{A:[x][y]:int} (?<n>\d+)%{B=a{2}\}}`, "A %{B}|%{INT:i}\nB b\n# c", "b 12aa}")
	f.Add(`%{A}%{`, "A (%{A}", "")
	f.Fuzz(func(t *testing.T, pattern, file, line string) {
		p, problems := withDefinitions(file).Compile(pattern, len(line)%2 == 0)
		stopped := false
		for _, problem := range problems {
			text := pattern
			if problem.In != nil {
				text = problem.In.Text
			}
			if problem.Offset < 0 || problem.Offset > len(text) {
				t.Fatalf("%+v lies outside %q", problem, text)
			}
			stopped = stopped || problem.Kind != Suspicious
		}
		if stopped != (p == nil) {
			t.Fatalf("compiled %v, with %+v", p != nil, problems)
		}
		if p == nil {
			return
		}
		m := p.Regexp.NewMatcher()
		m.SetStepLimit(100_000)
		_, _ = m.Find(line, 0)
		for _, c := range p.Captures {
			if start, end := m.Group(c.Group); start > end || end > len(line) {
				t.Fatalf("%s spans %d to %d of %q", c.Field, start, end, line)
			}
		}
	})
}
