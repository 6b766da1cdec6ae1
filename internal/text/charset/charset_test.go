package charset

import (
	"slices"
	"testing"
	"unicode/utf8"
)

func find(t testing.TB, name string) Charset {
	c, ok := Find(name)
	if !ok {
		t.Fatalf("no charset %s", name)
	}
	return c
}

func TestDecode(t *testing.T) {
	for _, c := range []struct {
		name, raw, want string
		ok              bool
	}{
		{"UTF-8", "café \"x\"", `café "x"`, true},
		{"UTF-8", "caf\xe9 \"é\"\t\\", `caf\xE9 \"é\"\t\\`, false},
		{"iso-8859-1", "caf\xe9", "café", true},
		{"CP1252", "\x80 \x93a\x94", "€ “a”", true},
		{"Windows-1252", "\x81", "\uFFFD", false},
		{"KOI8-R", "\xc4\xc1", "да", true},
		{"SJIS", "\x93\xfa\x96\x7b", "日本", true},
		{"ISO-2022-JP", "\x1b$BF|K\\\x1b(B", "日本", true},
		{"GBK", "\xd6\xd0", "中", true},
		{"IBM037", "\xc8\x89", "Hi", true},
		{"BINARY", "a\xc3\xa9", "a\uFFFD\uFFFD", false},
		{"UTF-16LE", "a\x00\x3d\xd8\x42\xde\xfd\xff", "a🙂\uFFFD", true},
		{"UTF-16BE", "\xd8\x3d\x00a\x00", "\uFFFDa\uFFFD", false},
		{"UTF-16", "\xff\xfea\x00", "\uFEFFa", true},
		{"UTF-16", "\x00a", "a", true},
		{"UTF-32", "\xff\xfe\x00\x00a\x00\x00\x00", "\uFEFFa", true},
		{"ISO-8859-1", "\xff\xfea", "ÿþa", true},
		{"UTF-32LE", "\x42\xf6\x01\x00\xff\xff\xff\xff", "🙂\uFFFD", false},
	} {
		if got, ok := find(t, c.name).Decode(nil, c.raw); got != c.want || ok != c.ok {
			t.Errorf("%s %q: got %q, %v; want %q, %v", c.name, c.raw, got, ok, c.want, c.ok)
		}
	}
}

func TestCutKeepsCharactersWhole(t *testing.T) {
	for _, name := range []string{"UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32BE", "GB18030"} {
		c := find(t, name)
		raw := c.Encode("aé日🙂🙂b")
		for limit := range len(raw) {
			cut := c.Cut(raw, limit)
			if _, ok := c.Decode(nil, cut); !ok || len(cut) > limit || len(cut) < limit-3 {
				t.Errorf("%s cut at %d: %q", name, limit, cut)
			}
		}
	}
}

func FuzzDecode(f *testing.F) {
	names := Names()
	for _, name := range []string{"UTF-8", "UTF-16LE", "UTF-32", "SJIS", "ISO-2022-JP", "IBM037"} {
		f.Add(uint8(slices.Index(names, name)), "a\x00\x3d\xd8\x42\xde\x1b$B\xff")
		f.Add(uint8(slices.Index(names, name)), "é🙂")
	}
	f.Fuzz(func(t *testing.T, which uint8, raw string) {
		c := find(t, names[int(which)%len(names)])
		text, ok := c.Decode(nil, raw)
		if !utf8.ValidString(text) {
			t.Fatalf("invalid UTF-8: %q", text)
		}
		if ok && c.Unit() > 1 && c.InOrderOf(raw).Encode(text) != raw {
			t.Fatalf("%q does not encode back", text)
		}
	})
}
