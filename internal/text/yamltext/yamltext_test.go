package yamltext

import (
	"errors"
	"maps"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestAnEscapedSlashIsASlashOnlyInDoubleQuotes(t *testing.T) {
	text := `"text\/csv": "a\/b\\/c\\\/d"` + "\n" + `single: 'a\/b'` + "\n" + `plain: a\/b\\/c # \/` + "\nblock: |\n  \"a\\/b\"\n"
	want := map[string]string{"text/csv": `a/b\/c\/d`, "single": `a\/b`, "plain": `a\/b\\/c`, "block": "\"a\\/b\"\n"}
	var got map[string]string
	if err := Unmarshal(text, &got); err != nil || !maps.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

// In these texts _ is a no-break space, and ¦ is where the error must point.
func TestWhatAPasteBringsAlongIsNamed(t *testing.T) {
	for cause, texts := range map[string][]string{
		"Markdown fence": {
			"¦```yaml\na: b\n```\n", "\n  ¦```\n  - a\n  ```", "Here it is:\n\n¦```yaml\na: b\n```", "a: b\n¦```\n", "¦~~~yaml\n- a\n~~~\n",
		},
		"U+00A0": {
			"a:\n¦__b: c\n", "a:¦_b\n", "a: 1\nb:¦_2\n", "\"a\":¦_\"b\"\n", "a: ¦_b\n", "a: b¦_\n", "a¦_: b\n", "-¦_a\n", "- a: 1\n¦__b: 2\n",
			"a: [b,¦_c]\n", "a: \"b\"¦_\n", "a: 1¦_# one\n", "a:\n  b:¦_c\n", "a: 1\n¦_\nb: 2\n",
		},
	} {
		for _, marked := range texts {
			before, after, _ := strings.Cut(strings.ReplaceAll(marked, "_", noBreakSpace), "¦")
			want := errorAt(before, len(before), "", "")
			_, err := Documents(before + after)
			got, ok := errors.AsType[*Error](err)
			if !ok || !strings.Contains(got.Reason, cause) || got.Line != want.Line || got.Column != want.Column {
				t.Errorf("%q: %v", marked, err)
			}
		}
	}
}

func TestTextMayHoldFencesAndNoBreakSpaces(t *testing.T) {
	for _, text := range []string{"a: 10_km\n", "a: Note_:_ceci\n", "a: \"_b_\"\n", "a: |\n  ```\n  _b\n  ```\n", "#_c\na: b #_c\n"} {
		if _, err := Documents(strings.ReplaceAll(text, "_", noBreakSpace)); err != nil {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func FuzzDocuments(f *testing.F) {
	for _, text := range []string{`a: "\/"`, "```\na: b", "a:\u00A0b", "a: \"b\nc: \"d\"", "a: b\r\u00A0c: d", "\uFEFFa: b\u00A0"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, err := Documents(text)
		if wrong, ok := errors.AsType[*Error](err); err != nil && (!ok || wrong.Column > utf8.RuneCountInString(text)+1) {
			t.Errorf("%q: %v", text, err)
		}
	})
}
