package ruby

import (
	"math"
	"math/big"

	"github.com/sluice/sluice/event"
)

// arithmetic is + - * / and %.
func (m *Machine) arithmetic(op byte, a, b Value) Value {
	if x, ok := a.int(); ok {
		if y, ok := b.int(); ok {
			if z, ok := smallArithmetic(op, x, y); ok {
				return Value{v: event.Int(z)}
			}
		}
	}
	j, k := a.kind(), b.kind()
	switch {
	case j == kindString:
		return m.stringArithmetic(op, a, b)
	case j == kindArray:
		return m.arrayArithmetic(op, a, b)
	case (j == kindTimestamp || j == kindTime) && (op == '+' || op == '-'):
		return timeArithmetic(op, a, b)
	case !a.v.IsNumber():
		return noMethod(string(op), a)
	case !b.v.IsNumber():
		return raise("TypeError", "%s can't be coerced into %s", b.className(), a.className())
	case j == kindInteger && k == kindInteger:
		m.step(100)
		return bigValue(bigArithmetic(op, toBig(a), toBig(b)))
	case (j == kindDecimal || k == kindDecimal) && isFinite(a) && isFinite(b):
		m.step(100)
		return decimalValue(ratArithmetic(op, toRat(a), toRat(b)))
	case op == '%' && b.v.Float() == 0:
		return raise("ZeroDivisionError", "divided by 0")
	}
	return floatValue(floatArithmetic(op, a.v.Float(), b.v.Float()))
}

func smallArithmetic(op byte, x, y int64) (z int64, ok bool) {
	switch {
	case op == '+':
		return x + y, x+y > x == (y > 0)
	case op == '-':
		return x - y, x-y < x == (y > 0)
	case op == '*':
		return x * y, math.Abs(float64(x)*float64(y)) < 1<<62
	case y == 0 || y == -1:
		return 0, false
	}
	q, r := x/y, x%y
	if r != 0 && r < 0 != (y < 0) {
		q, r = q-1, r+y
	}
	if op == '/' {
		return q, true
	}
	return r, true
}

func floorRat(r *big.Rat) *big.Int { return new(big.Int).Div(r.Num(), r.Denom()) }

func bigArithmetic(op byte, x, y *big.Int) *big.Int {
	return floorRat(ratArithmetic(op, new(big.Rat).SetInt(x), new(big.Rat).SetInt(y)))
}

func ratArithmetic(op byte, x, y *big.Rat) *big.Rat {
	switch {
	case op == '+':
		return x.Add(x, y)
	case op == '-':
		return x.Sub(x, y)
	case op == '*':
		return x.Mul(x, y)
	case y.Sign() == 0:
		raise("ZeroDivisionError", "divided by 0")
	}
	q := new(big.Rat).Quo(x, y)
	if op == '/' {
		return q
	}
	return x.Sub(x, y.Mul(y, q.SetInt(floorRat(q))))
}

func floatArithmetic(op byte, x, y float64) float64 {
	switch op {
	case '+':
		return x + y
	case '-':
		return x - y
	case '*':
		return x * y
	case '/':
		return x / y
	}
	r := math.Mod(x, y)
	if y*r < 0 {
		r += y
	}
	return r
}

func timeArithmetic(op byte, a, b Value) Value {
	nanos := func(v Value) *big.Rat {
		t, _ := v.v.Time()
		r := big.NewRat(int64(t.Nanosecond()), 1e9)
		return r.Add(r, big.NewRat(t.Unix(), 1))
	}
	var amount *big.Rat
	switch k := b.kind(); {
	case op == '-' && (k == kindTime || k == kindTimestamp && a.kind() == k):
		f, _ := ratArithmetic(op, nanos(a), nanos(b)).Float64()
		return floatValue(f)
	case k == kindFloat && isFinite(b):
		amount = new(big.Rat).SetFloat64(b.v.Float())
	case b.v.IsNumber():
		amount = toRat(b)
	default:
		wrongType(b, "an exact number")
	}
	sum := floorRat(ratArithmetic('*', ratArithmetic(op, nanos(a), amount), big.NewRat(1e9, 1)))
	sec, nsec := sum.DivMod(sum, big.NewInt(1e9), new(big.Int))
	if sec.BitLen() > 54 {
		raise("RangeError", "the time is out of range")
	}
	return Value{v: event.Unix(sec.Int64(), nsec.Int64()), o: plainTime{}}
}

// bitwise is & | << and >> on what are integers, or nil if a variable was never set.
func (m *Machine) bitwise(op string, a, b Value) Value {
	if a.isNil() && len(op) == 1 {
		return boolValue(op == "|" && b.truthy())
	}
	if a.isNil() || b.isNil() {
		return noMethod(op, Value{})
	}
	m.step(10)
	x, y := toBig(a), toBig(b)
	switch op {
	case "&":
		return bigValue(x.And(x, y))
	case "|":
		return bigValue(x.Or(x, y))
	case "<<":
		return bigValue(x.Lsh(x, uint(y.Int64())))
	}
	return bigValue(x.Rsh(x, uint(y.Int64())))
}
