package ifelseruby

import (
	"errors"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/load/loadtest"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

const quirk = "value = event['[response]'] && value ? value > 399 : false"

func loaded(t *testing.T, condition string) (load.Predicate, plugin.Problems) {
	return loadedBy(t, plugintest.NewLoader(t, Spec()), condition)
}

func loadedBy(t *testing.T, l *plugintest.Loader, condition string) (load.Predicate, plugin.Problems) {
	var problems plugin.Problems
	v := loadtest.Vertex(t, Spec(), `{}`)
	v.Arms = []graph.Arm{{Condition: condition, Pos: plugin.Pos{File: "g.yaml", Line: 4, Column: 10}}, {Condition: graph.Else}}
	if in := loadtest.Of(l).Load(v, &problems); in != nil {
		return in.Plugin.(load.Predicate), problems
	}
	return nil, problems
}

func TestConditions(t *testing.T) {
	for _, c := range []struct {
		condition, event string
		want, raises     bool
	}{
		{quirk, `{"response":404}`, true, false},
		{quirk, `{"response":200}`, false, false},
		{quirk, `{}`, false, false},
		{quirk, `{"response":"404"}`, false, true},
		{"v = event['a'] && event['b']; v == 2", `{"a":1,"b":2}`, true, false},
		{"event.get('[a][b]') =~ /^x/ and not event.include?('c')", `{"a":{"b":"xy"}}`, true, false},
		{"event.get('n')", `{"n":0}`, true, false},
		{"event.get('n').length > 1", `{}`, false, true},
	} {
		p, problems := loaded(t, c.condition)
		if p == nil {
			t.Fatalf("%s: %v", c.condition, problems)
		}
		e := plugintest.Events(t, c.event)[0]
		if got, err := p.Test(0, e); got != c.want || (err != nil) != c.raises {
			t.Errorf("%s on %s = %v, %v", c.condition, c.event, got, err)
		}
	}
}

func TestAConditionKeepsToTheEventLimit(t *testing.T) {
	l := plugintest.NewLoader(t, Spec())
	l.Host.Limits.EventBytes = 1000
	p, _ := loadedBy(t, l, "('x' * event['n']).length > 0")
	if got, err := p.Test(0, plugintest.Events(t, `{"n":1000}`)[0]); !got || err != nil {
		t.Errorf("at the limit: %v, %v", got, err)
	}
	if got, err := p.Test(0, plugintest.Events(t, `{"n":1001}`)[0]); got || !errors.Is(err, event.TooLarge(1000)) {
		t.Errorf("past the limit: %v, %v", got, err)
	}
}

func TestProblems(t *testing.T) {
	for _, c := range []struct {
		condition    string
		code         plugin.Code
		text         string
		line, column int
	}{
		{quirk, plugin.CodeSuspicious, "write (value = event['[response]']) && value ? value > 399 : false", 4, 10},
		{"'é' && event.set('a', 1)", plugin.CodeSyntax, "only reads", 4, 17},
		{"event['a'] = 1", plugin.CodeSyntax, "only reads", 4, 10},
		{"true &&\n  event['a'].crypt('x')", plugin.CodeUnsupported, "`crypt`", 5, 14},
		{"(1 + 2", plugin.CodeSyntax, "expected `)`", 4, 16},
	} {
		_, problems := loaded(t, c.condition)
		plugintest.WantProblem(t, problems, c.code, c.text)
		if len(problems) != 1 || problems[0].Line != c.line || problems[0].Column != c.column {
			t.Errorf("%s: %+v", c.condition, problems)
		}
	}
}
