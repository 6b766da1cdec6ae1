package e2e

import (
	"strings"
	"testing"
)

func fluentBitPipeline(processors, filters string) string {
	return "pipeline:\n  inputs: [{name: stdin, tag: app, processors: {logs: [" + processors + "]}}]\n  filters: [" + filters + "]\n" +
		"  outputs: [{name: stdout, match: '*', format: json_lines, json_date_key: false}]\n"
}

func TestProcessorConditions(t *testing.T) {
	const in = `{"n":4,"l":"info"}` + "\n" + `{"n":5,"l":"warn"}` + "\n" + `{"n":"6"}` + "\n"
	for condition, want := range map[string]string{
		`{op: and, rules: [{field: $n, op: gte, value: 5}]}`:                                          "-++",
		`{op: and, rules: [{field: $n, op: lt, value: 6}, {field: $l, op: neq, value: info}]}`:        "-+-",
		`{op: or, rules: [{field: $n, op: eq, value: 6}, {field: $l, op: in, value: [info, error]}]}`: "+-+",
		`{op: or, rules: [{field: $l, op: not_regex, value: ^w}]}`:                                    "+-+",
	} {
		config := writeFile(t, "f.yaml", fluentBitPipeline("{name: modify, add: hit yes, condition: "+condition+"}", ""))
		got := ""
		for line := range strings.Lines(output(t, in, "-c", config, "--api.enabled=false")) {
			got += map[bool]string{true: "+", false: "-"}[strings.Contains(line, "hit")]
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", condition, got, want)
		}
	}
}

func TestALoopOfTagsEndsAndIsReported(t *testing.T) {
	for filters, copies := range map[string]int{
		"{name: rewrite_tag, match: '*', rule: $m . $TAG.x true}":                                                2,
		"{name: rewrite_tag, match: app, rule: $m . b true}, {name: rewrite_tag, match: b, rule: $m . app true}": 5,
	} {
		run := command(t, "--config", writeFile(t, "f.yaml", fluentBitPipeline("", filters)), "--api.enabled=false")
		run.Stdin = strings.NewReader(`{"m":"again"}` + "\n")
		out, err := run.CombinedOutput()
		if text := string(out); err != nil || strings.Count(text, `{"m":"again"}`) != copies || !strings.Contains(text, "the tags form a loop") {
			t.Errorf("%s: %v:\n%s", filters, err, out)
		}
	}
}
