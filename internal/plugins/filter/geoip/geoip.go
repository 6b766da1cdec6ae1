// Package geoip is the filter that looks an IP address up in a MaxMind database.
package geoip

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
)

// Options are the filter's options.
type Options struct {
	Source       event.Path  `opt:"source,required" help:"The field that holds the address. Of an array, the first element counts."`
	Target       event.Path  `opt:"target" help:"The object that takes the result. Without it: geoip, or in ECS mode the parent of a source such as [client][ip]."`
	Database     plugin.File `opt:"database" help:"A MaxMind database: City, Country, ASN, ISP, Domain, Enterprise or Anonymous IP."`
	DefaultType  string      `opt:"default_database_type" default:"City" enum:"City,ASN" help:"Which GeoLite2 database to look for when database is not set."`
	Fields       []string    `opt:"fields" help:"The fields to add, such as city_name and location. Without it, the usual ones of the database's type."`
	CacheSize    int         `opt:"cache_size,advanced" default:"10000" min:"0" help:"How many addresses, and how many records, to remember, as far as limits.memory allows. All workers share them."`
	TagOnFailure []string    `opt:"tag_on_failure" default:"_geoip_lookup_failure" help:"Tags for an event whose address is missing, malformed or not in the database."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec {
	return specSearching(geoipupdateDirs()).With(plugin.ReadOnly | plugin.Forgets)
}

// specSearching is Spec with the folders in which a default database is looked for last.
func specSearching(dirs []string) plugin.Spec {
	return plugin.DefineFilter("geoip", doc, func(o Options, env *plugin.Env) (plugin.Filter, error) {
		return newFilter(o, env, dirs), nil
	})
}

type filter struct {
	Options
	db      *database // nil if there is none
	decoder decoder
}

func newFilter(o Options, env *plugin.Env, dirs []string) *filter {
	env.Reads("source", o.Source)
	keys := o.Source.Keys()
	if o.Target.IsZero() {
		switch {
		case !env.ECS():
			o.Target = event.MustPath("geoip")
		case len(keys) > 1 && keys[len(keys)-1] == "ip":
			o.Target = event.PathOf(keys[:len(keys)-1]...)
		default:
			env.Errorf(plugin.CodeMissingOption, env.At("source"), "in ECS mode, geoip needs a target unless source is like [client][ip]").
				Hintf(`set target, to "client" or "source" for example, or set ecs_compatibility to "disabled"`)
		}
	}
	env.Sets(o.Target)
	return &filter{Options: o, db: loadDatabase(o, env, dirs)}
}

// Fork gives each worker a decoder of its own.
func (f *filter) Fork() plugin.Filter { return &filter{Options: f.Options, db: f.db} }

// Close unmaps the database. Events keep nothing that points into it.
func (f *filter) Close() error {
	if f.db == nil {
		return nil
	}
	return errors.Join(f.db.allowance.Close(), f.db.reader.close())
}

func (f *filter) Process(_ context.Context, b *plugin.Batch) error {
	// Overwriting the mapped file in place must cost lookups, not the process.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	for e := range b.All() {
		if found, err := f.enrich(e); found {
			b.Matched(e)
		} else {
			b.Fail(e, err, f.TagOnFailure...)
		}
	}
	return nil
}

func (f *filter) enrich(e *event.Event) (found bool, err error) {
	source, _ := e.Get(f.Source)
	if items := source.Items(); len(items) > 0 {
		source = items[0]
	}
	if source.IsNull() || f.db == nil {
		return false, nil
	}
	text, ok := source.Str()
	if !ok {
		return false, fmt.Errorf("%s is of type %s, not a string", f.Source, source.Kind())
	}
	if strings.TrimSpace(text) == "" {
		return false, nil
	}
	result, err := f.db.lookup(e.Arena(), &f.decoder, text)
	old, _ := e.Get(f.Target)
	switch {
	case result.IsNull() && old.IsNull():
		// Logstash leaves an empty object behind.
		return false, errors.Join(err, e.Set(f.Target, e.Arena().Object(0).Value()))
	case result.IsNull():
		return false, err
	case !old.IsNull():
		if result, ok = f.db.layout.root.merge(e.Arena(), old, result); !ok {
			return false, fmt.Errorf("cannot add fields to %s: it, or a field below it that takes them, is not an object", f.Target)
		}
	}
	err = e.Set(f.Target, result)
	return err == nil, err
}
