package fluentbit

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/config/yaml"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/plugin"
)

var testOptions = Options{
	Limits: yaml.Limits{Nesting: 64, AliasNodes: 1000},
	Variables: func(name string) (string, bool) {
		value, set := map[string]string{"SITE": "harbor", "EMPTY": "", "odd-name": "odd"}[name]
		return value, set
	},
}

// classic writes "[INPUT]; Name stdin" with a line for each part.
func classic(text string) string { return strings.ReplaceAll(text, "; ", "\n  ") + "\n" }

func parseText(text string, more ...File) (*graph.Graph, plugin.Problems) {
	g, problems := Parse(append([]File{{"etc/main.conf", text}}, more...), testOptions)
	return g, append(problems, g.Check()...)
}

// outline gives each vertex with its shards and its ways out.
func outline(vertices []*graph.Vertex) string {
	var parts []string
	for _, v := range vertices {
		text := v.ID
		if v.Weight > 0 {
			text += fmt.Sprint("*", v.Weight)
		}
		if v.Shards != nil {
			text += "(" + outline(v.Shards) + ")"
		}
		for _, edge := range v.Edges() {
			text += ">" + edge.ID
		}
		parts = append(parts, text)
	}
	return strings.Join(parts, " ")
}

func TestBothFormsOfShardsGiveOneGraph(t *testing.T) {
	const want = "stdin.0>stdin.0-queue stdin.0-queue>sharded.0 sharded.0(shard.a*2 shard.b)"
	for _, text := range []string{
		classic("[INPUT]; Name stdin; [OUTPUT]; Name sharded; Match *; Prefix shard.; [OUTPUT]; Name null; Alias shard.a; Weight 2; [OUTPUT]; Name null; Alias shard.b"),
		"pipeline:\n  inputs: [{name: stdin}]\n  outputs:\n    - {name: sharded, match: '*', shards: [{name: 'null', alias: shard.a, weight: 2}, {name: 'null', alias: shard.b}]}",
	} {
		if g, problems := parseText(text); len(problems) > 0 || outline(g.Vertices) != want {
			t.Errorf("%s\ngives %s, %v", text, outline(g.Vertices), problems)
		}
	}
}

func TestProblemsHaveTheirPlaceAndCause(t *testing.T) {
	const in = "[INPUT]; Name stdin; "
	const out = "; [OUTPUT]; Name null; Match *"
	for text, want := range map[string]string{
		"Name stdin; " + in[:len(in)-2] + out:                          "1:1: error: this line is outside any section",
		in + "[OUTPTU]; Name null":                                     "3:3: error: there is no section [OUTPTU]",
		in + "[STORAGE]; Path x" + out:                                 "3:3: warning: there is no section [STORAGE]",
		in + "Tag" + out:                                               "3:3: error: Tag has no value",
		in + "Tga app" + out:                                           `3:3: error: the stdin input has no option "Tga"`,
		in + "Mem_Buf_Limit lots" + out:                                "3:17: error: mem_buf_limit takes a size",
		in + "Tag ${NOWHERE}" + out:                                    "3:7: warning: the variable NOWHERE is not set",
		in + "@INCLUDE gone.conf" + out:                                `3:12: error: there is no file "gone.conf"`,
		in + "@INCLUDE main.conf" + out:                                "3:12: warning: etc/main.conf is included already",
		"[INPUT]; Name mqtt" + out:                                     `2:8: error: Sluice has no Fluent Bit input named "mqtt"`,
		in + "[OUTPUT]; Name null" + out:                               "3:3: warning: this output has no Match",
		in + "[OUTPUT]; Name sharded; Match *; Prefix s.":              `6:10: error: no output has an alias that starts with "s."`,
		in + "[OUTPUT]; Name sharded; Prefix s." + out + "; Alias s.a": "8:3: error: a shard cannot have a Match",
	} {
		if _, problems := parseText(classic(text)); len(problems) != 1 || !strings.Contains(problems[0].String(), want) {
			t.Errorf("%s\ngives %v, want %s", text, problems, want)
		}
	}
}

func TestProblemsOfYAML(t *testing.T) {
	const pipeline = "pipeline: {inputs: [{name: stdin}], outputs: [{name: 'null', match: '*'}]}\n"
	for text, want := range map[string]string{
		pipeline + "servcie: {grace: 1}":                                   `2:1: error: there is no section "servcie"`,
		pipeline + "filters: [{name: grep}]":                               `2:1: error: there is no section "filters"`,
		pipeline + "env: {A: 'file:///gone'}":                              "2:10: error: the file of the variable A cannot be read",
		pipeline + "env: [{name: A, value: b, refresh_interval: 60}]":      "2:27: error: the option refresh_interval is not supported",
		strings.Replace(pipeline, "stdin", "stdin, routes: {logs: []}", 1): "1:35: error: routes are not supported",
	} {
		if _, problems := parseText(text); len(problems) != 1 || !strings.Contains(problems[0].String(), want) {
			t.Errorf("%s\ngives %v, want %s", text, problems, want)
		}
	}
}

