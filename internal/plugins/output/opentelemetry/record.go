package opentelemetry

import (
	"maps"
	"slices"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/internal/wire/otlp"
	"github.com/sluice/sluice/plugin"
)

// RecordOptions say how Fluent Bit's records are mapped.
type RecordOptions struct {
	Format            string                     `opt:"format,advanced" default:"event" enum:"event,fluent_bit" help:"fluent_bit maps records as Fluent Bit's output does."`
	BodyKeys          []string                   `opt:"body_keys,advanced" default:"$log,$message" help:"With the format fluent_bit, record accessors, of which the first that finds a value gives the body. If none does, the whole record is the body."`
	BodyKeyAttributes bool                       `opt:"body_key_attributes,advanced" help:"With the format fluent_bit, the rest of a record whose body was found becomes attributes. Otherwise it is left out."`
	RecordKeys        plugin.Map[string, string] `opt:"record_keys,advanced" help:"With the format fluent_bit, record accessors by the names of Fluent Bit's options, such as logs_trace_id_message_key."`
}

// recordKeys say where the parts of a log record are found, in a record's metadata or in its fields.
type recordKeys struct {
	body                                          []record.Accessor
	observed, time, flags, attributes             record.Accessor
	traceID, spanID, severityText, severityNumber twoKeys
}

type twoKeys struct{ metadata, message record.Accessor }

// mapper returns the function that makes the mapper for a request.
func (o *Options) mapper(env *plugin.Env) func() mapper {
	format, foreign := "fluent_bit", []string{"body_keys", "body_key_attributes", "record_keys"}
	if o.Format == "fluent_bit" {
		format, foreign = "event", []string{"resource_fields", "resource_attributes"}
	}
	for _, option := range foreign {
		if env.IsSet(option) {
			env.Errorf(plugin.CodeInvalidOption, env.At(option), "%s applies only to the format %s", option, format).Hintf("remove it, or change format")
		}
	}
	if o.Format != "fluent_bit" {
		return func() mapper { return &eventMapper{opts: o} }
	}
	keys := o.keys(env)
	return func() mapper { return &recordMapper{recordKeys: keys, keepRest: o.BodyKeyAttributes} }
}

func accessor(text string) record.Accessor {
	a, _ := record.ParseAccessor(text)
	return a
}

func (o RecordOptions) keys(env *plugin.Env) *recordKeys {
	both := func(text string) twoKeys { return twoKeys{accessor(text), accessor(text)} }
	k := &recordKeys{
		observed: accessor("$ObservedTimestamp"), time: accessor("$Timestamp"), flags: accessor("$TraceFlags"), attributes: accessor("$Attributes"),
		traceID: both("$TraceId"), spanID: both("$SpanId"), severityText: both("$SeverityText"), severityNumber: both("$SeverityNumber"),
	}
	for _, text := range o.BodyKeys {
		k.body = append(k.body, accessor(text))
	}
	named := map[string]*record.Accessor{
		"logs_observed_timestamp_metadata_key": &k.observed, "logs_timestamp_metadata_key": &k.time,
		"logs_trace_flags_metadata_key": &k.flags, "logs_attributes_metadata_key": &k.attributes,
		"logs_trace_id_metadata_key": &k.traceID.metadata, "logs_trace_id_message_key": &k.traceID.message,
		"logs_span_id_metadata_key": &k.spanID.metadata, "logs_span_id_message_key": &k.spanID.message,
		"logs_severity_text_metadata_key": &k.severityText.metadata, "logs_severity_text_message_key": &k.severityText.message,
		"logs_severity_number_metadata_key": &k.severityNumber.metadata, "logs_severity_number_message_key": &k.severityNumber.message,
	}
	for _, pair := range o.RecordKeys {
		if named[pair.Key] == nil {
			env.Errorf(plugin.CodeInvalidOption, env.Within("record_keys", pair.Key), "there is no key named %q", pair.Key).
				Hintf("there are %s", strings.Join(slices.Sorted(maps.Keys(named)), ", "))
			continue
		}
		*named[pair.Key] = accessor(pair.Value)
	}
	return k
}

// nativeKey is the key in a record's metadata that holds what came from an opentelemetry input.
const nativeKey = "otlp"

