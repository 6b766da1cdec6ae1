package beats

import (
	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/text/sample"
	"github.com/sluice/sluice/plugin"
)

// sampleDecoder reads each sample line of a trial as the message of a Beat.
func (f *format) sampleDecoder() plugin.Decoder {
	return &sample.Decoder{Decoder: sampleMessages{f.anonymousBuilder()}, Parses: true, RoutineTag: f.tagDecoded, Describe: f.describeSample}
}

type sampleMessages struct{ *builder }

func (s sampleMessages) Decode(b *event.Batch, line string) {
	data := b.Arena.Object(1)
	data.Set(&b.Arena, "message", event.String(line))
	s.add(b, data)
}

func (sampleMessages) Flush(*event.Batch) {}

func (sampleMessages) Held() int { return 0 }

func (f *format) describeSample(events []*event.Event, from sample.Source) {
	if !f.source {
		return
	}
	for _, e := range events {
		_ = e.Set(f.address, event.String(javaAddress(from.Sender))) // fails below a scalar, which stays
	}
}
