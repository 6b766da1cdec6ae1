package file

import (
	"io"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/text/framing"
	"github.com/sluice/sluice/internal/text/sample"
	"github.com/sluice/sluice/plugin"
)

// sampleDecoder reads the sample lines of a trial as those of a file at the input's first path.
func (in *input) sampleDecoder() plugin.Decoder {
	path := ""
	if len(in.Path) > 0 {
		path = in.Path[0]
	}
	l, _ := in.format.lines(path, func() (io.Reader, error) { return strings.NewReader(""), nil }, 0, "") // this reader cannot fail
	return &sample.Decoder{
		Decoder: sampleLines{l.decoder, l},
		Parses:  l.gathering != nil,
		Describe: func(events []*event.Event, from sample.Source) {
			in.format.annotate(events, from.Pick("", "/other")+path)
		},
	}
}

// sampleLines gives a codec the lines of a file that have been cut already.
type sampleLines struct {
	plugin.Decoder
	lines *lines
}

func (s sampleLines) Unwrap() plugin.Decoder { return s.Decoder }

func (s sampleLines) Decode(b *event.Batch, line string) { s.lines.line(b, framing.Frame{Text: line}) }
