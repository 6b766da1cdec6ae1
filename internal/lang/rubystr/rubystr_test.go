package rubystr

import (
	"math"
	"testing"

	"github.com/sluice/sluice/event"
)

func TestCase(t *testing.T) {
	for _, c := range [][4]string{
		{"", "", "", ""},
		{"miXed 1", "MIXED 1", "mixed 1", "Mixed 1"},
		{"ßtraße", "SSTRASSE", "ßtraße", "Sstraße"},
		{"ΟΔΟΣ", "ΟΔΟΣ", "οδοσ", "Οδοσ"},
		{"İı", "İI", "i\u0307ı", "İı"},
		{"ǆX", "ǄX", "ǆx", "ǅx"},
	} {
		if got := [4]string{c[0], Upcase(nil, c[0]), Downcase(nil, c[0]), Capitalize(nil, c[0])}; got != c {
			t.Errorf("got %q, want %q", got, c)
		}
	}
}

func TestStripAndSplit(t *testing.T) {
	if got := Strip("\x00\t a b\u00a0\r\n\x00"); got != "a b\u00a0" {
		t.Errorf("Strip gave %q", got)
	}
	for _, c := range [][3]string{
		{",a,,b,,", ",", `["", "a", "", "b"]`}, {",", ",", `[]`}, {"", ",", `[]`},
		{" a \tb\n", " ", `["a", "b"]`}, {"é1", "", `["é", "1"]`}, {"a|||b", "||", `["a", "|b"]`},
	} {
		if got := event.Array(AppendSplit(nil, c[0], c[1])...).String(); got != c[2] {
			t.Errorf("%q split at %q is %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestNumbers(t *testing.T) {
	show := func(v event.Value, ok bool) string {
		if !ok {
			return "-"
		}
		return v.String()
	}
	for _, c := range [][4]string{ // text, Integer, Float, Truncate
		{" -12 ", "-12", "-12.0", "-12"}, {"1_000", "1000", "1000.0", "1000"}, {"1__0", "-", "-", "-"},
		{"010", "8", "10.0", "10"}, {"08", "-", "8.0", "8"}, {"0b11", "3", "-", "-"}, {"-0x1A", "-26", "-26.0", "-"},
		{"0x1.8p+1", "-", "3.0", "-"}, {"0x", "-", "-", "-"}, {"0x-1", "-", "-", "-"}, {".5", "-", "0.5", "0"},
		{"-12.9e-1", "-", "-1.29", "-1"}, {"9.007199254740993e+15", "-", "9007199254740992.0", "9007199254740993"},
		{"1e20", "-", "1.0e+20", "100000000000000000000"}, {"1e999999999", "-", "Infinity", "-"}, {"1e", "-", "-", "-"},
		{"", "-", "-", "-"}, {".", "-", "-", "-"}, {"NaN", "-", "-", "-"}, {"inf", "-", "-", "-"}, {"1x2", "-", "-", "-"},
	} {
		f, ok := Float(c[0])
		if got := [4]string{c[0], show(Integer(c[0])), show(event.Float(f), ok), show(Truncate(c[0]))}; got != c {
			t.Errorf("got %q, want %q", got, c)
		}
	}
}

// FuzzNumbers holds the exact reader to the floating-point one.
func FuzzNumbers(f *testing.F) {
	for _, s := range []string{"12", "-1_0.5e2", "0x1f", ".5e-3", "017"} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, s string) {
		if n, ok := Integer(s); ok && n.BigInt() == nil {
			t.Errorf("Integer(%q) is %s", s, n)
		}
		whole, exact := Truncate(s)
		if x, ok := Float(s); ok && exact && math.Abs(x) < 1e15 && math.Abs(x-whole.Float()) > 1 {
			t.Errorf("%q is %v, but its whole part is %s", s, x, whole)
		}
	})
}
