package event

import (
	"sync"
	"unsafe"
	"weak"
)

// stock is memory that serves one batch after another, and leaves the collector nothing to do.
type stock struct {
	events  shelf[Event]
	fields  shelf[Field]
	objects shelf[Object]
	indexes shelf[wideIndex]
	arrays  shelf[array]
	values  shelf[Value]
	bytes   shelf[byte]
	// done holds the borrower's calls, for the texts that the batch was made from.
	done []func()
}

// shelf is the things of one kind in a stock. The last batch wanted `used` of them, perhaps more than there are.
type shelf[T any] struct {
	items []T
	used  int
}

// maxShelfBytes bounds each kind of thing in a stock.
const maxShelfBytes = 2 << 20

// stocks has those whose batch outlived its worker's turn. Any other stays with its arena, and so in
// the cache of one core.
var stocks = sync.Pool{New: func() any { return new(stock) }}

// Borrow has an arena allocate from a stock until its batch ends. If that is by Recycle or Lend, done
// is called. If it is by Reset, the stock is left to the collector like any other memory.
func (ops) Borrow(a *Arena, done func()) {
	if a.stock != nil {
		a.stock.done = append(a.stock.done, done)
		return
	}
	s := a.spare.Value()
	if s == nil {
		s = stocks.Get().(*stock)
		s.fields.wipe() // or the new batch would keep the last one's texts alive for as long as it is in flight
		s.values.wipe()
	}
	s.events.wipe()
	s.objects.wipe()
	s.indexes.wipe()
	s.arrays.wipe()
	a.spare = weak.Pointer[stock]{}
	s.done, a.stock, a.bytes, a.texts = append(s.done, done), s, s.bytes.restock()[:0], 0
	a.events.free, a.fields.free, a.objects.free = s.events.restock(), s.fields.restock(), s.objects.restock()
	a.indexes.free, a.arrays.free, a.values.free = s.indexes.restock(), s.arrays.restock(), s.values.restock()
}

// Borrowing reports whether the arena allocates from a stock.
func (ops) Borrowing(a *Arena) bool { return a.stock != nil }

// Recycle gives the stock of an arena that is borrowing to its next batch. The caller must be certain
// that nothing will read the batch's events again, nor any object, array or string of theirs.
func (ops) Recycle(a *Arena) {
	s, _ := a.giveUpStock()
	s.finish()
	a.spare = weak.Make(s)
}

// Lend is Recycle for a batch that others still read. The caller calls recycle, on any goroutine,
// once it is as certain. Until then, the batch keeps alive the idle bytes that it did not use.
func (ops) Lend(a *Arena) (recycle func(), idle int) {
	s, idle := a.giveUpStock()
	return func() {
		s.finish()
		stocks.Put(s)
	}, idle
}

func (a *Arena) giveUpStock() (s *stock, idle int) {
	s = a.stock
	idle = s.events.note(a.events.used) + s.fields.note(a.fields.used) + s.objects.note(a.objects.used) +
		s.indexes.note(a.indexes.used) + s.arrays.note(a.arrays.used) + s.values.note(a.values.used) + s.bytes.note(a.texts)
	a.Reset()
	return s, idle
}

func (s *stock) finish() {
	for _, done := range s.done {
		done()
	}
	clear(s.done)
	s.done = s.done[:0]
}

// note records how many items a batch used, and returns the bytes of the others.
func (s *shelf[T]) note(used int) (idle int) {
	var item T
	s.used = used
	return max(len(s.items)-used, 0) * int(unsafe.Sizeof(item))
}

// wipe zeroes what the last batch used. Only some kinds of thing have to start as zero.
func (s *shelf[T]) wipe() { clear(s.items[:min(s.used, len(s.items))]) }

// restock returns enough items for a batch like the last.
func (s *shelf[T]) restock() []T {
	var item T
	most := maxShelfBytes / int(unsafe.Sizeof(item))
	if s.used > len(s.items) && len(s.items) < most {
		s.items = make([]T, min(s.used+s.used/4, most))
	}
	return s.items
}
