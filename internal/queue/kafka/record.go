package kafka

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"sync"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/private"
)

// A record's value is
//
//	"SLQ"  version (1 byte)  count of events (4 bytes, little-endian)  the record of eventops.AppendBinary
//
// Stored records must stay readable, so any change takes a new version and a new fixture.
const (
	magic       = "SLQ"
	version     = 1
	headerBytes = 8
)

const (
	// recordBytes ends a record. It is small enough for one batch to spread over several partitions.
	recordBytes = 64 << 10
	// recordOverhead is about what a record takes in memory besides its key and value.
	recordOverhead = 256
	// maxKeptBytes is the largest scratch buffer that is kept for reuse.
	maxKeptBytes = 1 << 20
)

// record is events on their way to the topic.
type record struct {
	events     []*event.Event
	key, value []byte
}

func (r record) size() int { return len(r.key) + len(r.value) + recordOverhead }

// packer turns events into records, on any goroutine.
type packer struct {
	key      *event.Template
	maxBytes int
	scratch  sync.Pool
}

// pack puts neighbours that have the same key, or none, in the same records.
func (p *packer) pack(events []*event.Event) (records []record) {
	if p.key == nil {
		return p.appendRecords(nil, events, nil)
	}
	var key, next []byte
	first := 0
	for i, e := range events {
		var err error
		if next, err = p.key.Append(next[:0], e); err != nil {
			next = append(next[:0], p.key.String()...) // as for a field that is missing
		}
		if i == 0 || !bytes.Equal(key, next) {
			records, first = p.appendRecords(records, events[first:i], key), i
			key = append([]byte{}, next...)
		}
	}
	return p.appendRecords(records, events[first:], key)
}

func (p *packer) appendRecords(records []record, events []*event.Event, key []byte) []record {
	scratch, _ := p.scratch.Get().(*[]byte)
	if scratch == nil {
		scratch = new([]byte)
	}
	for len(events) > 0 {
		value, n := eventops.AppendBinaryUpTo(append(append((*scratch)[:0], magic...), version, 0, 0, 0, 0), events, p.maxBytes)
		binary.LittleEndian.PutUint32(value[len(magic)+1:], uint32(n))
		records, events, *scratch = append(records, record{events[:n:n], key, bytes.Clone(value)}), events[n:], value
	}
	if cap(*scratch) <= maxKeptBytes {
		p.scratch.Put(scratch)
	}
	return records
}

// count returns how many events a value says that it holds.
func count(value []byte) (int, error) {
	if len(value) < headerBytes || string(value[:len(magic)]) != magic {
		return 0, errors.New("the record was not written by a Sluice queue; read other producers' topics with the kafka input")
	}
	if v := value[len(magic)]; v != version {
		return 0, fmt.Errorf("%w (version %d)", private.ErrBinaryVersion, v)
	}
	return int(min(binary.LittleEndian.Uint32(value[len(magic)+1:]), uint32(len(value)))), nil
}

// unpack appends the events of a value to dst, or none of them if it returns an error.
func unpack(a *event.Arena, dst []*event.Event, value []byte) ([]*event.Event, error) {
	n, err := count(value)
	if err != nil {
		return dst, err
	}
	events, err := eventops.DecodeBinary(a, dst, value[headerBytes:])
	if found := len(events) - len(dst); err == nil && found != n {
		return events[:len(dst)], fmt.Errorf("the record holds %d events, and its header gives another number", found)
	}
	return events, err
}
