package mutate

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/cache"
	"github.com/sluice/sluice/internal/lang/regex"
	"github.com/sluice/sluice/internal/lang/rubystr"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

const (
	// maxCachedPatterns bounds the expressions that a worker keeps for one templated gsub.
	maxCachedPatterns = 64
	// A pattern takes about patternBytes, and bytesPerSourceByte for each byte of its source.
	patternBytes, bytesPerSourceByte = 2 << 10, 64
)

// substitution is one triple of gsub.
type substitution struct {
	number              int
	needle, replacement event.Template
	compiled            *regex.Regexp // nil if needle is a template
	stepLimit           int
	allowance           *cache.Allowance // nil unless needle is a template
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
	templated *cache.Cache[string, *pattern]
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
			sub.compiled, err = regex.Compile(needle, regex.Options{})
			if err != nil {
				p.env.Errorf(plugin.CodeInvalidOption, p.env.Within("gsub", needle), "in gsub, %q: %v", needle, err).
					Hintf("put a backslash before a character that should stand for itself")
				continue
			}
			if sub.replacement.IsStatic() {
				p.warn("gsub", replacement, regex.ParseReplacement(sub.compiled, replacement).Err())
			}
		} else {
			if p.allowance == nil {
				p.allowance = cache.NewAllowance(p.env)
			}
			sub.allowance = p.allowance
		}
		if field, ok := p.path("gsub", ref); ok {
			if mayHideData(needle) && (ref == "message" || ref == "[message]" || field.Equal(load.Original())) {
				load.SiteOf(p.env).Scrubs(p.env.Within("gsub", needle), field)
			}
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

func (sub *substitution) pattern(known *patternCache, e *event.Event) (*pattern, error) {
	if sub.compiled != nil {
		if known.fixed == nil {
			known.fixed = sub.newPattern(sub.compiled)
		}
		return known.fixed, nil
	}
	source, err := sub.needle.Text(e)
	if err != nil {
		return nil, err
	}
	if known.templated == nil {
		known.templated = cache.New[string, *pattern](maxCachedPatterns, sub.allowance)
	}
	if p, ok := known.templated.Get(source); ok {
		return p, nil
	}
	source = strings.Clone(source)
	re, err := regex.Compile(source, regex.Options{})
	if err != nil {
		return nil, err
	}
	p := sub.newPattern(re)
	known.templated.Put(source, p, patternBytes+bytesPerSourceByte*len(source))
	return p, nil
}

func (sub *substitution) newPattern(re *regex.Regexp) *pattern {
	p := &pattern{re: re, matcher: re.NewMatcher()}
	p.matcher.SetStepLimit(sub.stepLimit)
	return p
}

// mayHideData reports whether a regular expression can match letters or digits. One that cannot only
// tidies spaces, quotes and the like.
func mayHideData(needle string) bool {
	needle = strings.NewReplacer(`\\`, "", `\r`, "", `\n`, "", `\t`, "", `\s`, "", `\A`, "", `\z`, "", `\.`, "", `\u0000`, "").Replace(needle)
	return strings.Contains(needle, "[^") || strings.ContainsFunc(needle, func(r rune) bool { return r == '.' || unicode.IsLetter(r) || unicode.IsNumber(r) })
}
