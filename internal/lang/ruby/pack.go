package ruby

import (
	"encoding/base64"
	"math"
	"math/big"
	"slices"
	"strings"
	"unicode/utf8"
)

const packLetters = "aAZBbHhCcSsLlQqIiNnVvUmxGgEeDdFf"

// packItem is one directive of pack or unpack.
type packItem struct {
	letter    byte
	count     int
	all       bool
	size      int // of a number, or 0
	bigEndian bool
}

func (m *Machine) packItems(format string) (items []packItem) {
	for rest := strings.Join(strings.Fields(m.scan(format)), ""); rest != ""; {
		item := packItem{letter: rest[0], count: 1, bigEndian: strings.IndexByte("NnGg", rest[0]) >= 0}
		if strings.IndexByte(packLetters, item.letter) < 0 {
			raise("ArgumentError", "unknown pack directive '%c' in '%s'", item.letter, format)
		}
		for i, letters := range []string{"Cc", "Ssnv", "LlIiNVgeFf", "QqGEDd"} {
			if strings.IndexByte(letters, item.letter) >= 0 {
				item.size = 1 << i
			}
		}
		for rest = rest[1:]; rest != "" && strings.IndexByte("<>!_", rest[0]) >= 0; rest = rest[1:] {
			item.bigEndian = item.bigEndian || rest[0] == '>'
			if item.letter|0x20 == 'l' && (rest[0] == '!' || rest[0] == '_') {
				item.size = 8
			}
		}
		rest, item.all = strings.CutPrefix(rest, "*")
		if rest != "" && digitValue(rest[0]) < 10 {
			f := formatter{rest: rest}
			item.count = f.number()
			rest = f.rest
		}
		items = append(items, item)
	}
	return items
}

func (p packItem) isFloat() bool { return strings.IndexByte("gedf", p.letter|0x20) >= 0 }

// bits returns the size of a digit of B or H, and the shift of the ith.
func (p packItem) bits(i int) (size, shift int) {
	size = 1
	if p.letter|0x20 == 'h' {
		size = 4
	}
	shift = i * size % 8
	if p.letter < 'a' {
		shift = 8 - size - shift
	}
	return size, shift
}

func (p packItem) appendNumber(dst []byte, v Value) []byte {
	var n uint64
	i, small := v.(Int)
	switch {
	case p.letter == 'U':
		return utf8.AppendRune(dst, rune(toInt(v)))
	case p.isFloat() && p.size == 4:
		n = uint64(math.Float32bits(float32(toFloat(v))))
	case p.isFloat():
		n = math.Float64bits(toFloat(v))
	case small:
		n = uint64(i)
	case kindOf(v) == kindInteger:
		n = new(big.Int).And(toBig(v), new(big.Int).SetUint64(math.MaxUint64)).Uint64()
	default:
		n = uint64(toInt(v))
	}
	for i := range p.size {
		dst = append(dst, byte(n>>(8*i)))
	}
	if p.bigEndian {
		slices.Reverse(dst[len(dst)-p.size:])
	}
	return dst
}

func (p packItem) appendText(dst []byte, text string) []byte {
	if p.all {
		p.count = len(text)
	}
	switch p.letter {
	case 'm':
		if p.count == 0 {
			return base64.StdEncoding.AppendEncode(dst, []byte(text))
		}
		return appendBase64Lines(dst, text)
	case 'a', 'A', 'Z':
		filler := "\x00"
		if p.letter == 'A' {
			filler = " "
		} else if p.letter == 'Z' && p.all {
			p.count++
		}
		dst = append(dst, text[:min(p.count, len(text))]...)
		return append(dst, strings.Repeat(filler, max(p.count-len(text), 0))...)
	}
	for i := range p.count {
		size, shift := p.bits(i)
		if i*size%8 == 0 {
			dst = append(dst, 0)
		}
		if i < len(text) {
			digit := text[i]
			if size == 4 && digit|0x20-'a' < 26 {
				digit += 9
			}
			dst[len(dst)-1] |= digit & (1<<size - 1) << shift
		}
	}
	return dst
}

