package ruby

import (
	"sync"
	"sync/atomic"
)

// world is what linked programs share: their definitions, and all the values that outlive a run.
//
// Most code only reads what its init has made, and runs on all workers at once. To that end Load
// marks everything that can be reached as shared, and a run holds the lock for reading. The first
// run that is about to change a shared value makes the world serial: it and every later run hold
// the lock alone. So a value is never written while another goroutine can read it.
type world struct {
	Options
	// filters is the class of inline code, which holds its methods, constants and class variables.
	filters *Class
	// globals holds the global variables, and the class variables of script files.
	globals *Object

	// entries are those of the programs that are loaded so far.
	entries  []Value
	programs int

	mu     sync.RWMutex
	serial atomic.Bool

	readsMatch     bool // the code reads $1 or the like
	changesStrings bool // it may change a string in place
}

func newWorld(o Options) *world {
	return &world{Options: o, filters: newClass("LogStash::Filters::Ruby", lib.filter), globals: &Object{class: lib.object}}
}

// lockState is how a machine holds the lock of its world.
type lockState uint8

const (
	readLock   lockState = iota
	writeLock            // alone, for a change that leaves the world parallel
	serialLock           // alone, as every run does from now on
)

func (m *Machine) acquire() {
	if !m.serial.Load() {
		m.mu.RLock()
		if !m.serial.Load() {
			m.lock = readLock
			return
		}
		m.mu.RUnlock()
	}
	m.mu.Lock()
	m.lock = serialLock
}

func (m *Machine) release() {
	if m.lock == readLock {
		m.mu.RUnlock()
	} else {
		m.mu.Unlock()
	}
}

// exclude waits until no other run is in progress. Shared values may have changed by then.
func (m *Machine) exclude() {
	if m.lock == readLock {
		m.mu.RUnlock()
		m.mu.Lock()
		m.lock = writeLock
	}
	if m.serial.Load() {
		m.lock, m.keeps, m.arena = serialLock, true, nil
	}
}

// claim readies the run to change something, which is shared or not.
func (m *Machine) claim(shared bool) {
	if shared && m.lock != serialLock {
		m.serial.Store(true)
		m.exclude()
	}
}

// change must come before any change to v, and before the reading on which the change rests.
func (m *Machine) change(v mutable) {
	h := v.head()
	if h.frozen {
		raise("FrozenError", "can't modify frozen %s", classOf(v).name)
	}
	m.claim(h.shared)
}

// owns reports whether no other goroutine can be reading the value.
func (m *Machine) owns(h *header) bool { return !h.shared || m.lock == serialLock }

// share marks all that can be reached from the values.
func (m *Machine) share(pending []Value) {
	for len(pending) > 0 {
		v := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		if each, ok := v.(mutable); ok {
			if each.head().shared {
				continue
			}
			each.head().shared = true
		}
		switch v := v.(type) {
		case *Hash:
			v.buildIndex(m)
		case *Set:
			v.members.buildIndex(m)
		}
		pending = appendParts(pending, v, shareFrame)
	}
}

// shareFrame marks a frame, and reports whether that is new.
func shareFrame(f *frame) bool {
	fresh := !f.shared
	f.shared = true
	return fresh
}

// appendParts appends the values that v refers to. Of the frames that a Proc has captured, it takes
// those that isNew accepts.
func appendParts(parts []Value, v Value, isNew func(*frame) bool) []Value {
	if h, ok := v.(holder); ok {
		for _, each := range *h.vars() {
			parts = append(parts, each.value)
		}
	}
	switch v := v.(type) {
	case *Array:
		return append(parts, v.items...)
	case *Hash:
		for _, e := range v.entries {
			parts = append(parts, e.key, e.value)
		}
		if v.compute != nil {
			parts = append(parts, v.compute)
		}
		return append(parts, v.fallback)
	case *Set:
		return appendParts(parts, &v.members, isNew)
	case *Range:
		return append(parts, v.first, v.last)
	case *Enumerator:
		return append(append(parts, v.of), v.args...)
	case *Object:
		return append(parts, v.class)
	case *Class:
		for ancestor := range v.ancestors {
			parts = append(parts, ancestor)
		}
		for _, constant := range v.constants {
			parts = append(parts, constant)
		}
	case *Proc:
		parts = append(parts, v.receiver)
		for f := v.outer; f != nil && isNew(f); f = f.outer {
			parts = append(append(parts, f.self, f.nesting.class), f.vars...)
			if f.block != nil {
				parts = append(parts, f.block)
			}
		}
	}
	return parts
}

// Serial reports whether the program's runs take turns, because its code has changed what they share.
func (p *Program) Serial() bool { return p.world.serial.Load() }
