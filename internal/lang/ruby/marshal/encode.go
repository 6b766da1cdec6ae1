package marshal

import (
	"math/big"
	"slices"

	"github.com/sluice/sluice/event"
)

const timestampClass = "LogStash::Timestamp"

// Dump returns v as plain data, which any Ruby can load. A decimal becomes a float, and a
// timestamp text.
func Dump(v event.Value) []byte {
	e := Encoder{plain: true}
	e.Reset("")
	e.Value(v)
	return e.Bytes
}

// Encoder writes one message at a time, each after a Reset.
type Encoder struct {
	// Bytes is the message so far.
	Bytes []byte
	// Decimals, if not nil, gains each decimal that is written, under its digits. Ruby forgets how
	// one was spelled.
	Decimals map[string]event.Value

	plain   bool
	objects int // links number the objects in the order in which they start
	symbols []string
	keys    map[string]int
}

// Reset starts a message behind prefix.
func (e *Encoder) Reset(prefix string) {
	if e.keys == nil {
		e.keys = map[string]int{}
	}
	clear(e.keys)
	if cap(e.Bytes) > 4<<20 {
		e.Bytes = nil
	}
	e.Bytes = append(append(e.Bytes[:0], prefix...), Version...)
	e.objects, e.symbols = 0, e.symbols[:0]
}

func (e *Encoder) tag(tag byte) { e.Bytes = append(e.Bytes, tag) }

func (e *Encoder) long(n int) { e.Bytes = AppendLong(e.Bytes, n) }

func (e *Encoder) text(s string) { e.Bytes = append(AppendLong(e.Bytes, len(s)), s...) }

// object starts something that a link can refer to.
func (e *Encoder) object(tag byte) {
	e.objects++
	e.tag(tag)
}

func (e *Encoder) symbol(name string) {
	if i := slices.Index(e.symbols, name); i >= 0 {
		e.tag(';')
		e.long(i)
		return
	}
	e.symbols = append(e.symbols, name)
	e.tag(':')
	e.text(name)
}

func (e *Encoder) string(s string) {
	e.tag('I')
	e.object('"')
	e.text(s)
	e.long(1)
	e.symbol("E") // the encoding is UTF-8
	e.tag('T')
}

// Array starts an array. n values must follow.
func (e *Encoder) Array(n int) {
	e.object('[')
	e.long(n)
}

// Hash starts a hash. n Fields must follow.
func (e *Encoder) Hash(n int) {
	e.object('{')
	e.long(n)
}

// Instance starts an object with one instance variable, whose value must follow.
func (e *Encoder) Instance(class, variable string) {
	e.object('o')
	e.symbol(class)
	e.long(1)
	e.symbol(variable)
}

// Fields writes keys and values of a Hash. A key that was written before becomes a link.
func (e *Encoder) Fields(fields []event.Field) {
	for _, f := range fields {
		if number, ok := e.keys[f.Key]; ok {
			e.tag('@')
			e.long(number)
		} else {
			e.keys[f.Key] = e.objects
			e.string(f.Key)
		}
		e.Value(f.Value)
	}
}

// Value writes v.
func (e *Encoder) Value(v event.Value) {
	kind := v.Kind()
	switch {
	case kind == event.KindString, kind == event.KindTime && e.plain:
		e.string(v.Text())
	case kind == event.KindNull:
		e.tag('0')
	case kind == event.KindBool && v.Bool():
		e.tag('T')
	case kind == event.KindBool:
		e.tag('F')
	case kind == event.KindInt, kind == event.KindBigInt:
		var isBignum bool
		e.Bytes, isBignum = AppendInteger(e.Bytes, v)
		if isBignum {
			e.objects++
		}
	case kind == event.KindFloat, kind == event.KindDecimal && e.plain:
		e.objects++
		e.Bytes = AppendFloat(e.Bytes, v.Float())
	case kind == event.KindDecimal:
		if e.Decimals != nil {
			e.Decimals[v.Text()] = v
		}
		e.object('u')
		e.symbol("BigDecimal")
		e.text("0:" + v.Text())
	case kind == event.KindTime:
		t, _ := v.Time()
		nanos := new(big.Int).Mul(big.NewInt(t.Unix()), big.NewInt(1e9))
		nanos.Add(nanos, big.NewInt(int64(t.Nanosecond())))
		e.Instance(timestampClass, "@nanos")
		e.Value(event.BigInt(nanos))
	case kind == event.KindArray:
		e.Array(len(v.Items()))
		for _, item := range v.Items() {
			e.Value(item)
		}
	case kind == event.KindObject:
		e.Hash(v.Object().Len())
		e.Fields(v.Object().Fields())
	}
}
