package httpclient

import (
	"bytes"
	"sync"

	"github.com/klauspost/compress/gzip"

	"github.com/sluice/sluice/internal/text/deflate"
)

// zippers holds the idle writers of each level, from gzip.DefaultCompression on.
var zippers [gzip.BestCompression - gzip.DefaultCompression + 1]sync.Pool

// Gzip packs a request's body into dst, which it empties first, and returns the bytes of dst. level
// is from -1, the default, to 9.
func Gzip(dst *bytes.Buffer, body []byte, level int) []byte {
	dst.Reset()
	if level == gzip.BestSpeed {
		*dst = *bytes.NewBuffer(deflate.AppendGzip(dst.AvailableBuffer(), body))
		return dst.Bytes()
	}
	pool := &zippers[level-gzip.DefaultCompression]
	w, ok := pool.Get().(*gzip.Writer)
	if !ok {
		w, _ = gzip.NewWriterLevel(nil, level) // every level that has a pool is valid
	}
	defer pool.Put(w)
	w.Reset(dst)
	// Writing to memory cannot fail.
	_, _ = w.Write(body)
	_ = w.Close()
	return dst.Bytes()
}
