package trial

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/config"
	"github.com/sluice/sluice/internal/config/settings"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/plugins/all"
	"github.com/sluice/sluice/plugin"
)

func start(t *testing.T, sandbox bool, text string) *Trial {
	t.Helper()
	s, _ := settings.Load(nil, nil)
	g, problems := config.Parse([]config.Source{{Name: "test.conf", Text: text}}, config.Options{})
	host := load.Host{Host: plugin.Host{}, Process: load.Process{Variables: func(name string) (string, bool) { return "hunter2", name == "SECRET" }}}
	trial, more := New(g, Config{Settings: s, Catalog: all.Catalog(), Host: host, Sandbox: sandbox})
	if problems = append(problems, more...); problems.Errors() > 0 {
		t.Fatal(problems)
	}
	t.Cleanup(func() { _ = trial.Close() })
	if err := trial.Start(); err != nil {
		t.Fatal(err)
	}
	return trial
}

func TestALineShowsItsWay(t *testing.T) {
	out := filepath.Join(t.TempDir(), "never")
	trial := start(t, false, `input { tcp { id => "in" port => "${UNSET}" type => "web" ssl_certificate => "/no/such/file" } }
		filter {
			grok { id => "parse" match => { "message" => "^%{WORD:verb} %{INT:[http][status]:int}" } remove_field => "type" }
			if [http][status] == 304 { drop { id => "cached" } }
		}
		output { file { id => "out" path => "`+out+`" } }`)
	r := trial.Feed("", "GET 404")
	if len(r.Path) != 5 || r.Path[2] != "parse" || len(r.Outputs) != 1 || r.Steps[3].Condition != graph.Else {
		t.Fatalf("%+v", r)
	}
	if got := fmt.Sprintf("%s", r.Steps[2].Changes); got != `[{[verb]  "GET"} {[http][status]  404} {[type] "web" }]` {
		t.Errorf("the changes are %s", got)
	}
	if r = trial.Feed("in", "GET 304"); !r.Steps[len(r.Steps)-1].Dropped || len(r.Outputs) > 0 {
		t.Errorf("%+v", r)
	}
	misses := trial.Feed("", "GET many").Steps[2].Misses
	if len(misses) != 1 || misses[0].Matched != "GET " || misses[0].Rest != "many" || misses[0].Stuck != "%{INT:[http][status]:int}" {
		t.Errorf("%+v", misses)
	}
	if _, err := os.Stat(out); err == nil {
		t.Error("the output was written to")
	}
}

func TestFeedKeepsAMultilineCodecsState(t *testing.T) {
	trial := start(t, false, `input { stdin { codec => multiline { pattern => "^ " what => previous } } } output { stdout { } }`)
	var messages []string
	results := []Result{trial.Feed("", "a"), trial.Feed("", " b"), trial.Feed("", "c")}
	for _, r := range append(results, trial.Finish()...) {
		for _, o := range r.Outputs {
			message, _ := o.Event.Root().Get("message")
			messages = append(messages, message.Text())
		}
	}
	if !slices.Equal(messages, []string{"a\n b", "c"}) {
		t.Errorf("%q", messages)
	}
}

