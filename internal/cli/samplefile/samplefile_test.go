package samplefile

import (
	"fmt"
	"slices"
	"strings"
	"testing"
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

func TestEventsAreReadInAnyLayout(t *testing.T) {
	for text, want := range map[string]string{
		"{\"a\":1}\n\n{\"a\":2}\n":           "1:1 3:2 <nil>",
		`{"a":1}{"a":2}`:                     "1:1 1:2 <nil>",
		"[\n {\n\"a\":1\n },\n {\"a\":2}\n]": "2:1 5:2 <nil>",
		"{\"a\":1}\n[INFO ] started":         "1:1 2: this is not a JSON object",
		"{\n  \"a\" => 1\n}":                 "2: this is the output of the rubydebug codec",
		"{\"a\":1}\n{\"a\":":                 "1:1 2: the JSON is not valid",
	} {
		var got string
		err := parseEvents(text, func(e Event) {
			a, _ := e.Fields.Get("a")
			got += fmt.Sprintf("%d:%s ", e.Line, a)
		})
		if got += fmt.Sprint(err); !strings.HasPrefix(got, want) {
			t.Errorf("%q gave %s", text, got)
		}
	}
}

func FuzzEvents(f *testing.F) {
	f.Add("[{\"a\":1},\n{")
	f.Fuzz(func(t *testing.T, text string) {
		_ = parseEvents(text, func(e Event) {
			if !strings.HasSuffix(e.Text, "}") || e.Line > 1+strings.Count(text, "\n") {
				t.Errorf("%+v", e)
			}
		})
	})
}
