package event

import (
	"bytes"
	"cmp"
	"math"
	"math/big"
	"strconv"
	"strings"
)

// Float returns a number of any kind as the nearest float, and 0 for any other kind.
func (v Value) Float() float64 {
	switch v.Kind() {
	case KindFloat:
		return math.Float64frombits(v.n)
	case KindInt:
		return float64(int64(v.n))
	case KindBigInt, KindDecimal:
		f, _ := strconv.ParseFloat(v.raw(), 64) // out of range gives infinity, which is right
		return f
	}
	return 0
}

// BigInt returns an integer of either size as a new big.Int, and nil for any other kind.
func (v Value) BigInt() *big.Int {
	switch v.Kind() {
	case KindInt:
		return big.NewInt(int64(v.n))
	case KindBigInt:
		i, _ := new(big.Int).SetString(v.raw(), 10)
		return i
	}
	return nil
}

// CompareNumbers orders two numbers of any kinds. Integers compare exactly.
func (ops) CompareNumbers(a, b Value) int {
	x, y := a.Kind(), b.Kind()
	switch {
	case x == KindInt && y == KindInt:
		return cmp.Compare(int64(a.n), int64(b.n))
	case (x == KindInt || x == KindBigInt) && (y == KindInt || y == KindBigInt):
		return a.BigInt().Cmp(b.BigInt())
	}
	return cmp.Compare(a.Float(), b.Float())
}

// integer returns the value of a string of decimal digits.
func integer(negative bool, digits string) Value {
	if len(digits) <= 18 {
		var n int64
		for i := range len(digits) {
			n = n*10 + int64(digits[i]-'0')
		}
		if negative {
			n = -n
		}
		return Int(n)
	}
	if digits = strings.TrimLeft(digits, "0"); digits == "" {
		return Int(0)
	}
	if negative {
		digits = "-" + digits
	}
	if n, err := strconv.ParseInt(digits, 10, 64); err == nil {
		return Int(n)
	}
	return text(KindBigInt, digits)
}

// ToInt is Ruby's String#to_i: the integer that s starts with, or 0.
func ToInt(s string) Value {
	if countDigits(s) == len(s) {
		return integer(false, s)
	}
	negative, s := cutSign(strings.TrimLeft(s, rubySpace))
	digits, _ := cutDigits(s)
	return integer(negative, digits)
}

// ToFloat is Ruby's String#to_f: the number that s starts with, or 0.
func ToFloat(s string) float64 {
	negative, s := cutSign(strings.TrimLeft(s, rubySpace))
	number, s := cutDigits(s)
	if len(s) > 1 && s[0] == '.' && isDigit(s[1]) {
		var fraction string
		fraction, s = cutDigits(s[1:])
		number += "." + fraction
	}
	if number != "" && len(s) > 1 && s[0]|0x20 == 'e' {
		below, rest := cutSign(s[1:])
		if exponent, _ := cutDigits(rest); exponent != "" && below {
			number += "e-" + exponent
		} else if exponent != "" {
			number += "e" + exponent
		}
	}
	f, _ := strconv.ParseFloat(number, 64) // nothing gives 0 and overflow infinity, as in Ruby
	if negative {
		return -f
	}
	return f
}

const rubySpace = " \t\n\v\f\r"

func cutSign(s string) (negative bool, rest string) {
	if s != "" && (s[0] == '-' || s[0] == '+') {
		return s[0] == '-', s[1:]
	}
	return false, s
}

// cutDigits splits off leading digits, between which Ruby allows single underscores.
func cutDigits(s string) (digits, rest string) {
	n := countDigits(s)
	for n > 0 && n+1 < len(s) && s[n] == '_' && isDigit(s[n+1]) {
		n += 1 + countDigits(s[n+1:])
	}
	return strings.ReplaceAll(s[:n], "_", ""), s[n:]
}

