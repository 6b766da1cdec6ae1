// Package stream moves events between byte streams and the pipeline: from a reader through a
// decoder into a sink, and from a batch through a codec into a writer.
package stream

import (
	"context"
	"errors"
	"io"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/textview"
	"github.com/sluice/sluice/plugin"
)

const (
	minChunk = 4 << 10
	maxChunk = 64 << 10
	// maxOverrun bounds the bytes that are read after a stop, to reach the end of a line.
	maxOverrun = 16 << 10
)

// Chunks reads a stream into strings that events may point into. It belongs to one goroutine, and
// the zero Chunks is ready to use. Its buffer grows only while reads fill it.
type Chunks struct {
	// Memory, if not nil, lends what the buffer takes beyond its first size. Call Release at the end.
	Memory *budget.Claims

	buf  []byte
	size int
}

// Release gives up the buffer. Next may follow it.
func (c *Chunks) Release() {
	if c.Memory != nil {
		c.Memory.Return(max(c.size-minChunk, 0))
	}
	c.buf, c.size = nil, 0
}

func (c *Chunks) grow() {
	size := min(4*c.size, maxChunk)
	if size > c.size && (c.Memory == nil || c.Memory.Borrow(size-c.size)) {
		c.size = size
	}
}

// Next makes one Read. As there, it can return both data and an error.
func (c *Chunks) Next(r io.Reader) (string, error) {
	if c.buf == nil {
		c.size = max(c.size, minChunk)
		c.buf = make([]byte, c.size)
	}
	n, err := r.Read(c.buf)
	if n < len(c.buf)/2 {
		return string(c.buf[:n]), err // a copy, or a few bytes would pin the buffer
	}
	if n == len(c.buf) {
		c.grow()
	}
	data := textview.Of(c.buf[:n])
	c.buf = nil
	return data, err
}

// Push gives push the events of b, if it has any, and starts the next batch. It resets the arena
// only afterwards, so that the fields which a sink adds share no slab with the next batch.
func Push(b *event.Batch, push func([]*event.Event) error) error {
	if len(b.Events) == 0 {
		return nil
	}
	defer b.Take()
	return push(b.Events)
}

// Read decodes r until it ends or ctx does, and pushes the events of each read at once, the
// decoder's remainder last. push is Sink.Push, or a function that adds fields and calls it. Read
// returns the error of r or of push; the end of r or ctx is none.
//
// It returns promptly even if r is blocked. See interruptible for what that costs.
func Read(ctx context.Context, r io.Reader, d plugin.Decoder, push func([]*event.Event) error) error {
	r, release := interruptible(ctx, r)
	defer release()
	var (
		chunks Chunks
		feeder = NewFeeder(d, push)
		data   string
		err    error
	)
	for overrun := 0; err == nil; {
		if ctx.Err() == nil {
			data, err = chunks.Next(r)
		} else if overrun++; feeder.MidLine() && overrun <= maxOverrun {
			data, err = chunks.Next(io.LimitReader(r, 1)) // a stop should not make an event of half a line
		} else {
			break
		}
		if feeder.Feed(data) != nil {
			break
		}
	}
	if errors.Is(err, io.EOF) || errors.Is(err, errStopped) {
		err = nil
	}
	return errors.Join(err, feeder.End())
}

// ReadLine returns the first line of r with its newline, and reads nothing beyond it or beyond
// limit bytes. If ctx ends first it returns what it has.
func ReadLine(ctx context.Context, r io.Reader, limit int) (string, error) {
	r, release := interruptible(ctx, r)
	defer release()
	var line []byte
	for next := []byte{0}; len(line) < limit && next[0] != '\n'; line = append(line, next[0]) {
		if _, err := io.ReadFull(r, next); errors.Is(err, errStopped) || errors.Is(err, io.EOF) && len(line) > 0 {
			break
		} else if err != nil {
			return "", err
		}
	}
	return string(line), nil
}
