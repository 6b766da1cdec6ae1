package ruby

import (
	"math"
	"slices"
)

func toPair(v Value) (key, value Value) {
	pair, ok := v.(*Array)
	if !ok {
		raise("TypeError", "wrong element type %s (expected array)", describe(v))
	}
	if len(pair.items) != 2 {
		raise("ArgumentError", "element has wrong array length (expected 2, was %d)", len(pair.items))
	}
	return pair.items[0], pair.items[1]
}

// passes tests an item with the pattern or the block of any?, all? and their like.
func (c call) passes(item Value) bool {
	if len(c.args) > 0 {
		return c.matches(c.args[0], item)
	}
	return truthy(c.apply(item))
}

// wanted tests an item with the value or the block of count and find_index.
func (c call) wanted(item Value) bool {
	if len(c.args) > 0 {
		return c.equal(item, c.args[0], 0)
	}
	return c.block == nil || truthy(c.yield(c.block, item))
}

func findIndex(c call, self Value) Value {
	i := 0
	for item := range c.each(self) {
		if c.wanted(item) {
			return Int(i)
		}
		i++
	}
	return nil
}

func take(c call, self Value) Value {
	n, taken := toSize(c.args[0]), c.arrayOf()
	if n == 0 {
		return taken
	}
	for item := range c.each(self) {
		if len(taken.push(c.Machine, item).items) == n {
			break
		}
	}
	return taken
}

func eachWithObject[T Value](c call, self T) Value {
	for item := range c.each(self) {
		c.yieldAll(c.block, item, c.args[0])
	}
	return c.args[0]
}

func inject(c call, self Value) Value {
	args, combine := c.args, func(sum, item Value) Value { return c.yieldAll(c.block, sum, item) }
	if len(args) == 2 || len(args) == 1 && c.block == nil {
		name := toName(args[len(args)-1])
		args, combine = args[:len(args)-1], func(sum, item Value) Value { return c.send(sum, name, item) }
	}
	sum, started := call{args: args}.arg(0), len(args) > 0
	for item := range c.each(self) {
		if started {
			item = combine(sum, item)
		}
		sum, started = item, true
	}
	return sum
}

// sum adds floats with Kahan and Babuska's compensation, as Ruby does.
func sum(c call, self Value) Value {
	total, lost := Value(Int(0)), 0.0
	if len(c.args) > 0 {
		total = c.args[0]
	}
	for item := range c.each(self) {
		item = c.apply(item)
		if !isNumber(total) {
			total = c.send(total, "+", item)
			continue
		}
		next := c.arithmetic('+', total, item)
		if z, ok := next.(Float); ok && isFinite(z) {
			x, y := toFloat(total), toFloat(item)
			if math.Abs(x) < math.Abs(y) {
				x, y = y, x
			}
			lost += x - float64(z) + y
		}
		total = next
	}
	if z, ok := total.(Float); ok {
		return z + Float(lost)
	}
	return total
}

// collect returns a method that builds an array of what add makes of each item.
func collect(add func(c call, out *Array, item Value)) func(call, Value) Value {
	return func(c call, self Value) Value {
		room := 0
		if a, ok := self.(*Array); ok {
			room = len(a.items)
		}
		out := c.newArray(room)
		for item := range c.each(self) {
			add(c, out, item)
		}
		return out
	}
}

// keeping returns a method that gives the items that pass a test.
func keeping(test func(c call, item Value) bool) func(call, Value) Value {
	return collect(func(c call, out *Array, item Value) {
		if test(c, item) {
			out.push(c.Machine, item)
		}
	})
}

func unique(c call, self Value) Value {
	if a, ok := self.(*Array); ok && c.block == nil && len(a.items) <= smallHash {
		kept := c.newArray(len(a.items))
		for _, item := range a.items {
			if !slices.ContainsFunc(kept.items, func(other Value) bool { return c.sameKey(item, other) }) {
				kept.items = append(kept.items, item)
			}
		}
		return kept
	}
	seen := c.newHash(0)
	return keeping(func(c call, item Value) bool {
		before := seen.size
		seen.set(c.Machine, c.apply(item), nil)
		return seen.size > before
	})(c, self)
}

