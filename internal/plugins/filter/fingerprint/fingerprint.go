// Package fingerprint is the filter that hashes fields.
package fingerprint

import (
	"context"
	_ "embed"
	"fmt"
	"hash"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

// Options are the filter's options.
type Options struct {
	Source             []event.Path   `opt:"source" default:"message" help:"The fields to hash. Unless they are concatenated, the last that exists counts."`
	Target             event.Path     `opt:"target" help:"The field that takes the result: by default fingerprint, or with ECS [event][hash]."`
	Method             string         `opt:"method" default:"SHA1" enum:"SHA1,SHA256,SHA384,SHA512,MD5,MURMUR3,MURMUR3_128,IPV4_NETWORK,UUID,PUNCTUATION" help:"How the fingerprint is made."`
	Key                *plugin.Secret `opt:"key" help:"Makes a SHA or MD5 hash an HMAC. For IPV4_NETWORK, the length of the prefix."`
	Base64             bool           `opt:"base64encode" default:"false" help:"Write the hash in base64 rather than hexadecimal."`
	ConcatenateSources bool           `opt:"concatenate_sources" default:"false" help:"Hash the names and values of all the sources together."`
	ConcatenateAll     bool           `opt:"concatenate_all_fields" default:"false" help:"Hash the names and values of all the event's fields together."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec {
	return plugin.DefineFilter("fingerprint", doc, newFilter).With(plugin.Pure | plugin.Forgets)
}

type filter struct {
	Options
	prefixLength       int
	digest             hash.Hash
	text, sum, spelled []byte
}

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	if o.Target.IsZero() {
		o.Target = event.MustPath(env.Pick("fingerprint", "[event][hash]"))
	}
	env.Sets(o.Target)
	if slices.ContainsFunc(o.Source, o.Target.Equal) { // the hash hides the value
		load.SiteOf(env).Scrubs(env.At("target"), o.Target)
	}
	if o.Method == "PUNCTUATION" {
		o.ConcatenateAll, o.ConcatenateSources = false, false
	}
	if o.Method == "PUNCTUATION" || o.ConcatenateSources {
		slices.SortFunc(o.Source, func(a, b event.Path) int { return strings.Compare(a.String(), b.String()) })
	}
	f := &filter{Options: o}
	if o.Method == "IPV4_NETWORK" {
		if o.Key == nil {
			env.Errorf(plugin.CodeMissingOption, env.At("method"), "IPV4_NETWORK needs the option key").Hintf(`give the length of the prefix, such as key => "24"`)
			return f, nil
		}
		n, _ := event.ToInt(string(*o.Key)).Int()
		f.prefixLength = int(n)
	}
	return f, nil
}

// Fork gives each worker a digest and buffers of its own.
func (f *filter) Fork() plugin.Filter {
	return &filter{Options: f.Options, prefixLength: f.prefixLength, digest: newDigest(f.Method, f.Key)}
}

func (f *filter) Process(_ context.Context, b *plugin.Batch) error {
	for e := range b.All() {
		if err := f.apply(e); err != nil {
			b.Fail(e, err, plugin.FilterFailureTag)
		} else {
			b.Matched(e)
		}
	}
	return nil
}

func (f *filter) apply(e *event.Event) error {
	f.text = f.text[:0]
	switch {
	case f.Method == "UUID":
		return e.Set(f.Target, event.String(uuid.NewString()))
	case f.ConcatenateAll:
		for _, field := range sorted(e.Root()) {
			f.concatenate(field.Key, field.Value)
		}
	case f.ConcatenateSources:
		for _, source := range f.Source {
			v, _ := e.Get(source)
			f.concatenate(source.String(), v)
		}
	default:
		return f.eachSource(e)
	}
	f.text = append(f.text, '|')
	v, err := f.ofText(e.Arena())
	if err != nil {
		return err
	}
	return e.Set(f.Target, v)
}

func (f *filter) concatenate(name string, v event.Value) {
	f.text = appendCanonical(append(append(append(f.text, '|'), name...), '|'), v)
}

func (f *filter) eachSource(e *event.Event) error {
	for _, source := range f.Source {
		v, ok := e.Get(source)
		if !ok {
			continue
		}
		result, err := f.ofField(e.Arena(), v)
		if err != nil {
			return fmt.Errorf("%s: %w", source, err)
		}
		if err := e.Set(f.Target, result); err != nil {
			return err
		}
	}
	return nil
}

func (f *filter) ofField(a *event.Arena, v event.Value) (_ event.Value, err error) {
	if f.Method == "PUNCTUATION" {
		return punctuation(v)
	}
	if v.Kind() != event.KindArray {
		return f.ofValue(a, v)
	}
	results := make([]event.Value, len(v.Items()))
	for i, item := range v.Items() {
		if results[i], err = f.ofValue(a, item); err != nil {
			return v, err
		}
	}
	return event.Array(results...), nil
}

func sorted(o *event.Object) []event.Field {
	fields := slices.Clone(o.Fields())
	slices.SortFunc(fields, func(a, b event.Field) int { return strings.Compare(a.Key, b.Key) })
	return fields
}

// appendCanonical appends v with a bar between elements, and between sorted keys and values.
func appendCanonical(dst []byte, v event.Value) []byte {
	switch v.Kind() {
	case event.KindArray:
		for i, item := range v.Items() {
			if i > 0 {
				dst = append(dst, '|')
			}
			dst = appendCanonical(dst, item)
		}
	case event.KindObject:
		for i, field := range sorted(v.Object()) {
			if i > 0 {
				dst = append(dst, '|')
			}
			dst = appendCanonical(append(append(dst, field.Key...), '|'), field.Value)
		}
	case event.KindString, event.KindNull:
		return append(dst, v.Text()...)
	default:
		return v.AppendInspect(dst)
	}
	return dst
}
