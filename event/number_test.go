package event

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

func TestAShortFloatIsWrittenAsTheLibraryWritesIt(t *testing.T) {
	random, taken := rand.New(rand.NewPCG(7, 8)), 0
	floats := []float64{0, math.Copysign(0, -1), 1e-6, 1e-7, 0.1 + 0.2, 999_999_999.999999, 1e9, 1e15, math.MaxFloat64}
	for range 100_000 {
		f := float64(random.Int64N(1<<random.IntN(55)+1)) / math.Pow10(random.IntN(9))
		floats = append(floats, f, -f, math.Nextafter(f, 0))
	}
	for _, f := range floats {
		want := strconv.FormatFloat(f, 'f', -1, 64)
		if !strings.Contains(want, ".") {
			want += ".0"
		}
		got, ok := appendShortFloat([]byte("x"), f)
		if !ok {
			want = ""
		}
		if string(got) != "x"+want {
			t.Fatalf("got %s, want x%s", got, want)
		}
		taken += min(len(want), 1)
	}
	if taken < len(floats)/4 {
		t.Errorf("only %d of %d floats were short", taken, len(floats))
	}
}
