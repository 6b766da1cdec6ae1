// Package ifelseruby is the predicate whose conditions are Ruby expressions.
package ifelseruby

import (
	_ "embed"
	"sync"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/lang/ruby"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

// Options are empty: the conditions are the vertex's arms.
type Options struct{}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return load.DefinePredicate("ifelse-ruby", doc, newPredicate) }

// predicate has a pool of machines for each arm.
type predicate []sync.Pool

func newPredicate(_ Options, env *plugin.Env) (load.Predicate, error) {
	p := make(predicate, len(load.SiteOf(env).Vertex.Arms))
	for i, arm := range load.SiteOf(env).Vertex.Arms {
		if arm.Condition != graph.Else {
			program := compile(arm, env)
			p[i].New = func() any { return program.NewMachine() }
		}
	}
	return p, nil
}

func compile(arm graph.Arm, env *plugin.Env) *ruby.Program {
	program, err := ruby.Compile(ruby.Source{Role: ruby.Predicate, Code: arm.Condition, ID: env.ID, Log: env.Log},
		ruby.Options{RegexSteps: env.Limits.RegexSteps, EventBytes: env.Limits.EventBytes, Confined: load.SiteOf(env).Confined()})
	if err != nil {
		code := plugin.CodeSyntax
		if err.Lacks != "" {
			code = plugin.CodeUnsupported
		}
		problem := env.Errorf(code, arm.At(err.Offset), "%v", err)
		if err.Lacks != "" || err.Writes {
			problem.Hintf("do this in a ruby filter above the predicate, and test a field that it sets, such as [@metadata][route]")
		}
		return nil
	}
	for _, r := range program.Rewrites {
		env.Warnf(plugin.CodeSuspicious, arm.At(r.Offset),
			"Ruby would read %s before it is set; here the assignment ends at the first &&", r.Variable).Hintf("write %s", r.Plain)
	}
	for _, read := range program.Reads {
		load.SiteOf(env).ReadsAt(arm.At(read.Offset), read.Field)
	}
	return program
}

func (p predicate) Test(arm int, e *event.Event) (bool, error) {
	m := p[arm].Get().(*ruby.Machine)
	result, err := m.Run(nil, e, nil)
	p[arm].Put(m)
	return result.Truthy, err
}
