package ruby

import (
	"math"

	"github.com/sluice/sluice/event"
)

// This file is how the aggregate filter measures and stores its maps.

// offlineMemory bounds the copy of a hash whose parts are shared many times over.
const offlineMemory = 1 << 30

// offline calls work with a machine that runs no code. The error is an *Exception.
func offline(a *event.Arena, work func(m *Machine)) (err error) {
	loadLibrary()
	m := &Machine{world: new(world), program: &Program{Script: new(Script)}, arena: a, keeps: true, lock: serialLock,
		steps: maxSteps, memory: math.MaxInt, largest: offlineMemory / storeFactor}
	m.enter(nil, 0)
	defer func() { err = m.failure(recover()) }()
	work(m)
	return nil
}

// Export returns the hash as an event holds it. The error is an *Exception.
func (h *Hash) Export(a *event.Arena) (o *event.Object, err error) {
	err = offline(a, func(m *Machine) {
		m.memory = offlineMemory
		o = m.store(h, noLink, 0).Object()
	})
	return o, err
}

// Import returns a hash with a copy of the object's fields. The error is an *Exception.
func Import(o *event.Object) (h *Hash, err error) {
	err = offline(nil, func(m *Machine) { h = m.loadObject(o, noLink) })
	return h, err
}

// Measure estimates the bytes that the hash keeps alive, and reports whether Import would undo
// Export. It would not for a key that is not a string, or for a Time, a Symbol or a Set.
func (h *Hash) Measure() (bytes int, plain bool) {
	plain = true
	steps := maxSteps
	var visit func(v Value, depth int)
	visit = func(v Value, depth int) {
		bytes += valueSize
		steps--
		if depth > maxValueDepth || steps < 0 { // of a value that holds itself, a part is counted
			steps = 0
			return
		}
		switch v := v.(type) {
		case nil, Bool, Int, Float, *BigInt, *Decimal, *Timestamp:
		case *String:
			bytes += valueSize + len(v.text)
			plain = plain && (v.encoding == utf8Text || isASCII(v.text))
		case *Array:
			for _, item := range v.items {
				visit(item, depth+1)
			}
		case *Hash:
			bytes += (2 + len(v.byText) + len(v.byKey)) * valueSize
			plain = plain && v.fallback == nil
			for key, value := range v.all {
				plain = plain && kindOf(key) == kindString
				visit(key, depth+1)
				visit(value, depth+1)
			}
		case *Event:
			bytes, plain = bytes+v.Size(), false
		case *Set:
			plain = false
			visit(&v.members, depth+1)
		default:
			plain = false
		}
	}
	visit(h, 0)
	return bytes, plain
}

// Dump returns the hash as Ruby's Marshal writes it. The error is an *Exception.
func (h *Hash) Dump() (data string, err error) {
	err = offline(nil, func(m *Machine) { data = m.dump(h) })
	return data, err
}

// Undump returns the hash that Dump or a real Ruby has written. The error is an *Exception.
func Undump(data string) (h *Hash, err error) {
	err = offline(nil, func(m *Machine) { h = as[*Hash](m.undump(data)) })
	return h, err
}

// In the exact form, which earlier versions stored, a scalar is itself, and any other value is an
// array that starts with one of these.
const (
	exactArray = iota // followed by the items
	exactHash         // followed by each key and its value
	exactTime         // followed by the instant
)

// FromExact returns the hash that v is the exact form of. The error is an *Exception.
func FromExact(v event.Value) (h *Hash, err error) {
	err = offline(nil, func(m *Machine) { h = as[*Hash](m.fromExact(v)) })
	return h, err
}

func (m *Machine) fromExact(v event.Value) Value {
	if len(v.Items()) == 0 {
		return m.load(v, noLink)
	}
	var parts []Value
	for _, item := range v.Items()[1:] {
		parts = append(parts, m.fromExact(item))
	}
	switch sort, _ := v.Items()[0].Int(); {
	case sort == exactHash:
		return hashFrom(call{Machine: m, args: parts})
	case sort == exactTime && len(parts) == 1:
		return as[*Timestamp](parts[0]).time()
	}
	return m.arrayOf(parts...)
}
