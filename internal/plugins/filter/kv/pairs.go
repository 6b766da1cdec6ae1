package kv

import (
	"slices"
	"strings"

	"github.com/sluice/sluice/event"
)

// maxScanned is the number of keys, or of values of one key, above which a map replaces a scan.
const maxScanned = 96

// pairs gathers the values of each key, in the order in which the keys first appear.
type pairs struct {
	entries []entry
	// hashes has a bit for each key, which spares the search for most new ones.
	hashes [16]uint64
	index  map[string]int
}

type entry struct {
	key      string
	first    event.Value
	repeated *repeats
}

type repeats struct {
	values []event.Value
	// seen holds the strings among values[:indexed].
	seen    map[string]bool
	indexed int
}

func (p *pairs) reset() { *p = pairs{entries: p.entries[:0]} }

// release lets go of the batch.
func (p *pairs) release() {
	if p.reset(); cap(p.entries) > 4*maxScanned {
		p.entries = nil
	}
	clear(p.entries[:cap(p.entries)])
}

func (p *pairs) bit(key string) (word *uint64, mask uint64) {
	h := uint32(len(key))
	if n := len(key); n > 0 {
		h |= uint32(key[0])<<8 | uint32(key[n/2])<<16 | uint32(key[n-1])<<24
	}
	h = h * 0x9E3779B1 >> 22
	return &p.hashes[h>>6], 1 << (h & 63)
}

// find returns the entry of key, which is valid until the next add, or nil.
func (p *pairs) find(key string) *entry {
	if word, mask := p.bit(key); *word&mask == 0 {
		return nil
	}
	if p.index != nil {
		if i, ok := p.index[key]; ok {
			return &p.entries[i]
		}
		return nil
	}
	for i := range p.entries {
		if p.entries[i].key == key {
			return &p.entries[i]
		}
	}
	return nil
}

// add takes a key that is new.
func (p *pairs) add(key string, v event.Value) {
	word, mask := p.bit(key)
	*word |= mask
	if p.entries = append(p.entries, entry{key: key, first: v}); len(p.entries) <= maxScanned {
		return
	}
	if p.index == nil {
		p.index = map[string]int{}
	}
	for i := len(p.index); i < len(p.entries); i++ {
		p.index[p.entries[i].key] = i
	}
}

func (p *pairs) object(a *event.Arena, spare int) *event.Object {
	o := a.Object(len(p.entries) + spare)
	for i := range p.entries {
		o.Set(a, p.entries[i].key, p.entries[i].value(a))
	}
	return o
}

func (e *entry) add(v event.Value) {
	if e.repeated == nil {
		e.repeated = &repeats{values: []event.Value{e.first, v}}
		return
	}
	e.repeated.values = append(e.repeated.values, v)
}

func (e *entry) value(a *event.Arena) event.Value {
	if e.repeated == nil {
		return e.first
	}
	return a.Array(e.repeated.values...)
}

// includes is Ruby's include? on what the key holds so far: for one string it finds a substring,
// and for one object a key.
func (e *entry) includes(text string) bool {
	r := e.repeated
	if r == nil {
		if first, ok := e.first.Str(); ok {
			return strings.Contains(first, text)
		}
		_, ok := e.first.Object().Get(text)
		return ok
	}
	if len(r.values) <= maxScanned {
		return slices.ContainsFunc(r.values, func(v event.Value) bool { return event.Equal(v, event.String(text)) })
	}
	if r.seen == nil {
		r.seen = map[string]bool{}
	}
	for ; r.indexed < len(r.values); r.indexed++ {
		if s, ok := r.values[r.indexed].Str(); ok {
			r.seen[s] = true
		}
	}
	return r.seen[text]
}
