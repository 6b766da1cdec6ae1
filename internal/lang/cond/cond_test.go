package cond

import (
	"errors"
	"strings"
	"testing"

	"github.com/sluice/sluice/event"
)

func eventOf(t testing.TB, json string) *event.Event {
	t.Helper()
	v, err := new(event.JSONDecoder).Parse(nil, json)
	if err != nil {
		t.Fatal(err)
	}
	return event.FromObject(nil, v.Object(), event.Now())
}

func compile(t testing.TB, text string, o Options) *Condition {
	t.Helper()
	c, notes := Compile(text, o)
	if c == nil {
		t.Fatalf("%s: %+v", text, notes)
	}
	return c
}

const sample = `{"s":"abc","empty":"","no":"false","f":false,"t":true,"nil":null,"zero":0,"n":5,"x":5.5,"five":5.0,
	"digits":"5","list":["abc",5],"none":[],"o":{"k":"v"},"big":9007199254740993,"path":"/api/v2"}`

func TestResults(t *testing.T) {
	e := eventOf(t, sample)
	for want, conditions := range map[bool][]string{
		true: {
			`[s]`, `[zero]`, `[none]`, `[o][k]`, `[list][-1]`, `![missing]`, `0`, `!(![t])`,
			`[s] == "abc"`, `'abc' == [s]`, `[n] == 5`, `[n] == 05`, `[x] == 5.50`, `[missing] != 1`, `[a] == [b]`, `[s] == ["abc", "z"]`, `[none] == []`,
			`[n] < 5.5`, `[five] <= 5`, `4 < [n]`, `[digits] > "399"`, `[big] > 9007199254740992`, `[n] < [x]`, `[@timestamp] >= [@timestamp]`, `1 < 2`,
			`[path] =~ /^\/api/`, `[s] =~ "^a"`, `[n] !~ /5/`, `"abc" =~ /b/`,
			`"b" in [s]`, `"abc" in [list]`, `5 in [list]`, `[n] in ["5", "6"]`, `[digits] in [5, 6]`, `[x] in [5.5, 1]`, `[t] in [true, yes]`,
			`[s] in "xabcx"`, `[s] in [list]`, `[n] in [n]`, `"a" not in [missing]`, `[missing] not in ["", "a"]`,
			`[t] xor [f]`, `[t] nand [f]`, `[f] and [f] or [t]`, `[t] or [f] and [f]`, `[t] or [missing] > 1`, `[s]=="abc"and[n]!=1`, "[f] # why\n or [t] # end",
		},
		false: {
			`[empty]`, `[no]`, `[f]`, `[nil]`, `[missing]`, `[s][k]`, `""`,
			`[digits] == 5`, `[five] == 5`, `[nil] == [missing]`, `[missing] == ""`, `[list] == ["abc", 5]`, `"1" == 1`, `[n] > 5`,
			`[n] =~ /5/`, `[list] =~ /abc/`, `"ab" in [list]`, `"k" in [o]`, `5 in [digits]`, `5 in [n]`, `[s] in ["abc"]`, `[five] in [5, 6]`,
			`[list] in [list]`, `[a] in [b]`, `"b" in "abc"`, `[t] xor [t]`, `[t] nand [t]`, `[f] and [missing] > 1`,
			`[f] and [t] and [t] or [t]`,
		},
	} {
		for _, text := range conditions {
			if got, err := compile(t, text, Options{}).Test(e); got != want || err != nil {
				t.Errorf("%s = %v, %v; want %v", text, got, err, want)
			}
		}
	}
}

func TestFailuresAreFalse(t *testing.T) {
	e := eventOf(t, `{"s":"abc","list":[1],"long":"`+strings.Repeat("a", 5000)+`!"}`)
	for text, want := range map[string]string{
		`[s] > 1`:                     "> cannot compare [s] (string) with a constant integer",
		`!([missing] <= 1)`:           "[missing] (missing)",
		`[missing] > 1 or [s]`:        "missing",
		`[s] xor [@timestamp] > "2"`:  "(timestamp)",
		`[missing] not in [list]`:     "in the list [list]",
		`[long] !~ /^(a|aa)+\1$|b\z/`: "limits.regex_steps",
	} {
		if got, err := compile(t, text, Options{RegexSteps: 100}).Test(e); got || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s = %v, %v; want an error with %q", text, got, err, want)
		}
	}
}

