package ruby

import (
	"math/big"
	"strconv"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/rubystr"
)

func splitAtBlanks(text string, limit int) (pieces []string) {
	for text != "" {
		text = strings.TrimLeftFunc(text, isBlank)
		end := strings.IndexFunc(text, isBlank)
		if end < 0 || len(pieces) == limit-1 {
			return append(pieces, text)
		}
		pieces, text = append(pieces, text[:end]), text[end:]
	}
	return pieces
}

func split(c call, s *String) []Value {
	limit, text := c.intArg(1, 0), c.scan(s.text)
	var pieces []string
	switch separator := c.arg(0).(type) {
	case nil:
		pieces = splitAtBlanks(text, limit)
	case *Regexp:
		var err error
		pieces, err = c.matcher(separator).Split(text, limit)
		check(err)
	case *String:
		pieces = c.splitAt(s, separator.text, limit)
	default:
		raise("TypeError", "wrong argument type %s (expected Regexp)", describe(separator))
	}
	if limit == 1 && text != "" {
		pieces = []string{text}
	}
	for limit == 0 && len(pieces) > 0 && pieces[len(pieces)-1] == "" {
		pieces = pieces[:len(pieces)-1]
	}
	return c.texts(s, pieces).items
}

func (m *Machine) splitAt(s *String, separator string, limit int) []string {
	switch {
	case s.text == "":
		return nil
	case separator == " ":
		return splitAtBlanks(s.text, limit)
	case separator == "":
		chars := append(m.chars(s), "")
		if limit > 0 && limit < len(chars) {
			chars = append(chars[:limit-1], strings.Join(chars[limit-1:], ""))
		}
		return chars
	case limit <= 0:
		limit = -1
	}
	m.charge(strings.Count(s.text, separator), valueSize)
	return strings.SplitN(s.text, separator, limit)
}

func lines(c call, s *String) []Value {
	ending, chomps := c.positional().textArg(0, "\n"), c.flag("chomp", false)
	if ending == "" {
		ending = "\n\n"
	}
	pieces := strings.SplitAfter(c.scan(s.text), ending)
	if pieces[len(pieces)-1] == "" {
		pieces = pieces[:len(pieces)-1]
	}
	for i, piece := range pieces {
		if chomps && strings.HasSuffix(piece, ending) {
			pieces[i] = chomp(piece, ending)
		}
	}
	return c.texts(s, pieces).items
}

func codes[T byte | rune](m *Machine, units []T) []Value {
	a := m.newArray(len(units))
	for _, unit := range units {
		a.items = append(a.items, Int(unit))
	}
	return a.items
}

// defineStringParts defines the methods that take a string apart.
func defineStringParts(d definer[*String]) {
	define := func(list, each string, most int, parts func(call, *String) []Value) {
		visit := eachOf(parts)
		d.iter(each, 0, most, visit)
		d.def(list, 0, most, func(c call, s *String) Value {
			if c.block != nil {
				return visit(c, s)
			}
			return &Array{items: parts(c, s)}
		})
	}
	define("split", "", 2, split)
	define("lines", "each_line", 2, lines)
	define("chars", "each_char", 0, func(c call, s *String) []Value { return c.texts(s, c.chars(s)).items })
	define("bytes", "each_byte", 0, func(c call, s *String) []Value { return codes(c.Machine, []byte(s.text)) })
	define("codepoints", "each_codepoint", 0, func(c call, s *String) []Value { return codes(c.Machine, s.encoding.runes(s.text)) })
	d.get("chr", func(c call, s *String) Value { return c.like(s, s.text[:s.encoding.advance(s.text, 1)]) })
	d.get("ord", func(_ call, s *String) Value {
		if s.text == "" {
			raise("ArgumentError", "empty string")
		}
		return Int(s.encoding.runes(s.text[:s.encoding.width(s.text)])[0])
	})
	d.get("sum", func(c call, s *String) Value {
		var sum uint16
		for _, b := range []byte(c.scan(s.text)) {
			sum += uint16(b)
		}
		return Int(sum)
	})
	d.iter("upto", 1, 1, eachOf(func(c call, s *String) []Value { return c.items(&Range{first: s, last: as[*String](c.args[0])}) }))
}

// parseInteger reads the integer that starts a text, and reports whether that is all of it. With a
// negative base, a prefix such as 0x may name another.
func parseInteger(text string, base int) (v Value, whole bool) {
	if base > 36 || base == 1 || base < -36 {
		raise("ArgumentError", "invalid radix %d", base)
	}
	text = rubystr.TrimSpace(text)
	digits := make([]byte, 0, 24)
	if text != "" && (text[0] == '-' || text[0] == '+') {
		digits, text = append(digits, text[0]), text[1:]
	}
	if len(text) > 1 && text[0] == '0' {
		prefix := strings.IndexByte("bodx", text[1]|0x20)
		if named := [...]int{8, 2, 8, 10, 16}[prefix+1]; base <= 0 || prefix >= 0 && named == base {
			base = named
			text = text[2*min(prefix+1, 1):]
		}
	}
	if base <= 0 {
		base = max(-base, 0)
	}
	if base < 2 {
		base = 10
	}
	isDigit := func(i int) bool { return i < len(text) && digitValue(text[i]) < base }
	n := 0
	for ; isDigit(n) || n > 0 && n < len(text) && text[n] == '_' && isDigit(n+1); n++ {
		if text[n] != '_' {
			digits = append(digits, text[n])
		}
	}
	if n == 0 {
		return Int(0), false
	}
	if i, err := strconv.ParseInt(string(digits), base, 64); err == nil {
		return Int(i), n == len(text)
	}
	checkBits(len(digits))
	i, _ := new(big.Int).SetString(string(digits), base)
	return bigValue(i), n == len(text)
}

func digitValue(c byte) int {
	switch {
	case c-'0' < 10:
		return int(c - '0')
	case c|0x20-'a' < 26:
		return int(c|0x20-'a') + 10
	}
	return 36
}

// leadingRat reads the number that starts a text exactly.
func leadingRat(text string) *big.Rat {
	text = strings.ReplaceAll(rubystr.TrimSpace(text), "_", "")
	end := strings.IndexFunc(text+" ", func(r rune) bool { return !strings.ContainsRune("0123456789+-.eE", r) })
	checkBits(end)
	for ; end > 0; end-- {
		if _, ok := event.Decimal(text[:end]); ok {
			return parseRat(text[:end])
		}
	}
	return new(big.Rat)
}

func defineStringNumbers(d definer[*String]) {
	integer := func(c call, s *String, base int) Value {
		v, _ := parseInteger(c.scan(s.text), base)
		return v
	}
	d.def("to_i", 0, 1, func(c call, s *String) Value {
		base := c.intArg(0, 10)
		if base < 0 {
			raise("ArgumentError", "invalid radix %d", base)
		}
		return integer(c, s, base)
	})
	d.get("hex", func(c call, s *String) Value { return integer(c, s, 16) })
	d.get("oct", func(c call, s *String) Value { return integer(c, s, -8) })
	d.get("to_f", func(c call, s *String) Value { return Float(event.ToFloat(c.scan(s.text))) })
	d.get("to_d", func(_ call, s *String) Value { return newDecimal(leadingRat(s.text)) })
	d.get("to_r", func(_ call, s *String) Value {
		r := leadingRat(s.text)
		if _, below, ok := strings.Cut(s.text, "/"); ok && r.Sign() != 0 && below != "" && digitValue(below[0]) < 10 {
			r = ratArithmetic('/', r, leadingRat(below))
		}
		return &Rational{r}
	})
}
