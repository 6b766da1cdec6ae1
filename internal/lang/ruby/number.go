package ruby

import (
	"cmp"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/rubystr"
)

// quotientDigits is how many digits a BigDecimal division that does not end keeps. Rubies differ in it.
const quotientDigits = 32

func checkDigits(n int) {
	if n > rubystr.MaxDigits {
		raise("LimitError", "a number has more than %d digits", rubystr.MaxDigits)
	}
}

func toBig(v Value) *big.Int {
	if v.v.Kind() == event.KindBigInt {
		checkDigits(len(v.v.Text()))
	}
	return v.v.BigInt()
}

func bigValue(n *big.Int) Value { return Value{v: event.BigInt(n)} }

func isFinite(v Value) bool {
	return v.kind() != kindFloat || !math.IsNaN(v.v.Float()) && !math.IsInf(v.v.Float(), 0)
}

// toRat returns a number exactly, but a Float by at most 16 of its shortest digits, as BigDecimal takes it.
func toRat(v Value) *big.Rat {
	text := string(v.v.AppendJavaText(nil))
	if v.kind() == kindFloat && isFinite(v) {
		digits, power, _ := strings.Cut(strconv.FormatFloat(v.v.Float(), 'E', -1, 64), "E")
		text = digits[:min(len(digits), 17+strings.Count(digits, "-"))] + "E" + power
	}
	_, exponent, _ := strings.Cut(text, "E")
	power, _ := strconv.Atoi(exponent) // no exponent is 0
	checkDigits(max(len(text), power, -power))
	r, ok := new(big.Rat).SetString(text)
	if !ok {
		raise("FloatDomainError", "%s", text)
	}
	return r
}

func decimalValue(r *big.Rat) Value {
	places, exact := r.FloatPrec()
	text := r.FloatString(max(places, 1))
	if !exact {
		text = new(big.Float).SetPrec(8*quotientDigits).SetRat(r).Text('e', quotientDigits-1)
	}
	v, _ := event.Decimal(text)
	return Value{v: v}
}

// compareNumbers is <=> on two numbers. It reports false for NaN.
func compareNumbers(a, b Value) (int, bool) {
	if x, ok := a.int(); ok {
		if y, ok := b.int(); ok {
			return cmp.Compare(x, y), true
		}
	}
	x, y := a.v.Float(), b.v.Float()
	switch {
	case isNaN(a) || isNaN(b):
		return 0, false
	case x != y || !isFinite(a) || !isFinite(b):
		return cmp.Compare(x, y), true
	case a.kind() == kindDecimal || b.kind() == kindDecimal:
		return toRat(a).Cmp(toRat(b)), true
	case math.Abs(x) < 1<<53:
		return 0, true
	}
	return toBig(truncate(a)).Cmp(toBig(truncate(b))), true
}

// truncate is to_i on a number.
func truncate(v Value) Value {
	switch v.kind() {
	case kindInteger:
		return v
	case kindDecimal:
		r := toRat(v)
		return bigValue(new(big.Int).Quo(r.Num(), r.Denom()))
	}
	n, finite := rubystr.TruncateFloat(v.v.Float())
	if !finite {
		raise("FloatDomainError", "%s", v.v)
	}
	return Value{v: n}
}

func numberMethod(name string) method {
	switch name {
	case "to_i":
		return method{0, 1, noBlock, toInteger}
	case "to_f":
		return method{run: toFloat}
	case "-@", "abs", "zero?", "positive?", "negative?":
		return method{run: signMethod}
	case "even?", "odd?":
		return method{run: func(m *Machine, c call) Value {
			if c.self.kind() != kindInteger {
				c.undefined()
			}
			return boolValue(toInt(m.arithmetic('%', c.self, intValue(2))) == 1 == (c.name == "odd?"))
		}}
	case "round":
		return method{0, 1, noBlock, round}
	case "floor", "ceil":
		return method{run: round}
	case "between?":
		return method{2, 2, noBlock, func(m *Machine, c call) Value {
			if k := c.self.kind(); k < kindInteger || k >= kindArray {
				c.undefined()
			}
			return boolValue(m.mustCompare(c.self, c.args[0]) >= 0 && m.mustCompare(c.self, c.args[1]) <= 0)
		}}
	case "times":
		return method{0, 0, needsBlock, func(m *Machine, c call) Value {
			if c.self.kind() != kindInteger {
				c.undefined()
			}
			for i := 0; float64(i) < c.self.v.Float(); i++ {
				c.block.call(m, intValue(i))
			}
			return c.self
		}}
	}
	return method{}
}

func toFloat(_ *Machine, c call) Value {
	if s, ok := c.self.str(); ok {
		return floatValue(event.ToFloat(s))
	}
	if t, ok := c.self.v.Time(); ok {
		return floatValue(float64(t.Unix()) + float64(t.Nanosecond())/1e9)
	}
	if !c.self.v.IsNumber() && !c.self.isNil() {
		c.undefined()
	}
	return floatValue(c.self.v.Float())
}

