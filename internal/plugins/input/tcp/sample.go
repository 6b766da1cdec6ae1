package tcp

import (
	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/text/sample"
	"github.com/sluice/sluice/plugin"
)

// sampleDecoder reads the sample lines of a trial as one connection. It looks up no name.
func (r *reader) sampleDecoder() plugin.Decoder {
	if r.fields.name.IsZero() {
		return sample.Records(sample.Lines(r.codec.NewDecoder()), "tcp")
	}
	return &sample.Decoder{
		Decoder: sample.Lines(r.codec.NewDecoder()),
		Describe: func(events []*event.Event, from sample.Source) {
			address := event.String(from.Sender.String())
			port := event.ToInt(from.Pick("49152", "50263"))
			s := sender{facts: []fact{{r.fields.name, address}, {r.fields.ip, address}, {r.fields.port, port}}}
			s.apply(events)
		},
	}
}
