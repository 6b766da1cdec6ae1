package ruby

import (
	"slices"
	"strings"
)

// changer returns what defines the methods that change their receiver.
func changer[T mutable](d definer[T]) func(names string, least, most int, run func(call, T) Value) {
	return func(names string, least, most int, run func(call, T) Value) {
		d.def(names, least, most, func(c call, self T) Value {
			c.change(self)
			return run(c, self)
		})
	}
}

// defineInPlace defines methods that put the result of another method in place of the receiver's
// content. Each is written as name:other. One that ends in a further ? gives nil if the size stays.
func defineInPlace[T mutable](d definer[T], specs string, size func(T) int, adopt func(m *Machine, self T, result Value)) {
	for spec := range strings.FieldsSeq(specs) {
		name, other, _ := strings.Cut(spec, ":")
		other, nilIfSame := strings.CutSuffix(other, "?")
		model := *d.method(other)
		d.add(name, model, func(c call, self T) Value {
			c.change(self)
			before := size(self)
			adopt(c.Machine, self, model.run(c, self))
			if nilIfSame && size(self) == before {
				return nil
			}
			return self
		})
	}
}

func defineArrayChanges(d definer[*Array]) {
	defineInPlace(d, `map!:map collect!:map sort!:sort sort_by!:sort_by reverse!:reverse shuffle!:shuffle rotate!:rotate
		keep_if:select delete_if:reject select!:select? filter!:select? reject!:reject? uniq!:uniq? compact!:compact?`,
		func(a *Array) int { return len(a.items) }, func(_ *Machine, a *Array, result Value) { a.items = result.(*Array).items })
	change := changer(d)
	change("<< push append", 0, many, func(c call, a *Array) Value { return a.push(c.Machine, c.args...) })
	change("[]=", 2, 3, arrayStore)
	change("unshift prepend", 0, many, func(c call, a *Array) Value {
		a.splice(c.Machine, 0, 0, c.args)
		return a
	})
	change("insert", 1, many, func(c call, a *Array) Value {
		at, _ := position(toInt(c.args[0]), len(a.items)+1)
		if len(c.args) > 1 {
			a.splice(c.Machine, at, 0, c.args[1:])
		}
		return a
	})
	change("concat", 0, many, func(c call, a *Array) Value {
		for _, other := range c.args {
			a.push(c.Machine, as[*Array](other).items...)
		}
		return a
	})
	change("replace", 1, 1, func(c call, a *Array) Value {
		a.items = c.arrayOf(as[*Array](c.args[0]).items...).items
		return a
	})
	change("clear", 0, 0, func(_ call, a *Array) Value {
		a.items = nil
		return a
	})
	change("flatten!", 0, 1, func(c call, a *Array) Value {
		if c.levels(-1) == 0 || !slices.ContainsFunc(a.items, func(item Value) bool { return kindOf(item) == kindArray }) {
			return nil
		}
		a.items = c.flatten(nil, a.items, c.levels(-1), 0)
		return a
	})
	change("pop", 0, 1, func(c call, a *Array) Value {
		taken := c.send(a, "last", c.args...)
		a.items = a.items[:max(len(a.items)-c.intArg(0, 1), 0)]
		return taken
	})
	change("shift", 0, 1, func(c call, a *Array) Value {
		taken := c.send(a, "first", c.args...)
		a.items = a.items[min(c.intArg(0, 1), len(a.items)):]
		return taken
	})
	cut := func(c call, a *Array) Value {
		taken := arraySlice(c, a)
		if first, count, ok := span(c.args, len(a.items)); ok {
			a.splice(c.Machine, first, count, nil)
		}
		return taken
	}
	change("slice!", 1, 2, cut)
	change("delete_at", 1, 1, func(c call, a *Array) Value {
		toInt(c.args[0])
		return cut(c, a)
	})
	change("delete", 1, 1, func(c call, a *Array) Value {
		var found Value
		kept, before := c.newArray(len(a.items)), len(a.items)
		for item := range c.each(a) {
			if c.equal(item, c.args[0], 0) {
				found = item
			} else {
				kept.items = append(kept.items, item)
			}
		}
		a.items = kept.items
		if len(a.items) == before && c.block != nil {
			return c.yield(c.block, c.args[0])
		}
		return found
	})
	change("fill", 0, 3, fill)
}

func fill(c call, a *Array) Value {
	item, selectors := c.arg(0), c.args
	if c.block == nil {
		if len(c.args) == 0 {
			wrongCount(0, 1, 3)
		}
		selectors = c.args[1:]
	}
	first, count := 0, len(a.items)
	if len(selectors) > 0 {
		first, count = extent(selectors, len(a.items))
		if len(selectors) == 1 && kindOf(selectors[0]) != kindRange {
			count = len(a.items) - max(first, 0)
		}
	}
	for n := range count {
		c.step(1)
		i := max(first, 0) + n
		if c.block != nil {
			item = c.yield(c.block, Int(i))
		}
		a.splice(c.Machine, i, 1, []Value{item})
	}
	return a
}