func toInteger(_ *Machine, c call) Value {
	s, isString := c.self.str()
	t, isTime := c.self.v.Time()
	switch {
	case isString && len(c.args) == 1:
		return parseInteger(s, toInt(c.args[0]))
	case len(c.args) == 1:
		return raise("ArgumentError", "wrong number of arguments (given 1, expected 0)")
	case isString && !strings.Contains(s, "0d") && !strings.Contains(s, "0D"):
		return Value{v: event.ToInt(s)}
	case isString:
		return parseInteger(s, 10)
	case isTime:
		return Value{v: event.Int(t.Unix())}
	case c.self.isNil():
		return intValue(0)
	case !c.self.v.IsNumber():
		return c.undefined()
	}
	return truncate(c.self)
}

// parseInteger is String#to_i(base).
func parseInteger(s string, base int) Value {
	s = strings.TrimLeftFunc(s, rubystr.IsSpace)
	digits := []byte("0")
	if s != "" && oneOf(s[0], "+-") {
		digits, s = []byte{s[0], '0'}, s[1:]
	}
	if k := slices.Index([]int{2, 8, 10, 16}, base); k >= 0 && len(s) > 1 && s[0] == '0' && s[1]|0x20 == "bodx"[k] {
		s = s[2:]
	}
	for i := range len(s) {
		if s[i] == '_' && i > 0 && s[i-1] != '_' {
			continue
		}
		if !isDigit(s[i]) && (!isLetter(s[i]) || s[i] == '_' || int(s[i]|0x20-'a')+10 >= base) || isDigit(s[i]) && int(s[i]-'0') >= base {
			break
		}
		digits = append(digits, s[i])
	}
	checkDigits(len(digits))
	n, _ := new(big.Int).SetString(string(digits), base)
	return bigValue(n)
}

func signMethod(m *Machine, c call) Value {
	if c.name == "-@" && c.self.kind() == kindString {
		return c.self
	}
	if !c.self.v.IsNumber() {
		c.undefined()
	}
	sign, ok := compareNumbers(c.self, intValue(0))
	switch {
	case c.name == "zero?":
		return boolValue(ok && sign == 0)
	case c.name == "positive?":
		return boolValue(sign > 0)
	case c.name == "negative?":
		return boolValue(sign < 0)
	case c.name == "abs" && c.self.kind() == kindFloat:
		return floatValue(math.Abs(c.self.v.Float()))
	case c.name == "abs" && sign >= 0:
		return c.self
	}
	return m.arithmetic('*', c.self, intValue(-1))
}

// round is round, floor and ceil. The compiler has checked the number of places.
func round(_ *Machine, c call) Value {
	places := 0
	if len(c.args) == 1 {
		places = toInt(c.args[0])
	}
	scale := math.Pow10(places)
	x := c.self.v.Float()
	switch c.self.kind() {
	case kindInteger:
		return c.self
	case kindFloat:
		switch {
		case c.name == "floor":
			return truncate(floatValue(math.Floor(x)))
		case c.name == "ceil":
			return truncate(floatValue(math.Ceil(x)))
		case places == 0:
			return truncate(floatValue(math.Round(x)))
		}
		return floatValue(roundFloat(x, places, scale))
	case kindDecimal:
		r := roundRat(c.name, ratArithmetic('*', toRat(c.self), big.NewRat(int64(scale), 1)))
		if places == 0 {
			return bigValue(r)
		}
		return decimalValue(new(big.Rat).SetFrac(r, big.NewInt(int64(scale))))
	case kindTime:
		t, _ := c.self.v.Time()
		unit := max(time.Second/time.Duration(scale), 1)
		shift := map[string]time.Duration{"round": unit / 2, "ceil": unit - 1}[c.name]
		return Value{v: event.Time(t.Add(shift).Truncate(unit)), o: plainTime{}}
	}
	return c.undefined()
}

// roundFloat rounds to the nearest multiple of 1/scale, as the decimal that x stands for would.
func roundFloat(x float64, places int, scale float64) float64 {
	_, exponent := math.Frexp(x)
	switch {
	case x == 0 || math.IsInf(x, 0) || exponent > 0 && places >= 17-exponent/4:
		return x
	case exponent <= 0 && places < -exponent/4:
		return 0
	}
	size := math.Abs(x)
	n := math.Round(size * scale)
	if (n+0.5)/scale <= size {
		n++
	}
	return math.Copysign(n/scale, x)
}

func roundRat(how string, r *big.Rat) *big.Int {
	negate := how == "ceil" || how == "round" && r.Sign() < 0
	if negate {
		r.Neg(r)
	}
	if how == "round" {
		r.Add(r, big.NewRat(1, 2))
	}
	n := floorRat(r)
	if negate {
		n.Neg(n)
	}
	return n
}
