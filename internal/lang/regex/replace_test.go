package regex

import (
	"slices"
	"testing"
)

func TestReplaceAll(t *testing.T) {
	for _, c := range []struct{ pattern, subject, template, want string }{
		{`(\w)\1`, "balloon", `<\1>`, "ba<l><o>n"},
		{`b`, "abc", "[\\0\\&\\`\\'\\\\\\n\\7]\\", `a[bbac\\n]\c`},
		{`(?<n>a)|(?<n>b)`, "ab", `\k<n>\1.`, "a.b."},
		{`(a)(x)?`, "a", `\+\+`, "aa"},
		{`x*`, "axxbé", "-", "-a--b-é-"},
		{`^`, "a\nb\n", "> ", "> a\n> b\n"},
		{`$`, "a\nb\n", ";", "a;\nb;\n;"},
		{`\b`, "né à", "|", "|né| |à|"},
		{`\G `, "  a b", "_", "__a b"},
		{`pin=\K\d+`, "pin=12 n=5", "*", "pin=* n=5"},
		{`(?<=\d)(?=(\d{3})+\b)`, "1234567", ",", "1,234,567"},
		{`.`, "a", "", ""},
	} {
		re := mustCompile(t, c.pattern)
		got, changed, err := re.NewMatcher().ReplaceAll([]byte("!"), c.subject, ParseReplacement(re, c.template))
		if string(got) != "!"+c.want || !changed || err != nil {
			t.Errorf("%#q on %q: got %q, %v, %v; want %q", c.pattern, c.subject, got, changed, err, c.want)
		}
	}
}

func TestReplaceAllWithoutMatch(t *testing.T) {
	re := mustCompile(t, `x`)
	got, changed, err := re.NewMatcher().ReplaceAll([]byte("!"), "abc", ParseReplacement(re, "y"))
	if string(got) != "!" || changed || err != nil {
		t.Errorf("got %q, %v, %v", got, changed, err)
	}
}

func TestReplacementNamesUnknownGroup(t *testing.T) {
	re := mustCompile(t, `(?<n>x)`)
	if ParseReplacement(re, `\k<m>`).Err() == nil || ParseReplacement(re, `\k<n>`).Err() != nil {
		t.Error(`only \k<m> should be an error`)
	}
}

func TestSplit(t *testing.T) {
	for _, c := range []struct {
		pattern, subject string
		limit            int
		want             []string
	}{
		{`,`, ",a,,b,,", 0, []string{"", "a", "", "b"}},
		{`,`, "a,,", -1, []string{"a", "", ""}},
		{`,`, "a,b,c", 2, []string{"a", "b,c"}},
		{`,`, "a,b", 1, []string{"a,b"}},
		{`,`, "", -1, nil},
		{``, "aéb", 0, []string{"a", "é", "b"}},
		{``, "ab", -1, []string{"a", "b", ""}},
		{`\s*`, "hi mom", 0, []string{"h", "i", "m", "o", "m"}},
		{`(-)|(,)`, "a-b,c", 0, []string{"a", "-", "b", ",", "c"}},
		{`(?=b)`, "abab", 0, []string{"a", "ba", "b"}},
	} {
		got, err := mustCompile(t, c.pattern).NewMatcher().Split(c.subject, c.limit)
		if !slices.Equal(got, c.want) || err != nil {
			t.Errorf("%#q on %q, limit %d: got %q, %v; want %q", c.pattern, c.subject, c.limit, got, err, c.want)
		}
	}
}