// Decimal returns the number written in s, such as 1.50 or 1e3, with all its digits, spelled as
// Java's BigDecimal spells it. It reports false if s is not a number.
func Decimal(s string) (Value, bool) {
	negative, rest := cutSign(s)
	whole := rest[:countDigits(rest)]
	rest = rest[len(whole):]
	fraction := ""
	if strings.HasPrefix(rest, ".") {
		fraction = rest[1 : 1+countDigits(rest[1:])]
		rest = rest[1+len(fraction):]
	}
	if whole == "" && fraction == "" {
		return Value{}, false
	}
	if rest == "" && fraction != "" && whole != "" && whole[0] != '0' && s[0] != '+' {
		return text(KindDecimal, s), true
	}
	scale := len(fraction)
	if rest != "" {
		exponent, err := strconv.ParseInt(rest[1:], 10, 32)
		if rest[0]|0x20 != 'e' || err != nil {
			return Value{}, false
		}
		scale -= int(exponent)
	}
	digits := strings.TrimLeft(whole+fraction, "0")
	sign := ""
	if digits == "" {
		digits = "0"
	} else if negative {
		sign = "-"
	}
	return text(KindDecimal, sign+spellDecimal(digits, scale)), true
}

// spellDecimal writes digits × 10^-scale.
func spellDecimal(digits string, scale int) string {
	exponent := len(digits) - 1 - scale
	switch {
	case scale == 0:
		return digits
	case scale > 0 && exponent >= 0:
		return digits[:exponent+1] + "." + digits[exponent+1:]
	case scale > 0 && exponent >= -6:
		return "0." + strings.Repeat("0", -exponent-1) + digits
	case len(digits) > 1:
		digits = digits[:1] + "." + digits[1:]
	}
	if exponent >= 0 {
		return digits + "E+" + strconv.Itoa(exponent)
	}
	return digits + "E" + strconv.Itoa(exponent)
}

// AppendJavaFloat appends f as Java writes it: 100.0, 1.0E7, 1.0E-4.
func (ops) AppendJavaFloat(dst []byte, f float64) []byte {
	return appendFloat(dst, f, 1e-3, 1e7, func(dst, exponent []byte) []byte {
		dst = append(dst, 'E')
		if exponent[0] == '-' {
			dst = append(dst, '-')
		}
		return append(dst, bytes.TrimLeft(exponent[1:], "0")...)
	})
}

// AppendRubyFloat appends f as Ruby writes it: 100.0, 1.0e+16, 1.0e-05.
func (ops) AppendRubyFloat(dst []byte, f float64) []byte {
	return appendFloat(dst, f, 1e-4, 1e16, func(dst, exponent []byte) []byte {
		return append(append(dst, 'e'), exponent...)
	})
}

// appendFloat writes f in full from low up to high, and with an exponent outside that range.
func appendFloat(dst []byte, f, low, high float64, appendExponent func(dst, exponent []byte) []byte) []byte {
	switch {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	}
	if size := math.Abs(f); f == 0 || low <= size && size < high {
		if out, ok := appendShortFloat(dst, f); ok {
			return out
		}
		dst = strconv.AppendFloat(dst, f, 'f', -1, 64)
		if f == math.Trunc(f) {
			dst = append(dst, ".0"...)
		}
		return dst
	}
	mantissa, exponent, _ := bytes.Cut(strconv.AppendFloat(nil, f, 'e', -1, 64), []byte("e"))
	dst = append(dst, mantissa...)
	if bytes.IndexByte(mantissa, '.') < 0 {
		dst = append(dst, ".0"...)
	}
	return appendExponent(dst, exponent)
}

// appendShortFloat appends f if it has at most 9 digits before the point and 6 after, as most floats
// that were read from text do. No other decimal of 15 digits gives the same float, so this is the shortest.
func appendShortFloat(dst []byte, f float64) (_ []byte, ok bool) {
	const scale, point = 1_000_000, len("-999999999")
	size := math.Abs(f)
	if size >= 1e9 {
		return dst, false
	}
	n := uint64(size*scale + 0.5)
	if float64(n)/scale != size {
		return dst, false
	}
	text := [...]byte{point: '.', point + 6: 0}
	for i, fraction := len(text)-1, uint32(n%scale); i > point; i, fraction = i-1, fraction/10 {
		text[i] = '0' + byte(fraction%10)
	}
	start, end := point, len(text)
	for whole := uint32(n / scale); whole > 0 || start == point; whole /= 10 {
		start--
		text[start] = '0' + byte(whole%10)
	}
	if math.Signbit(f) {
		start--
		text[start] = '-'
	}
	for end > point+2 && text[end-1] == '0' {
		end--
	}
	return append(dst, text[start:end]...), true
}
