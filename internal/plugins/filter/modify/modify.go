// Package modify is Fluent Bit's filter that changes top-level keys by a list of rules.
package modify

import (
	"context"
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/internal/spelling"
	"github.com/sluice/sluice/plugin"
)

// Options are the filter's options.
type Options struct {
	Rules      []string `opt:"rules" help:"What to do, in order. Each is a rule's name and its arguments, such as rename log message."`
	Conditions []string `opt:"conditions" help:"What must all be true before any rule applies, such as key_exists level."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineFilter("modify", doc, newFilter).With(plugin.Pure) }

// arguments are the words after the name of a rule or a condition. Those that are regular expressions
// are also compiled.
type arguments struct {
	key, value   string
	keys, values *record.Regexp
}

// verb is a kind of rule or condition. Its takes has a letter for each argument: w for a word, and r
// for a regular expression.
type verb[T any] struct {
	takes string
	bind  func(arguments) T
}

type filter struct {
	rules      []rule
	conditions []condition
}

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	return &filter{parse(env, "rules", o.Rules, rules()), parse(env, "conditions", o.Conditions, conditions())}, nil
}

func parse[T any](env *plugin.Env, option string, written []string, verbs map[string]verb[T]) []T {
	var bound []T
	for _, text := range written {
		name, rest, _ := strings.Cut(strings.TrimSpace(text), " ")
		v, known := verbs[strings.ToLower(name)]
		if !known {
			names := slices.Sorted(maps.Keys(verbs))
			env.Errorf(plugin.CodeInvalidOption, env.Within(option, name), "%q is not one of the %s of modify", name, option).
				Hintf("%s", spelling.Hint(strings.ToLower(name), names, "they are "+strings.Join(names, ", ")))
			continue
		}
		a, err := readArguments(record.Words(rest, `"'`, `\`), v.takes, env.Limits.RegexSteps)
		if err != nil {
			env.Errorf(plugin.CodeInvalidOption, env.Within(option, text), "%s: %v", name, err)
			continue
		}
		bound = append(bound, v.bind(a))
	}
	return bound
}

func readArguments(words []string, takes string, steps int) (a arguments, err error) {
	if len(words) != len(takes) {
		return a, fmt.Errorf("it takes %d words, not %d; put quotes round one that is empty or holds a space", len(takes), len(words))
	}
	a.key, a.value = words[0], words[len(words)-1]
	if takes[0] == 'r' {
		a.keys, err = record.Compile(a.key, steps)
	}
	if takes[1:] == "r" && err == nil {
		a.values, err = record.Compile(a.value, steps)
	}
	return a, err
}

func (f *filter) Process(_ context.Context, b *plugin.Batch) error {
	var s record.Search
	for e := range b.All() {
		s.Err = nil
		f.apply(b, e, &s)
		if s.Err != nil {
			b.Fail(e, s.Err)
		}
	}
	return nil
}

func (f *filter) apply(b *plugin.Batch, e *event.Event, s *record.Search) {
	for _, holds := range f.conditions {
		if !holds(e.Root(), s) {
			return
		}
	}
	for _, change := range f.rules {
		change(e, s)
	}
	b.Matched(e)
}
