package ruby

import (
	"math/rand/v2"
	"slices"
)

// Array is an Array. Code may change it while a method goes through it, so such a method indexes
// items afresh at each turn, or works on a copy.
type Array struct {
	header
	items []Value
}

func (*Array) kind() kind { return kindArray }

// newArray returns an empty array with room for so many items.
func (m *Machine) newArray(room int) *Array {
	m.charge(room, valueSize)
	m.charge(1, valueSize)
	if room <= 2 { // pairs are common, and take one allocation
		small := new(struct {
			Array
			room [2]Value
		})
		small.items = small.room[:0]
		return &small.Array
	}
	return &Array{items: make([]Value, 0, room)}
}

// arrayOf returns an array with a copy of the slice.
func (m *Machine) arrayOf(items ...Value) *Array {
	a := m.newArray(len(items))
	a.items = append(a.items, items...)
	return a
}

func (m *Machine) mapped(items []Value, change func(Value) Value) *Array {
	a := m.newArray(len(items))
	for _, item := range items {
		a.items = append(a.items, change(item))
	}
	return a
}

// push appends to an array that may be changed.
func (a *Array) push(m *Machine, items ...Value) *Array {
	m.charge(len(items), valueSize)
	if len(a.items) > m.largest/valueSize {
		m.tooLarge()
	}
	a.items = append(a.items, items...)
	return a
}

func (a *Array) at(i int) Value {
	if i, ok := position(i, len(a.items)); ok {
		return a.items[i]
	}
	return nil
}

// position counts a negative index from the end, and reports whether it is among n things.
func position(i, n int) (int, bool) {
	if i < 0 {
		i += n
	}
	return i, 0 <= i && i < n
}

// extent returns the first place and the count that a range, or an index and a count, name among n
// things. Either may be out of bounds.
func extent(args []Value, n int) (first, count int) {
	r, isRange := args[0].(*Range)
	if !isRange || len(args) > 1 {
		first, _ = position(toInt(args[0]), n)
		return first, call{args: args}.intArg(1, 1)
	}
	if r.first != nil {
		first, _ = position(toInt(r.first), n)
	}
	end := n
	if r.last != nil {
		end, _ = position(min(toInt(r.last), 1<<60), n)
		if !r.exclusive {
			end++
		}
	}
	return first, max(end-first, 0)
}

// span is extent within bounds. It reports false where [] gives nil.
func span(args []Value, n int) (first, count int, ok bool) {
	first, count = extent(args, n)
	single := len(args) == 1 && kindOf(args[0]) != kindRange
	if first < 0 || first > n || count < 0 || single && first == n {
		return 0, 0, false
	}
	return first, min(count, n-first), true
}

func arraySlice(c call, a *Array) Value {
	if len(c.args) == 1 && kindOf(c.args[0]) != kindRange {
		return a.at(toInt(c.args[0]))
	}
	if first, count, ok := span(c.args, len(a.items)); ok {
		return c.arrayOf(a.items[first : first+count]...)
	}
	return nil
}

// splice replaces count items from first on, and fills any gap before them with nil.
func (a *Array) splice(m *Machine, first, count int, with []Value) {
	if first < 0 || count < 0 {
		raise("IndexError", "index %d too small for array; minimum: -%d", first-len(a.items), len(a.items))
	}
	if gap := first - len(a.items); gap > 0 {
		m.charge(gap, valueSize)
		a.push(m, make([]Value, gap)...)
	}
	if count != len(with) {
		m.charge(len(with), valueSize)
		m.step((len(a.items) - first) >> 5)
	}
	a.items = slices.Replace(a.items, first, first+min(count, len(a.items)-first), with...)
}

func arrayStore(c call, a *Array) Value {
	selectors, with := c.args[:len(c.args)-1], c.args[len(c.args)-1:]
	v := with[0]
	if more, ok := v.(*Array); ok && (len(selectors) == 2 || kindOf(selectors[0]) == kindRange) {
		with = slices.Clone(more.items)
	}
	first, count := extent(selectors, len(a.items))
	a.splice(c.Machine, first, count, with)
	return v
}

// flatten appends items, and those of the arrays among them down to so many levels, or all if negative.
func (m *Machine) flatten(dst, items []Value, levels, depth int) []Value {
	m.descend(depth)
	m.charge(len(items), valueSize)
	for _, item := range items {
		if a, ok := item.(*Array); ok && levels != 0 {
			dst = m.flatten(dst, a.items, levels-1, depth+1)
		} else {
			dst = append(dst, item)
		}
	}
	return dst
}

