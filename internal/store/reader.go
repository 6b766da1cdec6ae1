package store

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/sluice/sluice/internal/headroom"
)

// Damage is the error for a stretch of a file that holds no intact frame.
type Damage struct {
	Offset, Length int64
	// Torn says that the stretch is what an unfinished write leaves: it ends the file, and is
	// either the beginning of a frame or nothing but zeros.
	Torn bool
}

func (d *Damage) Error() string {
	return fmt.Sprintf("%d damaged bytes at offset %d", d.Length, d.Offset)
}

// readAhead is how much is read at once while frames are small.
const readAhead = 64 << 10

// Reader reads the frames of a file in turn. It belongs to one goroutine, which may change the
// fields between calls. It allocates for a frame only once the header's checksum holds and the
// frame fits within Limit.
type Reader struct {
	File io.ReaderAt
	Salt uint32
	// Offset is where the next frame starts. Limit is where the file ends; raise it to follow one
	// that grows. The bytes below Limit must not change.
	Offset, Limit int64

	window   []byte
	windowAt int64
}

// Next returns the next frame, whose payload is never overwritten. The error is io.EOF at Limit;
// a *Damage, after which Next goes on with the frame that follows; or the file's own, after which
// Next may be tried again. To wait for the rest of a Torn frame, set Offset back to its start.
func (r *Reader) Next() (Frame, error) {
	start := r.Offset
	data, err := r.peek(start, HeaderSize)
	if err != nil {
		return Frame{}, err
	}
	if len(data) == 0 {
		return Frame{}, io.EOF
	}
	h, ok := parseHeader(data, r.Salt)
	if !ok {
		return Frame{}, r.search(len(data) < HeaderSize)
	}
	if h.length > uint64(r.Limit-start-HeaderSize) {
		return Frame{}, r.skip(r.Limit, true)
	}
	size := HeaderSize + int(h.length)
	if data, err = r.peek(start, size); err != nil {
		return Frame{}, err
	}
	if len(data) < size {
		return Frame{}, r.skip(r.Limit, true)
	}
	h.Payload = data[HeaderSize:size:size]
	if checksum(0, h.Payload) != h.sum {
		return Frame{}, r.skip(start+int64(size), false)
	}
	r.Offset += int64(size)
	return h.Frame, nil
}

func (r *Reader) skip(to int64, torn bool) *Damage {
	d := &Damage{Offset: r.Offset, Length: to - r.Offset, Torn: torn}
	r.Offset = to
	return d
}

// search moves on to the next intact header, or to the end.
func (r *Reader) search(short bool) error {
	zeros := true
	for at := r.Offset; ; {
		data, err := r.peek(at, HeaderSize)
		if err != nil {
			return err
		}
		zeros = zeros && len(bytes.TrimLeft(data, "\x00")) == 0
		if len(data) < HeaderSize {
			return r.skip(r.Limit, short || zeros)
		}
		if _, ok := parseHeader(data, r.Salt); ok {
			return r.skip(at, false)
		}
		if i := bytes.Index(data[1:], []byte(magic)); i >= 0 {
			at += int64(1 + i)
		} else {
			at += int64(len(data) - len(magic) + 1)
		}
	}
}

// peek returns the bytes from at on: n or more, unless the file ends first.
func (r *Reader) peek(at int64, n int) ([]byte, error) {
	left := r.Limit - at
	if left <= 0 {
		return nil, nil
	}
	if from := at - r.windowAt; from >= 0 && from+min(int64(n), left) <= int64(len(r.window)) {
		return r.window[from:min(int64(len(r.window)), from+left)], nil
	}
	// A large frame is read with just the header after it, so that nothing is read twice.
	size := readAhead
	if n > readAhead/4 {
		size = n + HeaderSize
	}
	headroom.Make(size)
	window := make([]byte, min(int64(size), left))
	got, err := r.File.ReadAt(window, at)
	if got < len(window) {
		if !errors.Is(err, io.EOF) {
			return nil, err
		}
		r.Limit = at + int64(got)
	}
	r.window, r.windowAt = window[:got], at
	return r.window, nil
}
