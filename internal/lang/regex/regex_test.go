package regex

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
)

func mustCompile(t testing.TB, pattern string) *Regexp {
	t.Helper()
	re, err := Compile(pattern, Options{})
	if err != nil {
		t.Fatalf("%#q: %v", pattern, err)
	}
	return re
}

// want is the text of each group joined by |, with ~ for an unset group; or "none".
type matchCase struct{ pattern, subject, want string }

// matchCases are also put to Joni by the services tests.
var matchCases = []matchCase{
	{``, "abc", ""},
	{`ab|abc`, "abcd", "ab"},
	{`(\d+)(?=ms)`, "3s 45ms", "45|45"},
	{`\b(?!skip)[a-z]+\b`, "skipper keeper", "keeper"},
	{`(?<![\d-])\d+`, "-15 30", "30"},
	{`(?<=usd|euro)\d+`, "yen4 euro12", "12"},
	{`(?<!a|bc)x.`, "ax1 bcx2 cx3", "x3"},
	{`(?<=é.)x`, "é東x", "x"},
	{`(?=(.+))\w+`, "aa bb", "aa|aa bb"},
	{`^(?>ab|a)b$`, "ab", "none"},
	{`a*+a`, "aaa", "none"},
	{`a{1,2}+`, "aaaaa", "aaaaa"},
	{`xa{2}?`, "xa", "x"},
	{`<(.+?)>(\d{2,4}?)`, "<x><y>12345", "<x><y>12|x><y|12"},
	{`x{,2}`, "xxx", "xx"},
	{`a{b}{,}{`, "a{b}{,}{", "a{b}{,}{"},
	{`a.?*c`, "abbbc", "abbbc"},
	{`(?i:get) /A`, "GeT /a GeT /A", "GeT /A"},
	{`a(?i)b|c`, "C aC", "aC"},
	{`(?i)école привет`, "ÉCOLE ПРИВЕТ", "ÉCOLE ПРИВЕТ"},
	{`(?i)straße`, "STRASSE", "STRASSE"},
	{`(?i)[^a-c]`, "ABd", "d"},
	{`(?i)\Wk`, "kk \u212a", " \u212a"},
	{`a.*`, "ab\nc", "ab"},
	{`(?m)a.*`, "ab\nc", "ab\nc"},
	{"(?x) a + # many\n [ ] b(?#c)", "aa b", "aa b"},
	{`^\d+$`, "abc\n123\ndef", "123"},
	{`\n^`, "a\n", "none"},
	{`\d\Z`, "1\n2\n", "2"},
	{`\A\d\z`, "1\n", "none"},
	{`\w+`, "éa", "a"},
	{`\b\w+\b`, "café au", "au"},
	{`(?a)\b\w+\b`, "café", "caf"},
	{`(?u)\w+`, "café", "café"},
	{`\S+`, "a\u00a0b\vc", "a\u00a0b"},
	{`\h+`, "zz0aF9g", "0aF9"},
	{`[[:alpha:]]+`, "1żółw2", "żółw"},
	{`\p{Lu}\p{^Lu}\p{Han}\P{Han}\p{ lowercase-letter }`, "Ém東1a", "Ém東1a"},
	{`[a-z&&[^aeiou]]+`, "aestrong", "str"},
	{`[]\[\w-]+`, " a-[b] ", "a-[b]"},
	{`[a-c-e]+`, "db-e", "b-e"},
	{`\x41\011\e\cA\xC3\xA9\x{6771}[\b]`, "A\t\x1b\x01é東\b", "A\t\x1b\x01é東\b"},
	{`(\w)\1`, "balloon", "ll|l"},
	{`(?i)(é)\k<-1>`, "éÉ", "éÉ|é"},
	{`(a)?\1b`, "b", "none"},
	{`(?:(?<n>a)|(?<n>b))\k<n>`, "abb", "bb|~|b"},
	{`(\w)=(?<v>\w)`, "k=v", "k=v|v"},
	{`(?<o>\d+)\.\g<o>`, "10.25", "10.25|25"},
	{`(?<p>\((?:[^()]|\g<p>)*\))`, "f(a(b)c) d", "(a(b)c)|(a(b)c)"},
	{`a\g<0>?b`, "aaabb", "aabb"},
	{`(?<d>\d){0}x\g<d>`, "x7", "x7|7"},
	{`^(<)?\w+(?(1)>|;)$`, "<a;\nb;", "b;|~"},
	{`/\*(?~\*/)\*/`, "/* a */ b */", "/* a */"},
	{`pin=\K\d+`, "pin=12", "12"},
	{`a\Rb\Rc`, "a\r\nb\u2028c", "a\r\nb\u2028c"},
	{`a\X\d`, strings.Repeat("ab ", 30) + "ab1", "ab1"},
	{`\X`, "e\u0301a", "e\u0301"},
	{`\X`, "👩‍👩‍👧x", "👩‍👩‍👧"},
	{`\X`, "🇩🇪🇫🇷", "🇩🇪"},
	{`(?:(a)|b)*`, "ab", "ab|a"},
	{`(a*)*`, "aab", "aa|"},
	{`(a*)+`, "b", "|"},
	{`(?=(\w){2,})*`, "ab", "|b"},
	{`(?:\S(?:[^\d\n]b|a?.??a{,2}){2})\B`, "ż-aaaab", "ż-aaaa"},
	{`(?:|a)*b`, "aab", "aab"},
	{`"(?:[^\\"]|\\.)*"`, `x "a\"b" "c"`, `"a\"b"`},
	{`(.*)(.)$`, "aé", "aé|a|é"},
}