func (m *Machine) join(out *builder, items []Value, separator Value, depth int) {
	m.descend(depth)
	m.step(len(items))
	for i, item := range items {
		if i > 0 {
			out.add(m, separator)
		}
		if a, ok := item.(*Array); ok {
			m.join(out, a.items, separator, depth+1)
		} else {
			out.add(m, item)
		}
	}
}

func joinMethod(c call, a *Array) Value {
	if len(a.items) > 0 {
		c.textArg(0, "")
	}
	out := c.build()
	c.join(&out, a.items, c.arg(0), 0)
	return out.finish(c.Machine)
}

// among returns the items that are, or that are not, in another array.
func (m *Machine) among(items []Value, other Value, wanted bool) *Array {
	members, kept := m.newSet(as[*Array](other).items), m.arrayOf()
	for _, item := range items {
		if members.has(m, item) == wanted {
			kept.push(m, item)
		}
	}
	return kept
}

func dig[T Value](c call, self T) Value {
	var v Value = self
	for _, key := range c.args {
		switch {
		case v == nil:
			return nil
		case !respondsTo(v, "dig"):
			raise("TypeError", "%s does not have #dig method", classOf(v).name)
		case kindOf(v) == kindArray:
			key = Int(toInt(key))
		}
		v = c.send(v, "[]", key)
	}
	return v
}

func newArrayMethod(c call) Value {
	if model, ok := c.arg(0).(*Array); ok {
		return c.arrayOf(model.items...)
	}
	n := toSize(Int(c.intArg(0, 0)))
	a := c.newArray(n)
	for i := range n {
		item := c.arg(1)
		if c.block != nil {
			item = c.yield(c.block, Int(i))
		}
		a.items = append(a.items, item)
	}
	return a
}

func defineArray() {
	d := classFor[*Array](kindArray, "Array", lib.enumerable)
	d.static("new", 0, 2, newArrayMethod)
	d.static("[]", 0, many, func(c call) Value { return c.arrayOf(c.args...) })
	d.get("to_a to_ary", itself)
	d.get("inspect to_s", inspects)
	d.def("==", 1, 1, equals)
	d.def("<=>", 1, 1, spaceship)
	d.get("length size", func(_ call, a *Array) Value { return Int(len(a.items)) })
	d.get("empty?", func(_ call, a *Array) Value { return Bool(len(a.items) == 0) })
	d.def("[] slice", 1, 2, arraySlice)
	d.def("at", 1, 1, func(c call, a *Array) Value { return a.at(toInt(c.args[0])) })
	d.def("dig", 1, many, dig)
	d.def("first", 0, 1, func(c call, a *Array) Value {
		if len(c.args) == 0 {
			return a.at(0)
		}
		return c.arrayOf(a.items[:min(toSize(c.args[0]), len(a.items))]...)
	})
	d.def("last", 0, 1, func(c call, a *Array) Value {
		if len(c.args) == 0 {
			return a.at(-1)
		}
		return c.arrayOf(a.items[max(len(a.items)-toSize(c.args[0]), 0):]...)
	})
	d.def("fetch", 1, 2, func(c call, a *Array) Value {
		if i, ok := position(toInt(c.args[0]), len(a.items)); ok {
			return a.items[i]
		}
		return c.missing(func() {
			raise("IndexError", "index %d outside of array bounds: %d...%d", toInt(c.args[0]), -len(a.items), len(a.items))
		})
	})
	d.def("values_at", 0, many, func(c call, a *Array) Value {
		found := c.arrayOf()
		for i := range c.args {
			first, count := extent(c.args[i:i+1], len(a.items))
			for n := range count {
				var item Value
				if first >= 0 {
					item = a.at(first + n)
				}
				found.push(c.Machine, item)
			}
		}
		return found
	})
	d.def("include?", 1, 1, func(c call, a *Array) Value {
		c.step(len(a.items) >> 2)
		return Bool(slices.ContainsFunc(a.items, func(item Value) bool { return c.equal(item, c.args[0], 0) }))
	})
	d.def("index", 0, 1, func(c call, a *Array) Value { return findIndex(c, a) })
	d.def("rindex", 0, 1, func(c call, a *Array) Value {
		if i, ok := findIndex(c, c.send(a, "reverse")).(Int); ok {
			return Int(len(a.items)) - 1 - i
		}
		return nil
	})
	d.iter("bsearch", 0, 0, bsearch)
	d.def("assoc", 1, 1, func(c call, a *Array) Value {
		for _, item := range a.items {
			if pair, ok := item.(*Array); ok && len(pair.items) > 0 && c.equal(pair.items[0], c.args[0], 0) {
				return pair
			}
		}
		return nil
	})
	d.iter("each", 0, 0, func(c call, a *Array) Value {
		for i := 0; i < len(a.items); i++ {
			c.yield(c.block, a.items[i])
		}
		return a
	})
	d.iter("each_index", 0, 0, func(c call, a *Array) Value {
		for i := 0; i < len(a.items); i++ {
			c.yield(c.block, Int(i))
		}
		return a
	})
	d.def("join", 0, 1, joinMethod)
	d.def("sample", 0, 1, func(c call, a *Array) Value { return c.send(c.send(a, "shuffle"), "first", c.args...) })
	defineArrayCopies(d)
	defineArrayChanges(d)
}

