package event

import (
	"unsafe"
	"weak"

	"github.com/sluice/sluice/internal/textview"
)

// Arena hands out events, objects, arrays and strings from slabs, so that a batch costs a few
// allocations rather than a few an event. It belongs to one goroutine. The zero Arena is ready
// to use, and a nil *Arena allocates each thing on its own.
type Arena struct {
	events  slab[Event]
	fields  slab[Field]
	objects slab[Object]
	indexes slab[wideIndex]
	arrays  slab[array]
	values  slab[Value]
	bytes   []byte
	texts   int    // the bytes that were taken for strings since Borrow
	stock   *stock // nil unless it is borrowed
	// spare is the stock of the last batch. The collector takes it from an arena that is idle.
	spare     weak.Pointer[stock]
	width     int // how many top-level fields recent events grew to
	allocated int
	// widths has, by the hash of a key, how many fields the objects below such keys grew to lately.
	widths [256]uint8
	resets int
}

const (
	// maxSlabBytes is a size that Go allocates in whole pages, so that no item straddles two cache lines.
	maxSlabBytes = 40 << 10
	minSlabItems = 4
	byteSlabSize = 16 << 10
	maxWidthHint = 96
	// maxNestedHint bounds the room that a nested object gets before it needs it.
	maxNestedHint = 16
	// forgetEvery is the number of batches after which the widths of nested objects are learnt anew.
	forgetEvery = 64
)

// slab sizes its chunks by what the previous batch used, so little is wasted at any batch size.
type slab[T any] struct {
	free         []T
	used, expect int
}

// take adds to allocated the bytes of any memory that it has to get.
func (s *slab[T]) take(n int, allocated *int) []T {
	if n > len(s.free) {
		var item T
		most := maxSlabBytes / int(unsafe.Sizeof(item))
		if n > most/4 {
			*allocated += n * int(unsafe.Sizeof(item))
			return make([]T, n)
		}
		size := s.expect - s.used
		if size < n {
			size = s.used / 4
		}
		s.free = make([]T, max(n, minSlabItems, min(size, most)))
		*allocated += len(s.free) * int(unsafe.Sizeof(item))
	}
	out := s.free[:n:n]
	s.free = s.free[n:]
	s.used += n
	return out
}

func (s *slab[T]) reset() { *s = slab[T]{expect: s.used} }

// Reset starts new slabs; what was handed out stays valid. Call it between batches: slabs point
// into each other, so one that spanned two batches would keep every earlier batch alive.
func (a *Arena) Reset() {
	a.events.reset()
	a.fields.reset()
	a.objects.reset()
	a.indexes.reset()
	a.arrays.reset()
	a.values.reset()
	if a.stock != nil {
		a.stock, a.bytes = nil, nil
	}
	a.width = max(a.width-1, 0)
	a.allocated = 0
	a.resets++
	if a.resets%forgetEvery == 0 {
		clear(a.widths[:])
	}
}

func (a *Arena) newEvent() *Event {
	if a == nil {
		return new(Event)
	}
	e := &a.events.take(1, &a.allocated)[0]
	e.arena = a
	return e
}

func (a *Arena) newFields(capacity int) []Field {
	if a == nil {
		return make([]Field, 0, capacity)
	}
	return a.fields.take(capacity, &a.allocated)[:0]
}

func (a *Arena) newValues(capacity int) []Value {
	if a == nil {
		return make([]Value, 0, capacity)
	}
	return a.values.take(capacity, &a.allocated)[:0]
}

func (a *Arena) newObject() *Object {
	if a == nil {
		return new(Object)
	}
	return &a.objects.take(1, &a.allocated)[0]
}

// newArray copies items into a new array with room for spare more.
func (a *Arena) newArray(items []Value, spare int) *array {
	var l *array
	if a == nil {
		l = new(array)
	} else {
		l = &a.arrays.take(1, &a.allocated)[0]
	}
	l.items = append(a.newValues(len(items)+spare), items...)
	return l
}

// Object returns an empty object with room for capacity fields.
func (a *Arena) Object(capacity int) *Object {
	o := a.newObject()
	o.fields = a.newFields(capacity)
	return o
}

// Array returns an array that holds a copy of the slice items.
func (a *Arena) Array(items ...Value) Value { return a.newArray(items, 0).value() }

// Text returns a copy of b that stays valid when b is overwritten.
func (a *Arena) Text(b []byte) string {
	if a == nil {
		return string(b)
	}
	a.allocated += len(b)
	if len(b) > byteSlabSize/4 {
		return string(b)
	}
	a.texts += len(b)
	if len(b) > cap(a.bytes)-len(a.bytes) {
		a.bytes = make([]byte, 0, byteSlabSize)
	}
	start := len(a.bytes)
	a.bytes = append(a.bytes, b...)
	return textview.Of(a.bytes[start:])
}

// widen returns the capacity for an event that has outgrown n top-level fields. Events of one
// batch tend to end equally wide, so it goes straight to the width that the others needed.
func (a *Arena) widen(n int) int {
	if a == nil || n >= maxWidthHint {
		return n + n/2 + 4
	}
	if a.width <= n {
		a.width = n + max(4, n/4)
	}
	return a.width
}

// roomBelow returns the capacity for a new object under a key with the hash h.
func (a *Arena) roomBelow(h keyHash) int {
	if a == nil {
		return 2
	}
	return max(int(a.widths[byte(h)]), 1)
}

// noteWidth records that an object under a key with the hash h has grown to n fields.
func (a *Arena) noteWidth(h keyHash, n int) {
	if a != nil && n <= maxNestedHint {
		a.widths[byte(h)] = max(a.widths[byte(h)], uint8(n))
	}
}
