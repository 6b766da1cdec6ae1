package unpack

import (
	"sync"

	"github.com/klauspost/compress/zstd"
)

var zstdEncoder = sync.OnceValue(func() *zstd.Encoder {
	encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(1<<20)) // the options are valid
	return encoder
})

// AppendZstd is the reverse of Zstd: it appends data to dst as one frame, at the fastest level.
func AppendZstd(dst, data []byte) []byte { return zstdEncoder().EncodeAll(data, dst) }