// missing is what fetch gives where there is nothing.
func (c call) missing(fail func()) Value {
	if c.block != nil {
		return c.yield(c.block, c.args[0])
	}
	if len(c.args) == 1 {
		fail()
	}
	return c.args[1]
}

func bsearch(c call, a *Array) Value {
	var found Value
	for low, high := 0, len(a.items); low < high; {
		middle := (low + high) / 2
		item := a.at(middle)
		switch answer := c.yield(c.block, item); {
		case isNumber(answer) && sign(answer) == 0:
			return item
		case answer == Bool(true):
			found, high = item, middle
		case isNumber(answer) && sign(answer) < 0:
			high = middle
		default:
			low = middle + 1
		}
	}
	return found
}

// defineArrayCopies defines the methods that make a new array.
func defineArrayCopies(d definer[*Array]) {
	d.def("+", 1, 1, func(c call, a *Array) Value {
		return c.arrayOf(a.items...).push(c.Machine, as[*Array](c.args[0]).items...)
	})
	fold := func(names string, combine func(m *Machine, a *Array, other Value) Value) {
		d.def(names, 1, many, func(c call, a *Array) Value {
			for _, other := range c.args {
				a = combine(c.Machine, a, other).(*Array)
			}
			return a
		})
	}
	fold("- difference", func(m *Machine, a *Array, other Value) Value { return m.among(a.items, other, false) })
	fold("& intersection", func(m *Machine, a *Array, other Value) Value { return m.send(m.among(a.items, other, true), "uniq") })
	fold("| union", func(m *Machine, a *Array, other Value) Value { return m.send(m.send(a, "+", other), "uniq") })
	d.def("intersect?", 1, 1, func(c call, a *Array) Value { return Bool(len(c.among(a.items, c.args[0], true).items) > 0) })
	d.def("*", 1, 1, func(c call, a *Array) Value {
		if kindOf(c.args[0]) == kindString {
			return joinMethod(c, a)
		}
		c.charge(toSize(c.args[0]), len(a.items)*valueSize)
		return &Array{items: slices.Repeat(a.items, toSize(c.args[0]))}
	})
	d.get("reverse", func(c call, a *Array) Value {
		reversed := c.arrayOf(a.items...)
		slices.Reverse(reversed.items)
		return reversed
	})
	d.get("shuffle", func(c call, a *Array) Value {
		mixed := c.arrayOf(a.items...)
		rand.Shuffle(len(mixed.items), func(i, j int) { mixed.items[i], mixed.items[j] = mixed.items[j], mixed.items[i] })
		return mixed
	})
	d.def("rotate", 0, 1, func(c call, a *Array) Value {
		n := toInt(c.arithmetic('%', Int(c.intArg(0, 1)), Int(max(len(a.items), 1))))
		return c.arrayOf(a.items[n:]...).push(c.Machine, a.items[:n]...)
	})
	d.def("flatten", 0, 1, func(c call, a *Array) Value { return &Array{items: c.flatten(nil, a.items, c.levels(-1), 0)} })
	d.get("transpose", func(c call, a *Array) Value {
		if len(a.items) == 0 {
			return c.arrayOf()
		}
		for _, row := range a.items {
			if have, want := len(as[*Array](row).items), len(as[*Array](a.items[0]).items); have != want {
				raise("IndexError", "element size differs (%d should be %d)", have, want)
			}
		}
		return c.send(a.items[0], "zip", a.items[1:]...)
	})
	d.def("product", 0, many, func(c call, a *Array) Value {
		rows := c.mapped(a.items, func(item Value) Value { return c.arrayOf(item) })
		for _, arg := range c.args {
			longer := c.arrayOf()
			for _, row := range rows.items {
				for _, item := range as[*Array](arg).items {
					longer.push(c.Machine, c.arrayOf(row.(*Array).items...).push(c.Machine, item))
				}
			}
			rows = longer
		}
		return rows
	})
}

// levels returns the argument of flatten.
func (c call) levels(fallback int) int {
	if c.arg(0) == nil {
		return fallback
	}
	return toInt(c.args[0])
}