func TestNotes(t *testing.T) {
	unset := func(s string) (string, error) {
		if strings.Contains(s, "${") {
			return "", errors.New("not set")
		}
		return s, nil
	}
	// ¦ marks the place.
	for _, c := range []struct {
		text  string
		class Class
		want  string
	}{
		{`[a] ¦= 1`, Syntax, "not an operator"},
		{`[a] ¦&& [b]`, Syntax, "write and"},
		{`[a] == ¦true`, Syntax, "no true"},
		{`¦status == 1`, Syntax, "[name]"},
		{`[a] == ¦${X}`, Syntax, "inside quotes"},
		{`[a] == ¦“x”`, Syntax, "curly"},
		{"[a]¦\u00a0== 1", Syntax, "non-breaking"},
		{`[a] == ¦"x`, Syntax, "never closed"},
		{"[a] == ¦\"x\n or [b] == \"y\"", Syntax, "never closed"},
		{`¦([a] or [b]`, Syntax, "never closed"},
		{`¦![a] == 1`, Syntax, "parentheses"},
		{`[a] xor [b] ¦and [c]`, Syntax, "parentheses"},
		{`[a] =~ /a/¦i`, Syntax, "(?i)"},
		{`[a] =~ /ab¦)/`, Syntax, "invalid regex"},
		{`[a] ¦== /a/`, Syntax, "=~"},
		{`[a] == ¦09`, Syntax, "octal"},
		{`"a" ¦< 1`, Syntax, "cannot compare"},
		{`[a] and¦`, Syntax, "ends too soon"},
		{`((¦([a])))`, Limit, "limits.nesting"},
		{`[a] in ["a", ¦"${X}"]`, Variable, "not set"},
		{`[a] in ¦["one"]`, Suspicious, "list of one"},
		{`[a] not in ¦[200]`, Suspicious, "list of one"},
		{`[a] == ¦["x", "y"]`, Suspicious, "first item"},
		{`[a] == "x" or ¦"y"`, Suspicious, "constant"},
		{`[a] =~ /^¦${X}/`, Suspicious, "not expanded"},
		{`[a] and [b] and [c] ¦or [d]`, Suspicious, "parentheses"},
	} {
		before, after, _ := strings.Cut(c.text, "¦")
		got, notes := Compile(before+after, Options{MaxNesting: 2, Expand: unset})
		if len(notes) != 1 || notes[0].Class != c.class || notes[0].Offset != len(before) ||
			!strings.Contains(notes[0].Message+notes[0].Hint, c.want) || (got != nil) != (c.class == Suspicious) {
			t.Errorf("%s: got %+v, want %q at %d", c.text, notes, c.want, len(before))
		}
	}
}

func TestEscapesAndVariables(t *testing.T) {
	e := eventOf(t, `{"tab":"a\tb","raw":"a\\tb","env":"prod"}`)
	expand := func(s string) (string, error) { return strings.ReplaceAll(s, "${E}", "prod"), nil }
	for text, o := range map[string]Options{
		`[raw] == "a\tb"`:                            {},
		`[tab] == "a\tb" and [raw] == "a\\tb"`:       {SupportEscapes: true},
		`[env] == "${E}" and [env] in ["${E}", "x"]`: {Expand: expand},
	} {
		if ok, _ := compile(t, text, o).Test(e); !ok {
			t.Errorf("%s is false", text)
		}
	}
}

func TestReads(t *testing.T) {
	var got string
	for _, read := range compile(t, `[a] == 1 or [no] or [no] != 1 or !([no] == 1) or "x" not in [no] or [no] !~ /x/ or [no] == [no] or [b] > 1 or "x" in [c] or [d] =~ /x/`, Options{}).Reads {
		got += read.Field.String()
	}
	if got != "[a][b][c][d]" {
		t.Errorf("reads %s", got)
	}
}

func TestScan(t *testing.T) {
	const condition = "[a] =~ /{/ # {\n or [b] == '{'"
	text := condition + " # end\n { drop {} }"
	if length, brace, err := Scan(text, 0); err != nil || text[:length] != condition || text[brace:] != "{ drop {} }" {
		t.Errorf("got %d, %d, %+v", length, brace, err)
	}
}

const typical = `[s] == "abc" and [n] >= 5 and "abc" in [list] and [x] in [5.5, 2] and [n] not in [1, 2] and ![missing] and [o][k] != [s]`

func TestNoAllocation(t *testing.T) {
	c, e := compile(t, typical, Options{}), eventOf(t, sample)
	if n := testing.AllocsPerRun(100, func() {
		if ok, _ := c.Test(e); !ok {
			t.Fatal("false")
		}
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkTest(b *testing.B) {
	for name, text := range map[string]string{"equal": `[s] == "abc"`, "regex": `[path] =~ /^\/api/`, "seven": typical} {
		c, e := compile(b, text, Options{}), eventOf(b, sample)
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, _ = c.Test(e)
			}
		})
	}
}

func FuzzCompile(f *testing.F) {
	for _, seed := range []string{typical, `!([a] xor [b]) or [s] =~ /a(b)/`, `[n] in [1, [a, "b"], -2.]`, "[a] < 'x' # c"} {
		f.Add(seed)
	}
	e := eventOf(f, sample)
	f.Fuzz(func(t *testing.T, text string) {
		c, notes := Compile(text, Options{RegexSteps: 10_000})
		for _, note := range notes {
			if note.Offset < 0 || note.Offset > len(text) {
				t.Fatalf("note outside the text: %+v", note)
			}
		}
		if c == nil {
			return
		}
		if ok, err := c.Test(e); ok && err != nil {
			t.Fatalf("true, with the error %v", err)
		}
		if _, brace, err := Scan(text+"\n{", 0); err != nil || brace != len(text)+1 {
			t.Fatalf("compiles, but Scan gives %d, %+v", brace, err)
		}
	})
}
