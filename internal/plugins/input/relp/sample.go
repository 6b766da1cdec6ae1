package relp

import (
	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/text/sample"
	"github.com/sluice/sluice/plugin"
)

// sampleDecoder reads each sample line of a trial as one message.
func (in *input) sampleDecoder() plugin.Decoder {
	return &sample.Decoder{
		Decoder: sample.Messages(in.codec.NewDecoder()),
		Describe: func(events []*event.Event, from sample.Source) {
			describe(events, from.Sender.String()+":"+from.Pick("49152", "50263"), "")
		},
	}
}
