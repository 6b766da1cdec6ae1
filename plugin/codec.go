package plugin

import "github.com/sluice/sluice/event"

// Codec turns bytes into events and back. It is safe for concurrent use. One that is a Starter is
// started before the input or output that holds it, and one that is an io.Closer is closed after it.
type Codec interface {
	// NewDecoder returns the state for one stream: a file, a connection, a sequence of messages.
	// It returns nil if the codec cannot decode, and an input refuses such a codec at load.
	NewDecoder() Decoder
	// Encode appends e with its delimiter, if the format has one. It only reads e. An error rejects
	// that event, and the caller discards what was appended.
	Encode(dst []byte, e *event.Event) ([]byte, error)
}

// Decoder reads one stream, on one goroutine at a time. It never fails: what it cannot read
// becomes an event with a failure tag.
type Decoder interface {
	// Decode adds to b the events that data completes. They may point into data.
	// For a codec with no framing of its own, data is one whole message. If b has a Drain, some of
	// the events may have gone there when Decode returns.
	Decode(b *event.Batch, data string)
	// Flush adds what is still held, at the end of a stream or message. Decode may follow it, and
	// starts a new stream.
	Flush(b *event.Batch)
	// Held returns how many of the bytes given to Decode are not in an event yet. An input's
	// checkpoint stays that far behind.
	Held() int
}
