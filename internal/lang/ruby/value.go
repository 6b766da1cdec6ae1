package ruby

import "github.com/sluice/sluice/event"

// Value is a Ruby value. Go's nil is Ruby's.
type Value interface{ kind() kind }

// kind is the built-in class of a value, and its place in the table of a selector.
type kind uint8

const (
	kindObject kind = iota // an instance of a class that code has defined, or an exception
	kindClass
	kindNil
	kindTrue
	kindFalse
	kindInteger
	kindFloat
	kindRational
	kindDecimal
	kindString
	kindSymbol
	kindArray
	kindHash
	kindSet
	kindRange
	kindRegexp
	kindMatch
	kindProc
	kindEnumerator
	kindTime
	kindDate
	kindDateTime
	kindTimestamp
	kindEvent
	kindEncoding
	kindIPAddr
	kindURI
	kindAddressable
	kindDigest
	kindLogger
	kindStream
	kinds
)

// The values that never change.
type (
	// Bool is true or false.
	Bool bool
	// Int is an Integer that fits in 64 bits. Any other is a *BigInt.
	Int int64
	// Float is a Float.
	Float float64
	// Symbol is a Symbol.
	Symbol string
)

func (b Bool) kind() kind {
	if b {
		return kindTrue
	}
	return kindFalse
}

func (Int) kind() kind    { return kindInteger }
func (Float) kind() kind  { return kindFloat }
func (Symbol) kind() kind { return kindSymbol }

func kindOf(v Value) kind {
	if v == nil {
		return kindNil
	}
	return v.kind()
}

func truthy(v Value) bool {
	b, isBool := v.(Bool)
	return v != nil && (!isBool || bool(b))
}

// header starts every value that can change. Call Machine.change before changing one.
type header struct {
	frozen bool
	shared bool // other workers may be reading it
}

func (h *header) head() *header { return h }

type mutable interface {
	Value
	head() *header
}

func classOf(v Value) *Class {
	switch v := v.(type) {
	case *Object:
		return v.class
	case *URI:
		return v.class()
	case *Class:
		if v.module {
			return lib.module
		}
	}
	return lib.byKind[kindOf(v)]
}

// describe names a value as Ruby's messages about types do.
func describe(v Value) string {
	switch kindOf(v) {
	case kindNil:
		return "nil"
	case kindTrue:
		return "true"
	case kindFalse:
		return "false"
	}
	return classOf(v).name
}

func wrongType(v Value, wanted string) Value {
	return raise("TypeError", "no implicit conversion of %s into %s", describe(v), wanted)
}

// as is Ruby's implicit conversion of an argument to one of the built-in classes.
func as[T Value](v Value) T {
	t, ok := v.(T)
	if !ok {
		wrongType(v, lib.byKind[t.kind()].name)
	}
	return t
}

// toString is the implicit conversion of an argument to a string.
func toString(v Value) string { return as[*String](v).text }

// toName takes a symbol or a string.
func toName(v Value) string {
	if s, ok := v.(Symbol); ok {
		return string(s)
	}
	return toString(v)
}

// toInt is the implicit conversion of an argument to a machine integer.
func toInt(v Value) int {
	if i, ok := v.(Int); ok {
		return int(i)
	}
	if v == nil {
		raise("TypeError", "no implicit conversion from nil to integer")
	}
	if !isNumber(v) {
		wrongType(v, "Integer")
	}
	i, ok := truncate(v).(Int)
	if !ok {
		raise("RangeError", "bignum too big to convert into `long'")
	}
	return int(i)
}

// toSize is toInt for a count of elements.
func toSize(v Value) int {
	n := toInt(v)
	if n < 0 {
		raise("ArgumentError", "negative array size")
	}
	return n
}

// integerOf returns the Integer that an event's value holds.
func integerOf(v event.Value) Value {
	if i, ok := v.Int(); ok {
		return Int(i)
	}
	return bigValue(v.BigInt())
}
