package event

import (
	"hash/maphash"
	"strings"
	"sync/atomic"
	"unsafe"

	"github.com/sluice/sluice/internal/textview"
)

// A shipper wraps each line in the same few objects, such as those that describe its host. With
// JSONDecoder.ShareRepeats, such an object is decoded once, and then found by its text and shared,
// frozen. Its end is not searched for: it is expected to be as long as the last one under its key.

const (
	// These bound what is shared.
	maxRepeatBytes, maxRepeatValues = 1 << 10, 64
	// These bound the table.
	repeatSlots, maxTableBytes = 2048, 4 << 20
	// missesPerShare keeps objects that come just twice, or push each other out, from costing much.
	missesPerShare = 4
	// A decoder that finds none of trialObjects in a row stops looking, until retrialEvery have passed.
	trialObjects, retrialEvery = 2048, 1 << 16
)

// repeat is a shared object. It is never changed.
type repeat struct {
	text   string
	value  Value
	values int // that it counts as, for MaxValues
	bytes  int // of memory
	rules  repeatRules
}

// repeatRules are what a decoder must agree on to get the same value of a text.
type repeatRules struct {
	decimals   bool
	levelsLeft int
}

var (
	// repeats serves every decoder. An object takes the slot of its hash from whichever had it.
	repeats    [repeatSlots]atomic.Pointer[repeat]
	repeatSeed = maphash.MakeSeed()
	tableBytes atomic.Int64
)

// putRepeat gives the slot of a hash to r, which may be nil.
func putRepeat(hash uint64, r *repeat) {
	if r != nil {
		tableBytes.Add(int64(r.bytes))
	}
	if old := repeats[hash%repeatSlots].Swap(r); old != nil {
		tableBytes.Add(-int64(old.bytes))
	}
}

// addRepeat is putRepeat that empties the following slots while the table is too large.
func addRepeat(hash uint64, r *repeat) {
	putRepeat(hash, r)
	for i := uint64(1); i < repeatSlots && tableBytes.Load() > maxTableBytes; i++ {
		putRepeat(hash+i, nil)
	}
}

// repeatHints is what one decoder has seen lately.
type repeatHints struct {
	lengths [256]uint16  // by the hash of the key
	missed  [1024]uint16 // by one part of the hash of a text, another part of it
	misses  int
	// sinceFound counts the objects since one was found in the table.
	sinceFound uint
}

// nestedObject reads the object that starts at i and is the value of key.
func (d *JSONDecoder) nestedObject(key string, i, depth int) (Value, int) {
	if d.hints == nil {
		d.hints = new(repeatHints)
	}
	d.hints.sinceFound++
	if d.hints.sinceFound%retrialEvery > trialObjects {
		return d.value(i, depth)
	}
	length := &d.hints.lengths[byte(hashKey(key))]
	expectedEnd := i + int(*length)
	var hash uint64
	if d.at(expectedEnd-1) == '}' {
		text := d.src[i:expectedEnd]
		hash = maphash.String(repeatSeed, text)
		r := repeats[hash%repeatSlots].Load()
		if r != nil && r.text == text && r.rules == d.rules(depth) && r.values <= d.left {
			d.left -= r.values
			d.hints.sinceFound = 0
			return r.value, expectedEnd
		}
	}
	left := d.left
	v, end := d.value(i, depth)
	if end == expectedEnd && left-d.left <= maxRepeatValues && d.hints.deserves(hash) {
		addRepeat(hash, d.newRepeat(d.src[i:end], left-d.left, depth))
	} else if end > i && end-i <= maxRepeatBytes {
		*length = uint16(end - i)
	}
	return v, end
}

func (d *JSONDecoder) rules(depth int) repeatRules {
	return repeatRules{d.Decimals, d.MaxDepth - depth}
}

// deserves notes a text that was not in the table, and reports whether to put it there.
func (h *repeatHints) deserves(hash uint64) bool {
	mark, slot := uint16(hash>>48), &h.missed[hash>>32%uint64(len(h.missed))]
	if *slot != mark {
		*slot = mark
		return false
	}
	h.misses++
	return h.misses%missesPerShare == 0
}

// newRepeat decodes a copy of the text, so that the result keeps no batch alive. Unlike that of Freeze,
// it has all its strings in one piece of memory, which leaves the collector less to mark.
func (d *JSONDecoder) newRepeat(text string, values, depth int) *repeat {
	r := &repeat{text: strings.Clone(text), values: values, rules: d.rules(depth)}
	plain := JSONDecoder{Decimals: d.Decimals, MaxDepth: d.MaxDepth}
	r.value, _ = plain.Parse(nil, r.text) // it has just been read
	r.bytes = int(unsafe.Sizeof(*r)) + len(r.text) + r.value.freezeInPlace(r.text, make([]byte, 0, 2*len(text)+fieldSlack))
	return r
}

// freezeInPlace freezes a small value that nothing else refers to yet, and returns about the bytes that
// it takes besides outer. The JSON of an object is a part of outer if it occurs there.
func (v Value) freezeInPlace(outer string, scratch []byte) (bytes int) {
	switch v.Kind() {
	case KindArray:
		l := v.array()
		bytes = int(unsafe.Sizeof(*l)) + cap(l.items)*int(unsafe.Sizeof(v))
		for _, item := range l.items {
			bytes += item.freezeInPlace(outer, scratch)
		}
		l.size, l.frozen = uint32(l.measure()), true
	case KindObject:
		o := v.Object()
		bytes = int(unsafe.Sizeof(*o)+unsafe.Sizeof(outer)) + cap(o.fields)*int(unsafe.Sizeof(Field{}))
		json := textview.Of(o.appendJSON(scratch))
		if at := strings.Index(outer, json); at >= 0 {
			o.json = new(outer[at : at+len(json)])
		} else {
			o.json = new(strings.Clone(json))
			bytes += len(json)
		}
		for _, f := range o.fields {
			bytes += f.Value.freezeInPlace(*o.json, scratch)
		}
	}
	return bytes
}
