package grok

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load/loadtest"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

const failed = `"tags":["_grokparsefailure"]`

// on is a case whose event has the field m, given as JSON, and gains the fields in want.
func on(name, patterns, options, m, want string) plugintest.Case {
	return plugintest.One(name, `{"match":{"m":`+patterns+`}`+options+`}`, `{"m":`+m+`}`, `{"m":`+m+`,`+want+`}`)
}

func TestCaptures(t *testing.T) {
	const empties = `"a=%{DATA:a};b=%{DATA:b:int};%{INT:c:int}?"`
	plugintest.Filter(t, Spec(),
		on("types", `"%{WORD:w} %{NOTSPACE:i:int} %{NUMBER:f:float}"`, ``, `"go 12kg 2"`, `"w":"go","i":12,"f":2.0`),
		on("nested", `"(?<[a][b]>\\d+) %{WORD:[@metadata][c]}"`, ``, `"5 x"`, `"a":{"b":"5"},"@metadata":{"c":"x"}`),
		on("repeated", `"%{WORD:w} %{INT:w} %{WORD:w}"`, ``, `"a 1 b"`, `"w":["a","b","1"]`),
		on("empty", empties, ``, `"a=;b=;"`, `"b":0`),
		on("empty kept", empties, `,"keep_empty_captures":true`, `"a=;b=;"`, `"a":"","b":0,"c":null`),
		on("unnamed", `"%{NUMBER}"`, `,"named_captures_only":false`, `"6.5"`, `"NUMBER":"6.5","BASE10NUM":"6.5"`),
		on("target", `"%{WORD:a} %{INT:[n][b]}"`, `,"target":" t "`, `"x 3"`, `"t":{"a":"x","n":{"b":"3"}}`),
		on("ecs", `"%{SYSLOGPROG}"`, `,"ecs_compatibility":"v8"`, `"sshd[12]"`, `"process":{"name":"sshd","pid":12}`),
		on("below a string", `"%{WORD:a} %{WORD:[m][b]}"`, ``, `"x y"`, `"a":"x",`+failed),
		on("malformed and unused", `"%{INT:n}|%{WORD:[a}"`, ``, `"1"`, `"n":"1"`),
		on("malformed and used", `"%{INT:n}|%{WORD:[a}"`, ``, `"x"`, failed),
		plugintest.Case{
			Name: "existing values", Options: `{"match":{"m":"%{WORD:w}"},"remove_field":"m"}`,
			In:   []string{`{"m":"x","w":"old"}`, `{"m":"x","w":[1]}`, `{"m":"x","w":null}`, `{"m":"x","w":5}`},
			Want: []string{`{"w":["old","x"]}`, `{"w":[1,"x"]}`, `{"w":"x"}`, `{"w":5}`},
		},
		plugintest.One("overwrite", `{"match":{"m":"%{WORD:[a]} %{WORD:m}"},"overwrite":["m","a"]}`, `{"m":"x y","a":"old"}`, `{"m":"y","a":["old","x"]}`),
	)
}

func TestChoiceOfPattern(t *testing.T) {
	const two, all = `["%{INT:n}","(?<w>[a-z]+)"]`, `,"break_on_match":false`
	plugintest.Filter(t, Spec(),
		on("first wins", two, `,"add_tag":"ok"`, `"a 1"`, `"n":"1","tags":["ok"]`),
		on("second", two, `,"timeout_scope":"event"`, `"a"`, `"w":"a"`),
		on("none", two, `,"add_tag":"ok","tag_on_failure":["a","%{m}"]`, `"?"`, `"tags":["a","%{m}"]`),
		on("all", two, all, `"a 1"`, `"n":"1","w":"a"`),
		on("the last decides", two, all, `"1"`, `"n":"1",`+failed),
		on("array", `"%{INT:n}"`, ``, `["a1",2,"x"]`, `"n":["1","2"]`),
		on("empty array", `""`, ``, `[]`, failed),
		on("number", `"%{NOTSPACE:v}"`, ``, `1.5`, `"v":"1.5"`),
		plugintest.One("missing field", `{"match":{"m":"^$"},"add_tag":"ok"}`, `{}`, `{"tags":["ok"]}`),
		plugintest.One("first field wins", `{"match":["a","%{INT:x}","b","%{INT:y}"]}`, `{"a":1,"b":2}`, `{"a":1,"b":2,"x":"1"}`),
		plugintest.One("chained fields", `{"match":["a","=%{WORD:b}","b","%{INT:c}"]`+all+`}`, `{"a":"=x1"}`, `{"a":"=x1","b":"x1","c":"1"}`),
		plugintest.One("no patterns", `{}`, `{}`, `{`+failed+`}`),
	)
}

