package event

import (
	"bytes"
	"math/bits"
	"strings"
	"sync/atomic"
	"unsafe"
)

// keyHash is a quick hash of a key, which a Path works out once. It reads at most 16 bytes, so
// keys can be chosen to collide; maxMarked bounds what that costs.
type keyHash uint32

func hashKey(key string) keyHash {
	var head, tail uint64
	switch n := len(key); {
	case n >= 8:
		head, tail = load64(key), load64(key[n-8:])
	case n >= 4:
		head, tail = load32(key), load32(key[n-4:])
	case n > 0:
		head, tail = uint64(key[0])|uint64(key[n/2])<<8, uint64(key[n-1])
	}
	high, low := bits.Mul64(head^0x9E3779B97F4A7C15, tail^0xD6E8FEB86659FD93+uint64(len(key)))
	return keyHash((high ^ low) >> 32)
}

// The hashes of the keys that every event is asked for.
var (
	timestampHash, versionHash = hashKey(TimestampKey), hashKey(VersionKey)
	tagsHash, metadataHash     = hashKey(TagsKey), hashKey(MetadataKey)
)

func load32(s string) uint64 {
	_ = s[3]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24
}

// mark is the byte that stands for the key in an object. It is never 0 or 1, which a search that
// compares eight marks at once would confuse with an unused place.
func (h keyHash) mark() byte { return max(byte(h>>16), 2) }

// sharedKeys holds one copy of each key that paths name, as far as there is room. A field that one
// path has set is then found by another without reading either key.
var sharedKeys [1 << 14]atomic.Pointer[string]

// maxSharedKey bounds the memory of sharedKeys, since a path may come from an event.
const maxSharedKey = 48

// share returns key, whose hash is h, or the shared copy of it.
func share(key string, h keyHash) string {
	slot := &sharedKeys[int(h>>18)%len(sharedKeys)]
	shared := slot.Load()
	if shared == nil && len(key) <= maxSharedKey {
		shared = new(strings.Clone(key))
		slot.Store(shared)
	}
	if shared != nil && *shared == key {
		return *shared
	}
	return key
}

// sameKey is a == b, without a call where the two are shared.
func sameKey(a, b string) bool {
	return len(a) == len(b) && (unsafe.StringData(a) == unsafe.StringData(b) || a == b)
}

// maxMarked is the number of fields above which a map replaces the marks.
const maxMarked = 512

// wideIndex finds the keys of a wide object.
type wideIndex struct {
	marks  []byte           // of each field, unless there are places
	places map[string]int32 // of each key, once there have been more than maxMarked
	// seen has a bit for each key that was ever added. Most fields that a large config asks for
	// are not there, and this tells at once.
	seen [16]uint64
	room [96]byte // where marks starts
}

// newIndex returns the index of fields whose keys differ.
func (a *Arena) newIndex(fields []Field) *wideIndex {
	var x *wideIndex
	if a == nil {
		x = new(wideIndex)
	} else {
		x = &a.indexes.take(1, &a.allocated)[0]
	}
	x.marks = x.room[:0]
	for i := range fields {
		x.add(fields[:i+1], hashKey(fields[i].Key))
	}
	return x
}

// lacks reports whether it is certain that no key has the hash h.
func (x *wideIndex) lacks(h keyHash) bool { return x.seen[h/64%16]&(1<<(h%64)) == 0 }

func (x *wideIndex) find(fields []Field, key string, h keyHash) int {
	if x.places != nil {
		if i, ok := x.places[key]; ok {
			return int(i)
		}
		return -1
	}
	for i := 0; ; i++ {
		skipped := bytes.IndexByte(x.marks[i:], h.mark())
		if skipped < 0 {
			return -1
		}
		i += skipped
		if sameKey(fields[i].Key, key) {
			return i
		}
	}
}

// add takes in the last of the fields, whose key has the hash h.
func (x *wideIndex) add(fields []Field, h keyHash) {
	x.seen[h/64%16] |= 1 << (h % 64)
	if x.places == nil && len(fields) <= maxMarked {
		x.marks = append(x.marks, h.mark())
		return
	}
	if x.places == nil {
		x.marks, x.places = nil, make(map[string]int32, cap(fields))
	}
	for i := len(x.places); i < len(fields); i++ {
		x.places[fields[i].Key] = int32(i)
	}
}

// replaceWithLast is called before the last of the fields takes the place of the one at i.
func (x *wideIndex) replaceWithLast(fields []Field, i int) {
	last := len(fields) - 1
	if x.places != nil {
		x.places[fields[last].Key] = int32(i)
		delete(x.places, fields[i].Key)
		return
	}
	x.marks[i] = x.marks[last]
	x.marks = x.marks[:last]
}