func pack(c call, a *Array) Value {
	items, values := c.packItems(toString(c.args[0])), a.items
	next := func() Value {
		if len(values) == 0 {
			raise("ArgumentError", "too few arguments")
		}
		v := values[0]
		values = values[1:]
		return v
	}
	var out []byte
	for _, item := range items {
		c.charge(item.count, 1)
		switch {
		case item.letter == 'x' && item.all:
		case item.letter == 'x':
			out = append(out, make([]byte, item.count)...)
		case item.size == 0 && item.letter != 'U':
			out = item.appendText(out, call{args: []Value{next()}}.textArg(0, ""))
		default:
			if item.all {
				item.count = len(values)
			}
			for range item.count {
				out = item.appendNumber(out, next())
			}
		}
		c.fits(out)
	}
	s := c.bytes(out)
	if len(items) > 0 && items[0].letter == 'U' {
		s.encoding = utf8Text
	}
	return s
}

func (p packItem) number(data string) Value {
	var n uint64
	for i := range p.size {
		shift := i
		if p.bigEndian {
			shift = p.size - 1 - i
		}
		n |= uint64(data[i]) << (8 * shift)
	}
	spare := 64 - 8*p.size
	switch {
	case p.isFloat() && p.size == 4:
		return Float(math.Float32frombits(uint32(n)))
	case p.isFloat():
		return Float(math.Float64frombits(n))
	case strings.IndexByte("cslqi", p.letter) >= 0:
		return Int(int64(n) << spare >> spare)
	case n > math.MaxInt64:
		return &BigInt{new(big.Int).SetUint64(n)}
	}
	return Int(n)
}

// text unpacks one string, and returns what follows it.
func (p packItem) text(m *Machine, data string) (v Value, rest string) {
	if p.letter == 'm' {
		return m.bytes(decodeBase64(data, p.count == 0)), ""
	}
	if strings.IndexByte("aAZ", p.letter) < 0 {
		size, _ := p.bits(0)
		if p.all || p.count > len(data)*8/size {
			p.count = len(data) * 8 / size
		}
		m.charge(p.count, 1)
		digits := make([]byte, p.count)
		for i := range digits {
			_, shift := p.bits(i)
			digits[i] = "0123456789abcdef"[data[i*size/8]>>shift&(1<<size-1)]
		}
		return m.str(string(digits)), data[(p.count*size+7)/8:]
	}
	if p.all || p.count > len(data) {
		p.count = len(data)
	}
	text, rest := data[:p.count], data[p.count:]
	before, after, _ := strings.Cut(text, "\x00")
	switch {
	case p.letter == 'A':
		text = strings.TrimRight(text, " \x00")
	case p.letter == 'Z' && p.all:
		text, rest = before, after
	case p.letter == 'Z':
		text = before
	}
	return m.like(&String{encoding: binaryText}, text), rest
}

func unpack(c call, s *String) *Array {
	out, data := c.arrayOf(), s.text
	for _, item := range c.packItems(toString(c.args[0])) {
		switch {
		case item.letter == 'x' && item.all:
			data = ""
		case item.letter == 'x' && item.count > len(data):
			raise("ArgumentError", "x outside of string")
		case item.letter == 'x':
			data = data[item.count:]
		case item.letter == 'U':
			for i := 0; data != "" && (item.all || i < item.count); i++ {
				r, size := utf8Text.decode(data)
				if r < 0 {
					raise("ArgumentError", "malformed UTF-8 character")
				}
				out, data = out.push(c.Machine, Int(r)), data[size:]
			}
		case item.size == 0:
			var v Value
			v, data = item.text(c.Machine, data)
			out.push(c.Machine, v)
		default:
			if item.all {
				item.count = len(data) / item.size
			}
			for range item.count {
				var v Value
				if len(data) >= item.size {
					v, data = item.number(data), data[item.size:]
				}
				out.push(c.Machine, v)
			}
		}
	}
	return out
}

func definePack() {
	class[*Array]("Array", lib.object).def("pack", 1, 1, pack)
	text := class[*String]("String", nil)
	text.def("unpack", 1, 1, func(c call, s *String) Value { return unpack(c, s) })
	text.def("unpack1", 1, 1, func(c call, s *String) Value { return unpack(c, s).at(0) })
}
