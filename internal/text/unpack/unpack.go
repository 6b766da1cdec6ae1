// Package unpack decompresses whole messages within limits.decompressed_bytes.
package unpack

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/sluice/sluice/internal/text/deflate"
)

var zstdReaders sync.Pool

// Gzip returns the text of all the members of data, in memory of its own.
func Gzip(data []byte, to Bounds) ([]byte, error) {
	r := deflate.NewGzipReader(data)
	defer r.Release()
	return readAll(r, to)
}

// Zlib is Gzip for the zlib format.
func Zlib(data []byte, to Bounds) ([]byte, error) {
	r := deflate.NewZlibReader(data)
	defer r.Release()
	return readAll(r, to)
}

// maxWindow is the most history that a zstd frame may ask for. It is what the highest of the
// ordinary levels uses, and the decoder allocates as much as the frame's header asks for.
const maxWindow = 8 << 20

// Zstd is Gzip for the frames of the zstd format.
func Zstd(data []byte, to Bounds) (_ []byte, err error) {
	r, _ := zstdReaders.Get().(*zstd.Decoder)
	if r == nil { // with a concurrency of 1 it has no goroutine, and needs no Close
		r, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
	}
	if err == nil {
		err = r.Reset(bytes.NewReader(data))
	}
	if err != nil {
		return nil, fmt.Errorf("decompressing: %w", err)
	}
	defer zstdReaders.Put(r)
	return readAll(r, to)
}

// Bounds say how much a message may take once it is unpacked.
type Bounds struct {
	// Limit is the most bytes. More are an error, unless Cut is set; Limit+1 are then returned.
	Limit int
	Cut   bool
	// Expect, if not 0, is about how many bytes there will be, which spares growing the buffer.
	Expect int
	// Hold, if not nil, is asked before the text takes size bytes of memory. Its error is returned.
	Hold func(size int) error
}

const firstBuffer = 512

func readAll(r io.Reader, to Bounds) (text []byte, err error) {
	for err == nil && len(text) <= to.Limit {
		if len(text) == cap(text) {
			size := min(max(2*len(text), firstBuffer, to.Expect+1), to.Limit+1)
			if to.Hold != nil {
				if err := to.Hold(size); err != nil {
					return nil, err
				}
			}
			text = append(make([]byte, 0, size), text...)
		}
		var n int
		n, err = r.Read(text[len(text):cap(text)])
		text = text[:len(text)+n]
	}
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, fmt.Errorf("decompressing: %w", err)
	case len(text) > to.Limit && !to.Cut:
		return nil, fmt.Errorf("a message unpacks to more than limits.decompressed_bytes (%d)", to.Limit)
	}
	return text, nil
}
