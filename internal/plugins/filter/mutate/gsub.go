package mutate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/regex"
	"github.com/sluice/sluice/internal/lang/rubystr"
	"github.com/sluice/sluice/plugin"
)

// maxCachedPatterns bounds the expressions that a worker keeps for one templated gsub.
const maxCachedPatterns = 64

// substitution is one triple of gsub.
type substitution struct {
	number              int
	needle, replacement event.Template
	compiled            *regex.Regexp // nil if needle is a template
	stepLimit           int
}

// pattern is an expression as one worker uses it, with the replacement that it used last.
type pattern struct {
	re          *regex.Regexp
	matcher     *regex.Matcher
	template    string
	replacement *rubystr.Substitution
}

type patternCache struct {
	fixed     *pattern
	templated map[string]*pattern
}

func (p *planner) gsub(written []string) {
	if extra := len(written) % 3; extra != 0 {
		p.env.Errorf(plugin.CodeInvalidOption, p.env.At("gsub"), "gsub has %d items, which leaves %d over", len(written), extra).
			Hintf("write a field, a regular expression and a replacement for each substitution")
		return
	}
	for i := range len(written) / 3 {
		ref, needle, replacement := written[3*i], written[3*i+1], written[3*i+2]
		sub := &substitution{number: i, needle: p.template("gsub", needle), replacement: p.template("gsub", replacement), stepLimit: p.env.Limits.RegexSteps}
		if sub.needle.IsStatic() {
			var err error
			if sub.compiled, err = regex.Compile(needle, regex.Options{}); err != nil {
				p.env.Errorf(plugin.CodeInvalidOption, p.env.Within("gsub", needle), "in gsub, %q: %v", needle, err).
					Hintf("put a backslash before a character that should stand for itself")
				continue
			}
			if sub.replacement.IsStatic() {
				p.warn("gsub", replacement, regex.ParseReplacement(sub.compiled, replacement).Err())
			}
		}
		if field, ok := p.path("gsub", ref); ok {
			reads := slices.Concat(sub.needle.Fields(), sub.replacement.Fields())
			p.add("gsub", use{key: ref, needs: field, reads: reads}, each(field, sub.apply))
		}
	}
}

func (sub *substitution) apply(s *scratch, e *event.Event, v event.Value) (event.Value, error) {
	text, ok := v.Str()
	if !ok {
		return v, nil
	}
	p, err := sub.pattern(&s.patterns[sub.number], e)
	if err != nil {
		return v, err
	}
	template, err := sub.replacement.Text(e)
	if err != nil {
		return v, err
	}
	if p.replacement == nil || template != p.template {
		p.template = strings.Clone(template)
		p.replacement = rubystr.NewSubstitution(p.re, p.template)
	}
	tooMuch, err := p.replacement.AddsMoreThan(p.matcher, text, s.growth.Left())
	if tooMuch || err != nil {
		return v, cmp.Or[error](err, event.TooLarge(s.growth.Limit))
	}
	var changed bool
	s.bytes, changed, err = p.matcher.ReplaceAll(s.bytes[:0], text, p.replacement.Replacement)
	if !changed {
		return v, err
	}
	if err := s.growth.Add(len(s.bytes) - len(text)); err != nil {
		return v, err
	}
	return event.String(e.Arena().Text(s.bytes)), p.replacement.Err()
}

func (sub *substitution) pattern(cache *patternCache, e *event.Event) (*pattern, error) {
	if sub.compiled != nil {
		if cache.fixed == nil {
			cache.fixed = sub.newPattern(sub.compiled)
		}
		return cache.fixed, nil
	}
	source, err := sub.needle.Text(e)
	if err != nil {
		return nil, err
	}
	if p := cache.templated[source]; p != nil {
		return p, nil
	}
	source = strings.Clone(source)
	re, err := regex.Compile(source, regex.Options{})
	if err != nil {
		return nil, err
	}
	if cache.templated == nil || len(cache.templated) == maxCachedPatterns {
		cache.templated = map[string]*pattern{}
	}
	cache.templated[source] = sub.newPattern(re)
	return cache.templated[source], nil
}

func (sub *substitution) newPattern(re *regex.Regexp) *pattern {
	p := &pattern{re: re, matcher: re.NewMatcher()}
	p.matcher.SetStepLimit(sub.stepLimit)
	return p
}
