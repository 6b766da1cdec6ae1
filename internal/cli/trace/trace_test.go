package trace

import (
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/trial"
)

func TestTheCaretAllowsForWideAndEscapedText(t *testing.T) {
	miss := load.Miss{Field: "[m]", Pattern: "%{DATA} %{INT}", PatternMatched: "%{DATA} ", Stuck: "%{INT}", Matched: "日本\x1b ", Rest: "x"}
	got := Describe("line 1:", trial.Result{Line: "\x1b", Steps: []trial.Step{{Vertex: "g", Failed: true, Misses: []load.Miss{miss}}}}, 80, false)
	want := `
      the pattern stopped at character 5 of [m]
        text     日本\x1b x
                          ^ found this
        pattern  %{DATA} %{INT}
                         ^ wanted %{INT}
`
	if !strings.Contains(got, want) || strings.Contains(got, "\x1b") {
		t.Error(got)
	}
}
