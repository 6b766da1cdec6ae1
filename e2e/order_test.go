package e2e

import (
	"strings"
	"testing"
)

func TestCheckWarnsOnlyWhereHashOrderChangesTheResult(t *testing.T) {
	for filter, warns := range map[string]bool{
		`mutate { rename => { "b" => "c" "a" => "b" } }`:                                  true,
		`mutate { rename => { "a" => "b" "b" => "c" } }`:                                  false,
		`mutate { rename => [ "b", "c", "a", "b" ] }`:                                     false,
		`mutate { rename => { "b" => "[x][b]" "a" => "[x][a]" } }`:                        false,
		`mutate { rename => { "a" => "x" "c" => "x" "b" => "x" } }`:                       true,
		`mutate { replace => { "y" => "1" "x" => "%{y}" } }`:                              true,
		`mutate { replace => { "y" => "%{y}%{z}" "x" => "%{z}" } }`:                       false,
		`mutate { rename => { "c" => "b" } copy => { "b" => "a" } }`:                      false,
		`mutate { add_field => { "y" => "1" "x" => "%{y}" } }`:                            true,
		`mutate { add_field => { "x" => "1" "y" => "%{x}" } }`:                            false,
		`grok { match => { "b" => "x" "a" => "y" } }`:                                     true,
		`grok { match => { "b" => "x" "a" => "y" } break_on_match => false }`:             false,
		`grok { match => { "b" => "%{WORD:a}" "a" => "y" } break_on_match => false }`:     true,
		`dissect { mapping => { "m" => "%{a} %{r}" "r" => "%{k}" } }`:                     true,
		`translate { source => "v" dictionary => { "b" => 1 "a" => 2 } }`:                 false,
		`translate { source => "v" regex => true dictionary => { "b" => 1 "a" => 2 } }`:   true,
		`translate { source => "v" exact => false dictionary => { "b" => 1 "a" => 2 } }`:  false,
		`translate { source => "v" exact => false dictionary => { "ba" => 1 "b" => 2 } }`: true,
		`xml { source => "v" store_xml => false xpath => { "b" => "x" "a" => "x" } }`:     true,
	} {
		out, err := command(t, "check", "-f", writeFile(t, "case.yml", recorded{Filter: filter}.config())).CombinedOutput()
		if got := strings.Contains(string(out), "depends on that order"); err != nil || got != warns {
			t.Errorf("%s: warns is %v, want %v: %v\n%s", filter, got, warns, err, out)
		}
	}
}

func TestAGraphKeepsItsWrittenOrderAsAConfig(t *testing.T) {
	path := writeFile(t, "case.yaml", `graph:
  in: {component: input-stdin, options: {codec: json_lines}, to: f}
  f:
    component: filter-mutate
    options: {rename: {b: c, a: b}, add_field: {y: "1", x: ["%{y}", "2"]}, remove_field: ["@timestamp", host, event]}
    to: out
  out: {component: output-stdout, options: {codec: json_lines}}`)
	want := canonical(t, `{"b":1,"c":2,"y":"1","x":["1","2"]}`)
	converted := writeFile(t, "case.conf", output(t, "", "graph", "-f", path, "--format", "conf"))
	for _, config := range []string{path, converted} {
		if got := canonical(t, output(t, `{"a":1,"b":2}`+"\n", "-f", config, "--api.enabled=false")); got != want {
			t.Errorf("%s gives %s, want %s", config, got, want)
		}
	}
}
