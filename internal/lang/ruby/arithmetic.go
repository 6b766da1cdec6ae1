package ruby

import (
	"math"
	"math/big"
)

// smallOperator returns an operator on two Ints. It gives nil where that needs more care.
func smallOperator(name string) func(x, y Int) Value {
	if holds := orderings()[name]; holds != nil {
		return func(x, y Int) Value {
			if x == y {
				return Bool(holds(0))
			}
			return Bool(holds(1) == (x > y))
		}
	}
	if len(name) > 1 {
		return func(Int, Int) Value { return nil }
	}
	op := name[0]
	return func(x, y Int) Value { return smallArithmetic(op, x, y) }
}

func smallArithmetic(op byte, x, y Int) Value {
	switch {
	case op == '+' && x+y > x == (y > 0):
		return x + y
	case op == '-' && x-y < x == (y > 0):
		return x - y
	case op == '*' && math.Abs(float64(x)*float64(y)) < 1<<62:
		return x * y
	case op == '&':
		return x & y
	case op == '|':
		return x | y
	case op == '^':
		return x ^ y
	case op != '/' && op != '%' || y == 0 || y == -1:
		return nil
	}
	q, r := x/y, x%y
	if r != 0 && r < 0 != (y < 0) {
		q, r = q-1, r+y
	}
	if op == '/' {
		return q
	}
	return r
}

// arithmetic is + - * / and % on a number.
func (m *Machine) arithmetic(op byte, a, b Value) Value {
	if x, ok := a.(Int); ok {
		if y, ok := b.(Int); ok {
			if z := smallArithmetic(op, x, y); z != nil {
				return z
			}
		}
	}
	if !isNumber(b) {
		raise("TypeError", "%s can't be coerced into %s", describe(b), describe(a))
	}
	j, k := a.kind(), b.kind()
	if max(j, k) == kindDecimal && isFinite(a) && isFinite(b) {
		m.step(100)
		return newDecimal(ratArithmetic(op, toDecimal(a).rat, toDecimal(b).rat))
	}
	if j == kindFloat || k == kindFloat {
		return Float(floatArithmetic(op, toFloat(a), toFloat(b)))
	}
	m.step(100)
	r := ratArithmetic(op, toRat(a), toRat(b))
	if max(j, k) == kindRational {
		return &Rational{r}
	}
	return bigValue(floorRat(r))
}

func floorRat(r *big.Rat) *big.Int { return new(big.Int).Div(r.Num(), r.Denom()) }

func ratArithmetic(op byte, x, y *big.Rat) *big.Rat {
	z := new(big.Rat)
	switch {
	case op == '+':
		z.Add(x, y)
	case op == '-':
		z.Sub(x, y)
	case op == '*':
		z.Mul(x, y)
	case y.Sign() == 0:
		raise("ZeroDivisionError", "divided by 0")
	case op == '/':
		z.Quo(x, y)
	default:
		z.Sub(x, z.Mul(y, z.SetInt(floorRat(z.Quo(x, y)))))
	}
	checkBits(max(z.Num().BitLen(), z.Denom().BitLen()))
	return z
}

func floatArithmetic(op byte, x, y float64) float64 {
	switch {
	case op == '+':
		return x + y
	case op == '-':
		return x - y
	case op == '*':
		return x * y
	case op == '/':
		return x / y
	case y == 0:
		raise("ZeroDivisionError", "divided by 0")
	}
	r := math.Mod(x, y)
	if y*r < 0 {
		r += y
	}
	return r
}

func ratPower(r *big.Rat, n int) *big.Rat {
	size := max(n, -n)
	if bits := max(r.Num().BitLen(), r.Denom().BitLen()) - 1; bits > 0 {
		checkBits(min(size, maxBits+1) * bits)
	}
	above, below := new(big.Int).Exp(r.Num(), big.NewInt(int64(size)), nil), new(big.Int).Exp(r.Denom(), big.NewInt(int64(size)), nil)
	if n < 0 {
		above, below = below, above
	}
	return ratArithmetic('/', new(big.Rat).SetInt(above), new(big.Rat).SetInt(below))
}

func powerOfTen(n int) *big.Rat { return ratPower(big.NewRat(10, 1), n) }

