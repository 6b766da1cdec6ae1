// Package date is the filter that reads a field as a date.
package date

import (
	"context"
	_ "embed"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/joda"
	"github.com/sluice/sluice/plugin"
)

// Options are the filter's options.
type Options struct {
	Match        []string       `opt:"match,required" help:"The field to read, then the formats to try in order: ISO8601, UNIX, UNIX_MS, TAI64N or a Joda-Time pattern."`
	Target       event.Path     `opt:"target" default:"@timestamp" help:"The field that takes the timestamp."`
	Timezone     event.Template `opt:"timezone" help:"The zone of dates that give none, such as Europe/Paris, +05:30 or %{tz}. Without it, the machine's."`
	Locale       string         `opt:"locale" help:"The language of month and day names, such as de or pt-BR. Without it, or if it is not known, English."`
	TagOnFailure []string       `opt:"tag_on_failure" default:"_dateparsefailure" help:"Tags for an event whose field fits no format."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec {
	return plugin.DefineFilter("date", doc, newFilter).With(plugin.Pure | plugin.Forgets)
}

// A format has number if it counts from an epoch, pattern if it is one, and neither for ISO8601.
type format struct {
	number  func(event.Value) (ms int64, ok bool)
	pattern *joda.Parser
}

type filter struct {
	Options
	source  event.Path
	formats []format
	zone    *joda.Zone // nil if each event names its own
	zones   joda.Zones
}

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	f := &filter{Options: o}
	if o.Target.IsZero() {
		env.Errorf(plugin.CodeInvalidOption, env.At("target"), "target is empty").Hintf("name a field, or leave the option out")
	} else {
		env.Sets(o.Target)
	}
	if len(o.Match) < 2 {
		env.Errorf(plugin.CodeInvalidOption, env.At("match"), "match needs a field and at least one format").
			Hintf(`write it like ["timestamp", "ISO8601"]`)
		return f, nil
	}
	if source, err := event.ParsePath(o.Match[0]); err != nil {
		env.Errorf(plugin.CodeInvalidOption, env.Within("match", o.Match[0]), "%v", err)
	} else {
		f.source = source
		env.Reads("match", source)
	}
	if err := joda.CheckLocale(o.Locale); err != nil {
		env.Warnf(plugin.CodeSuspicious, env.At("locale"), "%v", err).Hintf("names are read in English instead")
		o.Locale = ""
	}
	usesZone := false
	for _, text := range o.Match[1:] {
		form, err := newFormat(text, o.Locale)
		if err != nil {
			env.Errorf(plugin.CodeInvalidOption, env.Within("match", text), "%v", err)
		}
		f.formats = append(f.formats, form)
		usesZone = usesZone || form.number == nil
	}
	if usesZone {
		f.loadZone(env)
	}
	return f, nil
}

func newFormat(text, locale string) (format, error) {
	switch text {
	case "ISO8601":
		return format{}, nil
	case "UNIX":
		return format{number: unixSeconds}, nil
	case "UNIX_MS":
		return format{number: unixMillis}, nil
	case "TAI64N":
		return format{number: tai64n}, nil
	}
	pattern, err := joda.Compile(text)
	if err != nil {
		return format{}, err
	}
	parser, err := pattern.NewParser(locale)
	return format{pattern: parser}, err
}

func (f *filter) loadZone(env *plugin.Env) {
	err := f.Timezone.Err()
	switch {
	case !env.IsSet("timezone"):
		f.zone = joda.NewZone(time.Local)
	case f.Timezone.IsStatic():
		f.zone, err = joda.LoadZone(f.Timezone.String())
	default:
		env.Reads("timezone", f.Timezone.Fields()...)
	}
	if err != nil {
		env.Errorf(plugin.CodeInvalidOption, env.At("timezone"), "%v", err)
	}
}

// Fork gives each worker parsers and zones of its own.
func (f *filter) Fork() plugin.Filter {
	fork := &filter{Options: f.Options, source: f.source}
	for _, form := range f.formats {
		if form.pattern != nil {
			form.pattern = form.pattern.Clone()
		}
		fork.formats = append(fork.formats, form)
	}
	if f.zone != nil {
		zone := *f.zone
		fork.zone = &zone
	}
	return fork
}

func (f *filter) Process(_ context.Context, b *plugin.Batch) error {
	now := time.Now()
	for _, form := range f.formats {
		if form.pattern != nil {
			form.pattern.SetNow(now)
		}
	}
	for e := range b.All() {
		source, _ := e.Get(f.source)
		if source.IsNull() {
			continue
		}
		ms, ok := f.parse(e, source)
		if !ok {
			b.Fail(e, nil, f.TagOnFailure...)
		} else if err := e.Set(f.Target, event.Time(time.UnixMilli(ms))); err != nil {
			b.Fail(e, err, f.TagOnFailure...)
		} else {
			b.Matched(e)
		}
	}
	return nil
}

func (f *filter) parse(e *event.Event, source event.Value) (ms int64, ok bool) {
	text, isText := source.Str()
	zone := f.zone
	if zone == nil && isText {
		if id, err := f.Timezone.Text(e); err == nil {
			zone = f.zones.Get(id)
		}
	}
	for _, form := range f.formats {
		switch {
		case form.number != nil:
			ms, ok = form.number(source)
		case !isText || zone == nil:
		case form.pattern != nil:
			ms, ok = form.pattern.Parse(text, zone)
		default:
			ms, ok = joda.ParseISO8601(text, zone)
		}
		if ok {
			break
		}
	}
	return ms, ok
}
