// Package xml is the filter that parses a field as XML.
package xml

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/rubystr"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

// Options are the filter's options.
type Options struct {
	Source           event.Path                     `opt:"source,required" help:"The field that holds the XML."`
	Target           event.Path                     `opt:"target" help:"The field that takes the whole document. Needed unless store_xml is false."`
	XPath            plugin.Map[string, event.Path] `opt:"xpath" help:"XPath 1.0 expressions, and the fields that take their results."`
	StoreXML         bool                           `opt:"store_xml" default:"true" help:"Store the whole document in target."`
	ForceArray       bool                           `opt:"force_array" default:"true" help:"Put even a single element or result in an array."`
	ForceContent     bool                           `opt:"force_content" default:"false" help:"Put an element's text under content even if it has no attributes."`
	SuppressEmpty    bool                           `opt:"suppress_empty" default:"true" help:"Leave out empty elements, rather than store empty objects."`
	Namespaces       plugin.Map[string, string]     `opt:"namespaces" help:"The prefixes that xpath uses, and their namespace URIs."`
	RemoveNamespaces bool                           `opt:"remove_namespaces" default:"false" help:"Let xpath see the document without its namespaces."`
	ParseOptions     *string                        `opt:"parse_options" help:"Parser flags, such as strict. Unless they include recover, xpath refuses a malformed document."`
}

const failureTag = "_xmlparsefailure"

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineFilter("xml", doc, newFilter).With(plugin.Pure) }

type filter struct {
	Options
	strict, noBlanks, noCDATA bool
	parser                    parser
	queries                   []query
	growth                    load.Growth // by the results of the queries
}

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	f := &filter{Options: o, parser: parser{limits: env.Limits}, growth: load.Growth{Limit: env.Limits.EventBytes}}
	env.Reads("source", o.Source)
	env.Sets()
	if o.StoreXML {
		env.Sets(o.Target)
		if o.Target.IsZero() {
			env.Errorf(plugin.CodeMissingOption, env.At("target"), "xml needs the option target").Hintf("name a field, or set store_xml => false")
		}
	}
	for i, entry := range o.XPath {
		for _, earlier := range o.XPath[:i] {
			if earlier.Value.Equal(entry.Value) {
				load.SiteOf(env).WarnOrder("xpath", entry.Key, earlier.Key)
			}
		}
		if _, err := f.compile(entry); err != nil {
			env.Warnf(plugin.CodeSuspicious, env.Within("xpath", entry.Key), "%v", err).Hintf("as in Logstash, every document is tagged %s", failureTag)
		}
		env.Sets(entry.Value)
	}
	if o.ParseOptions != nil {
		f.readParseOptions(env)
	}
	return f, nil
}

func (f *filter) readParseOptions(env *plugin.Env) {
	f.strict = true
	for _, flag := range strings.FieldsFunc(*f.ParseOptions, func(r rune) bool { return r == ',' || r == '|' }) {
		switch strings.ToLower(strings.ReplaceAll(strings.TrimSpace(flag), "_", "")) {
		case "recover":
			f.strict = false
		case "noblanks":
			f.noBlanks = true
		case "nocdata":
			f.noCDATA = true
		case "", "strict", "noent", "noerror", "nowarning", "pedantic", "nonet", "nodict", "nsclean", "noxincnode", "compact",
			"sax1", "old10", "nobasefix", "huge", "biglines":
		default:
			env.Errorf(plugin.CodeUnsupported, env.At("parse_options"), "the parse option %q is not supported", flag).
				Hintf("use strict, recover, noblanks or nocdata; nothing outside the document is ever loaded")
		}
	}
}

// Fork gives each worker a parser and expressions of its own.
func (f *filter) Fork() plugin.Filter {
	fork := *f
	for _, entry := range f.XPath {
		q, err := f.compile(entry)
		q.unusable = err
		fork.queries = append(fork.queries, q)
	}
	return &fork
}

func (f *filter) Process(_ context.Context, b *plugin.Batch) error {
	defer f.parser.release()
	for e := range b.All() {
		matched, err := f.apply(e)
		if matched && err == nil {
			err = b.Decorate(e)
		}
		if err != nil {
			b.Fail(e, err, failureTag)
		}
	}
	return nil
}

func (f *filter) apply(e *event.Event) (matched bool, err error) {
	source, _ := e.Get(f.Source)
	if source.IsNull() || event.Equal(source, event.Bool(false)) {
		return false, nil
	}
	if len(source.Items()) == 1 {
		source = source.Items()[0]
	}
	text, ok := source.Str()
	if !ok {
		return false, fmt.Errorf("%s is of type %s, not one string", f.Source, source.Kind())
	}
	if rubystr.Strip(text) == "" {
		return false, nil
	}
	d := f.parser.parse(text)
	if d.overLimit != nil {
		return false, d.overLimit
	}
	if err := cmp.Or(d.malformed, d.blemish); err != nil && f.strict {
		return false, err
	}
	var stored event.Value
	if f.StoreXML && d.malformed == nil {
		stored = f.collapse(e.Arena(), d.root)
	}
	if len(f.queries) > 0 {
		f.simplify(d.top)
	}
	f.growth.Reset()
	for i := range f.queries {
		found, err := f.run(&f.queries[i], d.top, e)
		matched = matched || found
		if err != nil {
			return false, err
		}
	}
	if !f.StoreXML {
		return matched, nil
	}
	if d.malformed != nil {
		return false, d.malformed
	}
	return true, e.Set(f.Target, stored)
}
