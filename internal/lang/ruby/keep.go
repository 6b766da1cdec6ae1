package ruby

import (
	"math"

	"github.com/sluice/sluice/event"
)

// offlineMemory bounds the copy of a hash whose parts are shared many times over.
const offlineMemory = 1 << 30

// offline calls work with a machine that runs no code. The error is an *Exception.
func offline(a *event.Arena, work func(m *Machine)) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *Exception:
			err = r
		default:
			panic(r)
		}
	}()
	work(&Machine{arena: a, steps: maxSteps, memory: offlineMemory, largest: offlineMemory / storeFactor})
	return nil
}

// Export returns the hash as an event holds it. The error is an *Exception.
func (h *Hash) Export(a *event.Arena) (o *event.Object, err error) {
	err = offline(a, func(m *Machine) { o = m.store(Value{o: h}, 0).Object() })
	return o, err
}

// Import returns a hash with a copy of the object's fields.
func Import(o *event.Object) *Hash {
	m := Machine{memory: math.MaxInt, largest: math.MaxInt, detach: true}
	return m.load(o.Value()).o.(*Hash)
}

// Measure estimates the bytes that the hash keeps alive, and reports whether Import would undo
// Export. It would not for a key that is not a string, or for a Time.
func (h *Hash) Measure() (bytes int, plain bool) {
	plain = true
	var visit func(m *Machine, v Value, depth int)
	visit = func(m *Machine, v Value, depth int) {
		m.descend(depth)
		text, _ := v.str()
		bytes += valueSize + len(text)
		switch o := v.o.(type) {
		case *array:
			for _, item := range o.items {
				visit(m, item, depth+1)
			}
		case *Hash:
			bytes += 2*valueSize + len(o.index)*2*valueSize
			for key, value := range o.all() {
				plain = plain && key.kind() == kindString
				visit(m, key, depth+1)
				visit(m, value, depth+1)
			}
		case plainTime:
			plain = false
		}
	}
	_ = offline(nil, func(m *Machine) { visit(m, Value{o: h}, 0) }) // of a value that holds itself, a part is counted
	return bytes, plain
}

// In the exact form, a scalar is itself, and any other value is an array that starts with one of
// these. The form is stored, so they never change.
const (
	exactArray = iota // followed by the items
	exactHash         // followed by each key and its value
	exactTime         // followed by the instant
)

// Exact returns the hash in a form that FromExact turns back into an equal one. The error is an
// *Exception.
func (h *Hash) Exact() (v event.Value, err error) {
	err = offline(nil, func(m *Machine) { v = m.exact(Value{o: h}, 0) })
	return v, err
}

func (m *Machine) exact(v Value, depth int) event.Value {
	m.descend(depth)
	switch o := v.o.(type) {
	case *array:
		items := []event.Value{event.Int(exactArray)}
		for _, item := range o.items {
			items = append(items, m.exact(item, depth+1))
		}
		return event.Array(items...)
	case *Hash:
		items := []event.Value{event.Int(exactHash)}
		for key, value := range o.all() {
			items = append(items, m.exact(key, depth+1), m.exact(value, depth+1))
		}
		return event.Array(items...)
	case plainTime:
		return event.Array(event.Int(exactTime), v.v)
	}
	return m.store(v, depth)
}

// FromExact returns a hash with a copy of what Exact gave, or nil for anything else.
func FromExact(v event.Value) *Hash {
	m := Machine{steps: math.MaxInt, memory: math.MaxInt, largest: math.MaxInt, detach: true}
	h, _ := m.fromExact(v).o.(*Hash)
	return h
}

func (m *Machine) fromExact(v event.Value) Value {
	if len(v.Items()) == 0 {
		return m.load(v)
	}
	sort, _ := v.Items()[0].Int()
	var parts []Value
	for _, item := range v.Items()[1:] {
		parts = append(parts, m.fromExact(item))
	}
	switch {
	case sort == exactHash:
		h := new(Hash)
		for i := 1; i < len(parts); i += 2 {
			h.set(m, parts[i-1], parts[i])
		}
		return Value{o: h}
	case sort == exactTime && len(parts) == 1:
		return Value{v: parts[0].v, o: plainTime{}}
	}
	return m.newArray(parts)
}