func defineEnumerable() {
	d := module("Enumerable")
	lib.enumerable = d.Class
	d.get("to_a entries", func(c call, self Value) Value { return &Array{items: c.items(self)} })
	d.iter("map collect", 0, 0, collect(func(c call, out *Array, item Value) { out.push(c.Machine, c.yield(c.block, item)) }))
	d.iter("flat_map collect_concat", 0, 0, collect(func(c call, out *Array, item Value) {
		out.items = c.flatten(out.items, []Value{c.yield(c.block, item)}, 1, 0)
	}))
	d.iter("filter_map", 0, 0, collect(func(c call, out *Array, item Value) {
		if v := c.yield(c.block, item); truthy(v) {
			out.push(c.Machine, v)
		}
	}))
	d.iter("select filter find_all", 0, 0, keeping(call.passes))
	d.iter("reject", 0, 0, keeping(func(c call, item Value) bool { return !c.passes(item) }))
	d.get("compact", keeping(func(_ call, item Value) bool { return item != nil }))
	for name, wanted := range map[string]bool{"grep": true, "grep_v": false} {
		d.def(name, 1, 1, collect(func(c call, out *Array, item Value) {
			if c.passes(item) == wanted {
				out.push(c.Machine, c.apply(item))
			}
		}))
	}
	d.get("uniq", unique)
	d.def("inject reduce", 0, 2, inject)
	d.def("sum", 0, 1, sum)
	d.iter("each_with_object", 1, 1, eachWithObject)
	d.iter("each_entry", 0, 0, eachItem)
	d.iter("each_with_index", 0, 0, func(c call, self Value) Value {
		i := 0
		for item := range c.each(self) {
			c.yieldAll(c.block, item, Int(i))
			i++
		}
		return self
	})
	d.iter("reverse_each", 0, 0, eachOf(func(c call, self Value) []Value {
		items := c.items(self)
		slices.Reverse(items)
		return items
	}))
	d.def("zip", 0, many, func(c call, self Value) Value {
		others := c.mapped(c.args, func(other Value) Value {
			if !respondsTo(other, "each") {
				raise("TypeError", "wrong argument type %s (must respond to :each)", classOf(other).name)
			}
			return c.toArray(other)
		})
		rows := c.arrayOf()
		for item := range c.each(self) {
			row := c.newArray(1+len(others.items)).push(c.Machine, item)
			for _, other := range others.items {
				row.items = append(row.items, other.(*Array).at(len(rows.items)))
			}
			rows.push(c.Machine, c.apply(row))
		}
		if c.block != nil {
			return nil
		}
		return rows
	})
	defineSearches(d)
	defineSections(d)
	defineGroups(d)
	defineSorting(d)
}

func defineSearches(d definer[Value]) {
	// count counts the items whose test gives wanted, up to most.
	count := func(c call, self Value, wanted bool, most int) (n int) {
		for item := range c.each(self) {
			if c.passes(item) == wanted {
				n++
			}
			if n == most {
				break
			}
		}
		return n
	}
	d.def("any?", 0, 1, func(c call, self Value) Value { return Bool(count(c, self, true, 1) == 1) })
	d.def("none?", 0, 1, func(c call, self Value) Value { return Bool(count(c, self, true, 1) == 0) })
	d.def("all?", 0, 1, func(c call, self Value) Value { return Bool(count(c, self, false, 1) == 0) })
	d.def("one?", 0, 1, func(c call, self Value) Value { return Bool(count(c, self, true, 2) == 1) })
	d.def("count", 0, 1, func(c call, self Value) Value {
		n := 0
		for item := range c.each(self) {
			if c.wanted(item) {
				n++
			}
		}
		return Int(n)
	})
	d.iter("find detect", 0, 1, func(c call, self Value) Value {
		for item := range c.each(self) {
			if truthy(c.yield(c.block, item)) {
				return item
			}
		}
		if c.arg(0) != nil {
			return c.send(c.args[0], "call")
		}
		return nil
	})
	d.def("find_index", 0, 1, findIndex)
	d.def("include? member?", 1, 1, func(c call, self Value) Value { return Bool(findIndex(c, self) != nil) })
}

