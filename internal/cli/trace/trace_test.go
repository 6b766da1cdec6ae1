package trace

import (
	"slices"
	"strings"
	"testing"

	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/trial"
)

func linesOf(t *testing.T, text string) (lines []string) {
	unmarked, _ := Unmarked(strings.NewReader(text))
	for line, err := range Lines(unmarked) {
		if lines = append(lines, line); err != nil {
			t.Fatal(err)
		}
	}
	return lines
}

func TestLinesAreReadHoweverTheyWereSaved(t *testing.T) {
	for _, text := range []string{
		"aé\n\nb\n", "aé\r\n\r\nb", "\uFEFFaé\n\nb", "aé\r\rb\r",
		"\xff\xfea\x00\xe9\x00\r\x00\n\x00\n\x00b\x00", "\xfe\xff\x00a\x00\xe9\x00\n\x00\n\x00b",
	} {
		if got := linesOf(t, text); !slices.Equal(got, []string{"aé", "", "b"}) {
			t.Errorf("%q gave %q", text, got)
		}
	}
}

func FuzzLines(f *testing.F) {
	f.Add("a\r\nb\xff")
	f.Fuzz(func(t *testing.T, text string) {
		if lines := linesOf(t, text); strings.Contains(strings.Join(lines, ""), "\n") {
			t.Errorf("%q", lines)
		}
	})
}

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