func groupsText(m *Matcher, s string) string {
	if ok, err := m.Find(s, 0); err != nil {
		return err.Error()
	} else if !ok {
		return "none"
	}
	var texts []string
	for i := range m.prog.groups {
		if start, end := m.Group(i); start >= 0 {
			texts = append(texts, s[start:end])
		} else {
			texts = append(texts, "~")
		}
	}
	return strings.Join(texts, "|")
}

func TestMatch(t *testing.T) {
	beyondJoni := []matchCase{
		{`\u00e9\u{1F600}[\u0041-\u0043]`, "é😀B", "é😀B"}, // Ruby rewrites these before Joni sees them
		{`(?i)[^é]`, "Éa", "a"},                          // Joni does not fold Latin-1 letters in a class
		{`(?~a+)`, "ba", "b"},                            // Joni lets one a through
		{`^.{3}$`, "\xff\xe6\x9d", "\xff\xe6\x9d"},
		{`[^a]+\b`, "\xc3 b", "\xc3 b"},
		{`(.*)(.)`, "é\xa9", "é\xa9|é|\xa9"},
		{`\uFFFD`, "é\xa9", "\xa9"},
		{`(.)\1`, "\xc3é", "none"},
	}
	for _, c := range slices.Concat(matchCases, beyondJoni) {
		if got := groupsText(mustCompile(t, c.pattern).NewMatcher(), c.subject); got != c.want {
			t.Errorf("%#q on %q: got %q, want %q", c.pattern, c.subject, got, c.want)
		}
	}
}

func TestFindFrom(t *testing.T) {
	for _, c := range []struct {
		pattern, subject string
		from             int
		want             string
	}{
		{`a`, "aba", 1, "(2,3)"},
		{`\Gb`, "abb", 1, "(1,2)"},
		{`\Gb`, "aab", 1, "none"},
		{`\Ab`, "ab", 1, "none"},
		{`^b`, "ab\nb", 1, "(3,4)"},
		{`(?<=a)b`, "ab", 1, "(1,2)"},
		{`.`, "éa", 1, "(2,3)"},
		{``, "a", 1, "(1,1)"},
		{``, "a", 2, "none"},
	} {
		if got := describe(mustCompile(t, c.pattern).NewMatcher(), c.subject, c.from); got != c.want {
			t.Errorf("%#q on %q from %d: got %s, want %s", c.pattern, c.subject, c.from, got, c.want)
		}
	}
}

