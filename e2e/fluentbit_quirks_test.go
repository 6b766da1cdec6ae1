package e2e

import (
	"bufio"
	"errors"
	"strings"
	"syscall"
	"testing"
)

func TestFiltersFollowFluentBitsQuirks(t *testing.T) {
	const fields = `"l":["p"],"n":18446744073709551615,"s":"1_0"`
	for filters, added := range map[string]string{
		`{name: record_modifier, match: '*', record: [a two words, b one]}`:                             `"b":"one"`,
		`{name: type_converter, match: '*', uint_key: n t string, str_key: [s i int, '$l[0] j int']}`:   `"i":1,"t":"18446744073709551615"`,
		`{name: modify, match: '*', condition: 'key_does_not_exist $l[0]', set: a b}`:                   `"a":"b"`,
		`{name: rewrite_tag, match: app, rule: $s ^1 x$0 false}, {name: modify, match: x, set: a b}`:    `"a":"b"`,
		`{name: rewrite_tag, match: app, rule: $s ^(1) x$0 false}, {name: modify, match: x1, set: a b}`: `"a":"b"`,
	} {
		config := writeFile(t, "f.yaml", fluentBitPipeline("", filters))
		got := strings.TrimSpace(output(t, "{"+fields+"}\n", "-c", config, "--api.enabled=false"))
		if want := "{" + fields + "," + added + "}"; got != want {
			t.Errorf("%s: got %s, want %s", filters, got, want)
		}
	}
}

func TestRecordsComeOutAsFromFluentBit(t *testing.T) {
	const rename, six = "{name: content_modifier, action: rename, key: a, value: b}", "{}\n{}\n{}\n{}\n{}\n{}"
	for _, c := range []struct{ processors, filters, in, want string }{
		{"{name: content_modifier, context: metadata, action: insert, key: k, value: v}", "", `{"a":1}`, `{"__internal__":{"log_metadata":{"k":"v"}},"a":1}`},
		{"", "", `[[5,{"m":1}],{}]` + "\n" + `[[5,{}],{"a":1}]`, `{"__internal__":{"log_metadata":{"m":1}}}` + "\n" + `{"a":1}`},
		{"{name: rewrite_tag, rule: $a x new false}", "{name: modify, match: new, add: b c}", `{"a":"x"}`, `{"a":"x","b":"c"}`},
		{rename, "", `{"a":1,"b":2}` + "\n" + `{"b":2,"a":1}`, `{"b":2}` + "\n" + `{"b":1}`},
		{"{name: modify, add: b c, condition: {rules: [{field: $a, op: neq, value: x}]}}", "", `{"a":[1]}`, `{"a":[1]}`},
		{"", "{name: grep, match: '*', exclude: 'a  x'}", `{"a":"x"}` + "\n" + `{"a":" x"}`, `{"a":"x"}`},
		{"", "{name: throttle, match: '*', rate: 0.5, window: 1, interval: 1d}", six, six[3:]},
	} {
		config := writeFile(t, "f.yaml", fluentBitPipeline(c.processors, c.filters))
		if got := strings.TrimSpace(output(t, c.in+"\n", "-c", config, "--api.enabled=false")); got != c.want {
			t.Errorf("%s%s: got %s, want %s", c.processors, c.filters, got, c.want)
		}
	}
}

func TestExecMakesARecordOfEachLine(t *testing.T) {
	config := writeFile(t, "f.yaml", "pipeline:\n  inputs: [{name: exec, command: 'echo a=1; echo b=2', oneshot: true}]\n"+
		"  outputs: [{name: stdout, match: exec.0, format: json_lines, json_date_key: false}]\n")
	run := command(t, "-c", config, "--api.enabled=false")
	stdout, err := run.StdoutPipe()
	if err == nil {
		err = run.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewScanner(stdout)
	for _, want := range []string{`{"exec":"a=1"}`, `{"exec":"b=2"}`} {
		if !lines.Scan() || lines.Text() != want {
			t.Errorf("got %s, want %s", lines.Text(), want)
		}
	}
	if err := errors.Join(run.Process.Signal(syscall.SIGTERM), run.Wait()); err != nil {
		t.Error(err)
	}
}