func TestElasticsearchIsAnotherNameOfEs(t *testing.T) {
	g, problems := parseText(classic("[INPUT]; Name stdin; [OUTPUT]; Name elasticsearch; Match *"))
	if last := g.Vertices[len(g.Vertices)-1]; len(problems) > 0 || last.Component != "output-es" || last.ID != "es.0" {
		t.Errorf("got %s, %v", outline(g.Vertices), problems)
	}
}

func TestVariables(t *testing.T) {
	d := read(File{"main.conf", "@SET a=1\n@SET SITE=${SITE}-x\n@SET b=${a}${a}\n"}, testOptions, nil)
	for text, want := range map[string][2]string{
		"${a}.${b}":       {"1.11", "1.11"},
		"${SITE}":         {"${SITE:}-x", "harbor-x"},
		"${EMPTY:-else}":  {"else", "else"},
		"${UNSET:-else}$": {"${UNSET:else}$", "else$"},
		"${odd-name} ${":  {"odd ${", "odd ${"},
	} {
		v := graph.Value{Text: text}
		if got := [2]string{d.respell(v).Text, d.expand(v)}; got != want {
			t.Errorf("%s gives %q, want %q", text, got, want)
		}
	}
}

func TestMatchBecomesACondition(t *testing.T) {
	for m, want := range map[match]string{
		{wildcard: "app.web"}:         `[@metadata][tag] == "app.web"`,
		{wildcard: "kube.*"}:          `[@metadata][tag] =~ /\Akube\./`,
		{wildcard: "*/x"}:             `[@metadata][tag] =~ /\A.*\/x\z/`,
		{wildcard: "a", regex: "b|c"}: `[@metadata][tag] == "a" or [@metadata][tag] =~ /\A(?:b|c)/`,
	} {
		if got := m.condition(); got != want {
			t.Errorf("%v gives %s, want %s", m, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(classic("@SET a=${a}; [INPUT]; Name tail; Path ${a}; [OUTPUT]; Name sharded; Prefix a; Alias b; [OUTPUT]; Name sharded; Prefix b; Alias a"))
	f.Add("includes: [part.yaml]\npipeline:\n  inputs: [{name: dummy, processors: {logs: [{name: grep}]}}]")
	f.Fuzz(func(t *testing.T, text string) {
		_, problems := parseText(text, File{"etc/part.yaml", text})
		for _, p := range problems {
			if p.Message == "" {
				t.Errorf("a problem has no message: %+v", p)
			}
		}
	})
}

// optionsOf returns the scalar options of a vertex, with the environment filled in.
func optionsOf(t *testing.T, config, id string) string {
	g, problems := parseText(classic(config))
	if problems.Errors() > 0 {
		t.Fatal(problems)
	}
	for _, v := range g.Vertices {
		for _, v := range append(v.Shards, v) {
			if v.ID != id {
				continue
			}
			text := v.Component
			for _, option := range v.Options {
				value, _ := testOptions.Variables.Expand(option.Value.Text)
				text += " " + option.Key + "=" + value
			}
			return text
		}
	}
	t.Fatalf("%s has no %s", outline(g.Vertices), id)
	return ""
}

func TestTranslations(t *testing.T) {
	const out = "[INPUT]; Name stdin; [OUTPUT]; Match *; Name "
	for _, c := range []struct{ config, id, want string }{
		{out + "null; [INPUT]; Name cpu; [INPUT]; Name mem; Interval_Sec ${UNSET}", "mem.2", "input-host_stats measure=mem tag=mem.2 interval=1"},
		{out + "http; Host ${UNSET}; Port ${EMPTY}", "http.0", "url=http://127.0.0.1:80/"},
		{out + "http; Host ${SITE}", "http.0", "url=http://harbor:80/"},
		{out + "gelf", "gelf.0", "output-gelf host=127.0.0.1 port=12201 encoder="},
		{out + "syslog; Mode tls; tls.ca_path /etc/ssl/certs/", "syslog.0", "output-tcp host=127.0.0.1 port=514 ssl_enabled=true"},
		{out + "datadog; Host intake.test; TLS On; apikey k", "datadog.0", "url=https://intake.test:443/api/v2/logs"},
	} {
		if got := optionsOf(t, c.config, c.id); !strings.Contains(got, c.want) {
			t.Errorf("%s\ngives %s, want %s", c.config, got, c.want)
		}
	}
}

func TestRetryLimit(t *testing.T) {
	for output, want := range map[string]string{
		"http": "2", "http; Retry_Limit 5": "6", "http; Retry_Limit 0": "2", "http; Retry_Limit no_retries": "1", "http; Retry_Limit False": "",
		"kafka; Brokers b": "", "kafka; Brokers b; Retry_Limit 2": "3",
		"sharded; Prefix s.; [OUTPUT]; Name http; Alias s.a": "",
	} {
		_, rest, _ := strings.Cut(optionsOf(t, "[INPUT]; Name stdin; [OUTPUT]; Match *; Alias out; Name "+output, "out"), "max_attempts=")
		if got, _, _ := strings.Cut(rest, " "); got != want {
			t.Errorf("%s gives %q attempts, want %q", output, got, want)
		}
	}
}
