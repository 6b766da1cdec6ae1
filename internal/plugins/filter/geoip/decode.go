package geoip

import (
	"fmt"

	"github.com/oschwald/maxminddb-golang/v2/mmdbdata"

	"github.com/sluice/sluice/event"
)

// facts holds a value for each field; null is unknown.
type facts [fieldCount]event.Value

// A decoder reads from a record only the keys in its schema, and steps over the rest.
// A City record is mostly names in other languages.
type decoder struct {
	schema *node
	facts  facts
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

// UnmarshalMaxMindDBCursor replaces d.facts with those of the record at c.
func (d *decoder) UnmarshalMaxMindDBCursor(c mmdbdata.Cursor) (mmdbdata.Cursor, error) {
	d.facts = facts{}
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
	switch f := n.field; {
	case n.key == "subdivisions":
		return d.readLast(c, n)
	case n.children != nil:
		return d.readMap(c, n)
	case f == latitude || f == longitude:
		var degrees float64
		degrees, next, err = c.ReadFloat()
		d.facts[f] = event.Float(degrees)
	case f == asNumber || f == dmaCode:
		var number uint64
		number, _, next, err = c.ReadInteger()
		d.facts[f] = event.Int(int64(number))
	case anonymityFields.has(f):
		var flag bool
		flag, next, err = c.ReadBool()
		d.facts[f] = event.Bool(flag)
	default:
		var text string
		text, next, err = c.ReadString()
		d.facts[f] = event.String(text)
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
	for {
		_, item, ok := items.Next(next)
		if !ok {
			return items.End()
		}
		for f := range n.below.all {
			d.facts[f] = event.Null()
		}
		if next, err = d.readMap(item, n); err != nil {
			return c, err
		}
	}
}
