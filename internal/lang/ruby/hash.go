package ruby

import (
	"fmt"
	"slices"
	"strconv"
)

// Hash is a Hash. The zero Hash is empty.
type Hash struct {
	header
	entries []entry // in the order of insertion
	size    int     // of those that are not deleted
	// byText and byKey index the entries of a large hash. They are built at the first search.
	byText map[string]int32
	byKey  map[any]int32

	fallback  Value
	compute   *Proc
	iterators int
}

type entry struct{ key, value Value }

// deleted is the key of an entry that is gone.
type deleted struct{}

func (deleted) kind() kind { return kindNil }
func (*Hash) kind() kind   { return kindHash }

// smallHash is the most entries that are searched without an index.
const smallHash = 12

func (m *Machine) newHash(room int) *Hash {
	m.charge(room+2, valueSize)
	return &Hash{entries: make([]entry, 0, room)}
}

// compositeKey stands for a value that is the same key as others with its content.
type compositeKey string

// keyOf returns what is == for two values that are eql?.
func (m *Machine) keyOf(v Value) any {
	switch v.(type) {
	case nil, Bool, Int, Float, Symbol, *Class:
		return v
	}
	key := m.appendKey(nil, v, 0)
	m.step(len(key) >> 4)
	return compositeKey(key)
}

func (m *Machine) appendKey(dst []byte, v Value, depth int) []byte {
	m.descend(depth)
	m.fits(dst)
	dst = append(dst, byte(kindOf(v)))
	switch v := v.(type) {
	case *String:
		return append(append(strconv.AppendInt(dst, int64(len(v.text)), 10), ':'), v.text...)
	case *Array:
		for _, item := range v.items {
			dst = m.appendKey(dst, item, depth+1)
		}
	case *Hash:
		var pairs []string
		for key, value := range v.all {
			pairs = append(pairs, string(m.appendKey(m.appendKey(nil, key, depth+1), value, depth+1)))
			m.charge(len(pairs[len(pairs)-1]), 1)
		}
		slices.Sort(pairs)
		for _, pair := range pairs {
			dst = append(dst, pair...)
		}
	case *Set:
		return m.appendKey(dst, &v.members, depth+1)
	case *Time:
		dst = fmt.Append(dst, v.Unix(), v.Nanosecond())
	case *Object:
		if membersOf(v.class) != nil {
			return m.appendKey(fmt.Appendf(dst, "%p", v.class), m.memberValues(v), depth+1)
		}
		dst = fmt.Appendf(dst, "%p", v)
	case *Event, *Proc, *Enumerator, *Digest:
		dst = fmt.Appendf(dst, "%p", v)
	default:
		dst = m.appendInspect(dst, v, depth)
	}
	return append(dst, 0xff)
}

// sameKey is eql?.
func (m *Machine) sameKey(a, b Value) bool {
	if x, ok := a.(*String); ok {
		y, ok := b.(*String)
		return ok && x.text == y.text
	}
	if _, ok := a.(Int); ok {
		return a == b
	}
	return kindOf(a) == kindOf(b) && m.keyOf(a) == m.keyOf(b)
}

func (h *Hash) buildIndex(m *Machine) {
	if h.byText != nil || len(h.entries) <= smallHash {
		return
	}
	h.byText = make(map[string]int32, len(h.entries))
	for i := range h.entries {
		if h.entries[i].key != (deleted{}) {
			h.enter(m, i)
		}
	}
}

func (h *Hash) enter(m *Machine, i int) {
	if s, ok := h.entries[i].key.(*String); ok {
		h.byText[s.text] = int32(i)
		return
	}
	if h.byKey == nil {
		h.byKey = map[any]int32{}
	}
	h.byKey[m.keyOf(h.entries[i].key)] = int32(i)
}

// find returns the place of a key, or -1.
func (h *Hash) find(m *Machine, key Value) int {
	if len(h.entries) <= smallHash {
		return slices.IndexFunc(h.entries, func(e entry) bool { return m.sameKey(key, e.key) && e.key != (deleted{}) })
	}
	h.buildIndex(m)
	var i int32
	var ok bool
	if s, isText := key.(*String); isText {
		i, ok = h.byText[m.scan(s.text)]
	} else {
		i, ok = h.byKey[m.keyOf(key)]
	}
	if !ok {
		return -1
	}
	return int(i)
}

