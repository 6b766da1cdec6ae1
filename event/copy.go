package event

import (
	"math"
	"strings"
)

// Clone returns a copy of v, from a, that shares nothing mutable with it. Use it before storing
// an object or array in a second place.
func (v Value) Clone(a *Arena) Value {
	switch v.Kind() {
	case KindObject:
		if src := v.Object(); !src.frozen() {
			o := a.newObject()
			o.cloneFrom(a, src, 0)
			return o.Value()
		}
	case KindArray:
		if src := v.array(); !src.frozen {
			l := a.newArray(src.items, 0)
			for i, item := range l.items {
				l.items[i] = item.Clone(a)
			}
			return l.value()
		}
	}
	return v
}

func (o *Object) cloneFrom(a *Arena, src *Object, spare int) {
	o.copyFrom(a, src, spare)
	for i := range o.fields {
		if f := &o.fields[i]; f.Value.Kind() >= KindArray {
			f.Value = f.Value.Clone(a)
		}
	}
}

// Mutable returns v, or a copy of its top level if v is frozen.
func (v Value) Mutable(a *Arena) Value {
	switch v.Kind() {
	case KindObject:
		if src := v.Object(); src.frozen() {
			o := a.newObject()
			o.copyFrom(a, src, 2)
			return o.Value()
		}
	case KindArray:
		if src := v.array(); src.frozen {
			return a.newArray(src.items, 1).value()
		}
	}
	return v
}

// Detach returns a mutable deep copy of v, strings included, that keeps no batch alive.
func (v Value) Detach() Value { return v.detach(false) }

// Freeze returns a detached copy of v that any number of events and goroutines may share. An
// event copies the part that it writes to. Frozen objects remember their JSON.
func (v Value) Freeze() Value { return v.detach(true) }

func (v Value) detach(freeze bool) Value {
	switch k := v.Kind(); k {
	case KindString, KindBigInt, KindDecimal:
		return text(k, strings.Clone(v.raw()))
	case KindArray:
		l := &array{items: make([]Value, len(v.Items())), frozen: freeze}
		for i, item := range v.Items() {
			l.items[i] = item.detach(freeze)
		}
		if freeze {
			l.size = uint32(min(l.measure(), math.MaxInt32))
		}
		return l.value()
	case KindObject:
		src := v.Object()
		if freeze && src.frozen() {
			return v
		}
		o := &Object{fields: make([]Field, 0, len(src.fields))}
		for _, f := range src.fields {
			o.add(nil, strings.Clone(f.Key), hashKey(f.Key), f.Value.detach(freeze))
		}
		if freeze {
			var scratch [512]byte
			json := string(o.appendJSON(scratch[:0]))
			o.json = &json
		}
		return o.Value()
	}
	return v
}

// Equal reports whether a and b have the same kind and content. 1 and 1.0 differ, and the order
// of an object's fields does not count.
func Equal(a, b Value) bool {
	k := a.Kind()
	if k != b.Kind() {
		return false
	}
	switch k {
	case KindString, KindBigInt, KindDecimal:
		return a.raw() == b.raw()
	case KindFloat:
		return a.Float() == b.Float()
	case KindTime:
		s, _ := a.Time()
		t, _ := b.Time()
		return s.Equal(t)
	case KindArray:
		x, y := a.Items(), b.Items()
		if len(x) != len(y) {
			return false
		}
		for i := range x {
			if !Equal(x[i], y[i]) {
				return false
			}
		}
		return true
	case KindObject:
		x, y := a.Object(), b.Object()
		if x.Len() != y.Len() {
			return false
		}
		for _, f := range x.fields {
			if other, ok := y.Get(f.Key); !ok || !Equal(f.Value, other) {
				return false
			}
		}
		return true
	}
	return a.n == b.n
}

// size estimates the bytes that v keeps alive, besides the Value itself.
func (v Value) size() int {
	switch v.Kind() {
	case KindString, KindBigInt, KindDecimal:
		return int(v.n & lenMask)
	case KindArray:
		if l := v.array(); l.frozen {
			return int(l.size)
		}
		return v.array().measure()
	case KindObject:
		if o := v.Object(); o.frozen() {
			return len(*o.json)
		}
		return v.Object().size()
	}
	return 0
}

func (l *array) measure() int {
	n := 32 + 16*len(l.items)
	for _, item := range l.items {
		n += item.size()
	}
	return n
}

func (o *Object) size() int {
	n := 32 + 32*len(o.fields)
	for i := range o.fields {
		f := &o.fields[i]
		n += len(f.Key)
		if f.Value.Kind() == KindString { // most are, and this saves the call
			n += int(f.Value.n & lenMask)
		} else {
			n += f.Value.size()
		}
	}
	return n
}
