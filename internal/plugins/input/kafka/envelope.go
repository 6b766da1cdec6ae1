package kafka

import (
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/record"
)

// addEnvelope adds the record that Fluent Bit makes of one of Kafka's.
func (r *reader) addEnvelope(from *kgo.Record) {
	a := &r.batch.Arena
	textOrNull := func(b []byte) event.Value {
		if b == nil {
			return event.Null()
		}
		return event.String(javaString(b))
	}
	payload := textOrNull(from.Value)
	if text, isText := payload.Str(); isText && r.Envelope == "json" {
		if parsed, err := r.limits.JSON(false).Parse(a, text); err == nil {
			payload = parsed
		}
	}
	o := a.Object(6)
	o.Set(a, "topic", event.String(from.Topic))
	o.Set(a, "partition", event.Int(int64(from.Partition)))
	o.Set(a, "offset", event.Int(from.Offset))
	o.Set(a, "error", event.Null())
	o.Set(a, "key", textOrNull(from.Key))
	o.Set(a, "payload", payload)
	r.batch.Events = append(r.batch.Events, record.New(a, o, r.batch.Now(), event.String(r.RecordTag)))
}

// route gives an event that is no record the tag of the records, so that an output matches it.
func (r *reader) route(e *event.Event) {
	if r.Envelope != "" {
		record.SetTag(e, r.RecordTag)
	}
}