func TestGivingUp(t *testing.T) {
	// The back-reference keeps the engine from remembering its failures.
	const runaway = `"match":{"m":["(?<seen>a)","^(?<x>a+)+\\k<x>\\d"]},"break_on_match":false,"add_tag":"ok"`
	m := `"m":"` + strings.Repeat("a", 60) + `!1"`
	for _, c := range []struct {
		name, options, tag string
		steps              int
	}{
		{"steps", `"timeout_millis":0`, "_groktimeout", 10_000},
		{"time for a pattern", `"timeout_millis":0.5,"tag_on_timeout":"slow"`, "slow", 1 << 60},
		{"time for the event", `"timeout_millis":200,"timeout_scope":"event"`, "_groktimeout", 1 << 60},
	} {
		t.Run(c.name, func(t *testing.T) {
			l := plugintest.NewLoader(t, Spec())
			l.Host.Limits.RegexSteps = c.steps
			w := plugintest.NewWorker(t, plugintest.Start(t, l, `{`+runaway+`,`+c.options+`}`))
			plugintest.WantEvents(t, w.Run(plugintest.Events(t, `{`+m+`}`, `{"m":"aa1"}`)),
				`{`+m+`,"seen":"a","tags":["`+c.tag+`"]}`, `{"m":"aa1","seen":"a","x":"a","tags":["ok"]}`)
			if err := w.Err; err == nil || !strings.Contains(err.Error(), "limits.regex_steps") {
				t.Errorf("the cause is %v, which does not name the setting", err)
			}
		})
	}
}

func folder(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestPatternFiles(t *testing.T) {
	dir := folder(t, map[string]string{
		"a.grok": "\uFEFFSIDE port\r\n\r\n  # SIDE none\r\nBOAT %{SIDE:side}!",
		"b.txt":  "\xff\xfeS\x00I\x00D\x00E\x00 \x00a\x00f\x00t\x00",
		".swp":   "\x00",
	})
	const m = `"port! aft! bow!"`
	dirs := `,"patterns_dir":` + strconv.Quote(dir)
	plugintest.Filter(t, Spec(),
		on("the last file wins", `"%{BOAT}"`, dirs, m, `"side":"aft"`),
		on("glob", `"%{BOAT}"`, dirs+`,"patterns_files_glob":"*.grok"`, m, `"side":"port"`),
		on("definitions win", `"%{BOAT}"`, dirs+`,"pattern_definitions":{"SIDE":"bow\n"}`, m, `"side":"bow"`),
	)
}

func TestProblems(t *testing.T) {
	load := func(options string) plugin.Problems {
		return plugintest.Problems(t, plugintest.NewLoader(t, Spec()), options)
	}
	for _, c := range []struct {
		options string
		code    plugin.Code
		text    string
	}{
		{`{"match":{"m":"%{WROD:w}"}}`, graph.CodeUnknownPattern, "WROD"},
		{`{"match":{"m":"(%{WORD:w}"}}`, plugin.CodeInvalidOption, "regular expression"},
		{`{"match":{"m":"%{A}"},"pattern_definitions":{"A":"x%{A}"}}`, plugin.CodeInvalidOption, "A > A"},
		{`{"match":{"m":"%{WORD:[a}"}}`, plugin.CodeSuspicious, "not a field reference"},
		{`{"match":{"m":"%{INT:n:long}"}}`, plugin.CodeSuspicious, "long"},
		{`{"target":"[a"}`, plugin.CodeInvalidOption, "target"},
		{`{"patterns_dir":"no/such/folder"}`, plugin.CodeMissingFile, "no/such/folder"},
		{`{"patterns_dir":` + strconv.Quote(folder(t, map[string]string{"p": "A caf\xe9"})) + `}`, plugin.CodeEncoding, "UTF-8"},
		{`{"patterns_dir":` + strconv.Quote(folder(t, map[string]string{"p": "A a\\ \nB b \r\n"})) + `}`, plugin.CodeSuspicious, "B ends in white space"},
	} {
		plugintest.WantProblem(t, load(c.options), c.code, c.text)
	}
	if got := load(`{"match":{"a":"%{WORD:x}","b":"%{WORD:y}"},"break_on_match":false}`); len(got) > 0 {
		t.Errorf("independent fields gave %v", got)
	}

	dir := folder(t, map[string]string{"p": "# mine\nLINE  é %{NUMBR:n}\n"})
	got := load(`{"match":{"m":"%{LINE}"},"patterns_dir":` + strconv.Quote(dir) + `}`)
	want := plugin.Pos{File: filepath.Join(dir, "p"), Line: 2, Column: 9}
	if len(got) != 1 || got[0].Pos != want || !strings.Contains(got[0].Hint, `"NUMBER"`) {
		t.Errorf("got %+v, want one problem at %v that suggests NUMBER", got, want)
	}
}

func TestDeclaredFields(t *testing.T) {
	use := loadtest.Of(plugintest.NewLoader(t, Spec())).Load(loadtest.Vertex(t, Spec(), `{"match":{"m":"%{WORD:a}"},"target":"t"}`), new(plugin.Problems)).Fields
	if use.Open || len(use.Reads) != 1 || use.Reads[0].Field.String() != "m" || len(use.Sets) != 1 || !use.Sets[0].Equal(event.PathOf("t", "a")) {
		t.Errorf("declared %+v", use)
	}
}
