package ruby

import (
	"iter"
	"slices"
	"strconv"
	"strings"
)

// Hash is a Ruby hash, in the order of insertion. The zero Hash is empty.
type Hash struct {
	pairs    []pair
	size     int
	index    map[string]int // by identity, once a wide hash is searched
	visitors int            // the loops that are running over it
}

type pair struct {
	key, value Value
	deleted    bool
}

// wideHash is the number of pairs above which a map beats a scan.
const wideHash = 16

// identity returns text that is the same for two values if and only if they are eql?.
func (m *Machine) identity(v Value, depth int) string {
	m.descend(depth)
	var parts []string
	switch o := v.o.(type) {
	case *array:
		for _, item := range o.items {
			parts = append(parts, strconv.Quote(m.identity(item, depth+1)))
		}
	case *Hash:
		for key, value := range o.all() {
			parts = append(parts, strconv.Quote(m.identity(key, depth+1))+strconv.Quote(m.identity(value, depth+1)))
		}
		slices.Sort(parts)
	default:
		parts = []string{v.v.Text()}
		if v.kind() == kindMatch {
			parts[0] = string(m.appendInspect(nil, v, depth))
		} else if parts[0] == "-0.0" && v.v.IsNumber() {
			parts[0] = "0.0"
		}
	}
	id := string(rune('a'+v.kind())) + strings.Join(parts, "")
	m.step(len(id) / 64)
	if depth > 0 {
		m.charge(len(id), 2)
	}
	return id
}

func (h *Hash) find(m *Machine, key Value) int {
	if s, ok := key.str(); ok && len(h.pairs) <= wideHash {
		return slices.IndexFunc(h.pairs, func(p pair) bool {
			t, ok := p.key.str()
			return ok && s == t && !p.deleted
		})
	}
	if h.index == nil {
		index := make(map[string]int, len(h.pairs))
		for i, p := range h.pairs {
			if !p.deleted {
				index[m.identity(p.key, 0)] = i
			}
		}
		h.index = index
	}
	if i, ok := h.index[m.identity(key, 0)]; ok && !h.pairs[i].deleted {
		return i
	}
	return -1
}

func (h *Hash) get(m *Machine, key Value) (Value, bool) {
	if i := h.find(m, key); i >= 0 {
		return h.pairs[i].value, true
	}
	return Value{}, false
}

func (h *Hash) set(m *Machine, key, value Value) {
	if i := h.find(m, key); i >= 0 {
		h.pairs[i].value = value
		return
	}
	if h.visitors > 0 {
		raise("RuntimeError", "can't add a new key into hash during iteration")
	}
	m.charge(3, valueSize)
	if len(h.pairs) > 2*h.size+wideHash {
		h.pairs, h.index = slices.DeleteFunc(h.pairs, func(p pair) bool { return p.deleted }), nil
	}
	if h.index != nil {
		h.index[m.identity(key, 0)] = len(h.pairs)
	}
	h.pairs, h.size = append(h.pairs, pair{key: key, value: value}), h.size+1
}

func (h *Hash) delete(m *Machine, key Value) Value {
	i := h.find(m, key)
	if i < 0 {
		return Value{}
	}
	v := h.pairs[i].value
	h.pairs[i], h.size = pair{deleted: true}, h.size-1
	return v
}

// all visits the pairs. The visitor may delete and replace them.
func (h *Hash) all() iter.Seq2[Value, Value] {
	return func(yield func(Value, Value) bool) {
		h.visitors++
		defer h.leave()
		for i := range h.pairs {
			if p := h.pairs[i]; !p.deleted && !yield(p.key, p.value) {
				return
			}
		}
	}
}

func (h *Hash) leave() { h.visitors-- }

// within reports whether other has every pair of h.
func (h *Hash) within(m *Machine, other *Hash, depth int) bool {
	for key, value := range h.all() {
		m.descend(depth)
		if v, ok := other.get(m, key); !ok || !m.equal(value, v, depth+1) {
			return false
		}
	}
	return true
}
