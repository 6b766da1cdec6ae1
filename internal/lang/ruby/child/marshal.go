package child

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/event"
)

// The wire format is Ruby's Marshal 4.8, which Ruby reads and writes in C and which keeps every
// type. It never reaches the disk from here.

const (
	marshalVersion = "\x04\x08"
	timestampClass = "LogStash::Timestamp"
	maxWireDepth   = 1000
)

// encoder writes one message. Objects are numbered in the order in which they start.
type encoder struct {
	b       []byte
	objects int
	symbols []string
	keys    map[string]int
	// decimals maps the digits of each decimal sent to its spelling, which Ruby forgets.
	decimals map[string]event.Value
}

func (e *encoder) reset(prefix string) {
	if e.keys == nil {
		e.keys, e.decimals = map[string]int{}, map[string]event.Value{}
	}
	if clear(e.keys); cap(e.b) > 4<<20 {
		e.b = nil
	}
	e.b, e.objects, e.symbols = append(append(e.b[:0], prefix...), marshalVersion...), 0, e.symbols[:0]
}

func (e *encoder) long(tag byte, n int) {
	if tag != 0 {
		e.b = append(e.b, tag)
	}
	switch {
	case n == 0:
		e.b = append(e.b, 0)
	case 0 < n && n < 123:
		e.b = append(e.b, byte(n+5))
	case n > 0:
		e.b = append(e.b, 4, byte(n), byte(n>>8), byte(n>>16), byte(n>>24))
	default:
		e.b = append(e.b, 0xfc, byte(n), byte(n>>8), byte(n>>16), byte(n>>24))
	}
}

func (e *encoder) bytes(tag byte, s string) {
	e.long(tag, len(s))
	e.b = append(e.b, s...)
}

func (e *encoder) symbol(name string) {
	if i := slices.Index(e.symbols, name); i >= 0 {
		e.long(';', i)
		return
	}
	e.symbols = append(e.symbols, name)
	e.bytes(':', name)
}

// open starts an array or a hash.
func (e *encoder) open(tag byte, n int) {
	e.objects++
	e.long(tag, n)
}

// instance starts an object with one instance variable.
func (e *encoder) instance(class, variable string) {
	e.objects++
	e.b = append(e.b, 'o')
	e.symbol(class)
	e.long(0, 1)
	e.symbol(variable)
}

func (e *encoder) string(s string) {
	e.objects++
	e.b = append(e.b, 'I')
	e.bytes('"', s)
	e.long(0, 1)
	e.symbol("E")
	e.b = append(e.b, 'T')
}

func (e *encoder) fields(fields []event.Field) {
	for _, f := range fields {
		if number, ok := e.keys[f.Key]; ok {
			e.long('@', number)
		} else {
			e.keys[f.Key] = e.objects
			e.string(f.Key)
		}
		e.value(f.Value)
	}
}

// event writes an Event with the wanted top-level fields, or with all if wanted is nil.
func (e *encoder) event(ev *event.Event, wanted []string) {
	var room [16]event.Field
	all, some := ev.Root().Fields(), room[:0]
	for _, key := range wanted {
		if v, ok := ev.Root().Get(key); ok {
			some = append(some, event.Field{Key: key, Value: v})
		}
	}
	if ev.Metadata().Len() > 0 && (wanted == nil || slices.Contains(wanted, event.MetadataKey)) {
		some = append(some, event.Field{Key: event.MetadataKey, Value: ev.Metadata().Value()})
	}
	if wanted != nil {
		all = nil
	}
	e.instance("LogStash::Event", "@data")
	e.open('{', len(all)+len(some))
	e.fields(all)
	e.fields(some)
}

func (e *encoder) integer(n *big.Int) {
	e.objects++
	digits := n.Bytes()
	if slices.Reverse(digits); len(digits)%2 == 1 {
		digits = append(digits, 0)
	}
	e.b = append(e.b, 'l', "-++"[n.Sign()+1])
	e.long(0, len(digits)/2)
	e.b = append(e.b, digits...)
}

func (e *encoder) value(v event.Value) {
	switch v.Kind() {
	case event.KindNull:
		e.b = append(e.b, '0')
	case event.KindBool:
		if e.b = append(e.b, 'F'); v.Bool() {
			e.b[len(e.b)-1] = 'T'
		}
	case event.KindString:
		e.string(v.Text())
	case event.KindInt, event.KindBigInt:
		if n, ok := v.Int(); ok && -1<<30 <= n && n < 1<<30 {
			e.long('i', int(n))
		} else {
			e.integer(v.BigInt())
		}
	case event.KindFloat:
		e.objects++
		e.bytes('f', strings.ToLower(strings.TrimPrefix(strconv.FormatFloat(v.Float(), 'g', -1, 64), "+")))
	case event.KindDecimal:
		e.objects++
		e.b, e.decimals[v.Text()] = append(e.b, 'u'), v
		e.symbol("BigDecimal")
		e.bytes(0, "0:"+v.Text())
	case event.KindTime:
		t, _ := v.Time()
		e.instance(timestampClass, "@nanos")
		n := big.NewInt(t.Unix())
		e.value(event.BigInt(n.Add(n.Mul(n, big.NewInt(1e9)), big.NewInt(int64(t.Nanosecond())))))
	case event.KindArray:
		e.open('[', len(v.Items()))
		for _, item := range v.Items() {
			e.value(item)
		}
	case event.KindObject:
		e.open('{', v.Object().Len())
		e.fields(v.Object().Fields())
	}
}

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
	src, ok := strings.CutPrefix(message, marshalVersion)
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
	switch c := int(int8(d.byte())); {
	case c > 4:
		return c - 5
	case c < -4:
		return c + 5
	default:
		n := 0
		for i := range max(c, -c) {
			n |= int(d.byte()) << (8 * i)
		}
		if c < 0 {
			n -= 1 << (8 * -c)
		}
		return n
	}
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
		negative, digits := d.byte() == '-', []byte(d.bytes(2))
		slices.Reverse(digits)
		n := new(big.Int).SetBytes(digits)
		if negative {
			n.Neg(n)
		}
		return event.BigInt(n)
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
