package kv

import "strings"

type outcome uint8

const (
	paired outcome = iota
	finished
	// undecided leaves the next pair to the expression, which can backtrack into an escape.
	undecided
)

// scanner finds the pairs of one text, in time linear in its length.
type scanner struct {
	*grammar
	text string
	at   int
	// closer and backslash remember the next of each, so that no stretch is searched twice.
	closer    [5]int
	backslash int
}

// next follows the first choices of the expression. Without a backslash no other choice can lead
// to a different pair.
func (s *scanner) next() (key, value string, _ outcome) {
	classes, text := s.classes, s.text
	if classes == nil {
		return "", "", undecided
	}
	for i := s.at; ; {
		for i < len(text) && classes[text[i]]&(splitsFields|splitsValue) != 0 {
			i++
		}
		if i == len(text) {
			return "", "", finished
		}
		s.at = i
		end, escaped := s.run(i, splitsFields|splitsValue)
		if i = s.valueStart(end); i >= 0 {
			key = text[s.at:end]
			value, result := s.value(i)
			return key, value, result
		}
		if escaped {
			return "", "", undecided
		}
		i = end
	}
}

// run returns the first byte from i that is of a kind in stop and has no backslash before it.
func (s *scanner) run(i int, stop uint8) (end int, escaped bool) {
	classes, text := s.classes, s.text
	for {
		for i < len(text) && classes[text[i]]&(stop|escapes) == 0 {
			i++
		}
		if i == len(text) || text[i] != '\\' {
			return i, escaped
		}
		i, escaped = s.afterEscape(i), true
	}
}

func (s *scanner) afterEscape(i int) int {
	if i+1 < len(s.text) && s.text[i+1] != '\n' {
		return i + 2
	}
	return i + 1
}

// valueStart returns the place after the separator that follows a key, or -1 if there is none.
func (s *scanner) valueStart(keyEnd int) int {
	for i := min(s.skipSpaces(keyEnd), len(s.text)-1); i >= keyEnd; i-- { // a space may be the separator
		if s.classes[s.text[i]]&splitsValue != 0 {
			return s.skipSpaces(i + 1)
		}
	}
	return -1
}

func (s *scanner) skipSpaces(i int) int {
	for s.lenient && i < len(s.text) && s.text[i] == ' ' {
		i++
	}
	return i
}

func (s *scanner) value(start int) (string, outcome) {
	text := s.text
	if start < len(text) && s.classes[text[start]]&opens != 0 {
		end, escaped := s.closing(start)
		if after := end + 1; after == len(text) || after < len(text) && (s.classes[text[after]]&splitsFields != 0 || text[after] == '\n') {
			s.at = after
			return text[start+1 : end], paired
		}
		if escaped {
			return "", undecided
		}
	}
	s.at, _ = s.run(start, splitsFields)
	return text[start:s.at], paired
}

// closing returns the place of the quote that closes the one at start, or the end of the text.
func (s *scanner) closing(start int) (end int, escaped bool) {
	kind := 0
	for s.openers[kind] != s.text[start] {
		kind++
	}
	closer := s.closers[kind]
	end = s.find(&s.closer[kind], closer, start+1)
	if end == len(s.text) || s.find(&s.backslash, '\\', start+1) > end {
		return end, false
	}
	for end = s.backslash; end < len(s.text) && s.text[end] != closer; {
		if s.text[end] == '\\' {
			end = s.afterEscape(end)
		} else {
			end++
		}
	}
	return end, true
}

// find returns the first c at or after from, which is above 0 and never falls, or the end of the text.
func (s *scanner) find(known *int, c byte, from int) int {
	if *known < from {
		*known = len(s.text)
		if i := strings.IndexByte(s.text[from:], c); i >= 0 {
			*known = from + i
		}
	}
	return *known
}
