package screen

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"
)

func TestTextIsMeasuredInColumns(t *testing.T) {
	for _, c := range [][2]string{
		{Safe("é\x1b[2J\u009b\u202e\xff\t"), `é\x1b[2J\u009b\u202e\xff\t`},
		{Pad("日本語", 4), "日… "}, {Pad("e\u0301", 2), "e\u0301 "}, {Head("abc", 3), "abc"}, {Tail("abcd", 3), "…cd"},
		{strings.Join(Wrap("aa bb cc", 5), "|"), "aa bb|cc"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func FuzzNothingSteersTheTerminal(f *testing.F) {
	f.Add("a\x1b]0;title\a\x7f\u009b\u202e\U000e0041😀")
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, "?")
		encoded, _ := json.Marshal(text)
		var back string
		if err := json.Unmarshal([]byte(SafeJSON(encoded)), &back); err != nil || back != text {
			t.Errorf("got %q, %v", back, err)
		}
		if all := Safe(text) + SafeJSON(encoded); strings.ContainsFunc(all, func(r rune) bool { return !unicode.IsPrint(r) }) {
			t.Errorf("%q", all)
		}
	})
}