// defineSections defines the methods that take runs of items.
func defineSections(d definer[Value]) {
	d.def("take", 1, 1, take)
	d.def("first", 0, 1, func(c call, self Value) Value {
		if len(c.args) == 1 {
			return take(c, self)
		}
		for item := range c.each(self) {
			return item
		}
		return nil
	})
	d.def("drop", 1, 1, func(c call, self Value) Value {
		items := c.items(self)
		return &Array{items: items[min(toSize(c.args[0]), len(items)):]}
	})
	takeWhile := func(c call, self Value) Value {
		taken := c.arrayOf()
		for item := range c.each(self) {
			if !c.passes(item) {
				break
			}
			taken.push(c.Machine, item)
		}
		return taken
	}
	d.iter("take_while", 0, 0, takeWhile)
	d.iter("drop_while", 0, 0, func(c call, self Value) Value {
		all := &Array{items: c.items(self)}
		return &Array{items: all.items[len(takeWhile(c, all).(*Array).items):]}
	})
	width := func(c call) int {
		if toInt(c.args[0]) <= 0 {
			raise("ArgumentError", "invalid size")
		}
		return toInt(c.args[0])
	}
	d.iter("each_slice", 1, 1, eachOf(func(c call, self Value) (rows []Value) {
		for row := range slices.Chunk(c.items(self), width(c)) {
			rows = append(rows, c.arrayOf(row...))
		}
		return rows
	}))
	d.iter("each_cons", 1, 1, eachOf(func(c call, self Value) (rows []Value) {
		for items := c.items(self); len(items) >= width(c); items = items[1:] {
			rows = append(rows, c.arrayOf(items[:width(c)]...))
		}
		return rows
	}))
	for name, joins := range map[string]bool{"chunk_while": true, "slice_when": false} {
		d.get(name, func(c call, self Value) Value {
			runs := c.arrayOf()
			for item := range c.each(self) {
				if run, ok := runs.at(-1).(*Array); ok && truthy(c.yieldAll(c.block, run.at(-1), item)) == joins {
					run.push(c.Machine, item)
				} else {
					runs.push(c.Machine, c.arrayOf(item))
				}
			}
			return c.send(runs, "each")
		})
	}
}

func defineGroups(d definer[Value]) {
	d.get("to_h", func(c call, self Value) Value {
		h := c.newHash(0)
		for item := range c.each(self) {
			key, value := toPair(c.apply(item))
			h.set(c.Machine, key, value)
		}
		return h
	})
	d.iter("group_by", 0, 0, func(c call, self Value) Value {
		groups := c.newHash(0)
		for item := range c.each(self) {
			key := c.yield(c.block, item)
			if group, ok := groups.lookup(c.Machine, key); ok {
				group.(*Array).push(c.Machine, item)
			} else {
				groups.set(c.Machine, key, c.arrayOf(item))
			}
		}
		return groups
	})
	d.get("tally", func(c call, self Value) Value {
		counts := c.newHash(0)
		for item := range c.each(self) {
			before, _ := counts.lookup(c.Machine, item)
			n, _ := before.(Int)
			counts.set(c.Machine, item, n+1)
		}
		return counts
	})
	d.iter("partition", 0, 0, func(c call, self Value) Value {
		yes, no := c.arrayOf(), c.arrayOf()
		for item := range c.each(self) {
			if c.passes(item) {
				yes.push(c.Machine, item)
			} else {
				no.push(c.Machine, item)
			}
		}
		return c.arrayOf(yes, no)
	})
}
