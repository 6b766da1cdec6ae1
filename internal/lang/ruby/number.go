package ruby

import (
	"cmp"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/rubystr"
)

// The numbers that are not Int or Float. None ever changes.
type (
	// BigInt is an Integer beyond 64 bits.
	BigInt struct{ int *big.Int }
	// Rational is a Rational.
	Rational struct{ rat *big.Rat }
	// Decimal is a BigDecimal.
	Decimal struct {
		rat *big.Rat
		// field is how an event spelled it, or null.
		field event.Value
	}
)

func (*BigInt) kind() kind   { return kindInteger }
func (*Rational) kind() kind { return kindRational }
func (*Decimal) kind() kind  { return kindDecimal }

const (
	maxBits        = rubystr.MaxDigits * 10 / 3
	quotientDigits = 36 // of a BigDecimal quotient that does not end
)

func checkBits(bits int) {
	if bits > maxBits {
		raise(limitError, "a number has more than %d digits", rubystr.MaxDigits)
	}
}

func isNumber(v Value) bool {
	k := kindOf(v)
	return kindInteger <= k && k <= kindDecimal
}

func isFinite(v Value) bool {
	x, isFloat := v.(Float)
	return !isFloat || x-x == 0
}

func bigValue(i *big.Int) Value {
	if i.IsInt64() {
		return Int(i.Int64())
	}
	checkBits(i.BitLen())
	return &BigInt{i}
}

// toBig returns an Integer. The caller may not change it.
func toBig(v Value) *big.Int {
	if i, ok := v.(Int); ok {
		return big.NewInt(int64(i))
	}
	return as[*BigInt](v).int
}

// toRat returns the exact value of a number. The caller may not change it.
func toRat(v Value) *big.Rat {
	switch v := v.(type) {
	case *Rational:
		return v.rat
	case *Decimal:
		return v.rat
	case Float:
		if !isFinite(v) {
			raise("FloatDomainError", "%s", event.Float(float64(v)))
		}
		return new(big.Rat).SetFloat64(float64(v))
	case Int, *BigInt:
		return new(big.Rat).SetInt(toBig(v))
	}
	raise("TypeError", "can't convert %s into an exact number", describe(v))
	return nil
}

func toFloat(v Value) float64 {
	switch v := v.(type) {
	case Float:
		return float64(v)
	case Int:
		return float64(v)
	}
	if !isNumber(v) {
		raise("TypeError", "can't convert %s into Float", describe(v))
	}
	x, _ := toRat(v).Float64()
	return x
}

// parseRat reads a decimal number that is known to be well formed.
func parseRat(text string) *big.Rat {
	_, exponent, _ := strings.Cut(strings.ToLower(text), "e")
	power, _ := strconv.ParseInt(exponent, 10, 32) // no exponent is 0, and one out of range the largest
	checkBits(3 * max(len(text), int(power), -int(power)))
	r, ok := new(big.Rat).SetString(text)
	if !ok {
		return new(big.Rat)
	}
	return r
}

func newDecimal(r *big.Rat) *Decimal {
	if _, ends := r.FloatPrec(); !ends {
		r = roundRat(r, quotientDigits-1-min(magnitude(r), -1), halfUp)
	}
	return &Decimal{rat: r}
}

// toDecimal takes a Float by its shortest decimal form.
func toDecimal(v Value) *Decimal {
	if x, ok := v.(Float); ok && isFinite(v) {
		return &Decimal{rat: parseRat(strconv.FormatFloat(float64(x), 'e', -1, 64))}
	}
	return newDecimal(toRat(v))
}

// plain writes the number without an exponent.
func (d *Decimal) plain() string {
	places, _ := d.rat.FloatPrec()
	return d.rat.FloatString(max(places, 1))
}

func (d *Decimal) value() event.Value {
	if !d.field.IsNull() {
		return d.field
	}
	v, _ := event.Decimal(d.plain())
	return v
}

