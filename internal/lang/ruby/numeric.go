package ruby

import (
	"math"
	"math/big"
	"strconv"
	"strings"
)

func defineNumbers() {
	d := class[Value]("Numeric", lib.object)
	d.includes = []*Class{lib.comparable}
	subclass := func(k kind, name string) definer[Value] {
		sub := classFor[Value](k, name)
		sub.super = d.Class
		return sub
	}
	defineArithmetic(d)
	defineRounding(d)
	test := func(name string, holds func(sign int) bool) {
		d.get(name, func(_ call, self Value) Value {
			order, ok := compareNumbers(self, Int(0))
			return Bool(ok && holds(order))
		})
	}
	test("zero?", func(sign int) bool { return sign == 0 })
	test("positive?", func(sign int) bool { return sign > 0 })
	test("negative?", func(sign int) bool { return sign < 0 })
	d.get("nonzero?", func(c call, self Value) Value {
		if c.equal(self, Int(0), 0) {
			return nil
		}
		return self
	})
	d.get("integer?", func(_ call, self Value) Value { return Bool(self.kind() == kindInteger) })
	d.get("finite?", func(_ call, self Value) Value { return Bool(isFinite(self)) })
	d.get("infinite?", func(_ call, self Value) Value {
		if isFinite(self) || sign(self) == 0 {
			return nil
		}
		return Int(sign(self))
	})
	d.get("to_i to_int", func(_ call, self Value) Value { return truncate(self) })
	d.get("to_f", func(_ call, self Value) Value { return Float(toFloat(self)) })
	d.get("to_r", func(_ call, self Value) Value { return &Rational{toRat(self)} })
	d.def("to_d", 0, 1, func(c call, self Value) Value { return significant(toDecimal(self).rat, c.intArg(0, 0)) })
	d.get("numerator", func(_ call, self Value) Value { return bigValue(toRat(self).Num()) })
	d.get("denominator", func(_ call, self Value) Value { return bigValue(toRat(self).Denom()) })
	d.iter("step", 1, 2, func(c call, self Value) Value {
		c.stepThrough(&Range{first: self, last: c.args[0]}, c.arg(1))
		return self
	})
	defineInteger(subclass(kindInteger, "Integer"))
	defineFloat(subclass(kindFloat, "Float"))
	defineDecimal(subclass(kindDecimal, "BigDecimal"))
	rational := subclass(kindRational, "Rational")
	rational.get("to_s", func(c call, self Value) Value { return c.made(toRat(self).String()) })
	rational.get("inspect", func(c call, self Value) Value { return c.made("(" + toRat(self).String() + ")") })
}

func negate(c call, self Value) Value {
	if x, ok := self.(Float); ok {
		return -x
	}
	return c.arithmetic('-', Int(0), self)
}

func defineArithmetic(d definer[Value]) {
	for _, names := range []string{"+", "-", "*", "/", "% modulo"} {
		d.def(names, 1, 1, func(c call, self Value) Value { return c.arithmetic(names[0], self, c.args[0]) })
	}
	for name, holds := range orderings() {
		d.def(name, 1, 1, func(c call, self Value) Value {
			order, ok := compareNumbers(self, c.args[0])
			if !isNumber(c.args[0]) {
				c.incomparable(self, c.args[0])
			}
			return Bool(ok && holds(order))
		})
	}
	d.def("==", 1, 1, equals)
	d.def("<=>", 1, 1, spaceship)
	d.def("**", 1, 1, func(c call, self Value) Value { return c.power(self, c.args[0]) })
	d.get("+@", itself)
	d.get("-@", negate)
	d.get("abs magnitude", func(c call, self Value) Value {
		if math.Signbit(toFloat(self)) {
			return negate(c, self)
		}
		return self
	})
	quotient := func(c call, self Value) Value {
		if c.equal(c.args[0], Int(0), 0) {
			raise("ZeroDivisionError", "divided by 0")
		}
		return round(c.arithmetic('/', self, c.args[0]), nil, toFloor)
	}
	d.def("div", 1, 1, quotient)
	d.def("divmod", 1, 1, func(c call, self Value) Value {
		return c.arrayOf(quotient(c, self), c.arithmetic('%', self, c.args[0]))
	})
	d.def("fdiv", 1, 1, func(c call, self Value) Value { return c.arithmetic('/', Float(toFloat(self)), c.args[0]) })
	d.def("remainder", 1, 1, func(c call, self Value) Value {
		r := c.arithmetic('%', self, c.args[0])
		if sign(r) != 0 && sign(self)*sign(c.args[0]) < 0 {
			return c.arithmetic('-', r, c.args[0])
		}
		return r
	})
}

// roundingNamed takes a symbol or one of BigDecimal's ROUND_ constants.
func roundingNamed(v Value, ofDecimal bool) rounding {
	if n, ok := v.(Int); ok && n >= 1 && n <= 7 {
		return [...]rounding{fromZero, toZero, halfUp, halfDown, toCeiling, toFloor, halfEven}[n-1]
	}
	name := toName(v)
	if !ofDecimal {
		name = "half_" + name
	}
	how, ok := map[string]rounding{"half_up": halfUp, "default": halfUp, "half_even": halfEven, "banker": halfEven, "half_down": halfDown,
		"floor": toFloor, "ceiling": toCeiling, "ceil": toCeiling, "down": toZero, "truncate": toZero, "up": fromZero}[name]
	if !ok {
		raise("ArgumentError", "invalid rounding mode: %s", toName(v))
	}
	return how
}