func TestASandboxGetsNothingOfTheMachine(t *testing.T) {
	file := filepath.Join(t.TempDir(), "private.yml")
	if err := os.WriteFile(file, []byte("x: hunter2\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	unsafe := []string{
		`mutate { add_field => { "s" => "${SECRET}" } }`,
		`translate { source => "message" target => "s" dictionary_path => "` + file + `" }`,
		`grok { patterns_dir => "` + file + `" match => { "message" => "%{ANY}" } }`,
		`ruby { code => "event.set('s', File.read('` + file + `'))" }`,
		`ruby { path => "` + file + `" }`,
		`aggregate { task_id => "%{message}" code => "event.set('s', ENV.to_h)" }`,
		`geoip { source => "message" target => "geo" }`,
		`sleep { time => 1000 }`,
		`if "${SECRET}" == "hunter2" { drop { } }`,
	}
	r := start(t, true, `input { stdin { } } filter { `+strings.Join(unsafe, "\n")+`
		ruby { code => "event.set('n', 1 + 1)" } mutate { add_field => { "d" => "${SECRET:default}" } } } output { stdout { } }`).Feed("", "x")
	skipped := slices.DeleteFunc(slices.Clone(r.Steps), func(s Step) bool { return s.Skipped == "" })
	if len(skipped) != len(unsafe) || len(r.Outputs) != 1 || !strings.HasSuffix(string(r.Outputs[0].JSON), `"n":2,"d":"default"}`) {
		t.Errorf("%d skipped in %+v", len(skipped), r)
	}
}

// A new option that names a file must be shown as a path, as one of type plugin.File is.
func TestPureComponentsHaveNoOtherFileOption(t *testing.T) {
	for _, spec := range all.Catalog() {
		if skipUnsafe(spec, nil) != "" {
			continue
		}
		for _, o := range load.OptionsOf(spec) {
			namesFile := strings.HasSuffix(o.Name, "_path") || strings.HasSuffix(o.Name, "_dir") || strings.HasSuffix(o.Name, "_file")
			if namesFile && !strings.HasSuffix(o.Type, "path") && o.Name != "aggregate_maps_path" {
				t.Errorf("%s: %s", spec.Component(), o.Name)
			}
		}
	}
}

func TestAFilterThatMultipliesIsRefusedAtTheLimit(t *testing.T) {
	tenfold := strings.Repeat("%{message}", 10)
	many := func(n int, format string) (text string) {
		for i := range n {
			text += fmt.Sprintf(format, i, i+1)
		}
		return text
	}
	for name, filters := range map[string]string{
		"gsub":            `mutate { gsub => [` + strings.Repeat(`message, ".", "aaaaaaaaaa", `, 12) + `a, b, c] }`,
		"gsub references": `mutate { gsub => [message, "(.+)", "` + strings.Repeat(`\1`, 5000) + `"] }`,
		"gsub around":     `mutate { gsub => [message, ".", "\'"] }`,
		"replace":         strings.Repeat(`mutate { replace => { message => "`+tenfold+`" } } `, 12),
		"add_field":       `mutate { add_field => { ` + many(1000, `"f%d_%d" => "%%{message}" `) + ` } }`,
		"add_tag":         `mutate { add_tag => [` + strings.Repeat(`"%{message}", `, 1000) + `"z"] }`,
		"copy":            `mutate { copy => [message, f0` + many(1000, `, "f%d", "f%d"`) + `] }`,
		"merge":           `mutate { split => { message => "" } merge => { message => [` + strings.Repeat("message, ", 40) + `message] } }`,
		"join":            `mutate { split => { message => "" } join => { message => "` + strings.Repeat("-", 5000) + `" } }`,
		"split":           `mutate { copy => { message => m } gsub => [message, ".", "a,a,a,a,a,a,a,a,a,a,a,a,a,a,a,a,"] } mutate { copy => { message => m } } split { terminator => "," }`,
		"ruby repeat":     `ruby { code => "event.set('a', 'a' * 400_000_000)" }`,
		"ruby doubling":   `ruby { code => "s = 'a'; 40.times { s = s + s }" }`,
		"ruby sharing":    `ruby { code => "event.set('a', [event.get('message')] * 5000)" }`,
		"aggregate":       `aggregate { task_id => "%{message}" code => "map['a'] = 'a' * 400_000_000" }`,
		"kv":              `mutate { gsub => [message, ".", "a=b "] } kv { prefix => "%{message}" }`,
		"xml":             `mutate { replace => { message => "` + strings.Repeat("<a>", 200) + tenfold + strings.Repeat("</a>", 200) + `" } } xml { source => message store_xml => false xpath => { "//a" => a } }`,
	} {
		r := start(t, true, `input { stdin { } } filter { `+filters+` } output { stdout { } }`).Feed("", strings.Repeat("x", 1000))
		if !strings.Contains(r.Error, "256 KiB") {
			t.Errorf("%s: the error is %q after %d steps", name, r.Error, len(r.Steps))
		}
	}
}

func TestATraceSkipsWhatMayChangeTheWorld(t *testing.T) {
	touched := filepath.Join(t.TempDir(), "touched")
	writing := []string{
		`http { url => "http://127.0.0.1:1/" target_body => "r" }`,
		`memcached { hosts => "127.0.0.1:1" set => { "message" => "k" } }`,
		`elasticsearch { hosts => "127.0.0.1:1" query => "a" }`,
		`jdbc_streaming { jdbc_connection_string => "jdbc:postgresql://127.0.0.1:1/a" statement => "delete from t" target => "r" }`,
		`ruby { init => "File.write('` + touched + `', '')" code => "" }`,
		`aggregate { task_id => "%{message}" code => "File.write('` + touched + `', '')" }`,
	}
	trial := start(t, false, `input { stdin { } } filter { `+strings.Join(writing, "\n")+`
		aggregate { task_id => "%{[message]}" code => "map['n'] = 1" aggregate_maps_path => "`+touched+`" } } output { stdout { } }`)
	r := trial.Feed("", "x")
	if err := trial.Close(); err != nil {
		t.Fatal(err)
	}
	withheld := slices.DeleteFunc(r.Steps, func(s Step) bool { return !s.Withheld })
	if _, err := os.Stat(touched); err == nil || len(withheld) != len(writing) || len(r.Outputs) != 1 {
		t.Errorf("%v; withheld: %+v", err, withheld)
	}
}

func TestARunawayWalkEnds(t *testing.T) {
	r := start(t, true, `input { stdin { } } filter { `+strings.Repeat(`clone { clones => [aa, bb] } `, 30)+` } output { stdout { } }`).Feed("", "x")
	if !strings.Contains(r.Error, "limited to") {
		t.Errorf("%d steps, and the error %q", len(r.Steps), r.Error)
	}
}
