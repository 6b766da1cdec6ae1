package ruby

import "slices"

const (
	// longString is the length from which a string is counted only once, however many values hold it.
	longString = 256
	// keptEventBytes stands for an event, which cannot be measured while the pipeline may be changing it.
	keptEventBytes = 1024
)

// Kept estimates the bytes that the program, and those that it is linked with, keep from one event to
// the next. No run is made meanwhile, and the time that it takes is in proportion to the result.
func (p *Program) Kept() (bytes int) {
	w := p.world
	w.mu.Lock()
	defer w.mu.Unlock()
	seen := map[any]bool{}
	isNew := func(thing any) bool {
		known := seen[thing]
		seen[thing] = true
		return !known
	}
	isNewFrame := func(f *frame) bool { return isNew(f) }
	pending := append(slices.Clone(w.entries), w.globals, w.filters)
	for len(pending) > 0 {
		v := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		bytes += valueSize
		switch v := v.(type) {
		case *String:
			if len(v.text) < longString || isNew(v) {
				bytes += valueSize + len(v.text)
			}
		case Symbol:
			bytes += len(v)
		case *Event:
			bytes += keptEventBytes
		case *Array, *Hash, *Set, *Object, *Class, *Proc, *Range, *Enumerator:
			if isNew(v) {
				pending = appendParts(pending, v, isNewFrame)
			}
		}
	}
	return bytes
}
