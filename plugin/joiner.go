package plugin

import (
	"time"

	"github.com/sluice/sluice/event"
)

// Joiner is a Decoder that holds whole lines, to make one event of several. Held covers them.
type Joiner interface {
	Decoder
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
func AsJoiner(d Decoder) Joiner { return unwrap[Joiner](d) }
