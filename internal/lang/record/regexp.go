package record

import (
	"fmt"
	"strings"
	"sync"

	"github.com/sluice/sluice/internal/lang/regex"
)

// Pattern returns a regular expression without the slashes that Fluent Bit allows round it.
func Pattern(written string) string {
	end := strings.LastIndexByte(written, '/')
	if end <= 0 || written[0] != '/' || strings.Trim(written[end+1:], "imxo") != "" {
		return written
	}
	if flags := strings.ReplaceAll(written[end+1:], "o", ""); flags != "" {
		return "(?" + flags + ")" + written[1:end]
	}
	return written[1:end]
}

// Regexp is a regular expression as Fluent Bit writes one. It is safe for concurrent use.
type Regexp struct {
	*regex.Regexp
	matchers sync.Pool
}

// Compile reads a regular expression. steps is limits.regex_steps.
func Compile(written string, steps int) (*Regexp, error) {
	compiled, err := regex.Compile(Pattern(written), regex.Options{})
	if err != nil {
		return nil, fmt.Errorf("%q is not a regular expression: %w", written, err)
	}
	re := &Regexp{Regexp: compiled}
	re.matchers.New = func() any {
		m := compiled.NewMatcher()
		m.SetStepLimit(steps)
		return m
	}
	return re, nil
}

// Search runs the regular expressions for one record, and keeps the error of any that gave up.
type Search struct{ Err error }

// Matches reports whether text holds a match.
func (s *Search) Matches(re *Regexp, text string) bool { return s.Find(re, text, nil) }

// Find is Matches that calls found, unless that is nil, with the match. The Matcher is only lent.
func (s *Search) Find(re *Regexp, text string, found func(*regex.Matcher)) bool {
	m := re.matchers.Get().(*regex.Matcher)
	defer re.matchers.Put(m)
	matches, err := m.Find(text, 0)
	if err != nil {
		s.Err = err
	}
	if matches && found != nil {
		found(m)
	}
	return matches
}

// Group returns the text of a group of the match that m found in text, or "".
func Group(m *regex.Matcher, text string, n int) string {
	start, end := m.Group(n)
	if start < 0 {
		return ""
	}
	return text[start:end]
}
