package udp

import (
	"slices"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/text/sample"
	"github.com/sluice/sluice/plugin"
)

// sampleDecoder reads each sample line of a trial as a datagram.
func (in *input) sampleDecoder() plugin.Decoder {
	if in.opts.SourceField.IsZero() {
		return sample.Records(sample.Messages(in.opts.Codec.NewDecoder()), "udp")
	}
	return &sample.Decoder{
		Decoder: sample.Messages(in.opts.Codec.NewDecoder()), Late: true,
		Describe: func(events []*event.Event, from sample.Source) {
			in.sources = slices.Repeat([]event.Value{event.String(from.Sender.String())}, len(events))
			in.Annotate(events)
		},
	}
}
