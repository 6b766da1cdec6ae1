// Package unpack decompresses whole messages within limits.decompressed_bytes.
package unpack

import (
	"bytes"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

var gzipReaders, zlibReaders, zstdReaders sync.Pool

// Gzip returns the text of all the members of data, in memory of its own.
func Gzip(data []byte, limit int) ([]byte, error) {
	r, _ := gzipReaders.Get().(*gzip.Reader)
	if r == nil {
		r = new(gzip.Reader)
	}
	defer gzipReaders.Put(r)
	if err := r.Reset(bytes.NewReader(data)); err != nil {
		return nil, fmt.Errorf("decompressing: %w", err)
	}
	return readAll(r, limit)
}

// Zlib is Gzip for the zlib format.
func Zlib(data []byte, limit int) (_ []byte, err error) {
	r, _ := zlibReaders.Get().(io.Reader)
	if r == nil {
		r, err = zlib.NewReader(bytes.NewReader(data))
	} else {
		err = r.(zlib.Resetter).Reset(bytes.NewReader(data), nil)
	}
	if err != nil {
		return nil, fmt.Errorf("decompressing: %w", err)
	}
	defer zlibReaders.Put(r)
	return readAll(r, limit)
}

// maxWindow is the most history that a zstd frame may ask for. It is what the highest of the
// ordinary levels uses, and the decoder allocates it on the frame's word.
const maxWindow = 8 << 20

// Zstd is Gzip for the frames of the zstd format.
func Zstd(data []byte, limit int) (_ []byte, err error) {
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
	return readAll(r, limit)
}

func readAll(r io.Reader, limit int) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if err != nil {
		return nil, fmt.Errorf("decompressing: %w", err)
	}
	if len(text) > limit {
		return nil, fmt.Errorf("a message unpacks to more than limits.decompressed_bytes (%d)", limit)
	}
	return text, nil
}
