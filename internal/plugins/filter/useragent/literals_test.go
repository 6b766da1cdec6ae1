package useragent

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestLiteralSetFindsEveryOccurrence(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	word := func(chars []string, longest int) (s string) {
		for range 1 + r.IntN(longest) {
			s += chars[r.IntN(len(chars))]
		}
		return s
	}
	for range 300 {
		var literals []string
		for range r.IntN(12) {
			if w := word([]string{"a", "b", "é", "/"}, 4); !slices.Contains(literals, w) {
				literals = append(literals, w)
			}
		}
		text := word([]string{"a", "A", "b", "B", "é", "/", "z"}, 60)
		var want []int32
		for number, literal := range literals {
			for i := range len(text) {
				if strings.HasPrefix(strings.ToLower(text)[i:], literal) {
					want = append(want, int32(number))
				}
			}
		}
		if got := slices.Sorted(newLiteralSet(literals).in(text)); !slices.Equal(got, want) {
			t.Fatalf("%q in %q: got %v, want %v", literals, text, got, want)
		}
	}
}
