package event

import (
	"unsafe"
	"weak"
)

// stock is memory that serves one batch after another. It stays in the cache of its core, and leaves
// the collector nothing to do.
type stock struct {
	events  []Event
	fields  []Field
	objects []Object
	indexes []wideIndex
	arrays  []array
	values  []Value
	bytes   []byte
	// done holds the borrower's calls, for the texts that the batch was made from.
	done []func()
}

// maxStockBytes bounds each kind of thing in a stock.
const maxStockBytes = 2 << 20

// Borrow has an arena allocate from a stock until its batch ends. If that is by Recycle, done is
// called. If it is by Reset, the stock is left to the collector like any other memory.
func (ops) Borrow(a *Arena, done func()) {
	if a.stock != nil {
		a.stock.done = append(a.stock.done, done)
		return
	}
	s := a.spare.Value()
	if s == nil {
		s = new(stock)
	}
	a.spare = weak.Pointer[stock]{}
	s.done, a.stock, a.bytes, a.texts = append(s.done, done), s, s.bytes, 0
	a.events.free, a.fields.free, a.objects.free = s.events, s.fields, s.objects
	a.indexes.free, a.arrays.free, a.values.free = s.indexes, s.arrays, s.values
}

// Recycle gives the arena's stock, if it has one, to its next batch. The caller must be certain that
// nothing will read the batch's events again, nor any object, array or string of theirs.
func (ops) Recycle(a *Arena) {
	s := a.stock
	if s == nil {
		return
	}
	s.events, s.objects = restock(s.events, a.events.used, true), restock(s.objects, a.objects.used, true)
	s.indexes, s.arrays = restock(s.indexes, a.indexes.used, true), restock(s.arrays, a.arrays.used, true)
	s.fields, s.values = restock(s.fields, a.fields.used, false), restock(s.values, a.values.used, false)
	s.bytes = restock(s.bytes[:cap(s.bytes)], a.texts, false)[:0]
	for _, done := range s.done {
		done()
	}
	clear(s.done)
	s.done = s.done[:0]
	a.Reset()
	a.spare = weak.Make(s)
}

// restock returns items that are ready for a batch like the last, which used so many. Only some
// kinds have to start as zero.
func restock[T any](items []T, used int, zero bool) []T {
	var item T
	most := maxStockBytes / int(unsafe.Sizeof(item))
	if used > len(items) && len(items) < most {
		return make([]T, min(used+used/4, most))
	}
	if zero {
		clear(items[:min(used, len(items))])
	}
	return items
}
