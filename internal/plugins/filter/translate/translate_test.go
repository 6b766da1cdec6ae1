package translate

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/text/textfile"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func TestInline(t *testing.T) {
	const codes = `"dictionary":{"200":"ok","404":{"a":1}},"add_tag":"hit"}`
	plugintest.Filter(t, Spec(),
		plugintest.One("default target", `{"field":"v",`+codes, `{"v":[200]}`, `{"v":[200],"translation":"ok","tags":["hit"]}`),
		plugintest.One("in place with ECS", `{"source":"v","ecs_compatibility":"v8",`+codes, `{"v":1}`, `{"v":1,"tags":["hit"]}`),
		plugintest.One("target exists", `{"source":"v","target":"t",`+codes, `{"v":200,"t":null}`, `{"v":200,"t":null}`),
		plugintest.One("empty fallback", `{"source":"v","target":"v","fallback":""}`, `{"v":1}`, `{"v":""}`),
		plugintest.Case{Name: "values are not shared", Options: `{"source":"v","target":"v","add_field":{"[v][a]":"x"},` + codes,
			In: []string{`{"v":404}`, `{"v":404}`}, Want: slices.Repeat([]string{`{"v":{"a":[1,"x"]},"tags":["hit"]}`}, 2)},
		plugintest.One("values", `{"source":"v","iterate_on":"v","target":"t",`+codes, `{"v":[1,200]}`, `{"v":[1,200],"t":[null,"ok"],"tags":["hit"]}`),
		plugintest.One("objects", `{"source":"c","iterate_on":"l","target":"t",`+codes, `{"l":[{"c":200},5]}`, `{"l":[{"c":200,"t":"ok"},5],"tags":["hit"]}`),
		plugintest.One("first pattern", `{"source":"v","target":"v","regex":true,"dictionary":{"^x":0,"b":1,"a":2}}`, `{"v":"ab"}`, `{"v":1}`),
		plugintest.One("first written key", `{"source":"v","target":"v","exact":false,"dictionary":{"a":1,"ab":2,"cd":3,"c":4}}`, `{"v":"abécdc"}`, `{"v":"1bé34"}`),
	)
}

func TestReplacingStopsAtTheEventLimit(t *testing.T) {
	l := plugintest.NewLoader(t, Spec())
	l.Host.Limits.EventBytes = 10
	w := plugintest.NewWorker(t, plugintest.Start(t, l, `{"source":"v","target":"v","iterate_on":"v","exact":false,"dictionary":{"a":"123456"}}`))
	out := w.Run(plugintest.Events(t, `{"v":["aaa"]}`, `{"v":["aa","a"]}`, `{"v":["aa"]}`))
	plugintest.WantEvents(t, out,
		`{"v":["aaa"],"tags":["_filterfailure"]}`, `{"v":["aa","a"],"tags":["_filterfailure"]}`, `{"v":["123456123456"]}`)
}

func withFile(t testing.TB, name, content, more string) (path, options string) {
	path = filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path, fmt.Sprintf(`{"source":"v","target":"v","iterate_on":"v","dictionary_path":%q%s}`, path, more)
}

func TestFiles(t *testing.T) {
	for _, c := range []struct{ name, content, want string }{
		{"flat.yml", "---\n# c\na: 1,000\n'b': \"no\"\n", `[1000,"no"]`},
		{"typed.yaml", "a: [No, 010, 1.5, ~, 1.2.3, !!str 4]\nb: |\n  x\n", `[[false,8,1.5,null,"1.2.3","4"],"x\n"]`},
		{"merged.yml", "a: &x {k: 1}\nb: {<<: *x, j: 2}\n", `[{"k":1},{"k":1,"j":2}]`},
		{"empty.yml", "# nothing\n", `[null,null]`},
		{"bom.json", "\uFEFF{\"a\":[1],\r\n\"b\":2}", `[[1],2]`},
		{"sheet.csv", "\uFEFFa,\"x, \"\"y\"\"\"\r\n\r\n,\r\nb,2,more\r\n", `["x, \"y\"","2"]`},
		{"semicolons.csv", "a;1,5\nb;2\n", `["1,5","2"]`},
		{"named.csv", "sep=|\na|1\nb\n", `["1",null]`},
		{"utf16.csv", "\xff\xfea\x00\t\x001\x00\r\x00\n\x00", `["1",null]`},
	} {
		_, options := withFile(t, c.name, c.content, "")
		plugintest.Filter(t, Spec(), plugintest.One(c.name, options, `{"v":["a","b"]}`, `{"v":`+c.want+`}`))
	}
}

