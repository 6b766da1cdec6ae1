package event

import "slices"

// sieve is a list of fields, of which an event is expected to have few. Going through it costs far
// less than looking each one up.
type sieve struct {
	meshes  []mesh
	parents []Path // of each field that is nested
}

// mesh is one field of a sieve. It holds no pointer, so that a long run of them is read at once.
type mesh struct {
	kind       meshKind
	first, own keyHash // of the field's first key and of its last
}

type meshKind uint8

const (
	meshUnknown meshKind = iota // never ruled out
	meshTop
	meshNested
	meshSibling // nested in the same object as the field before
)

// NewSieve returns the sieve of the fields. A zero Path stands for one that every event has.
func (ops) NewSieve(fields []Path) *sieve {
	s := &sieve{meshes: make([]mesh, len(fields)), parents: make([]Path, len(fields))}
	for i, field := range fields {
		if field.IsZero() || field.p.class >= classMetadata {
			continue
		}
		keys := field.Keys()
		last := len(keys) - 1
		s.meshes[i] = mesh{kind: meshTop, first: hashKey(keys[0]), own: hashKey(keys[last])}
		if last == 0 {
			continue
		}
		s.meshes[i].kind, s.parents[i] = meshNested, PathOf(slices.Clip(keys[:last])...)
		if i > 0 && s.parents[i].Equal(s.parents[i-1]) {
			s.meshes[i].kind = meshSibling
		}
	}
	return s
}

// Next returns the place of the first field, from the given one on, that e may have. It is certain
// that e has none of those before it. If it has none at all, Next returns the number of fields.
func (s *sieve) Next(e *Event, from int) int {
	var parent Value
	for i := from; i < len(s.meshes); i++ {
		m := &s.meshes[i]
		switch {
		case m.kind == meshUnknown:
			return i
		case m.kind == meshTop:
			if e.root.mayHave(m.own) {
				return i
			}
			continue
		case m.kind == meshSibling && i > from:
		case e.root.mayHave(m.first):
			parent, _ = e.Get(s.parents[i])
		default:
			parent = Value{}
		}
		if parent.IsNull() {
			continue
		}
		if o := parent.Object(); o == nil || o.mayHave(m.own) {
			return i
		}
	}
	return len(s.meshes)
}
