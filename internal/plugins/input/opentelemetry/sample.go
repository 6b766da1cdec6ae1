package opentelemetry

import (
	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/text/sample"
	"github.com/sluice/sluice/internal/wire/otlp"
	"github.com/sluice/sluice/plugin"
)

func (in *input) sampleDecoder() plugin.Decoder {
	return &sample.Decoder{Decoder: sampleRequests{in}, Parses: true}
}

// sampleRequests reads a sample line of a trial as a request in JSON, or else as the body of one record.
type sampleRequests struct{ *input }

func (s sampleRequests) Decode(b *event.Batch, line string) {
	before := b.Mark()
	if message, err := otlp.FromJSON(otlp.RequestMessage, line, s.settings.Limits); err == nil {
		_, _ = s.decode(b, message) // what FromJSON writes is well formed
	}
	if b.Mark() == before {
		now, _ := b.Now().Time()
		nanos, _ := otlp.Nanos(now)
		s.add(b, &otlp.Record{Time: nanos, Body: event.String(line)})
	}
}

func (sampleRequests) Flush(*event.Batch) {}

func (sampleRequests) Held() int { return 0 }