func (h *Hash) lookup(m *Machine, key Value) (Value, bool) {
	if i := h.find(m, key); i >= 0 {
		return h.entries[i].value, true
	}
	return nil, false
}

// index is [].
func (h *Hash) index(m *Machine, key Value) Value {
	if v, ok := h.lookup(m, key); ok {
		return v
	}
	if h.compute != nil {
		return m.yieldAll(h.compute, h, key)
	}
	return h.fallback
}

// set changes a hash that may be changed.
func (h *Hash) set(m *Machine, key, value Value) {
	if i := h.find(m, key); i >= 0 {
		h.entries[i].value = value
		return
	}
	if h.iterators > 0 {
		raise("RuntimeError", "can't add a new key into hash during iteration")
	}
	if s, ok := key.(*String); ok && !s.frozen {
		own := m.like(s, s.text)
		own.frozen, key = true, own
	}
	if len(h.entries) > 2*h.size+smallHash {
		h.entries = slices.DeleteFunc(h.entries, func(e entry) bool { return e.key == (deleted{}) })
		h.byText, h.byKey = nil, nil
	}
	h.add(m, key, value)
}

// add appends a key that is new and, if it is a string, frozen.
func (h *Hash) add(m *Machine, key, value Value) {
	m.charge(2, valueSize)
	h.entries = append(h.entries, entry{key, value})
	h.size++
	if h.byText != nil {
		h.enter(m, len(h.entries)-1)
	}
}

func (h *Hash) remove(m *Machine, key Value) (Value, bool) {
	i := h.find(m, key)
	if i < 0 {
		return nil, false
	}
	v := h.entries[i].value
	h.entries[i] = entry{key: deleted{}}
	h.size--
	if s, ok := key.(*String); ok {
		delete(h.byText, s.text)
	} else if h.byKey != nil {
		delete(h.byKey, m.keyOf(key))
	}
	return v, true
}

// all visits the pairs. Use Machine.pairs where code runs between them.
func (h *Hash) all(yield func(key, value Value) bool) {
	for i := 0; i < len(h.entries); i++ {
		if e := h.entries[i]; e.key != (deleted{}) && !yield(e.key, e.value) {
			return
		}
	}
}

// pairs visits the pairs, and meanwhile refuses new keys.
func (m *Machine) pairs(h *Hash) func(yield func(key, value Value) bool) {
	return func(yield func(key, value Value) bool) {
		m.step(len(h.entries))
		if m.owns(&h.header) {
			h.iterators++
			defer func() { h.iterators-- }()
		}
		h.all(yield)
	}
}

func (h *Hash) keys() []Value {
	keys := make([]Value, 0, h.size)
	for key := range h.all {
		keys = append(keys, key)
	}
	return keys
}

// copy returns a hash with the same pairs, and no default.
func (h *Hash) copy(m *Machine) *Hash {
	twin := m.newHash(h.size)
	for key, value := range h.all {
		twin.add(m, key, value)
	}
	return twin
}

// adopt takes the pairs of a hash that nothing else has.
func (h *Hash) adopt(other *Hash) {
	h.entries, h.size, h.byText, h.byKey = other.entries, other.size, other.byText, other.byKey
}

// merge sets the pairs of other. Where h has the key, a block decides.
func (h *Hash) merge(c call, other *Hash) *Hash {
	c.step(other.size)
	for key, value := range other.all {
		if c.block != nil {
			if old, ok := h.lookup(c.Machine, key); ok {
				value = c.yieldAll(c.block, key, old, value)
			}
		}
		h.set(c.Machine, key, value)
	}
	return h
}

// within reports whether other has all the pairs of h.
func (h *Hash) within(m *Machine, other *Hash, depth int) bool {
	for key, value := range m.pairs(h) {
		if v, ok := other.lookup(m, key); !ok || !m.equal(value, v, depth+1) {
			return false
		}
	}
	return true
}
