// Package ifelse is the predicate whose conditions are Logstash conditionals.
package ifelse

import (
	_ "embed"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/lang/cond"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

// Options is empty: the conditions are the vertex's arms.
type Options struct{}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec {
	return load.DefinePredicate("ifelse", doc, newPredicate).With(plugin.Forgets)
}

// predicate holds a condition for each arm but __ELSE__.
type predicate []*cond.Condition

func newPredicate(_ Options, env *plugin.Env) (load.Predicate, error) {
	site := load.SiteOf(env)
	options := cond.Options{
		SupportEscapes: site.SupportEscapes, Expand: site.Variables.Expand,
		MaxNesting: env.Limits.Nesting, RegexSteps: env.Limits.RegexSteps,
	}
	p := make(predicate, len(site.Vertex.Arms))
	for i, arm := range site.Vertex.Arms {
		if arm.Condition == graph.Else {
			continue
		}
		var notes []cond.Note
		p[i], notes = cond.Compile(arm.Condition, options)
		for _, note := range notes {
			report(env.Problems, arm.At(note.Offset), note)
		}
		if p[i] == nil {
			continue
		}
		for _, read := range p[i].Reads {
			site.ReadsAt(arm.At(read.Offset), read.Field)
		}
	}
	site.Hooks.Outline = func(arm int) load.Outline { return load.Outline(p[arm].Outline) }
	return p, nil
}

func report(problems *plugin.Problems, at plugin.Pos, note cond.Note) {
	add, code := problems.Errorf, plugin.CodeSyntax
	switch note.Class {
	case cond.Limit:
		code = plugin.CodeLimit
	case cond.Variable:
		code = graph.CodeUnsetVariable
	case cond.Suspicious:
		add, code = problems.Warnf, plugin.CodeSuspicious
	}
	add(code, at, "%s", note.Message).Hint = note.Hint
}

func (p predicate) Test(arm int, e *event.Event) (bool, error) { return p[arm].Test(e) }
