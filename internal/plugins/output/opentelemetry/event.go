package opentelemetry

import (
	"slices"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/wire/otlp"
)

// eventMapper maps the fields that the opentelemetry input makes back to a record's, and every other
// field to an attribute. A field with one of the input's names but another type is an attribute too.
type eventMapper struct {
	opts *Options
	flattener
	others    []event.Field // for the record's attributes
	sources   []event.Field // for the resource's
	resources resourceCache
}

func (m *eventMapper) fill(r *otlp.Record, e *event.Event) error {
	m.others, m.sources = m.others[:0], m.sources[:0]
	root := e.Root()
	for _, f := range root.Fields() {
		switch {
		case takeField(r, f):
		case slices.Contains(m.opts.ResourceFields, f.Key):
			m.sources = append(m.sources, f)
		default:
			m.others = append(m.others, f)
		}
	}
	setTime(r, e)
	if len(m.others) > 0 {
		takeConventions(r, root)
		m.addAttributes(r)
	}
	if len(m.sources)+len(m.opts.ResourceAttributes) == 0 {
		return nil
	}
	return m.addToResource(r, e)
}

// takeField puts a field in its place in the record, and reports whether it has one.
func takeField(r *otlp.Record, f event.Field) (ok bool) {
	v := f.Value
	switch f.Key {
	case event.VersionKey:
		return true
	case event.TimestampKey:
		_, ok = nanos(v)
	case otlp.KeyObserved:
		r.Observed, ok = nanos(v)
	case otlp.KeyMessage:
		r.Body, ok = v, true
	case otlp.KeySeverityText:
		r.SeverityText, ok = v.Str()
	case otlp.KeySeverityNumber:
		r.SeverityNumber, ok = otlp.Count(v)
	case otlp.KeyEventName:
		r.EventName, ok = v.Str()
	case otlp.KeyTraceID:
		r.TraceID, ok = otlp.ID(v, otlp.TraceIDBytes)
	case otlp.KeySpanID:
		r.SpanID, ok = otlp.ID(v, otlp.SpanIDBytes)
	case otlp.KeyFlags:
		r.Flags, ok = otlp.Count(v)
	case otlp.KeyDropped:
		r.Dropped, ok = otlp.Count(v)
	case otlp.KeyAttributes:
		r.Attributes = v.Object()
		ok = r.Attributes != nil
	case otlp.KeyResource:
		r.Resource, ok = origin(v, false)
	case otlp.KeyScope:
		r.Scope, ok = origin(v, true)
	}
	return ok
}

// nanos also takes a timestamp that has become text on its way through JSON.
func nanos(v event.Value) (uint64, bool) {
	stamp, ok := event.AsTime(v)
	if !ok {
		return 0, false
	}
	t, _ := stamp.Time()
	return otlp.Nanos(t)
}

func setTime(r *otlp.Record, e *event.Event) {
	if t, ok := e.Timestamp(); ok {
		r.Time, _ = otlp.Nanos(t)
	} else if written, found := e.Root().Get(event.TimestampKey); found {
		r.Time, _ = nanos(written)
	}
	untimed, _ := e.Metadata().Get(otlp.KeyUntimed)
	if untimed.Bool() && r.Time == r.Observed {
		r.Time = 0
	}
}

// origin returns v if it has the shape of a resource or of a scope.
func origin(v event.Value, isScope bool) (*event.Object, bool) {
	for _, f := range v.Object().Fields() {
		var fits bool
		switch f.Key {
		case otlp.KeyAttributes:
			fits = f.Value.Kind() == event.KindObject
		case otlp.KeySchemaURL:
			fits = f.Value.Kind() == event.KindString
		case otlp.KeyName, otlp.KeyVersion:
			fits = isScope && f.Value.Kind() == event.KindString
		case otlp.KeyDropped:
			_, fits = otlp.Count(f.Value)
		}
		if !fits {
			return nil, false
		}
	}
	return v.Object(), v.Kind() == event.KindObject
}

// takeConventions fills in what the record lacks from ECS's fields, which stay attributes too.
func takeConventions(r *otlp.Record, root *event.Object) {
	if r.SeverityText == "" && r.SeverityNumber == 0 {
		for _, keys := range [...][]string{{"log", "level"}, {"level"}, {"log", "syslog", "severity", "name"}} {
			if r.SeverityText == "" {
				r.SeverityText, _ = dig(root, keys...).Str()
			}
		}
		r.SeverityNumber = otlp.Severity(r.SeverityText)
	}
	if r.TraceID == "" {
		r.TraceID, _ = otlp.ID(dig(root, "trace", "id"), otlp.TraceIDBytes)
	}
	if r.SpanID == "" {
		r.SpanID, _ = otlp.ID(dig(root, "span", "id"), otlp.SpanIDBytes)
	}
}

func dig(o *event.Object, keys ...string) (v event.Value) {
	for _, key := range keys {
		v, _ = o.Get(key)
		o = v.Object()
	}
	return v
}

// addAttributes adds m.others to the record. One named body is the body, if there is no message.
func (m *eventMapper) addAttributes(r *otlp.Record) {
	m.start(r.Attributes, 2*len(m.others))
	for _, f := range m.others {
		if f.Key == otlp.KeyBody && r.Body.IsNull() {
			r.Body = f.Value
			continue
		}
		m.flatten(f)
	}
	r.Attributes = m.flat
	if original, found := m.flat.Get("event.original"); found && event.Equal(original, r.Body) {
		m.flat.Delete("event.original")
	}
}
