package consumer

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy/xerial"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// The bits of a batch's attributes.
const (
	codecBits     = 0x07
	appendTime    = 0x08
	transactional = 0x10
	control       = 0x20
)

const (
	// runBytes ends the records that one poll takes from a large batch.
	runBytes = 1 << 20
	// snappyGrowth is more than any snappy data can grow by.
	snappyGrowth = 22
	// minWindow is the zstd window of every level up to 19.
	minWindow = 8 << 20
)

// largeBatch is a batch that is unpacked a record at a time, because the client cannot hold it.
type largeBatch struct {
	*Partition
	stored []byte
	header kmsg.RecordBatch // zero for the formats before Kafka 0.11
	// void says that it belongs to an aborted transaction, or is the marker that ends one.
	void bool
	// Its records from the offset next up to, but without, end are still to be read.
	next, end   int64
	recordBytes int

	unpacked *bufio.Reader
	count    int32 // of the records so far
}

// read returns the next records, at most limit unless that is 0, and the memory that they take.
func (b *largeBatch) read(limit int) (run Run, size int) {
	run = Run{Partition: b.Partition, Faults: map[*kgo.Record]error{}}
	for b.next < b.end && size < runBytes && (limit == 0 || len(run.Records) < limit) {
		if b.header.Magic == 2 && b.count >= b.header.NumRecords { // compaction may have removed the last ones
			b.next = b.end
			break
		}
		r, fault := b.record()
		if r == nil {
			fault = fmt.Errorf("%w, at offsets %d to %d: %w", ErrUnreadable, b.next, b.end-1, fault)
			r = &kgo.Record{Value: b.stored, Offset: b.end - 1, Timestamp: time.UnixMilli(b.header.MaxTimestamp)}
		}
		if r.Offset < b.next {
			continue
		}
		r.Topic, r.Partition, r.LeaderEpoch = b.topic, b.partition, -1
		run.Records = append(run.Records, r)
		if fault != nil {
			run.Faults[r] = fault
		}
		size += len(r.Key) + len(r.Value) + recordOverhead
		b.next = r.Offset + 1
	}
	return run, size
}

// record returns the next record, with ErrCut if its end is missing. With any other error it is nil.
func (b *largeBatch) record() (*kgo.Record, error) {
	if b.unpacked == nil {
		unpacked, err := b.open()
		if err != nil {
			return nil, err
		}
		b.unpacked = bufio.NewReader(unpacked)
	}
	length, err := binary.ReadVarint(b.unpacked)
	if err != nil {
		return nil, err
	}
	if length < 0 {
		return nil, errors.New("a record has a negative length")
	}
	body := make([]byte, min(length, int64(b.recordBytes)))
	if _, err := io.ReadFull(b.unpacked, body); err != nil {
		return nil, err
	}
	missing := length - int64(len(body))
	if _, err := io.CopyN(io.Discard, b.unpacked, missing); err != nil {
		return nil, err
	}
	b.count++
	return b.parse(body, missing > 0)
}

// parse reads a record in Kafka's format 2. One that is cut has the start of its value, and no headers.
func (b *largeBatch) parse(body []byte, cut bool) (*kgo.Record, error) {
	in, r := kbin.Reader{Src: body}, new(kgo.Record)
	in.Int8() // no attributes are defined
	r.Timestamp = time.UnixMilli(b.header.FirstTimestamp + in.Varlong())
	if b.header.Attributes&appendTime != 0 {
		r.Timestamp = time.UnixMilli(b.header.MaxTimestamp)
	}
	r.Offset = b.header.FirstOffset + int64(in.Varint())
	r.Key = in.VarintBytes()
	var fault error
	if cut {
		length := int(in.Varint())
		r.Value, fault = in.Span(min(max(length, 0), len(in.Src))), ErrCut
	} else {
		r.Value = in.VarintBytes()
		for n := in.Varint(); n > 0 && in.Ok(); n-- {
			r.Headers = append(r.Headers, kgo.RecordHeader{Key: in.VarintString(), Value: in.VarintBytes()})
		}
	}
	if !in.Ok() || r.Offset < b.header.FirstOffset || r.Offset >= b.end {
		return nil, errors.New("a record is malformed")
	}
	return r, fault
}

func (b *largeBatch) open() (io.Reader, error) {
	if b.header.Magic != 2 {
		return nil, errors.New("it is damaged or too large, and in a format from before Kafka 0.11")
	}
	packed := bytes.NewReader(b.header.Records)
	switch codec := kgo.CompressionCodecType(b.header.Attributes & codecBits); codec {
	case kgo.CodecNone:
		return packed, nil
	case kgo.CodecGzip:
		return gzip.NewReader(packed)
	case kgo.CodecLz4:
		return lz4.NewReader(packed), nil
	case kgo.CodecZstd: // with no concurrency it starts no goroutine, and needs no Close
		return zstd.NewReader(packed, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true), zstd.WithDecoderMaxWindow(uint64(max(b.recordBytes, minWindow))))
	case kgo.CodecSnappy: // it has no stream, but cannot grow by much
		unpacked, err := xerial.DecodeCapped(make([]byte, 0, snappyGrowth*packed.Len()), b.header.Records)
		return bytes.NewReader(unpacked), err
	default:
		return nil, fmt.Errorf("its compression, number %d, is unknown", codec)
	}
}