func TestBadFilesNameThePlace(t *testing.T) {
	for _, c := range []struct{ name, content, place, text string }{
		{"d.csv", "a,\"1\n2\"\nb,x\"y\n", ":3:4", "quote"},
		{"d.csv", "a,1\nb,\xe9\n", ":2:3", "UTF-8"},
		{"d.csv", "a,1\n(,2\n", ":2:1", "regular expression"},
		{"d.json", "{\"a\":1,\n}", ":2:1", "JSON"},
		{"d.yml", "a: 1\nb: c: d\n", ":2:1", "YAML"},
		{"d.csv", "\n,\n", ":1:1", "no entries"},
		{"d.yml", "```yaml\na: 1\n```\n", ":1:1", "Markdown"},
		{"d.yml", "- a\n", ":1:1", "mapping"},
		{"d.yml", "a: 1\n200: ok\n", ":2:1", "never matches"},
		{"d.yml", "a: &x [*x, *x]\n", ":1:8", "limits.nesting"},
	} {
		path, options := withFile(t, c.name, c.content, `,"regex":true`)
		problems := plugintest.Problems(t, plugintest.NewLoader(t, Spec()), options)
		if len(problems) != 1 || problems[0].Pos.String() != path+c.place || !strings.Contains(problems[0].Message+problems[0].Hint, c.text) {
			t.Errorf("%q: got %+v, want %q at %s", c.content, problems, c.text, c.place)
		}
	}
}

func TestRegexKeysObeyTheStepLimit(t *testing.T) {
	path, _ := withFile(t, "d.csv", `^(a|aa)+\1$,x`, "")
	fromFile := fmt.Sprintf(`{"source":"k","regex":true,"dictionary_path":%q}`, path)
	slow := strings.Repeat("a", 14) + "b"
	for _, options := range []string{`{"source":"k","regex":true,"dictionary":{"^(a|aa)+\\1$":"x"}}`, fromFile} {
		for steps, tags := range map[int]string{0: "", 100: `,"tags":["_filterfailure"]`} {
			l := plugintest.NewLoader(t, Spec())
			l.Host.Limits.RegexSteps = steps
			w := plugintest.NewWorker(t, plugintest.Start(t, l, options))
			plugintest.WantEvents(t, w.Run(plugintest.Events(t, `{"k":"`+slow+`"}`)), `{"k":"`+slow+`"`+tags+`}`)
		}
	}
}

func TestRefresh(t *testing.T) {
	for behaviour, want := range map[string]string{"merge": `{"v":["1","22"]}`, "replace": `{"v":[null,"22"]}`} {
		synctest.Test(t, func(t *testing.T) {
			path, options := withFile(t, "d.csv", "a,1\nb,2\n", `,"refresh_behaviour":"`+behaviour+`"`)
			w := plugintest.NewWorker(t, plugintest.Start(t, plugintest.NewLoader(t, Spec()), options))
			for _, content := range []string{"b,22\n", "a,3\nb,\"broken\n"} {
				if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
					t.Fatal(err)
				}
				time.Sleep(301 * time.Second)
				plugintest.WantEvents(t, w.Run(plugintest.Events(t, `{"v":["a","b"]}`)), want)
			}
		})
	}
}

func FuzzFlatYAMLAgreesWithTheLibrary(f *testing.F) {
	f.Add("---\na b: 1.5\n# c\n\"k\":   'v'\n10.0.0.1: http://x/y#z\n")
	f.Fuzz(func(t *testing.T, content string) {
		text, err := textfile.Decode([]byte(content))
		if err != nil {
			return
		}
		newReader := func() *reader {
			return &reader{Options: new(Options), Problems: new(plugin.Problems), limits: plugin.DefaultLimits(), into: newDictionary(0)}
		}
		newReader().readCSV(text)
		flat, full := newReader(), newReader()
		full.readAnyYAML(text)
		same := func(a, b entry) bool { return a.key == b.key && event.Equal(a.value, b.value) }
		if flat.readFlatYAML(text) && (full.Errors() > 0 || !slices.EqualFunc(flat.into.entries, full.into.entries, same)) {
			t.Errorf("flat: %v\nlibrary: %v %v", flat.into.entries, full.into.entries, full.Problems)
		}
	})
}

func BenchmarkLoadAMillionKeys(b *testing.B) {
	for name, format := range map[string]string{"d.yml": "\"key-%d\": some value\n", "d.csv": "key-%d,some value\n"} {
		var content []byte
		for i := range 1_000_000 {
			content = fmt.Appendf(content, format, i)
		}
		_, options := withFile(b, name, string(content), `,"refresh_interval":0`)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				plugintest.Problems(b, plugintest.NewLoader(b, Spec()), options)
			}
		})
	}
}
