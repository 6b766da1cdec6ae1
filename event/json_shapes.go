package event

import "strings"

// Objects in a stream tend to have the keys that the one before had in the same place. A decoder
// therefore tries the keys of a shape that it has learnt. While they fit, it need not scan or hash
// them, or look for a repeat.

const (
	// shapeSlots is how many objects of one value have a shape of their own.
	shapeSlots = 16
	// missesPerShape keeps learning cheap for a stream of many shapes, and free for a short one.
	missesPerShape = 61
)

// shape is the keys of a narrow object. It keeps no batch alive.
type shape struct {
	keys  []shapeKey
	marks [narrowObject / 8]uint64
}

type shapeKey struct {
	key  string
	text string // with its quotes and colon
}

// missed notes that o did not have the shape in a slot, and now and then puts its shape there.
func (d *JSONDecoder) missed(slot **shape, o *Object) {
	d.misses++
	if d.misses%missesPerShape == 0 {
		*slot = shapeOf(o)
	}
}

// shapeOf returns nil if o is wide, or has a key that is long or needs escapes.
func shapeOf(o *Object) *shape {
	if o.index != nil {
		return nil
	}
	s := &shape{keys: make([]shapeKey, len(o.fields)), marks: o.marks}
	for i, f := range o.fields {
		if len(f.Key) > maxSharedKey || plainPrefix(f.Key) < len(f.Key) {
			return nil
		}
		text := `"` + f.Key + `":`
		s.keys[i] = shapeKey{key: share(text[1:len(text)-2], hashKey(f.Key)), text: text}
	}
	return s
}

// expected returns the keys of s, which may be nil.
func (s *shape) expected() []shapeKey {
	if s == nil {
		return nil
	}
	return s.keys
}

// starts reports whether text starts with the key.
func (k *shapeKey) starts(text string) bool { return strings.HasPrefix(text, k.text) }
