package fluentbit

import (
	"regexp"
	"strings"

	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/plugin"
)

// match is the tags that a filter or an output takes: those that fit either of its patterns.
type match struct {
	// wildcard has * for any text. regex must match from the start of the tag.
	wildcard, regex string
	at              plugin.Pos
}

func matchOf(s *section) match {
	m := match{wildcard: s.text("match", ""), regex: s.text("match_regex", ""), at: s.place("match")}
	if m.regex != "" {
		m.at = s.place("match_regex")
	}
	return m
}

func (m match) isZero() bool { return m.wildcard == "" && m.regex == "" }

// check reports whether there is a pattern, and warns if there is none.
func (m match) check(s *section) bool {
	if m.isZero() {
		s.problems.Warnf(plugin.CodeSuspicious, s.at, "this %s has no Match, so as in Fluent Bit it gets no records", s.kind).Hintf("add Match *")
	}
	return !m.isZero()
}

// ifMatches returns the way to then for the events that match, and to otherwise for the rest.
func (l *lowering) ifMatches(m match, owner string, then, otherwise []graph.Ref) []graph.Ref {
	if m.wildcard != "" && strings.Trim(m.wildcard, "*") == "" {
		return then
	}
	return l.branch(owner+"-match", m.condition(), m.at, then, otherwise)
}

func (m match) condition() string {
	var tests []string
	switch {
	case m.wildcard == "":
	case !strings.ContainsAny(m.wildcard, `*"\$`):
		tests = append(tests, record.TagField+` == "`+m.wildcard+`"`)
	default:
		pattern := strings.ReplaceAll(regexp.QuoteMeta(m.wildcard), `\*`, ".*")
		tests = append(tests, regexTest(strings.TrimSuffix(`\A`+pattern+`\z`, `.*\z`)))
	}
	if m.regex != "" {
		tests = append(tests, regexTest(`\A(?:`+record.Pattern(m.regex)+`)`))
	}
	return strings.Join(tests, " or ")
}

func regexTest(pattern string) string {
	return record.TagField + " =~ /" + strings.NewReplacer(`\\`, `\\`, `\/`, `\/`, `/`, `\/`).Replace(pattern) + "/"
}

// mayTake reports whether a tag that starts with prefix may match. It errs towards yes.
func (m match) mayTake(prefix string, whole bool) bool {
	start, _, hasStar := strings.Cut(m.wildcard, "*")
	return m.regex != "" || start == prefix || hasStar && strings.HasPrefix(prefix, start) || !whole && strings.HasPrefix(start, prefix)
}
