package child

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/ruby/marshal"
)

const maxWireDepth = 1000

// decoder reads one message. Strings point into it, and symbols become strings.
type decoder struct {
	src      string
	arena    *event.Arena
	objects  []event.Value
	symbols  []string
	decimals map[string]event.Value
	err      error
}

func (d *decoder) decode(a *event.Arena, message string) (event.Value, error) {
	src, ok := strings.CutPrefix(message, marshal.Version)
	if d.src, d.arena, d.err = src, a, nil; !ok {
		d.fail("an unknown version")
	}
	v := d.value(0)
	clear(d.objects)
	clear(d.symbols)
	d.src, d.arena, d.objects, d.symbols = "", nil, d.objects[:0], d.symbols[:0]
	return v, d.err
}

var errGarbled = errors.New("ruby sent a message that cannot be read")

func (d *decoder) fail(what string) event.Value {
	if d.src = ""; d.err == nil {
		d.err = fmt.Errorf("%w: %s", errGarbled, what)
	}
	return event.Value{}
}

func (d *decoder) byte() byte {
	if d.src == "" {
		d.fail("it ends early")
		return 0
	}
	c := d.src[0]
	d.src = d.src[1:]
	return c
}

func (d *decoder) long() int {
	n, rest, ok := marshal.CutLong(d.src)
	if d.src = rest; !ok {
		d.fail("it ends early")
	}
	return n
}

// count reads a number of things, each of which takes at least size bytes.
func (d *decoder) count(size int) int {
	n := d.long()
	if n < 0 || n*size > len(d.src) {
		d.fail("a false length")
		return 0
	}
	return n
}

func (d *decoder) bytes(unit int) string {
	n := d.count(unit) * unit
	s := d.src[:n]
	d.src = d.src[n:]
	return s
}

func (d *decoder) value(depth int) event.Value {
	if depth > maxWireDepth {
		return d.fail("too much nesting")
	}
	switch tag := d.byte(); tag {
	case '0':
		return event.Value{}
	case 'T', 'F':
		return event.Bool(tag == 'T')
	case 'i':
		return event.Int(int64(d.long()))
	case ':':
		d.symbols = append(d.symbols, d.bytes(1))
		return event.String(d.symbols[len(d.symbols)-1])
	case ';':
		if i := d.long(); 0 <= i && i < len(d.symbols) {
			return event.String(d.symbols[i])
		}
	case '@':
		if i := d.long(); 0 <= i && i < len(d.objects) {
			return d.objects[i].Clone(d.arena)
		}
	case 'I':
		v := d.value(depth + 1)
		for range 2 * d.count(2) { // the encoding
			d.value(depth + 1)
		}
		return v
	default:
		number := len(d.objects)
		d.objects = append(d.objects, event.Value{})
		v := d.object(tag, depth+1)
		d.objects[number] = v
		return v
	}
	return d.fail("a false link")
}

func (d *decoder) object(tag byte, depth int) event.Value {
	switch tag {
	case '"':
		return event.String(d.bytes(1))
	case 'f':
		f, _ := strconv.ParseFloat(d.bytes(1), 64) // Ruby writes only what this reads
		return event.Float(f)
	case 'l':
		return marshal.Bignum(d.byte(), d.bytes(2))
	case '[':
		var room [8]event.Value
		items := room[:0]
		for n := d.count(1); n > 0 && d.err == nil; n-- {
			items = append(items, d.value(depth))
		}
		return d.arena.Array(items...)
	case '{':
		n := d.count(2)
		o := d.arena.Object(min(n, 64))
		for ; n > 0 && d.err == nil; n-- {
			o.Set(d.arena, d.value(depth).Text(), d.value(depth))
		}
		return o.Value()
	case 'u':
		if d.value(depth).Text() == "BigDecimal" {
			_, digits, _ := strings.Cut(d.bytes(1), ":")
			return d.decimal(digits)
		}
	case 'o':
		if d.value(depth).Text() == timestampClass && d.long() == 1 && d.value(depth).Text() == "@nanos" {
			if n := d.value(depth).BigInt(); n != nil {
				sec, nsec := n.DivMod(n, big.NewInt(1e9), new(big.Int))
				return event.Unix(sec.Int64(), nsec.Int64())
			}
		}
	}
	return d.fail("a value that no event can hold")
}

func (d *decoder) decimal(digits string) event.Value {
	if v, ok := d.decimals[digits]; ok {
		return v
	}
	_, exponent, _ := strings.Cut(digits, "e")
	if len(exponent) <= 2 {
		if r, ok := new(big.Rat).SetString(digits); ok && !strings.ContainsAny(digits, "/pPE") {
			places, _ := r.FloatPrec()
			digits = r.FloatString(max(places, 1))
		}
	}
	if v, ok := event.Decimal(digits); ok {
		return v
	}
	f, err := strconv.ParseFloat(digits, 64)
	if err != nil {
		f = math.NaN()
	}
	return event.Float(f)
}
