package opentelemetry

import (
	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/wire/otlp"
)

// fields fills an object with those of a record's fields that were sent.
type fields struct {
	*event.Object
	arena *event.Arena
}

func newFields(a *event.Arena, capacity int) fields { return fields{a.Object(capacity), a} }

func (f fields) value(key string, v event.Value) { f.Set(f.arena, key, v) }

func (f fields) text(key, text string) {
	if text != "" {
		f.value(key, event.String(text))
	}
}

func (f fields) count(key string, n uint32) {
	if n != 0 {
		f.value(key, event.Int(int64(n)))
	}
}

func (f fields) object(key string, o *event.Object) {
	if o != nil {
		f.value(key, o.Value())
	}
}

// details adds what an event and a Fluent Bit record's metadata have under the same keys.
func (f fields) details(r *otlp.Record) {
	f.count(otlp.KeySeverityNumber, r.SeverityNumber)
	f.text(otlp.KeySeverityText, r.SeverityText)
	f.object(otlp.KeyAttributes, r.Attributes)
	f.count(otlp.KeyDropped, r.Dropped)
	f.text(otlp.KeyTraceID, r.TraceID)
	f.text(otlp.KeySpanID, r.SpanID)
	f.count(otlp.KeyFlags, r.Flags)
	f.text(otlp.KeyEventName, r.EventName)
}

// timeOf returns the record's time, or else when it was observed, or else the present.
func timeOf(b *event.Batch, r *otlp.Record) event.Value {
	switch {
	case r.Time != 0:
		return otlp.Time(r.Time)
	case r.Observed != 0:
		return otlp.Time(r.Observed)
	}
	return b.Now()
}

// usualWidth is room for the fields of a record with a severity and a trace.
const usualWidth = 12

func addEvent(b *event.Batch, r *otlp.Record) {
	stamp := timeOf(b, r)
	f := newFields(&b.Arena, usualWidth)
	f.value(event.TimestampKey, stamp)
	f.value(event.VersionKey, event.String("1"))
	if r.Body.Kind() == event.KindString {
		f.value(otlp.KeyMessage, r.Body)
	} else if !r.Body.IsNull() {
		f.value(otlp.KeyBody, r.Body)
	}
	var metadata fields
	if r.Time == 0 {
		f.value(otlp.KeyObserved, stamp)
		metadata = newFields(&b.Arena, 1)
		metadata.value(otlp.KeyUntimed, event.Bool(true))
	} else if r.Observed != 0 {
		f.value(otlp.KeyObserved, otlp.Time(r.Observed))
	}
	f.details(r)
	f.object(otlp.KeyResource, r.Resource)
	f.object(otlp.KeyScope, r.Scope)
	b.Events = append(b.Events, event.Restore(&b.Arena, f.Object, metadata.Object))
}
