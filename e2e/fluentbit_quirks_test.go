package e2e

import (
	"strings"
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
