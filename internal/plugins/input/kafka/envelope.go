package kafka

import (
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/plugin"
)

// addEnvelope adds the record that Fluent Bit makes of one of Kafka's.
func (in *input) addEnvelope(b *event.Batch, from *kgo.Record) {
	a := &b.Arena
	textOrNull := func(data []byte) event.Value {
		if data == nil {
			return event.Null()
		}
		return event.String(javaString(data))
	}
	payload := textOrNull(from.Value)
	if text, isText := payload.Str(); isText && in.Envelope == "json" {
		if parsed, err := in.limits.JSON(false).Parse(a, text); err == nil {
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
	b.Events = append(b.Events, record.New(a, o, b.Now(), event.String(in.RecordTag)))
}

// route gives an event that is no record the tag of the records, so that an output matches it.
func (r *reader) route(e *event.Event) {
	if r.Envelope != "" {
		record.SetTag(e, r.RecordTag)
	}
}

// sampleEnvelopes reads each sample line as the value of a record.
type sampleEnvelopes struct {
	plugin.Decoder
	in *input
}

func (s sampleEnvelopes) Decode(b *event.Batch, line string) {
	s.in.addEnvelope(b, &kgo.Record{Topic: "sample", Value: []byte(line)})
}
