package ruby

import (
	"encoding/binary"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/ruby/marshal"
)

// Marshal here knows the values of the core classes, Set and Time, and writes Logstash's classes as
// the real Ruby's classes of those names do. A value that is in two places is written twice.

type dumper struct {
	*Machine
	out []byte
}

func (m *Machine) dump(v Value) string {
	d := dumper{m, []byte(marshal.Version)}
	d.value(v, 0)
	m.charge(len(d.out), 1)
	return string(d.out)
}

func (d *dumper) tagged(tag byte, n int) { d.out = marshal.AppendLong(append(d.out, tag), n) }

func (d *dumper) bytes(text string) { d.out = append(marshal.AppendLong(d.out, len(text)), text...) }

// named writes a tag, if there is one, and a symbol.
func (d *dumper) named(tag, name string) {
	d.out = append(append(d.out, tag...), ':')
	d.bytes(name)
}

func (d *dumper) variables(depth int, vs ...variable) {
	d.out = marshal.AppendLong(d.out, len(vs))
	for _, v := range vs {
		d.named("", v.name)
		d.value(v.value, depth+1)
	}
}

func (d *dumper) value(v Value, depth int) {
	d.descend(depth)
	d.fits(d.out)
	switch v := v.(type) {
	case nil, Bool:
		d.out = append(d.out, "0TF"[kindOf(v)-kindNil])
	case Int, *BigInt:
		d.out, _ = marshal.AppendInteger(d.out, d.store(v, noLink, 0))
	case Float:
		d.out = marshal.AppendFloat(d.out, float64(v))
	case Symbol:
		d.named("", string(v))
	case *String:
		d.string(v)
	case *Array:
		d.tagged('[', len(v.items))
		for _, item := range v.items {
			d.value(item, depth+1)
		}
	case *Hash:
		d.hash(v, depth)
	case *Set:
		d.named("o", "Set")
		members := v.members.copy(d.Machine)
		members.fallback = Bool(false)
		d.variables(depth, variable{"@hash", members})
	case *Range:
		d.named("o", "Range")
		d.variables(depth, variable{"excl", Bool(v.exclusive)}, variable{"begin", v.first}, variable{"end", v.last})
	case *Timestamp:
		d.named("o", "LogStash::Timestamp")
		d.variables(depth, variable{"@nanos", truncate(d.arithmetic('*', &Rational{exactSeconds(v.Time)}, Int(1e9)))})
	case *Event:
		d.named("o", "LogStash::Event")
		d.variables(depth, variable{"@data", d.send(v, "to_hash_with_metadata")})
	case *Decimal:
		d.named("u", "BigDecimal")
		d.bytes("0:" + d.toText(v))
	case *Rational:
		d.named("U", "Rational")
		d.value(d.arrayOf(bigValue(v.rat.Num()), bigValue(v.rat.Denom())), depth+1)
	case *Time:
		d.time(v)
	default:
		raise("TypeError", "no _dump_data is defined for class %s", classOf(v).name)
	}
}

func (d *dumper) string(s *String) {
	if s.encoding != binaryText {
		d.out = append(d.out, 'I')
	}
	d.out = append(d.out, '"')
	d.bytes(s.text)
	switch s.encoding {
	case binaryText:
	case utf8Text, asciiText:
		d.variables(0, variable{"E", Bool(s.encoding == utf8Text)})
	default:
		d.variables(0, variable{"encoding", d.Machine.bytes([]byte(s.encoding.String()))})
	}
}

func (d *dumper) hash(h *Hash, depth int) {
	switch {
	case h.compute != nil:
		raise("TypeError", "can't dump hash with default proc")
	case h.fallback != nil:
		d.tagged('}', h.size)
	default:
		d.tagged('{', h.size)
	}
	for key, value := range h.all {
		d.value(key, depth+1)
		d.value(value, depth+1)
	}
	if h.fallback != nil {
		d.value(h.fallback, depth+1)
	}
}

// time packs the date and the time in UTC into two words, as Ruby does.
func (d *dumper) time(t *Time) {
	u := t.UTC()
	if u.Year() < 1900 || u.Year() > 1900+0xffff {
		raise("ArgumentError", "year too big to marshal: %d", u.Year())
	}
	date := 1<<31 | (u.Year()-1900)<<14 | (int(u.Month())-1)<<10 | u.Day()<<5 | u.Hour()
	vs := []variable{{"nano_num", Int(u.Nanosecond() % 1000)}, {"nano_den", Int(1)}}
	if _, offset := t.Zone(); t.utc {
		date |= 1 << 30
	} else {
		vs = append(vs, variable{"offset", Int(offset)})
	}
	words := binary.LittleEndian.AppendUint32(nil, uint32(date))
	words = binary.LittleEndian.AppendUint32(words, uint32(u.Minute()<<26|u.Second()<<20|u.Nanosecond()/1000))
	d.named("Iu", "Time")
	d.bytes(string(words))
	d.variables(0, vs...)
}

type undumper struct {
	*Machine
	rest             string
	symbols, objects []Value
}

func (m *Machine) undump(data string) Value {
	rest, ok := strings.CutPrefix(data, marshal.Version)
	if !ok {
		raise("TypeError", "incompatible marshal file format (can't be read)")
	}
	return (&undumper{Machine: m, rest: rest}).value(0)
}

func (u *undumper) take(n int) string {
	if n < 0 || n > len(u.rest) {
		raise("ArgumentError", "marshal data too short")
	}
	taken := u.rest[:n]
	u.rest = u.rest[n:]
	return taken
}

