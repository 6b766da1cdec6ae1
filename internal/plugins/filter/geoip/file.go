package geoip

import (
	"encoding/binary"
	"errors"
	"net/netip"
	"sync/atomic"

	"github.com/oschwald/maxminddb-golang/v2"
)

// file is an open database.
type file struct {
	*maxminddb.Reader
	tree  *tree        // nil unless openFile has mapped the file
	unmap func() error // likewise
}

func openWithLibrary(path string) (*file, error) {
	reader, err := maxminddb.Open(path, maxminddb.DisableStringCache())
	return &file{Reader: reader}, err
}

func (f *file) close() error {
	if f.unmap == nil {
		return f.Close()
	}
	return errors.Join(f.Close(), f.unmap())
}

// find is Lookup, but the result may not know its prefix.
func (f *file) find(addr netip.Addr) maxminddb.Result {
	if f.tree != nil && addr.Is4() {
		if offset, ok := f.tree.record(addr.As4()); ok {
			return f.LookupOffset(offset)
		}
	}
	return f.Lookup(addr)
}

// tree is the IPv4 part of the binary search tree that a database starts with. The nodes of its
// upper levels lie far apart, and a lookup would wait for memory at each, so it remembers where
// the first two octets lead.
type tree struct {
	data      []byte
	nodes     uint32
	nodeBytes int
	root      uint32
	shortcuts [1 << 16]atomic.Uint32 // 0 until it is known
}

// separatorBytes lie between the nodes and the records.
const separatorBytes = 16

// newTree returns nil for a record size that the format does not have. The library has checked
// that data holds the nodes and the separator.
func newTree(data []byte, m maxminddb.Metadata) *tree {
	if m.RecordSize != 24 && m.RecordSize != 28 && m.RecordSize != 32 {
		return nil
	}
	t := &tree{data: data, nodes: uint32(m.NodeCount), nodeBytes: int(m.RecordSize / 4)}
	if m.IPVersion == 6 { // IPv4 addresses start with 96 zeros
		for range 96 / 16 {
			t.root = t.descend(t.root, 0)
		}
	}
	return t
}

// record returns the offset of an address's record, if it has one.
func (t *tree) record(octets [4]byte) (offset uintptr, ok bool) {
	high, low := binary.BigEndian.Uint16(octets[:]), binary.BigEndian.Uint16(octets[2:])
	node := t.shortcuts[high].Load()
	if node == 0 {
		node = t.descend(t.root, high)
		t.shortcuts[high].Store(node)
	}
	at := int64(t.descend(node, low)) - int64(t.nodes) - separatorBytes
	return uintptr(at), at >= 0
}

// descend follows the bits of way, from the top, until they end or it comes to what is not a node.
func (t *tree) descend(node uint32, way uint16) uint32 {
	for left := 16; left > 0 && node < t.nodes; left-- {
		pair, side := binary.BigEndian.Uint64(t.data[int(node)*t.nodeBytes:]), way>>15
		switch t.nodeBytes {
		case 6:
			node = uint32(pair>>(40-24*side)) & 0xFFFFFF
		case 7: // the middle byte holds the top four bits of each child
			node = uint32(pair>>(40-32*side))&0xFFFFFF | uint32(pair>>(36-4*side))&0xF<<24
		default:
			node = uint32(pair >> (32 - 32*side))
		}
		way <<= 1
	}
	return node
}
