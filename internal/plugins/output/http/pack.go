package http

import (
	"bytes"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"

	"github.com/sluice/sluice/internal/net/httpclient"
	"github.com/sluice/sluice/internal/text/unpack"
)

func pack(format string, body []byte) []byte {
	switch format {
	case "zstd":
		return unpack.AppendZstd(nil, body)
	case "snappy":
		return snappy.Encode(nil, body)
	}
	return httpclient.Gzip(new(bytes.Buffer), body, gzip.DefaultCompression)
}