func defineRounding(d definer[Value]) {
	places := func(c call) Value {
		if len(c.args) == 0 {
			return nil
		}
		return Int(toInt(c.args[0]))
	}
	for name, how := range map[string]rounding{"floor": toFloor, "ceil": toCeiling, "truncate": toZero} {
		d.def(name, 0, 1, func(c call, self Value) Value { return round(self, places(c), how) })
	}
	d.def("round", 0, 2, func(c call, self Value) Value {
		how := halfUp
		if half, _ := c.option("half"); half != nil {
			how, c = roundingNamed(half, false), c.positional()
		} else if len(c.args) == 2 {
			how = roundingNamed(c.args[1], true)
		}
		return round(self, places(c), how)
	})
}

func defineInteger(d definer[Value]) {
	lib.object.constants["Fixnum"], lib.object.constants["Bignum"] = d.Class, d.Class
	d.def("to_s inspect", 0, 1, func(c call, self Value) Value {
		base := c.intArg(0, 10)
		if base < 2 || base > 36 {
			raise("ArgumentError", "invalid radix %d", base)
		}
		if i, ok := self.(Int); ok {
			return c.str(c.text(strconv.AppendInt(c.buffer(), int64(i), base)))
		}
		c.step(1000)
		return c.made(toBig(self).Text(base))
	})
	d.def("chr", 0, 1, func(c call, self Value) Value {
		if len(c.args) == 0 {
			return c.character(toInt(self), asciiText)
		}
		return c.character(toInt(self), toEncoding(c.args[0]))
	})
	d.get("ord", itself)
	d.get("size", func(_ call, self Value) Value { return Int(max(8, (toBig(self).BitLen()+7)/8)) })
	d.get("succ", func(c call, self Value) Value { return c.arithmetic('+', self, Int(1)) })
	d.get("pred", func(c call, self Value) Value { return c.arithmetic('-', self, Int(1)) })
	d.get("even?", func(c call, self Value) Value { return Bool(c.arithmetic('%', self, Int(2)) == Int(0)) })
	d.get("odd?", func(c call, self Value) Value { return Bool(c.arithmetic('%', self, Int(2)) == Int(1)) })
	d.def("pow", 1, 1, func(c call, self Value) Value { return c.power(self, c.args[0]) })
	d.def("gcd", 1, 1, func(c call, self Value) Value {
		return bigValue(new(big.Int).GCD(nil, nil, toBig(self), toBig(c.args[0])))
	})
	d.def("lcm", 1, 1, func(c call, self Value) Value {
		product := c.send(c.arithmetic('*', self, c.args[0]), "abs")
		if sign(product) == 0 {
			return product
		}
		return c.arithmetic('/', product, c.send(self, "gcd", c.args[0]))
	})
	d.get("digits", func(c call, self Value) Value {
		if sign(self) < 0 {
			raise("Math::DomainError", "out of domain")
		}
		digits, text := c.arrayOf(), toBig(self).String()
		for i := len(text) - 1; i >= 0; i-- {
			digits.push(c.Machine, Int(text[i]-'0'))
		}
		return digits
	})
	count := func(name string, least int, bounds func(c call, self Value) (*Range, Int)) {
		d.iter(name, least, least, func(c call, self Value) Value {
			r, step := bounds(c, self)
			c.stepThrough(r, step)
			return self
		})
	}
	count("times", 0, func(_ call, self Value) (*Range, Int) { return &Range{Int(0), self, true}, 1 })
	count("upto", 1, func(c call, self Value) (*Range, Int) { return &Range{first: self, last: c.bound(self)}, 1 })
	count("downto", 1, func(c call, self Value) (*Range, Int) { return &Range{first: self, last: c.bound(self)}, -1 })
	defineBits(d)
}

// bound returns the argument of upto or downto.
func (c call) bound(self Value) Value {
	c.mustCompare(self, c.args[0])
	if kindOf(c.args[0]) == kindFloat && isFinite(c.args[0]) {
		return &Rational{toRat(c.args[0])} // so that the count stays in integers
	}
	return c.args[0]
}

