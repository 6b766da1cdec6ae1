// Package event is the data that flows through a pipeline: values, field paths, events, their
// acknowledgements, and their JSON form.
//
// Strings are immutable and usually point into the buffer that an input read. Objects and
// arrays come from the slabs of an Arena, which the garbage collector owns. Whatever outlives its
// batch (a cache, an aggregate) must Detach or Freeze what it keeps, or it pins the whole batch.
// Memory is reused only where every plugin has promised, by the trait Forgets, to keep nothing.
//
// An event belongs to one goroutine at a time. Once it is handed to an output it is read-only,
// and reading never writes, so any number of goroutines may read it.
package event

import (
	"math"
	"math/big"
	"time"
	"unsafe"
)

// Kind is the type of a Value.
type Kind uint8

// The kinds of value. BigInt holds integers beyond 64 bits, and Decimal a number that keeps
// every digit it was written with, as Java's BigDecimal does.
const (
	KindNull Kind = iota
	KindBool
	KindInt
	KindFloat
	KindTime
	KindString
	KindBigInt
	KindDecimal
	KindArray
	KindObject
)

var kindNames = [...]string{"null", "boolean", "integer", "float", "timestamp", "string", "integer", "decimal", "array", "object"}

// String names the kind for messages.
func (k Kind) String() string { return kindNames[k] }

// Value is one field value, in two words. The zero Value is null.
//
// A scalar that needs all 64 bits of n is marked by p pointing into scalarTags. Every other kind
// keeps its Kind in the top byte of n, and its length, if it has one, in the rest.
type Value struct {
	_ [0]func() // == would compare addresses; use Equal
	p unsafe.Pointer
	n uint64
}

var scalarTags [KindTime + 1]byte

const (
	kindShift = 56
	lenMask   = 1<<kindShift - 1
)

type array struct {
	items  []Value
	frozen bool
	size   uint32 // of a frozen array, which many events may share
}

func scalar(k Kind, n uint64) Value { return Value{p: unsafe.Pointer(&scalarTags[k]), n: n} }

func text(k Kind, s string) Value {
	return Value{p: unsafe.Pointer(unsafe.StringData(s)), n: uint64(k)<<kindShift | uint64(len(s))}
}

// Null returns the null value.
func Null() Value { return Value{} }

// Bool returns b as a value.
func Bool(b bool) Value {
	if b {
		return scalar(KindBool, 1)
	}
	return scalar(KindBool, 0)
}

// Int returns i as a value.
func Int(i int64) Value { return scalar(KindInt, uint64(i)) }

// Float returns f as a value.
func Float(f float64) Value { return scalar(KindFloat, math.Float64bits(f)) }

// String returns s as a value, without copying it.
func String(s string) Value { return text(KindString, s) }

// BigInt returns i as a value, of KindInt if it fits.
func BigInt(i *big.Int) Value {
	if i.IsInt64() {
		return Int(i.Int64())
	}
	return text(KindBigInt, i.String())
}

// Time returns the instant t as a value.
func Time(t time.Time) Value { return Unix(t.Unix(), int64(t.Nanosecond())) }

// Unix returns the instant sec seconds and nsec nanoseconds (0 to 999,999,999) after 1970.
func Unix(sec, nsec int64) Value {
	const reach = math.MaxInt64/int64(time.Second) - 1
	if -reach < sec && sec < reach {
		return scalar(KindTime, uint64(sec*1e9+nsec))
	}
	far := time.Unix(sec, nsec).UTC()
	return Value{p: unsafe.Pointer(&far), n: uint64(KindTime) << kindShift}
}

// Array returns an array that takes ownership of items.
func Array(items ...Value) Value { return (&array{items: items}).value() }

// Strings returns an array of the given strings.
func Strings(items ...string) Value {
	values := make([]Value, len(items))
	for i, s := range items {
		values[i] = String(s)
	}
	return Array(values...)
}

func (l *array) value() Value {
	return Value{p: unsafe.Pointer(l), n: uint64(KindArray) << kindShift}
}

// Value returns the object as a value, without copying it.
func (o *Object) Value() Value {
	return Value{p: unsafe.Pointer(o), n: uint64(KindObject) << kindShift}
}

// Kind returns the type of v.
func (v Value) Kind() Kind {
	if tag := uintptr(v.p) - uintptr(unsafe.Pointer(&scalarTags)); tag < uintptr(len(scalarTags)) {
		return Kind(tag)
	}
	return Kind(v.n >> kindShift)
}

// IsNull reports whether v is null.
func (v Value) IsNull() bool { return v.p == nil && v.n == 0 }

// IsNumber reports whether v is a number of any kind.
func (v Value) IsNumber() bool {
	k := v.Kind()
	return k == KindInt || k == KindFloat || k == KindBigInt || k == KindDecimal
}

// Bool reports whether v is the boolean true.
func (v Value) Bool() bool { return v.p == unsafe.Pointer(&scalarTags[KindBool]) && v.n != 0 }

// Int returns the integer in v, and whether v is of KindInt.
func (v Value) Int() (int64, bool) {
	if v.p != unsafe.Pointer(&scalarTags[KindInt]) {
		return 0, false
	}
	return int64(v.n), true
}

// Str returns the string in v, and whether v is a string.
func (v Value) Str() (string, bool) {
	if v.Kind() != KindString {
		return "", false
	}
	return v.raw(), true
}

// raw returns the text of a string, big integer or decimal.
func (v Value) raw() string { return unsafe.String((*byte)(v.p), int(v.n&lenMask)) }

// Time returns the instant in v, in UTC, and whether v is a timestamp.
func (v Value) Time() (time.Time, bool) {
	switch {
	case v.p == unsafe.Pointer(&scalarTags[KindTime]):
		return time.Unix(0, int64(v.n)).UTC(), true
	case v.Kind() == KindTime:
		return *(*time.Time)(v.p), true
	}
	return time.Time{}, false
}

// Items returns the elements of an array, or nil for any other kind. Do not write to them.
func (v Value) Items() []Value {
	if v.Kind() != KindArray {
		return nil
	}
	return v.array().items
}

func (v Value) array() *array { return (*array)(v.p) }

// Object returns the object in v, or nil for any other kind. It may be frozen: write to it only
// if it came from Arena.Object or Value.Mutable.
func (v Value) Object() *Object {
	if v.Kind() != KindObject {
		return nil
	}
	return (*Object)(v.p)
}
