package framing

import (
	"net/netip"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
)

// Cutter is a Decoder that can give up the memory of an unfinished line and go on with the stream.
type Cutter interface {
	plugin.Decoder
	// Buffered returns the bytes that are in memory, which Held overstates while a line is skipped.
	Buffered() int
	// Cut adds what is held as a tagged event. The rest of its line will be a tagged event too.
	Cut(b *event.Batch)
}

// AsCutter returns the Cutter that d is or wraps, or nil.
func AsCutter(d plugin.Decoder) Cutter { return unwrap[Cutter](d) }

// unwrap returns the T that d is or wraps. A decoder that wraps another has the method Unwrap.
func unwrap[T plugin.Decoder](d plugin.Decoder) (found T) {
	switch d := d.(type) {
	case T:
		return d
	case interface{ Unwrap() plugin.Decoder }:
		return unwrap[T](d.Unwrap())
	}
	return found
}

// Joiner is a Decoder that holds whole lines, to make one event of several. Held covers them.
type Joiner interface {
	plugin.Decoder
	// Join is Decode for a message that its transport has framed, and so ends a line. Unlike Decode
	// and Flush, it lets an event go on in the next message. Held then counts whole messages.
	Join(b *event.Batch, message string)
	// Release adds the event of the whole lines that are held, if any. An unfinished line stays.
	Release(b *event.Batch)
	// Patience returns how long after the last line Release should be called, or 0 for never.
	Patience() time.Duration
	// MidLine reports whether the bytes given to Decode end inside a line.
	MidLine() bool
}

// AsJoiner returns the Joiner that d is or wraps, or nil. A decoder that wraps another has the
// method Unwrap() Decoder.
func AsJoiner(d plugin.Decoder) Joiner { return unwrap[Joiner](d) }

// Table is a Decoder of rows, which may span lines and may take their names from the first row. An
// input that cuts lines itself, and can start in the middle of a stream, drives it by these methods.
type Table interface {
	plugin.Decoder
	// Line is Decode for one whole line, without the delimiter that ended it. Unlike Decode and Flush,
	// it lets a row go on in the next line. Held then counts whole lines.
	Line(b *event.Batch, line, delimiter string)
	// Stuck reports whether the lines that are held look like rows of their own behind a stray quote.
	// If the rest of their row does not come soon, the input should call Flush.
	Stuck() bool
	// Header returns the row that names the columns, and whether it is yet to come. An input that
	// starts in the middle of a stream first gives the lines from its start, until it has come.
	Header() (row string, awaited bool)
	// Follow gives the Header of the stream that this one continues, such as a file before its
	// rotation. It holds on if this stream starts with data. Call it before any line.
	Follow(header string)
}

// SenderAware is a Decoder of a binary format that keeps state for each sender. A network input tells it whose data
// follows.
type SenderAware interface {
	SetSender(netip.Addr)
}
