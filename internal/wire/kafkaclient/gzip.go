package kafkaclient

import (
	"encoding/binary"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/internal/text/unpack"
)

// mostLikelyGrowth bounds what is allocated on the word of a batch.
const mostLikelyGrowth = 64

// Gunzip unpacks a batch of records, more quickly than the client does. Past limit bytes, the error is
// kgo.ErrMaxDecompress.
func Gunzip(packed []byte, limit int) ([]byte, error) {
	bounds := unpack.Bounds{Limit: limit, Cut: true}
	if len(packed) >= 4 { // gzip ends with the size of the text
		stated := binary.LittleEndian.Uint32(packed[len(packed)-4:])
		bounds.Expect = int(min(int64(stated), mostLikelyGrowth*int64(len(packed)), int64(limit)))
	}
	records, err := unpack.Gzip(packed, bounds)
	if len(records) > limit {
		return nil, kgo.ErrMaxDecompress
	}
	return records, err
}
