package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// inFolder runs the config etc/NAME in a new folder with the files, in which DIR stands for that
// folder. It returns what is printed and what is logged.
func inFolder(t *testing.T, name, stdin string, files map[string]string) (printed, logged string) {
	t.Helper()
	folder := t.TempDir()
	for name, text := range files {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(strings.ReplaceAll(text, "DIR", folder)), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	var log strings.Builder
	run := command(t, "-c", "etc/"+name, "--api.enabled=false")
	run.Dir, run.Stdin, run.Stderr = folder, strings.NewReader(stdin), &log
	stdout, err := run.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, &log)
	}
	return strings.TrimSpace(string(stdout)), log.String()
}

func TestFluentBitsYAMLIsReadAsFluentBitReadsIt(t *testing.T) {
	const adds = "pipeline: {filters: [{name: modify, match: '*', add: from %}]}\n"
	plain := fluentBitPipeline("", "")
	for _, c := range []struct{ name, config, want string }{
		{"a list of variables", "env: [{name: A, value: 1}, {name: B, uri: 'file://DIR/word'}, {C: 3}]\n" +
			fluentBitPipeline("", "{name: modify, match: '*', add: 'v ${A}${B}${C}'}"), `{"v":"1sesame3"}`},
		{"variables in Lua", "env: {A: one, B: 'file://DIR/word', C: ''}\n" + fluentBitPipeline("", "{name: lua, match: '*', script: f.lua, call: f}"),
			`{"v":"one sesame nil"}`},
		{"scalars keep their spelling", fluentBitPipeline("{name: content_modifier, action: insert, key: a, value: null}, "+
			"{name: content_modifier, action: insert, key: b, value: True}", "") + "---\npipeline: {outputs: [{name: null, match: '*'}]}\n", `{"a":"null","b":"True"}`},
		{"a block of text", "parsers:\n  - name: p\n    format: regex\n    types: v:int\n    regex: |\n      (?<v>1)\n" +
			fluentBitPipeline("", "{name: modify, match: '*', add: log 12}, {name: parser, match: '*', key_name: log, parser: p}"), `{"v":"1"}`},
		{"a section of the user's own", "owner: {team: blue}\n" + plain, `{}`},
		{"includes start from their own file", "includes: [sub/a.yaml]\n" + plain, `{"from":"sub"}`},
		{"a processor has no match", fluentBitPipeline("{name: modify, match: other, add: a b}", ""), `{"a":"b"}`},
	} {
		got, _ := inFolder(t, "f.yaml", "{}\n", map[string]string{
			"etc/f.yaml": c.config, "word": "sesame\n",
			"etc/f.lua":      `function f() return 2, 0, {v = FLB_ENV.A .. " " .. FLB_ENV.B .. " " .. tostring(FLB_ENV.C)} end`,
			"etc/sub/a.yaml": "includes: [b.yaml]\n", "etc/sub/b.yaml": strings.Replace(adds, "%", "sub", 1), "b.yaml": strings.Replace(adds, "%", "top", 1),
		})
		if got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func TestAVariableFromAFileIsHiddenInTheLog(t *testing.T) {
	const filter = `{name: lua, match: '*', call: f, code: 'function f() print("it is ${B}") end'}`
	_, log := inFolder(t, "f.yaml", "{}\n", map[string]string{"etc/f.yaml": "env: {B: 'file://DIR/word'}\n" + fluentBitPipeline("", filter), "word": "sesame"})
	if !strings.Contains(log, "it is <hidden>") || strings.Contains(log, "sesame") {
		t.Errorf("the log is %s", log)
	}
}

func TestAClassicGlobStartsFromTheConfigsFolder(t *testing.T) {
	const adds = "[FILTER]\n Name modify\n Match *\n Add from "
	got, _ := inFolder(t, "f.conf", "{}\n", map[string]string{
		"etc/f.conf":   "[INPUT]\n Name stdin\n@INCLUDE d/*.conf\n[OUTPUT]\n Name stdout\n Match *\n Format json_lines\n json_date_key false\n",
		"etc/d/a.conf": adds + "etc\n", "d/a.conf": adds + "top\n",
	})
	if got != `{"from":"etc"}` {
		t.Errorf("got %s", got)
	}
}
