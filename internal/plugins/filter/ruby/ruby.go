// Package ruby is the filter that runs Ruby code on each event.
package ruby

import (
	"context"
	_ "embed"
	"errors"
	"strings"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/ruby"
	"github.com/sluice/sluice/internal/lang/ruby/child"
	"github.com/sluice/sluice/internal/plugins/filter/ruby/rubycode"
	"github.com/sluice/sluice/internal/text/textfile"
	"github.com/sluice/sluice/plugin"
)

// Options are the filter's options.
type Options struct {
	Code           string                          `opt:"code" help:"The code to run for each event, which it sees as event."`
	Init           string                          `opt:"init" help:"Code to run at start, before code."`
	Path           plugin.File                     `opt:"path" help:"A script file that defines filter(event), in place of code."`
	ScriptParams   plugin.Map[string, event.Value] `opt:"script_params" help:"What the script's register method is given."`
	TagOnException string                          `opt:"tag_on_exception" default:"_rubyexception" help:"The tag for an event on which the code raises, crashes or hangs."`
	TagWithMessage bool                            `opt:"tag_with_exception_message" default:"false" help:"Add a further tag that holds the exception's message."`
	CodeTimeout    time.Duration                   `opt:"code_timeout,advanced" default:"60s" help:"How long a real Ruby may spend on one event before its process is replaced."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineFilter("ruby", doc, newFilter).With(plugin.Pure) }

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	if env.IsSet("code") == env.IsSet("path") {
		return nil, errors.New("set either code or path, but not both")
	}
	if o.CodeTimeout <= 0 {
		env.Errorf(plugin.CodeInvalidOption, env.At("code_timeout"), "code_timeout must be above 0")
	}
	for unused, partner := range map[string]string{"init": "code", "script_params": "path"} {
		if env.IsSet(unused) && !env.IsSet(partner) {
			env.Warnf(plugin.CodeIgnored, env.At(unused), "%s has an effect only together with %s", unused, partner)
		}
	}
	if env.IsSet("path") {
		return newScriptFilter(o, env)
	}
	code := rubycode.Option(env, "code", o.Code)
	program, need := code.Compile(env)
	switch {
	case need != nil:
	case strings.TrimSpace(o.Init) != "":
		need = &rubycode.Need{What: "the option init", At: env.At("init")}
	case o.TagWithMessage:
		need = &rubycode.Need{What: "the option tag_with_exception_message", At: env.At("tag_with_exception_message")}
	default:
		rubycode.NoteBuiltIn(env.Problems, code.Start)
		return &builtIn{program, program.NewMachine(), o.TagOnException}, nil
	}
	f := newChildFilter(o, env, child.Inline)
	f.scripts.Add(env, f.script, *need, code, rubycode.Option(env, "init", o.Init))
	f.declareSharing(env)
	return f, nil
}

func newScriptFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	path := string(o.Path)
	source, err := textfile.Read(path)
	if bad := new(textfile.EncodingError); errors.As(err, &bad) {
		env.Errorf(plugin.CodeEncoding, plugin.Pos{File: path, Line: bad.Line, Column: bad.Column}, "%s", bad.Reason)
	} else if err != nil {
		return nil, err
	}
	params := new(event.Object)
	for _, p := range o.ScriptParams {
		params.Set(nil, p.Key, p.Value)
	}
	f := newChildFilter(o, env, child.File)
	f.script.Path, f.script.Params = path, params.Value()
	f.scripts.Add(env, f.script, rubycode.Need{What: "a script file", At: env.At("path")},
		rubycode.Text{Code: source, Start: plugin.Pos{File: path}}, rubycode.Text{})
	f.declareSharing(env)
	return f, nil
}

// builtIn runs code on the built-in evaluator.
type builtIn struct {
	program *ruby.Program
	machine *ruby.Machine
	tag     string
}

// Fork gives each worker a machine of its own.
func (f *builtIn) Fork() plugin.Filter { return &builtIn{f.program, f.program.NewMachine(), f.tag} }

// Process lets the code finish the event that it is on, which the limit on its steps bounds.
func (f *builtIn) Process(ctx context.Context, b *plugin.Batch) error {
	for e := range b.All() {
		result, err := f.machine.Run(b.Arena, e)
		if err == nil {
			err = b.Decorate(e)
		}
		if err != nil {
			rubycode.Fail(ctx, b, e, err, f.tag)
		}
		if result.Cancelled {
			b.Drop()
		}
	}
	return nil
}
