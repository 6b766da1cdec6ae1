// Package rubycode is how filters load Ruby code: it tries the built-in evaluator, has a real ruby
// check what is left to it, and reports the choice.
package rubycode

import (
	"cmp"
	"context"
	"fmt"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/lang/ruby"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/text/yamltext"
	"github.com/sluice/sluice/plugin"
)

// Text is a piece of code and where it was written.
type Text struct {
	Code string
	// Option is the option that holds the code, whose value starts at Start. For a script file it
	// is empty, and Start names the file.
	Option string
	Start  plugin.Pos
	// verbatim is false where folding or escapes hide the place of a character in the option.
	verbatim bool
}

// Option returns the code of an option.
func Option(env *plugin.Env, name, code string) Text {
	written := graph.Find(load.SiteOf(env).Vertex.Options, name)
	return Text{Code: code, Option: name, Start: env.At(name), verbatim: written != nil && written.Value.Verbatim}
}

// place returns the place of a line and column of the code, and words for what it leaves out.
func (t Text) place(line, column int) (plugin.Pos, string) {
	at := t.Start
	switch {
	case t.Option == "":
		at.Line, at.Column = line, max(column, 1)
	case !t.verbatim:
		return at, fmt.Sprintf(" (line %d of %s)", line, t.Option)
	case line == 1:
		at.Column += max(column, 1)
	default:
		at.Line, at.Column = at.Line+line-1, max(column, 1)
	}
	return at, ""
}

// Need is why code has to run on a real ruby.
type Need struct {
	// What completes "... needs a real Ruby".
	What string
	At   plugin.Pos
}

// at returns the place of an offset in the code, and words for what it leaves out.
func (t Text) at(offset int) (plugin.Pos, string) {
	within := plugin.Pos{Line: 1, Column: 1}.Advance(t.Code[:min(offset, len(t.Code))])
	return t.place(within.Line, within.Column)
}

func (t Text) need(err *ruby.CompileError) *Need {
	at, words := t.at(err.Offset)
	return &Need{cmp.Or(err.Lacks, "syntax that the built-in evaluator cannot read ("+err.Message+")") + words, at}
}

func optionsOf(env *plugin.Env) ruby.Options {
	return ruby.Options{RegexSteps: env.Limits.RegexSteps, EventBytes: env.Limits.EventBytes,
		Confined: load.SiteOf(env).Confined(), YAML: yamltext.Documents}
}

// Compile returns code that shares nothing with other code for the built-in evaluator, or else what
// in it needs a real ruby.
func (t Text) Compile(env *plugin.Env, role ruby.Role) (*ruby.Program, *Need) {
	program, err := ruby.Compile(ruby.Source{Role: role, Code: t.Code, ID: env.ID, Log: env.Log}, optionsOf(env))
	if err != nil {
		return nil, t.need(err)
	}
	return program, nil
}

// NoteBuiltIn reports that the code at a place runs in-process.
func NoteBuiltIn(problems *plugin.Problems, at plugin.Pos) {
	problems.Infof(graph.CodeRubyRuntime, at, "this code runs in-process, on the built-in Ruby evaluator")
}

// Fail is Batch.Fail for an event on which code ran to its end, or raised. The code may have
// changed it, so a stop must not bring it to the filter again.
func Fail(ctx context.Context, b *plugin.Batch, e *event.Event, err error, tags ...string) {
	if ctx.Err() != nil {
		e.Tag(tags...)
	} else {
		b.Fail(e, err, tags...)
	}
}
