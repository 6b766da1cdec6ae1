package event

// Field is one entry of an Object.
type Field struct {
	Key   string
	Value Value
}

// Object is a set of fields. It keeps the order in which they were added, except that deleting
// from an object of more than 32 fields moves the last one into the gap.
type Object struct {
	fields []Field
	extra  *objectExtra
	// absent has a keyBit set only if no key has that bit, which answers most misses with no scan.
	absent uint64
}

func keyBit(key string) uint64 {
	if key == "" {
		return 1
	}
	return 1 << ((uint(len(key))*29 + uint(key[0])*11 + uint(key[len(key)/2])*5 + uint(key[len(key)-1])) & 63)
}

// objectExtra holds what only wide or frozen objects need.
type objectExtra struct {
	index map[string]int32
	json  string // not empty if and only if the object is frozen
}

// wideObject is the number of fields above which a map beats a scan.
const wideObject = 32

// Len returns the number of fields. A nil object is empty.
func (o *Object) Len() int { return len(o.Fields()) }

// Fields returns the fields in order. Do not write to them, or keep them across a change.
func (o *Object) Fields() []Field {
	if o == nil {
		return nil
	}
	return o.fields
}

func (o *Object) frozen() bool { return o.extra != nil && o.extra.json != "" }

func (o *Object) find(key string) int {
	if o.absent&keyBit(key) != 0 {
		return -1
	}
	return o.search(key)
}

func (o *Object) search(key string) int {
	if o.extra != nil && o.extra.index != nil {
		if i, ok := o.extra.index[key]; ok {
			return int(i)
		}
		return -1
	}
	for i := range o.fields {
		// Most keys differ in length or first byte, which saves the call that == makes.
		if k := o.fields[i].Key; len(k) == len(key) && (len(k) == 0 || k[0] == key[0] && k == key) {
			return i
		}
	}
	return -1
}

// Get returns the value under key, and whether there is one. A nil object is empty.
func (o *Object) Get(key string) (Value, bool) {
	if o != nil {
		if i := o.find(key); i >= 0 {
			return o.fields[i].Value, true
		}
	}
	return Value{}, false
}

// Set stores v under key, growing from a, which may be nil. It panics if o is frozen.
func (o *Object) Set(a *Arena, key string, v Value) {
	o.mustBeMutable()
	if i := o.find(key); i >= 0 {
		o.fields[i].Value = v
		return
	}
	o.add(a, key, v)
}

// add appends a key that is known to be new.
func (o *Object) add(a *Arena, key string, v Value) {
	n := len(o.fields)
	if n == cap(o.fields) {
		o.grow(a, max(2*n, 2))
	}
	o.fields = o.fields[:n+1]
	o.fields[n] = Field{key, v}
	o.absent &^= keyBit(key)
	if o.extra != nil {
		o.extra.index[key] = int32(n)
	} else if n >= wideObject {
		o.reindex()
	}
}

func (o *Object) grow(a *Arena, capacity int) {
	o.fields = append(a.newFields(capacity), o.fields...)
}

func (o *Object) reindex() {
	index := make(map[string]int32, len(o.fields))
	for i := range o.fields {
		index[o.fields[i].Key] = int32(i)
	}
	o.extra = &objectExtra{index: index}
}

// Delete removes key and returns its value, if it had one. It panics if o is frozen.
func (o *Object) Delete(key string) (Value, bool) {
	o.mustBeMutable()
	i := o.find(key)
	if i < 0 {
		return Value{}, false
	}
	v, last := o.fields[i].Value, len(o.fields)-1
	if o.extra != nil {
		o.fields[i] = o.fields[last]
		o.extra.index[o.fields[i].Key] = int32(i)
		delete(o.extra.index, key)
	} else {
		copy(o.fields[i:], o.fields[i+1:])
	}
	o.fields = o.fields[:last]
	return v, true
}

func (o *Object) mustBeMutable() {
	if o.frozen() {
		panic("event: write to a frozen object")
	}
}

// copyFrom makes o a shallow, mutable copy of src.
func (o *Object) copyFrom(a *Arena, src []Field, spare int) {
	*o = Object{fields: append(a.newFields(len(src)+spare), src...)}
	if len(src) > wideObject {
		o.reindex()
	}
}
