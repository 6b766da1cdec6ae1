package ruby

import "slices"

// ranked returns the items, each as the value under the key by which it is sorted, and the order of
// those. With byBlock the block gives the keys, and otherwise it compares.
func ranked(c call, self Value, byBlock bool) ([]entry, func(a, b entry) int) {
	items := c.items(self)
	c.charge(len(items), valueSize)
	entries := make([]entry, len(items))
	for i, item := range items {
		entries[i] = entry{item, item}
		if byBlock {
			entries[i].key = c.yield(c.block, item)
		}
	}
	return entries, func(a, b entry) int {
		if byBlock || c.block == nil {
			return c.mustCompare(a.key, b.key)
		}
		answer := c.yieldAll(c.block, a.key, b.key)
		if answer == nil {
			c.incomparable(a.key, b.key)
		}
		return c.mustCompare(answer, Int(0))
	}
}

func valuesOf(entries []entry) *Array {
	a := &Array{items: make([]Value, len(entries))}
	for i, e := range entries {
		a.items[i] = e.value
	}
	return a
}

// extreme is min or max, by the sign, and with an argument so many of them.
func extreme(c call, self Value, byBlock bool, sign int) Value {
	entries, order := ranked(c, self, byBlock)
	nearer := func(a, b entry) int { return -sign * order(a, b) }
	if c.arg(0) != nil {
		slices.SortStableFunc(entries, nearer)
		return valuesOf(entries[:min(toSize(c.args[0]), len(entries))])
	}
	if len(entries) == 0 {
		return nil
	}
	return slices.MinFunc(entries, nearer).value
}

func defineSorting(d definer[Value]) {
	for suffix, byBlock := range map[string]bool{"": false, "_by": true} {
		define := func(name string, most int, run func(call, Value) Value) {
			d.add(name+suffix, method{max: most, enumerates: byBlock}, run)
		}
		define("sort", 0, func(c call, self Value) Value {
			entries, order := ranked(c, self, byBlock)
			slices.SortStableFunc(entries, order)
			return valuesOf(entries)
		})
		define("min", 1, func(c call, self Value) Value { return extreme(c, self, byBlock, -1) })
		define("max", 1, func(c call, self Value) Value { return extreme(c, self, byBlock, 1) })
		define("minmax", 0, func(c call, self Value) Value {
			return c.arrayOf(extreme(c, self, byBlock, -1), extreme(c, self, byBlock, 1))
		})
	}
}
