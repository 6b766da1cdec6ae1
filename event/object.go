package event

import (
	"math/bits"
	"slices"
)

// Field is one entry of an Object.
type Field struct {
	Key   string
	Value Value
}

// Object is a set of fields. It keeps the order in which they were added, except that deleting
// from an object of more than 32 fields moves the last one into the gap.
type Object struct {
	fields []Field
	// marks has the mark of each key, eight to a word and zero past the last. A search compares
	// these, and reads only the fields whose mark fits. Once there is an index, they are unused.
	marks [narrowObject / 8]uint64
	index *wideIndex
	json  *string // set if and only if the object is frozen
}

const (
	// narrowObject is the most fields that an object has without an index.
	narrowObject = 24
	// orderedObject is the most fields whose order Delete keeps.
	orderedObject = 32
)

// Len returns the number of fields. A nil object is empty.
func (o *Object) Len() int { return len(o.Fields()) }

// Fields returns the fields in order. Do not write to them, or keep them across a change.
func (o *Object) Fields() []Field {
	if o == nil {
		return nil
	}
	return o.fields
}

func (o *Object) frozen() bool { return o.json != nil }

// find returns the place of key, whose hash is h, or -1.
func (o *Object) find(key string, h keyHash) int {
	if x := o.index; x != nil {
		if x.lacks(h) {
			return -1
		}
		return x.find(o.fields, key, h)
	}
	want := uint64(h.mark()) * ones
	for first := uint(0); first < uint(len(o.fields)); first += 8 {
		differ := o.marks[first/8] ^ want
		for same := (differ - ones) &^ differ & tops; same != 0; same &= same - 1 {
			i := first + uint(bits.TrailingZeros64(same))/8
			if sameKey(o.fields[i].Key, key) {
				return int(i)
			}
		}
	}
	return -1
}

// mayHave reports whether a key with the hash h can be among the fields.
func (o *Object) mayHave(h keyHash) bool {
	if o.index != nil {
		return !o.index.lacks(h)
	}
	return o.hasMark(uint64(h.mark()) * ones)
}

// hasMark reports whether a key of a narrow object has the mark that want repeats eight times.
func (o *Object) hasMark(want uint64) bool {
	a, b, c := o.marks[0]^want, o.marks[1]^want, o.marks[2]^want
	return ((a-ones)&^a|(b-ones)&^b|(c-ones)&^c)&tops != 0
}

// addQuickly is add for the common case, in which the object is narrow and has room, and the marks
// prove that the key is new. Otherwise it does nothing and reports false.
func (o *Object) addQuickly(key string, h keyHash, v Value) bool {
	n, mark := uint(len(o.fields)), uint64(h.mark())
	if n >= narrowObject || n >= uint(cap(o.fields)) || o.index != nil || o.hasMark(mark*ones) {
		return false
	}
	o.marks[n/8] |= mark << (n % 8 * 8)
	o.fields = o.fields[:n+1]
	o.fields[n] = Field{key, v}
	return true
}

// fill gives an empty object that has room for them the fields. Of a repeated key the last counts.
func (o *Object) fill(a *Arena, fields []Field) {
	if len(fields) <= narrowObject && o.markAll(fields) {
		o.fields = append(o.fields, fields...)
		return
	}
	clear(o.marks[:])
	if len(fields) > narrowObject {
		o.index = a.newIndex(nil)
	}
	for i := range fields {
		o.Set(a, fields[i].Key, fields[i].Value)
	}
}

// markAll sets the marks for the fields. It gives up, and reports false, at a key that is repeated.
func (o *Object) markAll(fields []Field) bool {
	for i := range uint(len(fields)) {
		key := fields[i].Key
		mark := uint64(hashKey(key).mark())
		if o.hasMark(mark*ones) && slices.ContainsFunc(fields[:i], func(f Field) bool { return f.Key == key }) {
			return false
		}
		o.marks[i/8] |= mark << (i % 8 * 8)
	}
	return true
}

// Get returns the value under key, and whether there is one. A nil object is empty.
func (o *Object) Get(key string) (Value, bool) {
	if o != nil {
		if i := o.find(key, hashKey(key)); i >= 0 {
			return o.fields[i].Value, true
		}
	}
	return Value{}, false
}

// Set stores v under key, growing from a, which may be nil. It panics if o is frozen.
func (o *Object) Set(a *Arena, key string, v Value) {
	o.mustBeMutable()
	h := hashKey(key)
	if o.addQuickly(key, h, v) {
		return
	}
	if i := o.find(key, h); i >= 0 {
		o.fields[i].Value = v
		return
	}
	o.add(a, key, h, v)
}

// add appends a key that is known to be new.
func (o *Object) add(a *Arena, key string, h keyHash, v Value) {
	n := uint(len(o.fields))
	if n == uint(cap(o.fields)) {
		o.grow(a, roomAfter(int(n)))
	}
	o.fields = o.fields[:n+1]
	o.fields[n] = Field{key, v}
	if o.index == nil {
		if n < narrowObject {
			o.marks[n/8] |= uint64(h.mark()) << (n % 8 * 8)
			return
		}
		o.index = a.newIndex(o.fields[:n])
	}
	o.index.add(o.fields, h)
}

// roomAfter returns the capacity for an object that has outgrown n fields.
func roomAfter(n int) int {
	if n < 8 {
		return max(2*n, 2)
	}
	return n + n/2
}

func (o *Object) grow(a *Arena, capacity int) {
	o.fields = append(a.newFields(capacity), o.fields...)
}

// Delete removes key and returns its value, if it had one. It panics if o is frozen.
func (o *Object) Delete(key string) (Value, bool) {
	o.mustBeMutable()
	i := o.find(key, hashKey(key))
	if i < 0 {
		return Value{}, false
	}
	return o.deleteAt(i), true
}

func (o *Object) deleteAt(i int) Value {
	v, last := o.fields[i].Value, len(o.fields)-1
	switch {
	case o.index == nil:
		o.dropMark(uint(i))
	case len(o.fields) <= orderedObject && o.index.places == nil:
		o.index.marks = slices.Delete(o.index.marks, i, i+1)
	default:
		o.index.replaceWithLast(o.fields, i)
		o.fields[i] = o.fields[last]
		i = last
	}
	copy(o.fields[i:], o.fields[i+1:])
	o.fields = o.fields[:last]
	return v
}

// dropMark moves each mark after the one at i down by a place.
func (o *Object) dropMark(i uint) {
	word, below := i/8, uint64(1)<<(i%8*8)-1
	o.marks[word] = o.marks[word]&below | o.marks[word]>>8&^below
	for word++; word < uint(len(o.marks)); word++ {
		o.marks[word-1] |= o.marks[word] << 56
		o.marks[word] >>= 8
	}
}

func (o *Object) mustBeMutable() {
	if o.frozen() {
		panic("event: write to a frozen object")
	}
}

// copyFrom makes o a shallow, mutable copy of src.
func (o *Object) copyFrom(a *Arena, src *Object, spare int) {
	*o = Object{fields: append(a.newFields(len(src.fields)+spare), src.fields...), marks: src.marks}
	if src.index != nil {
		o.index = a.newIndex(o.fields)
	}
}
