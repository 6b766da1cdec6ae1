package framing

import (
	"github.com/sluice/sluice/internal/text/charset"
	"github.com/sluice/sluice/plugin"
)

// Raw returns the format of an input that cuts lines itself and gives each to a codec. Its frames
// keep the bytes of the charset. Of a line that is too long they hold just over the limit, so the
// codec cuts and tags it.
func Raw(env *plugin.Env, c charset.Charset, delimiter string) *Format {
	return &Format{raw: true, charset: c, delimiter: delimiter, limit: env.Limits.EventBytes, log: env.Log}
}

// Placed is a decoder of lines that can tell where each starts.
type Placed interface {
	Cutter
	Divider
	// Behind, called from the Handler, returns how many bytes have been given to the decoder since
	// the start of the frame.
	Behind() int
}

// PlacedLines is Lines for a handler that holds frames back.
func (f *Format) PlacedLines(handle Handler) Placed {
	return &lines{source: source{format: f}, handle: handle}
}

func (l *lines) Behind() int { return l.behind }
