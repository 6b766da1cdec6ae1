package syslog

import (
	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/text/sample"
	"github.com/sluice/sluice/plugin"
)

// sampleDecoder reads each sample line of a trial as a datagram.
func (in *input) sampleDecoder() plugin.Decoder {
	if in.parser == nil {
		return sample.Records(sample.Messages(in.codec.NewDecoder()), "tcp")
	}
	return &sample.Decoder{
		Decoder: sample.Messages(in.codec.NewDecoder()), Parses: true, Late: true,
		Describe: func(events []*event.Event, from sample.Source) {
			in.parser.setSenders(events, []event.Value{event.String(from.Sender.String())})
		},
		Annotate: in.parser.parse,
	}
}