// truncate is to_i.
func truncate(v Value) Value {
	if kindOf(v) == kindInteger {
		return v
	}
	if x, ok := v.(Float); ok && math.Abs(float64(x)) < 1<<63 {
		return Int(x)
	}
	r := toRat(v)
	return bigValue(new(big.Int).Quo(r.Num(), r.Denom()))
}

// compareNumbers is <=>. It reports false for NaN, and for what is not a number.
func compareNumbers(a, b Value) (int, bool) {
	if x, ok := a.(Int); ok {
		if y, ok := b.(Int); ok {
			return cmp.Compare(x, y), true
		}
	}
	if !isNumber(a) || !isNumber(b) {
		return 0, false
	}
	x, y := toFloat(a), toFloat(b)
	j, k := a.kind(), b.kind()
	switch {
	case math.IsNaN(x) || math.IsNaN(y):
		return 0, false
	case x != y || !isFinite(a) || !isFinite(b):
		return cmp.Compare(x, y), true
	case (j == kindFloat || k == kindFloat) && (math.Abs(x) < 1<<53 || max(j, k) > kindFloat):
		return 0, true
	}
	return toRat(a).Cmp(toRat(b)), true
}

func sign(v Value) int {
	order, _ := compareNumbers(v, Int(0))
	return order
}

func strictInteger(c call) Value {
	switch v := c.args[0].(type) {
	case *String:
		if n, whole := parseInteger(c.scan(v.text), c.intArg(1, 0)); whole {
			return n
		}
		return raise("ArgumentError", "invalid value for Integer(): %s", c.inspect(v))
	case nil:
	default:
		if c.arg(1) != nil {
			raise("ArgumentError", "base specified for non string value")
		}
		if respondsTo(v, "to_i") {
			return c.send(v, "to_i")
		}
	}
	return raise("TypeError", "can't convert %s into Integer", describe(c.args[0]))
}

func strictFloat(c call) Value {
	switch v := c.args[0].(type) {
	case *String:
		x, ok := rubystr.Float(c.scan(v.text))
		if !ok {
			raise("ArgumentError", "invalid value for Float(): %s", c.inspect(v))
		}
		return Float(x)
	case *Time, *Timestamp:
		return c.send(v, "to_f")
	}
	return Float(toFloat(c.args[0]))
}

func strictDecimal(c call) Value {
	switch v := c.args[0].(type) {
	case *String:
		if _, ok := event.Decimal(strings.ReplaceAll(rubystr.TrimSpace(v.text), "_", "")); !ok {
			raise("ArgumentError", "invalid value for BigDecimal(): %s", c.inspect(v))
		}
		return newDecimal(leadingRat(v.text))
	case Float, *Rational:
		if len(c.args) == 1 {
			raise("ArgumentError", "can't omit precision for a %s.", describe(v))
		}
		return significant(toDecimal(v).rat, toInt(c.args[1]))
	}
	if !isNumber(c.args[0]) {
		raise("TypeError", "can't convert %s into BigDecimal", describe(c.args[0]))
	}
	return toDecimal(c.args[0])
}

// significant keeps so many digits of r, or all for 0.
func significant(r *big.Rat, digits int) *Decimal {
	if digits > 0 {
		r = roundRat(r, digits-1-magnitude(r), halfUp)
	}
	return newDecimal(r)
}

func newRational(c call) Value {
	exact := func(v Value) *big.Rat {
		if kindOf(v) == kindString {
			strictFloat(call{Machine: c.Machine, args: []Value{c.str(strings.Replace(toString(v), "/", "e", 1))}})
			v = c.send(v, "to_r")
		}
		return toRat(v)
	}
	if len(c.args) == 1 {
		return &Rational{exact(c.args[0])}
	}
	return &Rational{ratArithmetic('/', exact(c.args[0]), exact(c.args[1]))}
}
