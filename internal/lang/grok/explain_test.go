package grok

import (
	"fmt"
	"strings"
	"testing"
)

func TestExplain(t *testing.T) {
	for _, c := range []struct{ pattern, text, want string }{
		{`%{IP:ip} (?:a|b)+ \[%{INT:n}\]`, "192.0.2.1 ab [x]", `%{IP:ip} (?:a|b)+ \[ | 192.0.2.1 ab [ | %{INT:n} in []`},
		{`\x41{2}[)]é!`, "AA)é?", `\x41{2}[)]é | AA)é | ! in []`},
		{`a|b`, "c", ` |  | a|b in []`},
		{`%{COMBINEDAPACHELOG}`, `192.0.2.1 - - [01/Mar/2024:10:05:03 +0100] "GET / HTTP/1.1" OK 5 "-" "-"`,
			` | 192.0.2.1 - - [01/Mar/2024:10:05:03 +0100] "GET / HTTP/1.1"  | `},
	} {
		p := NewLibrary(Legacy).Explain(c.pattern, c.text)
		if got := fmt.Sprintf("%s | %s | %s in %v", c.pattern[:p.Matched], c.text[p.Start:p.End], p.Stuck, p.Within); !strings.HasPrefix(got, c.want) {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}

func FuzzExplain(f *testing.F) {
	f.Add(`%{WORD:w} (a[)]\p{L}{1,2}`, "x y")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		if p := NewLibrary(ECS).Explain(pattern, text); p.Matched > len(pattern) || p.End > len(text) {
			t.Fatalf("%+v", p)
		}
	})
}