func (m *Machine) power(a, b Value) Value {
	if !isNumber(b) {
		raise("TypeError", "%s can't be coerced into %s", describe(b), describe(a))
	}
	n, isInt := b.(Int)
	if !isInt || a.kind() == kindFloat {
		return Float(math.Pow(toFloat(a), toFloat(b)))
	}
	if x, ok := a.(Int); ok && n >= 0 && n < 64 && math.Abs(math.Pow(float64(x), float64(n))) < 1<<62 {
		product := Int(1)
		for range n {
			product *= x
		}
		return product
	}
	m.step(100)
	r := ratPower(toRat(a), int(n))
	switch {
	case a.kind() == kindDecimal:
		return newDecimal(r)
	case a.kind() == kindRational || n < 0:
		return &Rational{r}
	}
	return bigValue(floorRat(r))
}

// shift is <<.
func (m *Machine) shift(a Value, n int) Value {
	if x, ok := a.(Int); ok && n <= 0 {
		return x >> min(uint(-n), 63)
	} else if ok && n < 63 && x<<n>>n == x {
		return x << n
	}
	m.step(10)
	if n < 0 {
		return bigValue(new(big.Int).Rsh(toBig(a), uint(-n)))
	}
	checkBits(n)
	return bigValue(new(big.Int).Lsh(toBig(a), uint(n)))
}

// rounding is a direction in which to round.
type rounding uint8

const (
	halfUp rounding = iota
	halfEven
	halfDown
	toFloor
	toCeiling
	toZero
	fromZero
)

// magnitude returns the power of ten of the first digit of r, and 0 for 0.
func magnitude(r *big.Rat) int {
	if r.Sign() == 0 {
		return 0
	}
	size := new(big.Rat).Abs(r)
	n := len(size.Num().String()) - len(size.Denom().String())
	if size.Cmp(powerOfTen(n)) < 0 {
		n--
	}
	return n
}

func roundRat(r *big.Rat, places int, how rounding) *big.Rat {
	scale := powerOfTen(places)
	scaled := ratArithmetic('*', r, scale)
	whole, remainder := new(big.Int).QuoRem(scaled.Num(), scaled.Denom(), new(big.Int))
	half := new(big.Int).Lsh(remainder, 1).CmpAbs(scaled.Denom())
	away := [...]bool{halfUp: half >= 0, halfEven: half > 0 || half == 0 && whole.Bit(0) == 1, halfDown: half > 0,
		toFloor: r.Sign() < 0, toCeiling: r.Sign() > 0, toZero: false, fromZero: true}[how]
	if away && remainder.Sign() != 0 {
		whole.Add(whole, big.NewInt(int64(r.Sign())))
	}
	return ratArithmetic('/', new(big.Rat).SetInt(whole), scale)
}

// round is round, floor, ceil and truncate. places is nil if it is not given.
func round(v, places Value, how rounding) Value {
	n := 0
	if places != nil {
		n = toInt(places)
	}
	if v.kind() == kindInteger && n >= 0 {
		return v
	}
	if x, ok := v.(Float); ok && n > 0 {
		return Float(roundFloat(float64(x), n, how))
	} else if ok && n == 0 {
		return truncate(Float(roundFloat(float64(x), 0, how)))
	}
	r := roundRat(toRat(v), n, how)
	switch {
	case v.kind() == kindDecimal && places != nil && (n > 0 || how != halfUp):
		return newDecimal(r)
	case v.kind() == kindRational && n > 0:
		return &Rational{r}
	}
	return bigValue(floorRat(r))
}

func roundFloat(x float64, places int, how rounding) float64 {
	_, exponent := math.Frexp(x)
	if x == 0 || x-x != 0 || exponent > 0 && places >= 17-exponent/4 || places > 300 {
		return x
	}
	scale, size := math.Pow10(places), math.Abs(x)
	switch {
	case how == toFloor || how == toZero && x > 0:
		n := math.Floor(x * scale)
		if (n+1)/scale <= x {
			n++
		}
		return n / scale
	case how == toCeiling || how == toZero:
		return math.Ceil(x*scale) / scale
	case exponent <= 0 && places < -exponent/4:
		return 0
	}
	n := math.Floor(size * scale)
	middle := (n + 0.5) / scale
	if size > middle || size == middle && (how == halfUp || how == halfEven && math.Mod(n, 2) == 1) {
		n++
	}
	return math.Copysign(n/scale, x)
}
