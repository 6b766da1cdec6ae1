package ruby

import (
	"os"
	"strings"
)

// toArray is Array().
func (m *Machine) toArray(v Value) *Array {
	if a, ok := v.(*Array); ok {
		return a
	}
	if respondsTo(v, "to_a") {
		return as[*Array](m.send(v, "to_a"))
	}
	return m.arrayOf(v)
}

// strictly returns a conversion that gives nil instead of raising if it has `exception: false`.
func strictly(convert func(c call) Value) func(call, Value) Value {
	return func(c call, _ Value) Value {
		if len(c.args) == 1 {
			return convert(c)
		}
		if c.flag("exception", true) {
			return convert(c.positional())
		}
		return c.attempt("StandardError", func() Value { return convert(c.positional()) })
	}
}

func catchMethod(c call, _ Value) Value {
	tag := c.args[0]
	v, thrown := c.frames[0].try(func(*frame) Value { return c.yield(c.block, tag) })
	if u, ok := thrown.(*unwind); ok && u.tag != nil && u.tag == tag {
		return u.value
	}
	if thrown != nil {
		panic(thrown)
	}
	return v
}

func defineKernel() {
	kernel := module("Kernel")
	function := func(names string, least, most int, run func(call, Value) Value) {
		definer[Value]{lib.object}.private(names, least, most, run)
		kernel.static(names, least, most, func(c call) Value { return run(c, nil) })
	}
	function("require", 1, 1, func(call, Value) Value { return Bool(false) })
	function("raise fail", 0, 3, raiseMethod)
	function("block_given?", 0, 0, func(call, Value) Value { return Bool(false) }) // a call in a method is compiled, and never comes here
	function("loop", 0, 0, func(c call, _ Value) Value {
		return c.attempt("StopIteration", func() Value {
			for {
				c.yieldAll(c.block)
			}
		})
	})
	function("catch", 1, 1, catchMethod)
	function("throw", 1, 2, func(c call, _ Value) Value { panic(&unwind{tag: c.args[0], value: c.arg(1)}) })
	function("format sprintf", 1, many, func(c call, _ Value) Value { return c.format(toString(c.args[0]), c.args[1:]) })
	function("Integer", 1, 3, strictly(strictInteger))
	function("Float", 1, 2, strictly(strictFloat))
	function("BigDecimal", 1, 3, strictly(strictDecimal))
	function("Rational", 1, 2, func(c call, _ Value) Value { return newRational(c) })
	function("String", 1, 1, func(c call, _ Value) Value { return c.send(c.args[0], "to_s") })
	function("Array", 1, 1, func(c call, _ Value) Value { return c.toArray(c.args[0]) })
	function("Hash", 1, 1, func(c call, _ Value) Value {
		if a, ok := c.args[0].(*Array); c.args[0] == nil || ok && len(a.items) == 0 {
			return c.newHash(0)
		}
		return as[*Hash](c.args[0])
	})
	function("URI", 1, 1, func(c call, _ Value) Value { return toURI(c.args[0]) })
	function("rand", 0, 1, func(c call, _ Value) Value { return random(c) })
	function("puts warn", 0, many, puts)
	function("print", 0, many, printMethod)
	function("p pp", 0, many, func(c call, _ Value) Value {
		for _, arg := range c.args {
			c.print(c.inspect(arg) + "\n")
		}
		if len(c.args) > 1 {
			return c.arrayOf(c.args...)
		}
		return c.arg(0)
	})
	lib.object.constants["RUBY_VERSION"] = frozenString("3.1.4")
	lib.object.constants["RUBY_ENGINE"] = frozenString("jruby")
	defineStream()
	defineEnvironment()
}

// Stream is standard output or standard error. Code writes both to standard error, since standard
// output may be carrying events.
type Stream struct{}

func (Stream) kind() kind { return kindStream }

func (m *Machine) print(text string) {
	m.charge(len(text), 1)
	m.step(1000)
	_, _ = os.Stderr.WriteString(text) // there is nowhere else to say so
}

func puts(c call, _ Value) Value {
	var lines []string
	for _, v := range c.flatten(nil, c.args, -1, 0) {
		lines = append(lines, strings.TrimSuffix(c.toText(v), "\n"))
	}
	c.print(strings.Join(lines, "\n") + "\n")
	return nil
}

func printMethod(c call, _ Value) Value {
	for _, arg := range c.args {
		c.print(c.toText(arg))
	}
	return nil
}

func defineStream() {
	d := hidden[Value]("IO (standard)")
	lib.byKind[kindStream] = d.Class
	lib.object.constants["STDOUT"], lib.object.constants["STDERR"] = Stream{}, Stream{}
	d.def("puts", 0, many, puts)
	d.def("print", 0, many, printMethod)
	d.def("<<", 1, 1, func(c call, self Value) Value {
		printMethod(c, self)
		return self
	})
	d.get("flush", itself)
}

func defineEnvironment() {
	d := module("ENV")
	variables := func(c call) *Hash {
		h := c.newHash(1)
		if text, ok := os.LookupEnv(toString(c.args[0])); ok {
			h.set(c.Machine, c.args[0], frozenString(text))
		}
		return h
	}
	for _, name := range []string{"[]", "fetch", "key?", "has_key?", "include?"} {
		d.reader(name, 1, 2, func(c call) Value { return c.sendWith(variables(c), name, c.args, c.block) })
	}
}