func (u *undumper) long() int {
	n, rest, ok := marshal.CutLong(u.rest)
	if !ok {
		u.take(-1)
	}
	u.rest = rest
	return n
}

func (u *undumper) bytes() string { return strings.Clone(u.take(u.long())) }

func (u *undumper) variables(depth int) (vs variables) {
	for range u.long() {
		vs = append(vs, variable{toName(u.value(depth + 1)), u.value(depth + 1)})
	}
	return vs
}

func (u *undumper) value(depth int) Value {
	u.descend(depth)
	tag := u.take(1)[0]
	switch tag {
	case '0':
		return nil
	case 'T', 'F':
		return Bool(tag == 'T')
	case 'i':
		return Int(u.long())
	case ':':
		u.symbols = append(u.symbols, Symbol(u.bytes()))
		return u.symbols[len(u.symbols)-1]
	case ';':
		return (&Array{items: u.symbols}).at(u.long())
	case '@':
		return (&Array{items: u.objects}).at(u.long())
	case 'I':
		if strings.HasPrefix(u.rest, "u") { // such an object is numbered after its variables
			u.take(1)
			return u.custom(toName(u.value(depth+1)), u.bytes(), u.variables(depth))
		}
		v := u.value(depth + 1)
		vs := u.variables(depth)
		if s, ok := v.(*String); ok {
			s.encoding = encodingIn(vs)
		}
		return v
	case 'u':
		return u.custom(toName(u.value(depth+1)), u.bytes(), nil)
	}
	place := len(u.objects)
	u.objects = append(u.objects, nil)
	v := u.object(tag, depth)
	u.objects[place] = v
	return v
}

func encodingIn(vs variables) Encoding {
	if name := vs.get("encoding"); name != nil {
		return toEncoding(name)
	}
	if vs.get("E") == Bool(false) {
		return asciiText
	}
	return utf8Text
}

func (u *undumper) object(tag byte, depth int) Value {
	switch tag {
	case '"':
		return u.Machine.bytes([]byte(u.take(u.long())))
	case 'f':
		x, _ := strconv.ParseFloat(u.bytes(), 64) // Go reads inf and nan too
		return Float(x)
	case 'l':
		return integerOf(marshal.Bignum(u.take(1)[0], u.take(2*u.long())))
	case '[':
		a := u.arrayOf()
		for range u.long() {
			a.push(u.Machine, u.value(depth+1))
		}
		return a
	case '{', '}':
		h := u.newHash(0)
		for range u.long() {
			h.set(u.Machine, u.value(depth+1), u.value(depth+1))
		}
		if tag == '}' {
			h.fallback = u.value(depth + 1)
		}
		return h
	case 'U':
		if class := toName(u.value(depth + 1)); class != "Rational" {
			return raise("ArgumentError", "undefined class/module %s", class)
		}
		above, below := toPair(u.value(depth + 1))
		return &Rational{ratArithmetic('/', toRat(above), toRat(below))}
	case 'o':
		return u.instance(toName(u.value(depth+1)), u.variables(depth))
	}
	return raise("ArgumentError", "dump format error (0x%x)", tag)
}

func (u *undumper) instance(class string, vs variables) Value {
	switch class {
	case "Set":
		return u.newSet(as[*Hash](vs.get("@hash")).keys())
	case "LogStash::Event":
		return u.newEvent(as[*Hash](vs.get("@data")))
	case "Range":
		return u.newRange(vs.get("begin"), vs.get("end"), truthy(vs.get("excl")))
	case "LogStash::Timestamp":
		return &Timestamp{addSeconds(time.Unix(0, 0).UTC(), ratArithmetic('/', toRat(vs.get("@nanos")), big.NewRat(1e9, 1)))}
	}
	return raise("ArgumentError", "undefined class/module %s", class)
}

// custom reads an object that has written its own bytes.
func (u *undumper) custom(class, data string, vs variables) (v Value) {
	_, digits, _ := strings.Cut(data, ":")
	_, wellFormed := event.Decimal(digits)
	switch {
	case class == "BigDecimal" && wellFormed:
		v = newDecimal(parseRat(digits))
	case class == "Time" && len(data) == 8:
		v = timeFromWords(int(binary.LittleEndian.Uint32([]byte(data))), int(binary.LittleEndian.Uint32([]byte(data[4:]))), vs)
	default:
		raise("ArgumentError", "undefined class/module %s", class)
	}
	u.objects = append(u.objects, v)
	return v
}

func timeFromWords(date, clock int, vs variables) *Time {
	nanos := clock & 0xfffff * 1000
	if vs.get("nano_num") != nil {
		nanos += toInt(&Rational{ratArithmetic('/', toRat(vs.get("nano_num")), toRat(vs.get("nano_den")))})
	}
	t := time.Date(1900+date>>14&0xffff, time.Month(1+date>>10&15), date>>5&31, date&31, clock>>26, clock>>20&63, nanos, time.UTC)
	if date>>30&1 == 1 {
		return &Time{Time: t, utc: true}
	}
	_, local := t.Local().Zone()
	if offset, ok := vs.get("offset").(Int); ok && int(offset) != local {
		return &Time{Time: t.In(time.FixedZone("", int(offset)))}
	}
	return &Time{Time: t.Local()}
}

func defineMarshal() {
	d := module("Marshal")
	d.static("dump", 1, 1, func(c call) Value { return c.like(&String{encoding: binaryText}, c.dump(c.args[0])) })
	d.static("load", 1, 1, func(c call) Value { return c.undump(toString(c.args[0])) })
}
