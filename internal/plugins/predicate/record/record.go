// Package record is the predicate whose conditions are the rules of a Fluent Bit processor.
package record

import (
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

// Options are the predicate's options. Its conditions are the vertex's arms.
type Options struct {
	Context event.Path `opt:"context" help:"The object in which accessors start. Without it, they start at the top level."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return load.DefinePredicate("record", doc, newPredicate) }

type rule struct {
	field record.Accessor
	test  func(text string) (bool, error)
}

type predicate struct {
	Options
	rules []rule
}

func newPredicate(o Options, env *plugin.Env) (load.Predicate, error) {
	arms := load.SiteOf(env).Vertex.Arms
	p := &predicate{o, make([]rule, len(arms))}
	for i, arm := range arms {
		if arm.Condition == graph.Else {
			continue
		}
		field, rest := record.ParseAccessor("$" + strings.TrimPrefix(arm.Condition, "$"))
		op, operand, _ := strings.Cut(strings.TrimSpace(rest), " ")
		test, err := newTest(op, operand, env.Limits.RegexSteps)
		if err != nil {
			env.Errorf(plugin.CodeSyntax, arm.Pos, "%v", err).Hintf(`write a record accessor, an operator and a JSON value, such as $level eq "error"`)
		}
		p.rules[i] = rule{field, test}
	}
	return p, nil
}

func newTest(op, operand string, steps int) (func(string) (bool, error), error) {
	value, err := new(event.JSONDecoder).Parse(nil, operand)
	if err != nil {
		return nil, fmt.Errorf("the value of this rule is not JSON: %w", err)
	}
	if (op == "in" || op == "not_in") != (value.Kind() == event.KindArray) {
		return nil, errors.New("in and not_in take a list, and the other operators one value")
	}
	want, number := value.Text(), event.ToFloat(value.Text())
	switch op {
	case "eq", "neq":
		return func(text string) (bool, error) { return (text == want) == (op == "eq"), nil }, nil
	case "gt", "lte":
		return func(text string) (bool, error) { return (event.ToFloat(text) > number) == (op == "gt"), nil }, nil
	case "lt", "gte":
		return func(text string) (bool, error) { return (event.ToFloat(text) < number) == (op == "lt"), nil }, nil
	case "in", "not_in":
		return func(text string) (bool, error) {
			return slices.ContainsFunc(value.Items(), func(item event.Value) bool { return item.Text() == text }) == (op == "in"), nil
		}, nil
	case "regex", "not_regex":
		pattern, err := record.Compile(want, steps)
		return func(text string) (bool, error) {
			var s record.Search
			matches := s.Matches(pattern, text)
			return matches == (op == "regex"), s.Err
		}, err
	}
	return nil, fmt.Errorf("the operator is eq, neq, gt, lt, gte, lte, regex, not_regex, in or not_in, and not %q", op)
}

func (p *predicate) Test(arm int, e *event.Event) (bool, error) {
	fields := e.Root()
	if !p.Context.IsZero() {
		held, _ := e.Get(p.Context)
		fields = held.Object()
	}
	v, found := p.rules[arm].field.Get(fields)
	if v.Kind() == event.KindArray { // as in Fluent Bit, no rule holds of one
		return false, nil
	}
	text, isText := v.Str()
	if found && !isText {
		text = string(record.AppendText(nil, v))
	}
	return p.rules[arm].test(text)
}
