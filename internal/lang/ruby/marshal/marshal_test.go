package marshal

import (
	"math"
	"testing"

	"github.com/sluice/sluice/event"
)

func TestNumbersAreWrittenAsRubyDoes(t *testing.T) {
	for n, want := range map[int64]string{
		0: "i\x00", 122: "i\x7f", 123: "i\x01\x7b", 256: "i\x02\x00\x01", -1: "i\xfa", -123: "i\x80", -124: "i\xff\x84", -256: "i\xff\x00",
		-257: "i\xfe\xff\xfe", -1 << 30: "i\xfc\x00\x00\x00\xc0", 1 << 30: "l+\x07\x00\x00\x00\x40", -1 << 32: "l-\x08\x00\x00\x00\x00\x01\x00",
	} {
		if got, isBignum := AppendInteger(nil, event.Int(n)); string(got) != want || isBignum != (want[0] == 'l') {
			t.Errorf("%d is %q", n, got)
		} else if isBignum && !event.Equal(Bignum(want[1], want[3:]), event.Int(n)) {
			t.Errorf("%q is not read as %d", want, n)
		}
	}
	for f, want := range map[float64]string{1.5: "f\x081.5", math.Inf(1): "f\x08inf", math.Inf(-1): "f\x09-inf", math.NaN(): "f\x08nan"} {
		if got := AppendFloat(nil, f); string(got) != want {
			t.Errorf("%v is %q", f, got)
		}
	}
}

func FuzzLong(f *testing.F) {
	for _, seed := range []string{"", "\x00", "\x7fx", "\x80", "\xff\x00", "\x02\x00\x01", "\xfc\x00\x00\x00\xc0", "\x04\x01"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		n, rest, ok := CutLong(s)
		if !ok {
			return
		}
		written := string(AppendLong(nil, n))
		if again, left, ok := CutLong(written + rest); !ok || again != n || left != rest {
			t.Errorf("%d was written as %q, and read as %d", n, written, again)
		}
		if _, _, ok := CutLong(written[:len(written)-1]); ok {
			t.Errorf("the start of %q was accepted", written)
		}
	})
}
