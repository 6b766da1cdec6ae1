package textfile

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestDecode(t *testing.T) {
	for _, saved := range []string{"é\nb", "\xef\xbb\xbfé\r\nb", "é\rb", "\xff\xfe\xe9\x00\r\x00\n\x00b\x00", "\xfe\xff\x00\xe9\x00\n\x00b"} {
		if got, err := Decode([]byte(saved)); got != "é\nb" || err != nil {
			t.Errorf("%q gives %q, %v", saved, got, err)
		}
	}
	for saved, want := range map[string]string{"a\nbé\xe9": "line 2, column 3: the byte 0xE9", "a\x00b\x00": "UTF-16", "\xff\xfe\x00\x00a\x00\x00\x00": "UTF-32"} {
		if _, err := Decode([]byte(saved)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v", saved, err)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte("\xff\xfe\x00\xd8a\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if text, err := Decode(data); err == nil && !utf8.ValidString(text) {
			t.Fatalf("%q gives %q", data, text)
		}
	})
}
