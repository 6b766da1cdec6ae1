package stream

import (
	"context"
	"io"
	"slices"
	"sync"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/headroom"
	"github.com/sluice/sluice/plugin"
)

// maxPooled keeps one huge batch from holding its memory for good.
const maxPooled = 16 << 20

// Buffer holds encoded events, and knows where each ends.
type Buffer struct {
	Bytes []byte
	ends  []int
	index []int // of each event in its batch
}

var buffers = sync.Pool{New: func() any { return new(Buffer) }}

// NewBuffer returns an empty buffer from a pool. Release returns it.
func NewBuffer() *Buffer { return buffers.Get().(*Buffer) }

// Release ends the use of b.
func (b *Buffer) Release() {
	if cap(b.Bytes) <= maxPooled {
		b.Reset()
		buffers.Put(b)
	}
}

// Reset empties b.
func (b *Buffer) Reset() { b.Bytes, b.ends, b.index = b.Bytes[:0], b.ends[:0], b.index[:0] }

// Encoder is the half of a plugin.Codec that writes.
type Encoder interface {
	Encode(dst []byte, e *event.Event) ([]byte, error)
}

// Add encodes e, the event at index i of its batch. If the codec refuses it, it is rejected in r.
func (b *Buffer) Add(c Encoder, e *event.Event, i int, r *plugin.Results) {
	if i == 0 {
		b.Bytes = headroom.Grow(b.Bytes, e)
	}
	out, err := c.Encode(b.Bytes, e)
	if err != nil {
		r.Set(i, plugin.Rejected(err))
		return
	}
	b.Bytes, b.ends, b.index = out, append(b.ends, len(out)), append(b.index, i)
}

// Last returns the bytes of the last event.
func (b *Buffer) Last() []byte {
	if len(b.ends) < 2 {
		return b.Bytes
	}
	return b.Bytes[b.ends[len(b.ends)-2]:]
}

// Replace makes a copy of data stand for all the events, such as their compressed form.
func (b *Buffer) Replace(data []byte) {
	b.Bytes = append(b.Bytes[:0], data...)
	for i := range b.ends {
		b.ends[i] = len(data)
	}
}

// Fail makes err the outcome of each event that is not within the first written bytes.
func (b *Buffer) Fail(r *plugin.Results, written int, err error) {
	for n, end := range b.ends {
		if end > written {
			r.Set(b.index[n], err)
		}
	}
}

// torn returns the rest of the event that the first written bytes end inside, if they do.
func (b *Buffer) torn(written int) []byte {
	n, whole := slices.BinarySearch(b.ends, written)
	if whole || written == 0 {
		return nil
	}
	return b.Bytes[written:b.ends[n]]
}

// Writer writes batches to a stream that cannot take bytes back, such as a pipe. It is safe for
// concurrent use, and never interleaves events.
type Writer struct {
	to       io.Writer
	mayBlock bool
	turn     chan struct{} // a lock that can be awaited under a context
	owed     []byte        // the rest of an event that a failed write tore; it is written first
}

// NewWriter returns a Writer for to.
func NewWriter(to io.Writer) *Writer {
	return &Writer{to: to, mayBlock: !isRegular(to), turn: make(chan struct{}, 1)}
}

// Write writes b in one call, and returns how many bytes that took. If ctx ends while the stream
// is blocked it returns 0 and leaves b.Bytes nil: the write goes on with them, and may yet arrive.
func (w *Writer) Write(ctx context.Context, b *Buffer) (int, error) {
	if err := ctx.Err(); err != nil || len(b.Bytes) == 0 {
		return 0, err
	}
	select {
	case w.turn <- struct{}{}:
	case <-ctx.Done():
		return 0, ctx.Err()
	}
	if !w.mayBlock {
		return w.write(b)
	}
	done, own := make(chan result, 1), *b
	go func() {
		n, err := w.write(&own)
		done <- result{n, err}
	}()
	if res, ok := await(ctx, done); ok {
		return res.n, res.err
	}
	b.Bytes, b.ends = nil, slices.Clone(b.ends)
	return 0, ctx.Err()
}

func (w *Writer) write(b *Buffer) (int, error) {
	defer func() { <-w.turn }()
	if len(w.owed) > 0 {
		n, err := w.to.Write(w.owed)
		if w.owed = w.owed[n:]; err != nil {
			return 0, err
		}
	}
	n, err := w.to.Write(b.Bytes)
	if err != nil {
		w.owed = slices.Clone(b.torn(n))
	}
	return n, err
}
