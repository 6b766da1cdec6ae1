package s3

import (
	"slices"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/aws"
	"github.com/sluice/sluice/internal/text/sample"
	"github.com/sluice/sluice/plugin"
)

// sampled reads sample lines as those of one object.
type sampled struct {
	plugin.Decoder
	object *reading
}

func (in *input) sampleDecoder() plugin.Decoder {
	object := &reading{input: in}
	describe := func(events []*event.Event, from sample.Source) {
		made := aws.Content{Stored: aws.Stored{Key: in.Prefix + from.Pick("sample.log", "other.log")}}
		object.properties = in.properties(in.Bucket, &made)
		for _, e := range events {
			object.describe(e)
		}
	}
	return &sample.Decoder{Decoder: sampled{sample.Lines(in.Codec.NewDecoder()), object}, Describe: describe}
}

func (s sampled) Unwrap() plugin.Decoder { return s.Decoder }

func (s sampled) Decode(b *event.Batch, line string) {
	mark := b.Mark()
	s.Decoder.Decode(b, line)
	added := b.Since(mark)
	headers := len(added) - len(slices.DeleteFunc(added, s.object.noteHeader))
	b.Events = b.Events[:len(b.Events)-headers]
}
