// Package tld is the filter that splits a domain name by the public suffix list.
package tld

import (
	"context"
	_ "embed"
	"errors"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/rubystr"
	"github.com/sluice/sluice/plugin"
)

// Options are the filter's options.
type Options struct {
	Source event.Path `opt:"source" default:"message" help:"The field that holds the domain name."`
	Target event.Path `opt:"target" default:"tld" help:"The field that takes the parts."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec {
	return plugin.DefineFilter("tld", doc, newFilter).With(plugin.Pure | plugin.Forgets)
}

type filter struct{ Options }

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	if o.Source.IsZero() || o.Target.IsZero() {
		return nil, errors.New("neither source nor target may be empty")
	}
	env.Reads("source", o.Source)
	env.Sets(o.Target)
	return &filter{o}, nil
}

func (f *filter) Process(_ context.Context, b *plugin.Batch) error {
	for e := range b.All() {
		v, _ := e.Get(f.Source)
		parts := split(b.Arena, rubystr.Downcase(b.Arena, strings.TrimSuffix(rubystr.Strip(v.Text()), ".")))
		if parts == nil {
			continue
		}
		if err := e.Set(f.Target, parts.Value()); err != nil {
			b.Fail(e, err, plugin.FilterFailureTag)
		} else {
			b.Matched(e)
		}
	}
	return nil
}

// suffixStart returns the index of the dot before the name's listed public suffix, or -1.
func suffixStart(name string) int {
	listed := name // the list spells names in Punycode
	if strings.ContainsFunc(name, func(r rune) bool { return r >= utf8.RuneSelf }) && len(name) < 1024 {
		if ascii, err := idna.Punycode.ToASCII(name); err == nil {
			listed = ascii
		}
	}
	suffix, icann := publicsuffix.PublicSuffix(listed)
	dots := strings.Count(suffix, ".")
	if !icann && dots == 0 {
		return -1
	}
	at := len(name)
	for ; dots >= 0 && at >= 0; dots-- {
		at = strings.LastIndexByte(name[:at], '.')
	}
	return at
}

// split returns nil unless the name has a label before a listed suffix.
func split(a *event.Arena, name string) *event.Object {
	if name == "" || name[0] == '.' || strings.Contains(name, "://") {
		return nil
	}
	dot := suffixStart(name)
	if dot < 0 {
		return nil
	}
	start := strings.LastIndexByte(name[:dot], '.') + 1
	var below, subdomain event.Value
	if start > 0 {
		below, subdomain = event.String(name[:start-1]), event.String(name)
	}
	parts := a.Object(6)
	parts.Set(a, "tld", event.String(name[dot+1:]))
	parts.Set(a, "sld", event.String(name[start:dot]))
	parts.Set(a, "trd", below)
	parts.Set(a, "domain", event.String(name[start:]))
	parts.Set(a, "subdomain", subdomain)
	parts.Set(a, "top_level_domain", event.String(name[dot+1:]))
	return parts
}