func TestSyntaxErrors(t *testing.T) {
	for _, c := range []struct {
		pattern string
		offset  int
		msg     string
	}{
		{`a(b`, 1, "unmatched parenthesis"},
		{`ab)`, 2, "unmatched close"},
		{`a[b`, 1, "premature end"},
		{`[]`, 0, "empty char-class"},
		{`[z-a]`, 3, "empty range"},
		{`[\w-a]`, 3, "range specifier"},
		{`[[:vowel:]]`, 1, "POSIX"},
		{`a|*`, 2, "target of repeat"},
		{`a{100001}`, 1, "too big"},
		{`a\`, 1, "end pattern at escape"},
		{`\xE9`, 0, "multibyte"},
		{`\u12`, 0, "Unicode escape"},
		{"a\xff", 1, "UTF-8"},
		{`(?s)`, 0, "undefined group option"},
		{`(?<1a>x)`, 0, "group name"},
		{`x(?<=a+)`, 1, "look-behind"},
		{`\p{Nope}`, 0, "Nope"},
		{`(a)\2`, 3, "no group 2"},
		{`(?<n>a)\1`, 7, "numbered backref"},
		{`\k<n>`, 0, "undefined name <n>"},
		{`(?<n>a)\k<n+1>`, 7, "not supported"},
		{`(?<n>a\g<n>)`, 0, "never ending recursion"},
		{`(?<n>\g<n>a|b)`, 0, "never ending recursion"},
		{strings.Repeat("(", 5000), 1000, "nested"},
		{`x(?:(?:ab){1000}){1000}`, 1, "too large"},
		{`(?:(?:(?:){9999}){9999}){9999}`, 3, "too large"},
	} {
		_, err := Compile(c.pattern, Options{})
		var syntax *SyntaxError
		if !errors.As(err, &syntax) || syntax.Offset != c.offset || !strings.Contains(syntax.Msg, c.msg) {
			t.Errorf("%#.40q: got %v, want %q at %d", c.pattern, err, c.msg, c.offset)
		}
	}
}

func TestGroupNames(t *testing.T) {
	got := mustCompile(t, `(?<[a][b]>x)(y)(?<@k.x-y:int>z)(?'n'.)(?<n>.)`).GroupNames()
	if want := []string{"", "[a][b]", "@k.x-y:int", "n", "n"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestQuote(t *testing.T) {
	text := "é"
	for c := range rune(128) {
		text += string(c)
	}
	re, err := Compile(Quote(text), Options{Extended: true})
	if err != nil {
		t.Fatal(err)
	}
	if got := groupsText(re.NewMatcher(), "x"+text); got != text {
		t.Errorf("got %q", got)
	}
}

func TestRequiredLiterals(t *testing.T) {
	for pattern, want := range map[string][][]string{
		`(Firefox|Opera)/(\d+)`:        {{"opera/", "firefox/"}},
		`(?i)Android.*Mobile`:          {{"android"}, {"mobile"}},
		`[Bb]ots?\b`:                   {{"bot"}},
		`(?:ab\d+|xyz)+É`:              {{"É"}, {"ab", "xyz"}},
		`(?i)ok`:                       {{"ok", "o\u212a"}},
		`; ?(A\d|Bravo\d)`:             {{";a", "; a", ";bra", "; bra"}, {"a"}},
		`x {1,2}y`:                     {{"x y", "x  y"}},
		`(?:iPhone.*bot|Crawler.*pad)`: {{"iphone", "crawler"}, {"bot", "crawler"}, {"pad", "iphone"}},
		`a|\d+`:                        nil,
		`(?!no)(?:yes)*`:               nil,
	} {
		if got := mustCompile(t, pattern).RequiredLiterals(); !reflect.DeepEqual(got, want) {
			t.Errorf("%#q: got %q, want %q", pattern, got, want)
		}
	}
}

func TestConcurrentUse(t *testing.T) {
	const pattern = `[ab]+a.{6}\d`
	shared := mustCompile(t, pattern)
	plain, _ := compile(pattern, Options{}, false)
	var wg sync.WaitGroup
	for seed := range uint64(4) {
		wg.Go(func() {
			c := newCaseMaker(seed)
			for range 300 {
				s := c.subject(100)
				got, _ := shared.MatchString(s)
				if want, _ := plain.MatchString(s); got != want {
					t.Errorf("%q: got %v", s, got)
				}
			}
		})
	}
	wg.Wait()
}
