package geoip

import (
	"fmt"
	"math"

	"github.com/oschwald/maxminddb-golang/v2/mmdbdata"

	"github.com/sluice/sluice/internal/cache"
)

// A decoder reads from a record only the keys in its schema, and steps over the rest.
// A City record is mostly names in other languages.
type decoder struct {
	schema *node
	packed []byte // the facts of the latest record
	facts  facts
	shared [sharedMaps]sharedMap

	addressGate, recordGate cache.Gate // this worker's, for the caches of the database
}

const sharedMaps = 1021

// sharedMap is what a decoder has read from a map that many records point to, such as a country.
type sharedMap struct {
	node   *node
	offset uint
	packed string
}

// newSchema returns the keys of a record that the wanted fields come from.
func newSchema(k kind, wanted fieldSet) *node {
	if wanted.has(location) || k.marker == cityMarker {
		wanted |= 1<<latitude | 1<<longitude
	}
	if wanted.has(regionISOCode) {
		wanted |= 1<<countryCode2 | 1<<regionCode
	}
	if wanted.has(countryCode3) {
		wanted |= 1 << countryCode2
	}
	schema := &node{}
	for f := range wanted.all {
		if path := k.source(f); path != "" {
			schema.add(path, f)
		}
	}
	return schema
}

// UnmarshalMaxMindDBCursor replaces d.packed with the facts of the record at c.
func (d *decoder) UnmarshalMaxMindDBCursor(c mmdbdata.Cursor) (mmdbdata.Cursor, error) {
	d.packed = d.packed[:0]
	return d.readMap(c, d.schema)
}

func (d *decoder) readMap(c mmdbdata.Cursor, n *node) (mmdbdata.Cursor, error) {
	entries, err := c.MapReader()
	if err != nil {
		return c, err
	}
	next, missing := entries.First(), len(n.children)
	for left := entries.Len(); left > 0; left-- {
		if missing == 0 && left > 1 {
			return c.Skip() // most maps are reached by a pointer, and cost nothing to skip
		}
		var key []byte
		if key, next, err = next.ReadMapKey(); err != nil {
			return c, err
		}
		if child := n.child(key); child == nil {
			next, err = next.Skip()
		} else {
			missing--
			next, err = d.read(next, child)
		}
		if err != nil {
			return c, fmt.Errorf("%s: %w", key, err)
		}
	}
	return entries.End(next)
}

func (n *node) child(key []byte) *node {
	for i := range n.children {
		if n.children[i].key == string(key) {
			return &n.children[i]
		}
	}
	return nil
}

func (d *decoder) read(c mmdbdata.Cursor, n *node) (next mmdbdata.Cursor, err error) {
	f := n.field
	switch {
	case n.key == "subdivisions":
		return d.readLast(c, n)
	case n.key == "country" || n.key == "continent":
		return d.readShared(c, n)
	case n.children != nil:
		return d.readMap(c, n)
	case degreeFields.has(f):
		var degrees float64
		degrees, next, err = c.ReadFloat()
		d.packed = packNumber(d.packed, f, math.Float64bits(degrees))
	case integerFields.has(f):
		var number uint64
		number, _, next, err = c.ReadInteger()
		d.packed = packNumber(d.packed, f, number)
	case anonymityFields.has(f):
		var flag bool
		flag, next, err = c.ReadBool()
		if flag {
			d.packed = packNumber(d.packed, f, 1)
		}
	default:
		var text string
		text, next, err = c.ReadString()
		d.packed = packText(d.packed, f, text)
	}
	return next, err
}

// readShared is readMap for a map that other records are likely to point to as well.
func (d *decoder) readShared(c mmdbdata.Cursor, n *node) (mmdbdata.Cursor, error) {
	offset, err := c.Offset()
	if err != nil {
		return c, err
	}
	known := &d.shared[offset%sharedMaps]
	if known.node == n && known.offset == offset {
		d.packed = append(d.packed, known.packed...)
		return c.Skip()
	}
	start := len(d.packed)
	next, err := d.readMap(c, n)
	if err == nil {
		*known = sharedMap{n, offset, string(d.packed[start:])}
	}
	return next, err
}

// readLast reads the last map of an array: the smallest subdivision.
func (d *decoder) readLast(c mmdbdata.Cursor, n *node) (mmdbdata.Cursor, error) {
	items, err := c.Slice()
	if err != nil {
		return c, err
	}
	var next mmdbdata.Cursor
	start := len(d.packed)
	for {
		_, item, ok := items.Next(next)
		if !ok {
			return items.End()
		}
		d.packed = d.packed[:start]
		if next, err = d.readShared(item, n); err != nil {
			return c, err
		}
	}
}
