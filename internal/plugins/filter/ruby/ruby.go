// Package ruby is the filter that runs Ruby code on each event.
package ruby

import (
	_ "embed"
	"errors"
	"time"

	"github.com/sluice/sluice/event"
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
	code := rubycode.Filter{Code: rubycode.Option(env, "code", o.Code), Init: rubycode.Option(env, "init", o.Init), Timeout: o.CodeTimeout}
	if env.IsSet("path") {
		if err := readScript(&code, o, env); err != nil {
			return nil, err
		}
	}
	code.Place(env)
	return &filter{code: &code, tag: o.TagOnException, tagMessage: o.TagWithMessage}, nil
}

func readScript(code *rubycode.Filter, o Options, env *plugin.Env) error {
	path := string(o.Path)
	source, err := textfile.Read(path)
	if bad := new(textfile.EncodingError); errors.As(err, &bad) {
		env.Errorf(plugin.CodeEncoding, plugin.Pos{File: path, Line: bad.Line, Column: bad.Column}, "%s", bad.Reason)
	} else if err != nil {
		return err
	}
	code.Code, code.Init = rubycode.Text{Code: source, Start: plugin.Pos{File: path}}, rubycode.Text{}
	code.Params = new(event.Object)
	for _, p := range o.ScriptParams {
		code.Params.Set(nil, p.Key, p.Value)
	}
	return nil
}
