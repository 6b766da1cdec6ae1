package gelf

import (
	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/text/sample"
	"github.com/sluice/sluice/plugin"
)

// sampleDecoder reads each sample line of a trial as a datagram.
func (in *input) sampleDecoder() plugin.Decoder {
	return &sample.Decoder{
		Decoder: in.frames.Messages(in.newParser().parse), Parses: true,
		Describe: func(events []*event.Event, from sample.Source) {
			for _, e := range events {
				e.Root().Set(e.Arena(), sourceKey, event.String(from.Sender.String()))
			}
		},
	}
}
