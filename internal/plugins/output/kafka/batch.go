package kafka

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// headerSize is that of a record batch in Kafka's format 2.
const headerSize = 61

// batch is records for one partition, which the broker takes or refuses as a whole.
type batch struct {
	events  []int // indexes into the attempt's events, one for each record
	data    []byte
	sealed  bool
	resumed bool // an earlier attempt made it, under another producer
}

var buffers sync.Pool

const maxPooledBuffer = 2 << 20

func newBatch() *batch {
	if b, ok := buffers.Get().(*batch); ok {
		return b
	}
	return &batch{data: make([]byte, headerSize, 1024)}
}

// recycle may be called only once the client is sure to be done with the data.
func (b *batch) recycle() {
	if cap(b.data) <= maxPooledBuffer {
		*b = batch{events: b.events[:0], data: b.data[:headerSize]}
		buffers.Put(b)
	}
}

// recordOverhead is the most that add writes besides the body.
const recordOverhead = 2 + 2*binary.MaxVarintLen32

// add appends a record whose body is its key, value and headers, each with its length.
func (b *batch) add(event int, body ...[]byte) {
	var space [recordOverhead]byte
	start := binary.AppendVarint(space[:2], int64(len(b.events))) // no attributes, and the batch's own time
	size := len(start)
	for _, part := range body {
		size += len(part)
	}
	b.data = append(binary.AppendVarint(b.data, int64(size)), start...)
	for _, part := range body {
		b.data = append(b.data, part...)
	}
	b.events = append(b.events, event)
}

var scratch = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// seal compresses the records and writes the header. id is -1 unless the write is idempotent.
func (b *batch) seal(compressor kgo.Compressor, id int64, epoch int16, sequence int32) {
	codec := kgo.CodecNone
	if compressor != nil {
		buffer := scratch.Get().(*bytes.Buffer)
		buffer.Reset()
		if packed, used := compressor.Compress(buffer, b.data[headerSize:]); used > 0 && len(packed) < len(b.data)-headerSize {
			b.data, codec = append(b.data[:headerSize], packed...), used
		}
		scratch.Put(buffer)
	}
	be, now := binary.BigEndian, uint64(time.Now().UnixMilli())
	h := be.AppendUint64(b.data[:0], 0) // the first offset, which the broker sets
	h = be.AppendUint32(h, uint32(len(b.data)-12))
	h = append(h, 0xff, 0xff, 0xff, 0xff, 2) // no leader epoch, and the format
	checksum := len(h)
	h = be.AppendUint16(be.AppendUint32(h, 0), uint16(codec))
	h = be.AppendUint32(h, uint32(len(b.events)-1))
	h = be.AppendUint64(be.AppendUint64(h, now), now)
	h = be.AppendUint32(be.AppendUint16(be.AppendUint64(h, uint64(id)), uint16(epoch)), uint32(sequence))
	be.AppendUint32(h, uint32(len(b.events)))
	be.PutUint32(b.data[checksum:], crc32.Checksum(b.data[checksum+4:], crc32.MakeTable(crc32.Castagnoli)))
	b.sealed = true
}
