package marshal

import (
	"errors"
	"fmt"
	"math/big"
	"strconv"
	"strings"

	"github.com/sluice/sluice/event"
)

// ErrTooLarge is the error for a value that takes more than Decoder.MaxBytes.
var ErrTooLarge = errors.New("the value unpacks to more than limits.event_bytes")

var (
	errTooDeep   = errors.New("the value is nested deeper than limits.nesting")
	errMalformed = errors.New("the value should be in Ruby's Marshal format, but is malformed")
)

// valueBytes is what a value takes besides its text.
const valueBytes = 16

// Decoder reads what an event can hold: nil, booleans, numbers, strings, symbols, timestamps,
// arrays and hashes. It need not trust a message, and can be used for one after another.
type Decoder struct {
	// MaxBytes bounds the memory of a value with its links expanded, and MaxDepth its nesting.
	MaxBytes, MaxDepth int
	// Decimal makes the value of a BigDecimal from its digits, as event.Decimal does.
	Decimal func(digits string) (event.Value, bool)

	rest  string
	arena *event.Arena
	// symbols and objects are what links can refer to, in the order in which they began.
	symbols, objects []linkable
	size             int
	err              error
}

type linkable struct {
	value event.Value
	size  int // 0 until it is complete
}

// Decode reads a message. The strings of the result point into it.
func (d *Decoder) Decode(a *event.Arena, message string) (event.Value, error) {
	rest, ok := strings.CutPrefix(message, Version)
	if !ok {
		return event.Null(), errMalformed
	}
	d.rest, d.arena, d.size, d.err = rest, a, 0, nil
	v := d.value(d.MaxDepth)
	clear(d.objects)
	clear(d.symbols)
	d.rest, d.arena, d.objects, d.symbols = "", nil, d.objects[:0], d.symbols[:0]
	if d.err != nil {
		return event.Null(), d.err
	}
	return v, nil
}

// fail keeps the first error, and makes every later read fail.
func (d *Decoder) fail(err error) event.Value {
	if d.err == nil {
		d.err = err
	}
	d.rest = ""
	return event.Null()
}

func (d *Decoder) take(n int) (text string) {
	if n < 0 || n > len(d.rest) {
		d.fail(errMalformed)
		return "\x00"
	}
	text, d.rest = d.rest[:n], d.rest[n:]
	d.size += n
	return text
}

func (d *Decoder) long() int {
	n, rest, ok := CutLong(d.rest)
	if !ok {
		d.fail(errMalformed)
	}
	d.rest = rest
	return n
}

func (d *Decoder) text() string { return d.take(d.long()) }

// value reads one value, in which depth more levels may be nested.
func (d *Decoder) value(depth int) event.Value {
	start := d.size
	d.size += valueBytes
	if d.size > d.MaxBytes {
		return d.fail(ErrTooLarge)
	}
	if depth < 0 {
		return d.fail(errTooDeep)
	}
	tag := d.take(1)[0]
	switch tag {
	case '0':
		return event.Null()
	case 'T', 'F':
		return event.Bool(tag == 'T')
	case 'i':
		return event.Int(int64(d.long()))
	case ':':
		v := event.String(d.text())
		d.symbols = append(d.symbols, linkable{v, d.size - start})
		return v
	case ';':
		return d.link(d.symbols)
	case '@':
		return d.link(d.objects)
	case 'I': // a value and then its instance variables, such as an encoding
		v := d.value(depth - 1)
		for n := 2 * d.long(); n > 0 && d.err == nil; n-- {
			d.value(depth - 1)
		}
		return v
	}
	number := len(d.objects)
	d.objects = append(d.objects, linkable{})
	v := d.object(tag, depth-1)
	d.objects[number] = linkable{v, d.size - start}
	return v
}

func (d *Decoder) link(table []linkable) event.Value {
	i := d.long()
	if i < 0 || i >= len(table) || table[i].size == 0 {
		return d.fail(errMalformed)
	}
	d.size += table[i].size
	if d.size > d.MaxBytes {
		return d.fail(ErrTooLarge)
	}
	return table[i].value.Clone(d.arena)
}

func (d *Decoder) object(tag byte, depth int) event.Value {
	switch tag {
	case '"':
		return event.String(d.text())
	case 'f':
		f, err := strconv.ParseFloat(d.text(), 64)
		if err != nil {
			return d.fail(errMalformed)
		}
		return event.Float(f)
	case 'l':
		sign := d.take(1)[0]
		return Bignum(sign, d.take(2*d.long()))
	case '[':
		var room [8]event.Value
		items := room[:0]
		for n := d.long(); n > 0 && d.err == nil; n-- {
			items = append(items, d.value(depth))
		}
		return d.arena.Array(items...)
	case '{':
		n := d.long()
		o := d.arena.Object(min(max(n, 0), 64))
		for ; n > 0 && d.err == nil; n-- {
			key := d.value(depth).Text()
			o.Set(d.arena, key, d.value(depth))
		}
		return o.Value()
	case 'u':
		if d.value(depth).Text() != "BigDecimal" {
			break
		}
		_, digits, _ := strings.Cut(d.text(), ":")
		if v, ok := d.Decimal(digits); ok {
			return v
		}
	case 'o':
		if d.value(depth).Text() != timestampClass || d.long() != 1 || d.value(depth).Text() != "@nanos" {
			break
		}
		if n := d.value(depth).BigInt(); n != nil {
			seconds, nanos := n.DivMod(n, big.NewInt(1e9), new(big.Int))
			return event.Unix(seconds.Int64(), nanos.Int64())
		}
	}
	return d.fail(fmt.Errorf("the value holds a Ruby object (of Marshal type %q) that is not plain data", tag))
}