// recordMapper maps a Fluent Bit record. What an opentelemetry input put in its metadata counts
// first, then the configured keys of its metadata, and then those of its fields.
type recordMapper struct {
	*recordKeys
	keepRest bool
	arena    event.Arena
}

func (m *recordMapper) fill(r *otlp.Record, e *event.Event) error {
	metadata := dig(e.Metadata(), "attributes").Object()
	native := dig(metadata, nativeKey).Object()
	for _, f := range native.Fields() {
		takeField(r, f)
	}
	r.Resource, _ = origin(dig(e.Metadata(), otlp.KeyResource), false)
	r.Scope, _ = origin(dig(e.Metadata(), otlp.KeyScope), true)
	m.setTimes(r, e, native, metadata)
	m.setDetails(r, metadata, e.Root())
	own := r.Attributes
	if own == nil {
		own = lookUp(m.attributes, metadata).Object()
	}
	rest := m.setBody(r, e.Root())
	r.Attributes = m.arena.Object(metadata.Len() + rest.Len() + own.Len())
	for i, from := range [...]*event.Object{metadata, rest, own} {
		for _, f := range from.Fields() {
			if i > 0 || f.Key != nativeKey {
				r.Attributes.Set(&m.arena, f.Key, f.Value)
			}
		}
	}
	return nil
}

func lookUp(a record.Accessor, in *event.Object) event.Value {
	v, _ := a.Get(in)
	return v
}

// firstPositive returns the first of the values that is an integer above 0, or else 0.
func firstPositive(values ...event.Value) uint64 {
	for _, v := range values {
		if n, _ := v.Int(); n > 0 {
			return uint64(n)
		}
	}
	return 0
}

func (m *recordMapper) setTimes(r *otlp.Record, e *event.Event, native, metadata *event.Object) {
	r.Observed = firstPositive(dig(native, otlp.KeyObserved), lookUp(m.observed, metadata))
	r.Time = firstPositive(dig(native, otlp.KeyTimestamp), lookUp(m.time, metadata))
	if t, ok := e.Timestamp(); ok && r.Time == 0 {
		r.Time, _ = otlp.Nanos(t)
	}
}

func (m *recordMapper) setDetails(r *otlp.Record, metadata, fields *event.Object) {
	if r.Flags == 0 {
		r.Flags, _ = otlp.Count(lookUp(m.flags, metadata))
	}
	find := func(keys twoKeys) [2]event.Value {
		return [2]event.Value{lookUp(keys.metadata, metadata), lookUp(keys.message, fields)}
	}
	for _, v := range find(m.severityNumber) {
		if n, _ := otlp.Count(v); r.SeverityNumber == 0 && n <= otlp.MaxSeverity {
			r.SeverityNumber = n
		}
	}
	for _, v := range find(m.severityText) {
		if r.SeverityText == "" {
			r.SeverityText, _ = v.Str()
		}
	}
	for _, v := range find(m.traceID) {
		if r.TraceID == "" {
			r.TraceID, _ = otlp.ID(v, otlp.TraceIDBytes)
		}
	}
	for _, v := range find(m.spanID) {
		if r.SpanID == "" {
			r.SpanID, _ = otlp.ID(v, otlp.SpanIDBytes)
		}
	}
}

// setBody returns the fields that are to be attributes.
func (m *recordMapper) setBody(r *otlp.Record, fields *event.Object) (rest *event.Object) {
	for _, key := range m.body {
		body, found := key.Get(fields)
		if !found {
			continue
		}
		r.Body = body
		if m.keepRest {
			rest = m.without(fields, key.Keys())
		}
		return rest
	}
	r.Body = fields.Value()
	return nil
}

// without returns a copy of o that lacks the field at the keys.
func (m *recordMapper) without(o *event.Object, keys []string) *event.Object {
	return record.Edit(&m.arena, o, func(f *event.Field) bool {
		if f.Key != keys[0] {
			return true
		}
		if len(keys) > 1 && f.Value.Kind() == event.KindObject {
			f.Value = m.without(f.Value.Object(), keys[1:]).Value()
		}
		return len(keys) > 1
	})
}
