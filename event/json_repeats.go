package event

import (
	"hash/maphash"
	"strings"
	"sync/atomic"
)

// A shipper wraps each line in the same few objects, such as those that describe its host. With
// JSONDecoder.ShareRepeats, such an object is decoded once, and then found by its text and shared,
// frozen. Its end is not searched for: it is expected to be as long as the last one under its key.

const (
	// These bound what is shared, and so the memory of the table, which is a few MiB at most.
	maxRepeatBytes, maxRepeatValues, repeatSlots = 1 << 10, 64, 2048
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
)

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
		repeats[hash%repeatSlots].Store(d.newRepeat(d.src[i:end], left-d.left, depth))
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
	r.value.freezeInPlace()
	return r
}

// freezeInPlace freezes a small value that nothing else refers to yet.
func (v Value) freezeInPlace() {
	switch v.Kind() {
	case KindArray:
		l := v.array()
		for _, item := range l.items {
			item.freezeInPlace()
		}
		l.size, l.frozen = uint32(l.measure()), true
	case KindObject:
		o := v.Object()
		for _, f := range o.fields {
			f.Value.freezeInPlace()
		}
		var scratch [maxRepeatBytes]byte
		json := string(o.appendJSON(scratch[:0]))
		o.json = &json
	}
}
