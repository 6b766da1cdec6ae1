//go:build unix

package e2e

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func TestADraftGetsTheVerdictOfCheck(t *testing.T) {
	t.Parallel()
	type problem struct{ Severity, Message string }
	sorted := func(problems []problem) []problem {
		slices.SortFunc(problems, func(a, b problem) int { return strings.Compare(a.Message, b.Message) })
		return problems
	}
	s := startSite(t, "run", "-w", "2", "-e", "input { stdin {} }")
	for _, config := range []string{
		`input { stdin {} }`,
		`filter { kv {} } output { null {} }`,
		`input { stdin {} } filter { mutate { rename => { b => c a => b } } } output { null {} }`,
		`input { stdin {} } filter { aggregate { task_id => "%{message}" code => "map['a'] = 1" } } output { null {} }`,
		`input { stdin {} } output { sharded { strategy => hash shards => { a => null {} } } }`,
		`input { stdin {} } output { http { url => "http://127.0.0.1/<hidden>" http_method => post } }`,
	} {
		var want []problem
		said, _ := command(t, "check", "-w", "2", "--json", "-f", writeFile(t, "p.conf", config)).Output() // it fails for an error
		var got struct{ Problems []problem }
		_, tried := s.call("try", s.draft(config, `"inputOptional":true`))
		if json.Unmarshal(said, &want) != nil || json.Unmarshal([]byte(tried), &got) != nil || len(want) == 0 || !slices.Equal(sorted(got.Problems), sorted(want)) {
			t.Errorf("%s\ncheck says %s\nthe editor says %s", config, said, tried)
		}
	}
}

func TestGraphKeepsCommentsThereAndBack(t *testing.T) {
	t.Parallel()
	const config = "# Top\n\ninput {\n  # Above\n  stdin { } # Beside\n}\n\noutput {\n  stdout { }\n  # Below\n}\n"
	yaml := output(t, "", "graph", "-f", writeFile(t, "p.conf", config))
	if back := output(t, "", "graph", "--format", "conf", "-f", writeFile(t, "p.yaml", yaml)); back != config {
		t.Errorf("%s\nbecame:\n%s", yaml, back)
	}
}
