package sqlite

import (
	"bytes"
	"encoding/binary"
	"maps"
)

const walHeader, frameHeader = 32, 24

// checksum runs through a log, from its header on.
type checksum struct {
	order binary.ByteOrder
	a, b  uint32
}

func (c *checksum) add(data []byte) {
	for ; len(data) >= 8; data = data[8:] {
		c.a += c.order.Uint32(data) + c.b
		c.b += c.order.Uint32(data[4:]) + c.a
	}
}

func (c *checksum) is(stored []byte) bool {
	return c.a == binary.BigEndian.Uint32(stored) && c.b == binary.BigEndian.Uint32(stored[4:])
}

// committedPages returns the latest version of each page in a write-ahead log. The log ends at the
// last commit before a frame that is torn, or is left over from an earlier use of the file.
func committedPages(wal []byte, pageSize int) map[uint32][]byte {
	if len(wal) < walHeader {
		return nil
	}
	sum := checksum{order: binary.LittleEndian}
	if wal[3]&1 == 1 {
		sum.order = binary.BigEndian
	}
	sum.add(wal[:24])
	if !sum.is(wal[24:]) {
		return nil
	}
	salt := wal[16:24]
	committed, pending := map[uint32][]byte{}, map[uint32][]byte{}
	for frame := wal[walHeader:]; len(frame) >= frameHeader+pageSize; frame = frame[frameHeader+pageSize:] {
		page := frame[frameHeader:][:pageSize]
		sum.add(frame[:8])
		sum.add(page)
		if !bytes.Equal(frame[8:16], salt) || !sum.is(frame[16:]) {
			break
		}
		pending[binary.BigEndian.Uint32(frame)] = page
		if commits := binary.BigEndian.Uint32(frame[4:]) != 0; commits {
			maps.Copy(committed, pending)
			clear(pending)
		}
	}
	return committed
}
