// Package stream moves events between byte streams and the pipeline: from a reader through a
// decoder into a sink, and from a batch through a codec into a writer.
package stream

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/textview"
	"github.com/sluice/sluice/plugin"
)

const (
	minChunk = 4 << 10
	maxChunk = 256 << 10
	// maxLentChunk is less, since an input may have very many connections.
	maxLentChunk = 64 << 10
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
	if c.Memory == nil {
		c.size = min(4*c.size, maxChunk)
	} else if c.size < maxLentChunk && c.Memory.Borrow(3*c.size) {
		c.size *= 4
	}
}

// Next makes one Read. As there, it can return both data and an error.
func (c *Chunks) Next(r io.Reader) (string, error) {
	data, err := c.Lend(r)
	if len(data) < len(c.buf)/2 {
		return strings.Clone(data), err // or a few bytes would pin the buffer
	}
	c.buf = nil
	return data, err
}

// Lend is Next for data that the next call overwrites.
func (c *Chunks) Lend(r io.Reader) (string, error) {
	c.size = max(c.size, minChunk)
	if len(c.buf) < c.size {
		c.buf = make([]byte, c.size)
	}
	n, err := r.Read(c.buf)
	if n == len(c.buf) {
		c.grow()
	}
	return textview.Of(c.buf[:n]), err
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
// decoder's remainder last. It returns the error of r or of a push;
// the end of r or ctx is none.
//
// It returns promptly even if r is blocked. See interruptible for what that costs.
func Read(ctx context.Context, r io.Reader, d plugin.Decoder, to Route) error {
	r, release := interruptible(ctx, r)
	defer release()
	var (
		chunks Chunks
		feeder = NewFeeder(d, to)
		data   string
		err    error
	)
	for overrun := 0; err == nil; {
		lent := ctx.Err() == nil && feeder.Copies()
		if lent {
			data, err = chunks.Lend(r)
		} else if ctx.Err() == nil {
			data, err = chunks.Next(r)
		} else if overrun++; feeder.MidLine() && overrun <= maxOverrun {
			data, err = chunks.Next(io.LimitReader(r, 1)) // a stop should not make an event of half a line
		} else {
			break
		}
		if feeder.Feed(data, lent) != nil {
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
