package config

import (
	"fmt"
	"strings"
	"testing"
)

const sampleYAML = `x-common: &common {a: 1, b: 2}
graph:
  in: {component: input-stdin, to: route}
  route:
    component: predicate-ifelse
    to:
      - ["[a] == \"x\" or [b]", [out]]
      - - >
          [c] or
          [b]
        - []
      - [__ELSE__, out]
  out:
    component: output-sharded
    shards:
      east: {component: output-file, options: {<<: *common, b: 3}, weight: 2}
      west: {component: output-file, options: {a: 0, <<: [*common, {b: 4, c: 5}]}}
`

const sampleJSON = "{\"graph\": {\n\t\"in\": {\"component\": \"input-x\", \"to\": [\"out\"],\n\t\"options\": {\"s\": \"\\ud83d\\ude00\\/\", \"<<\": [1.50, 1e3, -7, true, null, \"1\"]}},\n\t\"out\": {\"component\": \"output-null\"}}}"

func TestYAML(t *testing.T) {
	g := parse(t, "p.yaml", sampleYAML, Options{})
	const want = `in input-stdin >route
route predicate-ifelse ([a] == "x" or [b]) >out ([c] or [b]) (__ELSE__) >out
out output-sharded
east output-file {a:1 b:3} *2
west output-file {a:0 b:2 c:5}
`
	if got := meaning(g); got != want {
		t.Errorf("got:\n%s", got)
	}
	for i, want := range []string{"p.yaml:7:27", "p.yaml:10:11"} {
		arm := g.Vertices[1].Arms[i]
		if got := arm.At(strings.Index(arm.Condition, "[b]")).String(); got != want {
			t.Errorf("[b] is at %s, want %s", got, want)
		}
	}
}

func TestJSON(t *testing.T) {
	in := parse(t, "p.json", sampleJSON, Options{}).Vertices[0]
	if got := optionsOf(in); got != `{s:"😀/" <<:[1.5 1000.0 -7 true null "1"]}` || in.Options[0].Value.Pos.String() != "p.json:3:19" {
		t.Errorf("got %s at %s", got, in.Options[0].Value.Pos)
	}
}

func TestScalarsKeepTheirText(t *testing.T) {
	g := parse(t, "p.yaml", `graph: {out: {component: output-x}, in: {component: input-x, to: out, options: {
  a: [no, on, 1.10, 2020-01-01, 0644, 1e3, 0x1F, 1_000, 12:30, .inf, +1], b: [1.5, -3, 0o644, true, ~, "1", !!str 2, !!float 3], 007: , null: x}}}`, Options{})
	const want = `{a:["no" "on" "1.10" "2020-01-01" "0644" "1e3" "0x1F" "1_000" "12:30" ".inf" "+1"] b:[1.5 -3 420 true null "1" "2" 3.0] 007:null null:"x"}`
	if got := optionsOf(g.Vertices[1]); got != want {
		t.Errorf("got %s", got)
	}
}

func TestYAMLErrors(t *testing.T) {
	const start = "graph:\n  in: {component: input-stdin, to: [out]}\n  out:\n"
	for text, want := range map[string][]string{
		"¦\tcomponent: output-null":                                    {"tabs"},
		"  ¦\u00a0\u00a0component: output-null":                        {"non-breaking"},
		"    component: ¦“output-null”":                                {"curly"},
		"    component: ¦\"output-null\n    options: {}":               {"never closed"},
		"    component: ¦\"output-null\n    options: {a: \"b\"}":       {"never closed"},
		"    component: output-null\n   ¦options: {}":                  {"indentation"},
		"    options:\n      a: ¦%{b}":                                 {"in quotes"},
		"    options:\n      a: \"¦\\d\"":                              {"single quotes"},
		"    options: {a: ¦${B}}":                                      {"needs quotes"},
		"    options: {a: ¦*b}":                                        {"alias"},
		"    ¦componnt: output-null\n    ¦path: x":                     {`did you mean "component"`, "under options"},
		"    component: output-null\n    options: {¦id: x}":            {"its key"},
		"    component: output-null\n    options: {a: 1, ¦a: 2}":       {"twice"},
		"    component: output-null\n    options: {¦[a]: x, b: ¦!b c}": {"in quotes", "tag"},
		"    component: output-null\n    options: ¦[a]":                {"takes a mapping"},
		"    component: output-null\n    ¦weight: 2":                   {"only a shard"},
		"    component: output-null\n  ¦out: {component: output-x}":    {"duplicate-id"},
		"    component: output-null\n¦more: {component: output-x}":     {"outside graph"},
		"    component: predicate-ifelse\n    to: [¦[a, b, c]]":        {"an arm is"},
		"    component: output-null\n    options: {a: [[¦[[1]]]]}":     {"limits.nesting"},
		"    component: output-null\n    options: &o {a: ¦{b: *o}}\n":  {"limits.nesting"},
	} {
		wantProblems(t, "p.yaml", start+text, Options{MaxNesting: 6}, want...)
	}
	wantProblems(t, "p.yaml", "graph:\n  in: {component: input-stdin, to: [out]}\n  ¦out: {}", Options{}, "no component")
	wantProblems(t, "p.yaml", "¦some text", Options{}, "not a graph")
	wantProblems(t, "p.yaml", "\n¦```yaml\ngraph:\n```", Options{}, "Markdown")
	wantProblems(t, "p.json", `{"graph": {}¦, }`, Options{}, "no comma")
	wantProblems(t, "p.json", "{\n  ¦“graph”: {}}", Options{}, "curly")
	wantProblems(t, "p.json", `{"graph": {}} ¦// end`, Options{}, "no comments")
}

func TestAliasLimit(t *testing.T) {
	text := "x-0: &a0 [x, x]\n"
	for i := range 40 {
		text += fmt.Sprintf("x-%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	g, problems := Parse([]Source{{"p.yaml", text}}, Options{MaxAliasNodes: 5000})
	if len(problems) != 1 || !strings.Contains(problems[0].Hint, "limits.yaml_alias_nodes") || len(g.Check()) > 0 {
		t.Errorf("got %#v", problems)
	}
}

func FuzzYAML(f *testing.F) { fuzzParse(f, "x.yaml", sampleYAML, sampleJSON) }

func FuzzJSON(f *testing.F) { fuzzParse(f, "x.json", sampleJSON) }
