// Package translate is the filter that looks a field up in a dictionary.
package translate

import (
	"context"
	_ "embed"
	"errors"
	"strconv"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/regex"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/text/refresh"
	"github.com/sluice/sluice/plugin"
)

// Options are the filter's options.
type Options struct {
	Source           event.Path                      `opt:"source,required" alias:"field" help:"The field to look up. Of an array, the first element."`
	Target           event.Path                      `opt:"target" alias:"destination" help:"The field that takes the result: by default translation, or with ECS the source itself."`
	Dictionary       plugin.Map[string, event.Value] `opt:"dictionary" help:"The keys and their values."`
	Path             plugin.File                     `opt:"dictionary_path,refreshed" help:"A .yml, .yaml, .json or .csv file that holds the dictionary."`
	Fallback         *event.Template                 `opt:"fallback" help:"The result when no key matches."`
	Override         *bool                           `opt:"override" help:"Translate even if the target exists. By default only when it is the source."`
	Exact            bool                            `opt:"exact" default:"true" help:"Match the whole value. If false, replace each key wherever it occurs in the text."`
	Regex            bool                            `opt:"regex" default:"false" help:"With exact, the keys are regular expressions, and the first that matches wins."`
	IterateOn        event.Path                      `opt:"iterate_on" help:"An array to translate element by element. Unless it is the source, source and target are fields of its elements."`
	RefreshInterval  time.Duration                   `opt:"refresh_interval" default:"300" help:"How often to look for a change of the file; 0 leaves that to a reload."`
	RefreshBehaviour string                          `opt:"refresh_behaviour" default:"merge" enum:"merge,replace" help:"Whether keys that have left the file stay in use."`
	CodePointLimit   int                             `opt:"yaml_dictionary_code_point_limit,advanced" default:"134217728" min:"1" help:"The most characters that a YAML file may have."`
	LoadStrategy     string                          `opt:"yaml_load_strategy,advanced" default:"one_shot" enum:"one_shot,streaming" help:"With streaming, only null, true, false and plain decimal numbers are typed in a YAML file."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec {
	return plugin.DefineFilter("translate", doc, newFilter).With(plugin.Pure | plugin.Forgets)
}

type filter struct {
	Options
	*refresh.File[dictionary]
	inPlace, override bool
	limits            plugin.Limits
	charge            charge
	update            func(*event.Event, *session) (matched bool, err error)
}

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	if o.Target.IsZero() {
		o.Target = event.MustPath(env.Pick("translation", o.Source.String()))
	}
	f := &filter{Options: o, inPlace: o.Source.String() == o.Target.String(), limits: env.Limits}
	f.charge = charge{budget: load.SiteOf(env).Budget, account: env.Memory(plugin.State), log: env.Log}
	f.override = f.inPlace
	if o.Override != nil {
		f.override = *o.Override
	}
	if f.inPlace && !f.override {
		env.Errorf(plugin.CodeInvalidOption, env.At("override"), "override is false and the target is the source, so nothing would be translated").
			Hintf("remove override, or name another target")
	}
	switch {
	case o.IterateOn.IsZero():
		f.update = f.single
		env.Reads("source", o.Source)
		env.Sets(o.Target)
	case o.IterateOn.String() == o.Source.String():
		f.update = f.values
		env.Reads("source", o.Source)
		env.Sets(o.Target)
	default:
		f.update = f.objects
		env.Reads("iterate_on", o.IterateOn)
		env.Sets(o.IterateOn)
	}
	switch {
	case o.Path == "":
		d := newDictionary(len(o.Dictionary))
		for _, entry := range o.Dictionary {
			d.set(entry.Key, entry.Value, 0)
		}
		d.prepare(&o, env.Limits, env.Problems, func(e *entry) plugin.Pos { return env.Within("dictionary", e.key) })
		f.File = refresh.Fixed(d)
		warnOrder(&o, env)
	case len(o.Dictionary) > 0:
		env.Errorf(plugin.CodeInvalidOption, env.At("dictionary"), "dictionary and dictionary_path exclude each other").Hintf("remove one")
	case formatOf(o.Path) == nil:
		env.Errorf(plugin.CodeInvalidOption, env.At("dictionary_path"), "the format of %q is not known", o.Path).
			Hintf("end its name in .yml, .yaml, .json or .csv")
	default:
		f.File = refresh.Load(env, "dictionary_path", o.Path, o.RefreshInterval, f.parse)
	}
	return f, nil
}

func (f *filter) Process(_ context.Context, b *plugin.Batch) error {
	d := &session{f.Value(), load.Growth{Limit: f.limits.EventBytes}}
	for e := range b.All() {
		d.growth.Reset()
		matched, err := f.update(e, d)
		if matched && err == nil {
			err = b.Decorate(e)
		}
		switch {
		case err == nil:
		case errors.Is(err, regex.ErrTimeout), errors.Is(err, event.TooLarge(f.limits.EventBytes)):
			b.Fail(e, err, plugin.FilterFailureTag)
		default:
			b.Fail(e, err) // Logstash logs this, and has no tag for it
		}
	}
	return nil
}

// translate returns the value for the key, or else the fallback if there is one.
func (f *filter) translate(e *event.Event, d *session, key event.Value) (event.Value, bool, error) {
	v, found, err := d.find(e.Arena(), key.Text())
	if found || err != nil || f.Fallback == nil {
		return v, found, err
	}
	text, err := f.Fallback.Text(e)
	return event.String(text), err == nil, err
}

func (f *filter) source(e *event.Event) (event.Value, bool) {
	v, ok := e.Get(f.Source)
	return v, ok && (f.override || !e.Has(f.Target))
}

func (f *filter) single(e *event.Event, d *session) (bool, error) {
	key, ok := f.source(e)
	if !ok {
		return false, nil
	}
	if key.Kind() == event.KindArray {
		items := key.Items()
		key = event.Null()
		if len(items) > 0 {
			key = items[0]
		}
	}
	v, found, err := f.translate(e, d, key)
	if found {
		err = e.Set(f.Target, v)
	}
	return found || f.inPlace, err
}

func (f *filter) values(e *event.Event, d *session) (bool, error) {
	source, ok := f.source(e)
	if !ok {
		return false, nil
	}
	keys := source.Items()
	switch source.Kind() {
	case event.KindArray, event.KindNull:
	case event.KindObject:
		for _, field := range source.Object().Fields() {
			keys = append(keys, event.Array(event.String(field.Key), field.Value))
		}
	default:
		keys = []event.Value{source}
	}
	results, matched := make([]event.Value, 0, 16), f.inPlace
	for _, key := range keys {
		v, _, err := f.translate(e, d, key)
		if err != nil {
			return false, err
		}
		results = append(results, v)
		matched = matched || !v.IsNull() && !event.Equal(v, event.Bool(false))
	}
	return matched, e.Set(f.Target, e.Arena().Array(results...))
}

func (f *filter) objects(e *event.Event, d *session) (bool, error) {
	list, ok := e.Get(f.IterateOn)
	matched := ok && f.inPlace
	for i := range list.Items() {
		element := f.IterateOn.Join(strconv.Itoa(i))
		key, _ := e.Get(element.Join(f.Source.Keys()...))
		if key.IsNull() {
			continue
		}
		v, found, err := f.translate(e, d, key)
		if found {
			matched, err = true, e.Set(element.Join(f.Target.Keys()...), v)
		}
		if err != nil {
			return false, err
		}
	}
	return matched, nil
}
