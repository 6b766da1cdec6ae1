package rubystr

import (
	"strings"
	"unicode/utf8"

	"github.com/sluice/sluice/internal/lang/regex"
)

// Substitution is a replacement of String#gsub that can tell how long its result will be.
type Substitution struct {
	*regex.Replacement
	groups     int
	text       int  // at most this much of the template is plain text
	references int  // and it has at most so many references
	around     bool // one may stand for the text before or after the match
	lookaround bool // a group may lie outside the match
}

// NewSubstitution parses a template for the matches of re.
func NewSubstitution(re *regex.Regexp, template string) *Substitution {
	pattern := re.String()
	return &Substitution{
		Replacement: regex.ParseReplacement(re, template), groups: re.NumGroups(),
		text: len(template), references: strings.Count(template, `\`),
		around:     strings.Contains(template, "\\`") || strings.Contains(template, `\'`),
		lookaround: strings.Contains(pattern, "(?=") || strings.Contains(pattern, "(?<=") || strings.Contains(pattern, `\K`),
	}
}

// Fits reports whether the replacement of the match that m has just found in s is sure to be
// within a few times limit, so that it is safe to make it and measure it.
func (sub *Substitution) Fits(m *regex.Matcher, s string, limit int) bool {
	longest := 0
	for group := range sub.groups + 1 {
		start, end := m.Group(group)
		longest = max(longest, end-start)
	}
	if sub.around {
		longest = len(s)
	}
	return sub.references*longest/8 <= limit
}

// AddsMoreThan reports whether replacing every match would make s longer by more than limit bytes. It
// searches s only if that could be so.
func (sub *Substitution) AddsMoreThan(m *regex.Matcher, s string, limit int) (bool, error) {
	matches, quoted := float64(len(s)+1), float64(sub.references)*float64(len(s))
	if sub.around || sub.lookaround {
		quoted *= matches
	}
	if matches*float64(sub.text)+quoted <= float64(limit) {
		return false, nil
	}
	var replacement []byte
	for from, added := 0, 0; from <= len(s); {
		found, err := m.Find(s, from)
		if !found {
			return false, err
		}
		if !sub.Fits(m, s, limit+len(s)) {
			return true, nil
		}
		start, end := m.Group(0)
		replacement = m.Expand(replacement[:0], s, sub.Replacement)
		added += len(replacement) - (end - start)
		if added > limit {
			return true, nil
		}
		if start == end || end == from {
			_, size := utf8.DecodeRuneInString(s[end:])
			end += max(size, 1)
		}
		from = end
	}
	return false, nil
}
