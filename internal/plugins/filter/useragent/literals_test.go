package useragent

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// candidates returns which of the literals a prefilter finds in text, when each is a rule's need.
func candidates(literals []string, text string) []bool {
	var rules [][][]string
	for _, literal := range literals {
		rules = append(rules, [][]string{{literal}})
	}
	s, found := scan{prefilter: newPrefilter(rules)}, make([]bool, len(literals))
	s.run(text)
	for rule := s.next(0); rule < len(literals); rule = s.next(rule + 1) {
		found[rule] = true
	}
	return found
}

func word(r *rand.Rand, chars string, least, most int) string {
	var b strings.Builder
	for range least + r.IntN(most-least+1) {
		b.WriteRune([]rune(chars)[r.IntN(len([]rune(chars)))])
	}
	return b.String()
}

func TestPrefilterFindsEveryLiteral(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		var literals []string
		for range r.IntN(100) {
			literals = append(literals, word(r, "abé/", 2, 6))
		}
		text := word(r, "aAbBé/z", 0, 3*scanPiece>>r.IntN(5))
		if size := min(len(text), longestLiteral); size > 1 {
			literals = append(literals, strings.ToLower(text)[r.IntN(len(text)-size+1):][:size])
		}
		for i, found := range candidates(literals, text) {
			if found != strings.Contains(strings.ToLower(text), literals[i]) {
				t.Fatalf("%q of %q in %q: got %v", literals[i], literals, text, found)
			}
		}
	}
}

func TestPrefilterShortensTooManyLiterals(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var literals []string
	for range 8000 {
		literals = append(literals, word(r, "abcdefghijklmnop", 16, 20))
	}
	for i, found := range candidates(literals, literals[7]+" "+literals[1999]) {
		if found != (i == 7 || i == 1999) {
			t.Errorf("literal %d: got %v", i, found)
		}
	}
}
