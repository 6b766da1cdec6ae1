// Package recordmodifier is Fluent Bit's filter that adds keys, and removes them or keeps only some.
package recordmodifier

import (
	"context"
	_ "embed"
	"errors"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/plugin"
)

// Options are the filter's options.
type Options struct {
	Record    []string `opt:"record" help:"Keys to set. Each is a key, a space and its text, in double quotes if that holds a space."`
	Remove    []string `opt:"remove_key" help:"Keys to remove, in any letter case. One that ends in * is a prefix."`
	Allowlist []string `opt:"allowlist_key" help:"The only keys to keep, written as for remove_key."`
	UUID      string   `opt:"uuid_key" help:"A key to set to a new UUID."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec {
	return plugin.DefineFilter("record_modifier", doc, newFilter).With(plugin.Pure)
}

type filter struct {
	added []event.Field
	// listed are the patterns, in lower case, of the keys to keep or else to remove.
	listed []string
	keep   bool
	uuid   string
}

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	if len(o.Remove) > 0 && len(o.Allowlist) > 0 {
		return nil, errors.New("remove_key and allowlist_key exclude each other")
	}
	f := &filter{keep: len(o.Allowlist) > 0, uuid: o.UUID}
	for _, pattern := range slices.Concat(o.Remove, o.Allowlist) {
		f.listed = append(f.listed, strings.ToLower(pattern))
	}
	for _, text := range o.Record {
		words := record.Words(text, `"`, "")
		if len(words) < 2 {
			env.Errorf(plugin.CodeInvalidOption, env.Within("record", text), "record takes a key and a value").
				Hintf("write an empty value as two double quotes")
			continue
		}
		if len(words) > 2 {
			env.Warnf(plugin.CodeIgnored, env.Within("record", text), "this is %d words and not a key and a value, so as in Fluent Bit it is ignored", len(words)).
				Hintf("put double quotes round a value that holds a space")
			continue
		}
		f.added = append(f.added, event.Field{Key: words[0], Value: event.String(words[1])})
	}
	return f, nil
}

func (f *filter) stays(field *event.Field) bool {
	key := strings.ToLower(field.Key)
	return slices.ContainsFunc(f.listed, func(pattern string) bool { return record.Fits(key, pattern) }) == f.keep
}

func (f *filter) Process(_ context.Context, b *plugin.Batch) error {
	for e := range b.All() {
		if f.listed != nil {
			record.Replace(e, record.Edit(e.Arena(), e.Root(), f.stays))
		}
		for _, field := range f.added {
			e.Root().Set(e.Arena(), field.Key, field.Value)
		}
		if f.uuid != "" {
			e.Root().Set(e.Arena(), f.uuid, event.String(uuid.NewString()))
		}
		if e.Root().Len() == 0 {
			b.Drop()
		} else {
			b.Matched(e)
		}
	}
	return nil
}
