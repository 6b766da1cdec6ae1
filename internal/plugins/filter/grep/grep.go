// Package grep is Fluent Bit's filter that keeps or drops records by regular expressions.
package grep

import (
	"context"
	_ "embed"
	"errors"
	"slices"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/plugin"
)

// Options are the filter's options.
type Options struct {
	Rules     []string `opt:"rules" help:"The tests, in order. Each is the word regex or exclude, a key or record accessor, and a regular expression."`
	LogicalOp string   `opt:"logical_op" default:"legacy" enum:"legacy,and,or" help:"How the rules combine."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineFilter("grep", doc, newFilter).With(plugin.Pure) }

type rule struct {
	excludes bool
	field    record.Accessor
	pattern  *record.Regexp
}

type filter struct {
	rules []rule
	op    string
}

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	f := &filter{op: o.LogicalOp}
	for _, text := range o.Rules {
		r, err := parseRule(text, env)
		if err != nil {
			env.Errorf(plugin.CodeInvalidOption, env.Within("rules", text), "%v", err)
			continue
		}
		f.rules = append(f.rules, r)
	}
	if f.op != "legacy" && slices.ContainsFunc(f.rules, func(r rule) bool { return r.excludes != f.rules[0].excludes }) {
		return nil, errors.New("with logical_op, the rules are all regex or all exclude; use two filters for both")
	}
	return f, nil
}

// cutWord cuts text at the space that ends its first word.
func cutWord(text string) (word, rest string) {
	word, rest, _ = strings.Cut(strings.TrimLeft(text, " "), " ")
	return word, rest
}

func parseRule(text string, env *plugin.Env) (r rule, err error) {
	verb, rest := cutWord(text)
	key, pattern := cutWord(rest)
	r.excludes = strings.EqualFold(verb, "exclude")
	if pattern == "" || !r.excludes && !strings.EqualFold(verb, "regex") {
		return r, errors.New("a rule is regex or exclude, then a key, then a regular expression")
	}
	r.field, rest = record.ParseAccessor("$" + strings.TrimPrefix(key, "$"))
	if rest != "" {
		env.Warnf(plugin.CodeSuspicious, env.Within("rules", text), "as in Fluent Bit, this tests the key %q, and %q is ignored", r.field.Keys()[0], rest).
			Hintf("a nested key is written $outer['inner']")
	}
	if pattern[0] == ' ' {
		env.Warnf(plugin.CodeSuspicious, env.Within("rules", text), "as in Fluent Bit, this regular expression starts with a space: %q", pattern).
			Hintf(`put one space after the key, and write \s for a space that is meant`)
	}
	r.pattern, err = record.Compile(pattern, env.Limits.RegexSteps)
	return r, err
}

func (f *filter) Process(_ context.Context, b *plugin.Batch) error {
	for e := range b.All() {
		var s record.Search
		keep := f.keeps(e, &s)
		switch {
		case s.Err != nil:
			b.Fail(e, s.Err)
		case keep:
			b.Matched(e)
		default:
			b.Drop()
		}
	}
	return nil
}

func (f *filter) keeps(e *event.Event, s *record.Search) bool {
	for i, r := range f.rules {
		text, isText := r.field.Text(e.Root())
		matches := isText && s.Matches(r.pattern, text)
		decides := matches || !r.excludes
		if f.op != "legacy" {
			decides = matches == (f.op == "or") || i == len(f.rules)-1
		}
		if decides {
			return matches != r.excludes
		}
	}
	return true
}
