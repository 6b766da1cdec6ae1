package http

import (
	"bytes"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"

	"github.com/sluice/sluice/internal/net/httpclient"
)

var zstdEncoder = sync.OnceValue(func() *zstd.Encoder {
	encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(1<<20)) // the options are valid
	return encoder
})

func pack(format string, body []byte) []byte {
	switch format {
	case "zstd":
		return zstdEncoder().EncodeAll(body, nil)
	case "snappy":
		return snappy.Encode(nil, body)
	}
	return httpclient.Gzip(new(bytes.Buffer), body, gzip.DefaultCompression)
}
