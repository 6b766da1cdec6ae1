// Package redact is the filter that takes secrets and personal data out of a whole event.
package redact

import (
	"context"
	_ "embed"
	"errors"
	"slices"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/regex"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

// Options are the filter's options.
type Options struct {
	Detectors []string                   `opt:"detectors" enum:"card,email,ip,token,password" help:"The ready-made detectors to use. Default: all of them, unless there are patterns."`
	Patterns  plugin.Map[string, string] `opt:"patterns" help:"Your own detectors: a name and a regular expression each. If one has groups named secret, only those are taken out."`
	Action    string                     `opt:"action" default:"mask" enum:"mask,hash,remove" help:"What takes the place of a secret: a mask, its keyed hash, or nothing."`
	Mask      *string                    `opt:"mask" help:"The text for the action mask. Default: the detector's name in angle brackets."`
	Key       string                     `opt:"key,secret" help:"The key for the action hash. Without one, a card number or an address could be found by trying them all."`
	Fields    []event.Path               `opt:"fields" help:"The only fields to search, with all that is below them. Default: the whole event, its metadata included."`
	Except    []event.Path               `opt:"except" help:"Fields to leave as they are."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineFilter("redact", doc, newFilter).With(plugin.Pure) }

type filter struct {
	Options
	detectors []detector
	// secretKeys says that a field named like a password is a secret as a whole.
	secretKeys bool
	steps      int
}

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	if (o.Action == "hash") != (o.Key != "") {
		return nil, errors.New("the action hash needs a key, and no other action takes one")
	}
	if o.Mask != nil && o.Action != "mask" {
		return nil, errors.New("only the action mask takes a mask")
	}
	f := &filter{Options: o, steps: env.Limits.RegexSteps}
	for _, d := range readyMade() {
		if slices.Contains(o.Detectors, d.name) || !env.IsSet("detectors") && len(o.Patterns) == 0 {
			f.detectors = append(f.detectors, d)
			f.secretKeys = f.secretKeys || d.name == "password"
		}
	}
	for _, p := range o.Patterns {
		pattern, err := regex.Compile(p.Value, regex.Options{})
		if err != nil {
			env.Errorf(plugin.CodeInvalidOption, env.Within("patterns", p.Key), "the pattern %s: %v", p.Key, err)
		}
		f.detectors = append(f.detectors, detector{name: p.Key, pattern: pattern})
	}
	if len(f.detectors) == 0 {
		return nil, errors.New("it has no detector, so it would take nothing out")
	}
	f.declare(load.SiteOf(env))
	return f, nil
}

// declare tells check whether the original text keeps what this filter takes out of other fields.
func (f *filter) declare(site *load.Site) {
	site.Sets()
	site.Reads("fields", f.Fields...)
	holdsOriginal := func(p event.Path) bool { return load.Original().Inside(p) }
	switch {
	case slices.ContainsFunc(f.Except, holdsOriginal):
		site.Scrubs(site.At("except"), event.PathOf("message"))
	case len(f.Fields) == 0 || slices.ContainsFunc(f.Fields, holdsOriginal):
		site.Scrubs(site.At("fields"), load.Original())
	default:
		site.Scrubs(site.At("fields"), f.Fields[0])
	}
}

func (f *filter) Fork() plugin.Filter { return &walker{scrubber: newScrubber(f)} }

func (f *filter) Process(ctx context.Context, b *plugin.Batch) error { return f.Fork().Process(ctx, b) }