func defineBits(d definer[Value]) {
	for name, operate := range map[string]func(z, x, y *big.Int) *big.Int{"&": (*big.Int).And, "|": (*big.Int).Or, "^": (*big.Int).Xor} {
		d.def(name, 1, 1, func(c call, self Value) Value {
			x, isSmall := self.(Int)
			if y, ok := c.args[0].(Int); ok && isSmall {
				return smallArithmetic(name[0], x, y)
			}
			if isNumber(c.args[0]) && kindOf(c.args[0]) != kindInteger {
				c.noMethod(c.args[0], name)
			}
			return bigValue(operate(new(big.Int), toBig(self), toBig(c.args[0])))
		})
	}
	d.get("~", func(c call, self Value) Value { return c.arithmetic('-', Int(-1), self) })
	d.def("<<", 1, 1, func(c call, self Value) Value { return c.shift(self, toInt(c.args[0])) })
	d.def(">>", 1, 1, func(c call, self Value) Value { return c.shift(self, -toInt(c.args[0])) })
	d.def("[]", 1, 2, func(c call, self Value) Value {
		first, count := c.args[0], c.intArg(1, 1)
		if r, ok := first.(*Range); ok {
			first, count = r.first, toInt(r.last)-toInt(r.first)+1
			if r.exclusive {
				count--
			}
		} else if len(c.args) == 1 && toInt(first) < 0 {
			return Int(0)
		}
		shifted := c.shift(self, -toInt(first))
		if count < 0 {
			return shifted
		}
		return c.send(shifted, "&", c.arithmetic('-', c.shift(Int(1), count), Int(1)))
	})
	d.def("anybits?", 1, 1, func(c call, self Value) Value { return Bool(sign(c.send(self, "&", c.args[0])) != 0) })
	d.def("nobits?", 1, 1, func(c call, self Value) Value { return Bool(sign(c.send(self, "&", c.args[0])) == 0) })
	d.def("allbits?", 1, 1, func(c call, self Value) Value { return Bool(c.equal(c.send(self, "&", c.args[0]), c.args[0], 0)) })
	d.get("bit_length", func(_ call, self Value) Value {
		if sign(self) < 0 {
			return Int(new(big.Int).Not(toBig(self)).BitLen())
		}
		return Int(toBig(self).BitLen())
	})
}

func defineFloat(d definer[Value]) {
	for name, x := range map[string]float64{"INFINITY": math.Inf(1), "NAN": math.NaN(), "MAX": math.MaxFloat64, "MIN": 0x1p-1022, "EPSILON": 0x1p-52} {
		d.constants[name] = Float(x)
	}
	d.get("to_s inspect", inspects)
	d.get("nan?", func(_ call, self Value) Value { return Bool(math.IsNaN(toFloat(self))) })
}

func defineDecimal(d definer[Value]) {
	for i, name := range strings.Fields("UP DOWN HALF_UP HALF_DOWN CEILING FLOOR HALF_EVEN") {
		d.constants["ROUND_"+name] = Int(i + 1)
	}
	d.static("new", 1, 2, strictDecimal)
	d.def("to_s inspect", 0, 1, func(c call, self Value) Value {
		if s, ok := c.arg(0).(*String); ok && strings.ContainsAny(s.text, "fF") {
			return c.made(self.(*Decimal).plain())
		}
		return c.made(self.(*Decimal).value().Text())
	})
	d.get("to_digits", func(c call, self Value) Value { return c.made(self.(*Decimal).plain()) })
	d.get("nan?", func(call, Value) Value { return Bool(false) })
	d.get("split", func(c call, self Value) Value {
		digits, exponent, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(c.toText(self), "-"), "0."), "e")
		power, _ := parseInteger(exponent, 10)
		return c.arrayOf(Int(sign(self)|1), c.str(digits), Int(10), power)
	})
	d.get("fix", func(_ call, self Value) Value { return toDecimal(truncate(self)) })
	d.get("frac", func(c call, self Value) Value { return c.arithmetic('-', self, truncate(self)) })
	for name, op := range map[string]byte{"add": '+', "sub": '-', "mult": '*'} {
		d.def(name, 2, 2, func(c call, self Value) Value {
			return significant(toRat(c.arithmetic(op, self, c.args[0])), toInt(c.args[1]))
		})
	}
}

func defineMath() {
	d := module("Math")
	d.constants["PI"], d.constants["E"] = Float(math.Pi), Float(math.E)
	for name, apply := range map[string]func(float64) float64{"sqrt": math.Sqrt, "cbrt": math.Cbrt, "exp": math.Exp, "log2": math.Log2,
		"log10": log10, "sin": math.Sin, "cos": math.Cos, "tan": math.Tan, "asin": math.Asin, "acos": math.Acos, "atan": math.Atan,
		"sinh": math.Sinh, "cosh": math.Cosh, "tanh": math.Tanh, "log": math.Log} {
		d.static(name, 1, 2, func(c call) Value {
			x := toFloat(c.args[0])
			y := apply(x)
			if math.IsNaN(y) && x-x == 0 {
				raise("Math::DomainError", "Numerical argument is out of domain - \"%s\"", name)
			}
			if len(c.args) == 2 {
				y /= math.Log(toFloat(c.args[1]))
			}
			return Float(y)
		})
	}
	for name, apply := range map[string]func(x, y float64) float64{"atan2": math.Atan2, "hypot": math.Hypot} {
		d.static(name, 2, 2, func(c call) Value { return Float(apply(toFloat(c.args[0]), toFloat(c.args[1]))) })
	}
}

// log10 is exact for powers of ten, which Go's is not.
func log10(x float64) float64 {
	y := math.Log10(x)
	if whole := math.Round(y); math.Abs(whole) < 300 && math.Pow10(int(whole)) == x {
		return whole
	}
	return y
}
