package ruby

import (
	"iter"
	"math"
	"slices"
)

// items visits the elements of an array, or the [key, value] pairs of a hash. As in Ruby, it sees
// what is added to the array meanwhile.
func (m *Machine) items(c call) iter.Seq[Value] {
	return func(yield func(Value) bool) {
		if l, ok := c.self.o.(*array); ok {
			for i := 0; i < len(l.items) && yield(l.items[i]); i++ {
				m.step(1)
			}
			return
		}
		for key, value := range hashOf(c).all() {
			if !yield(m.newArray([]Value{key, value})) {
				return
			}
		}
	}
}

// elements returns a copy of what items visits, or the parts of a Time.
func (m *Machine) elements(c call) []Value {
	t, _ := c.self.v.Time()
	if c.name == "to_a" && c.self.kind() == kindTime {
		t = t.Local()
		zone, _ := t.Zone()
		var parts []Value
		for _, n := range [...]int{t.Second(), t.Minute(), t.Hour(), t.Day(), int(t.Month()), t.Year(), int(t.Weekday()), t.YearDay()} {
			parts = append(parts, intValue(n))
		}
		return append(parts, boolValue(t.IsDST()), stringValue(zone))
	}
	items := slices.Collect(m.items(c))
	m.charge(len(items), valueSize)
	return items
}

// apply returns what the call's block makes of v, or v if it has none.
func (c call) apply(m *Machine, v Value) Value {
	if c.block == nil {
		return v
	}
	return c.block.call(m, v)
}

// enumerableMethod returns the methods that arrays and hashes have from Enumerable, and their like.
func enumerableMethod(name string) method {
	switch name {
	case "each", "each_with_index", "each_pair":
		return method{0, 0, needsBlock, visit}
	case "map", "collect", "flat_map":
		return method{0, 0, needsBlock, transform}
	case "select", "reject":
		return method{0, 0, needsBlock, choose}
	case "find":
		return method{0, 0, needsBlock, search}
	case "any?", "all?", "none?", "count":
		return method{0, 0, mayBlock, search}
	case "first":
		return method{0, 1, noBlock, func(m *Machine, c call) Value {
			if len(c.args) == 0 {
				for item := range m.items(c) {
					return item
				}
				return Value{}
			}
			items, n := m.elements(c), toInt(c.args[0])
			if n < 0 {
				raise("ArgumentError", "negative array size")
			}
			return m.newArray(items[:min(n, len(items))])
		}}
	case "inject", "reduce":
		return method{0, 1, needsBlock, func(m *Machine, c call) Value {
			return m.fold(c, func(sum, v Value) Value { return c.block.call2(m, sum, v) })
		}}
	case "min", "max":
		return method{run: func(m *Machine, c call) Value {
			t, _ := c.self.v.Time()
			if name == "min" && c.self.kind() == kindTime {
				return intValue(t.Local().Minute())
			}
			return m.fold(c, func(best, v Value) Value {
				if order := m.mustCompare(v, best); order != 0 && order < 0 == (name == "min") {
					return v
				}
				return best
			})
		}}
	case "sum":
		return method{0, 0, mayBlock, sum}
	case "sort":
		return method{run: func(m *Machine, c call) Value {
			items := m.elements(c)
			slices.SortStableFunc(items, m.mustCompare)
			return Value{o: &array{items}}
		}}
	case "uniq":
		return method{run: func(m *Machine, c call) Value {
			seen := new(Hash)
			return m.newArray(slices.DeleteFunc(m.elements(c), func(v Value) bool {
				before := seen.size
				seen.set(m, v, Value{})
				return seen.size == before
			}))
		}}
	case "transform_values":
		return method{0, 0, needsBlock, func(m *Machine, c call) Value {
			changed := new(Hash)
			for key, value := range hashOf(c).all() {
				changed.set(m, key, value)
			}
			for i, p := range changed.pairs {
				changed.pairs[i].value = c.block.call(m, p.value)
			}
			return Value{o: changed}
		}}
	}
	return method{}
}

func visit(m *Machine, c call) Value {
	if c.name == "each_pair" || c.name == "each" && c.self.kind() == kindHash {
		h := hashOf(c)
		if len(c.block.params) > 1 {
			for key, value := range h.all() {
				c.block.call2(m, key, value)
			}
			return c.self
		}
	}
	i := 0
	for item := range m.items(c) {
		if c.name == "each_with_index" {
			c.block.call2(m, item, intValue(i))
		} else {
			c.block.call(m, item)
		}
		i++
	}
	return c.self
}

func transform(m *Machine, c call) Value {
	var items []Value
	for item := range m.items(c) {
		v := c.block.call(m, item)
		if l, ok := v.o.(*array); ok && c.name == "flat_map" {
			m.charge(len(l.items), valueSize)
			items = append(items, l.items...)
		} else {
			m.charge(1, valueSize)
			items = append(items, v)
		}
	}
	return Value{o: &array{items}}
}

// choose is select and reject. Those of Hash pass the block a key and a value, not a pair.
func choose(m *Machine, c call) Value {
	want := c.name == "select"
	if h, ok := c.self.o.(*Hash); ok {
		kept := new(Hash)
		for _, p := range slices.Clone(h.pairs) {
			if p.deleted {
				continue
			}
			if c.block.symbol {
				raise("ArgumentError", "wrong number of arguments (given 1, expected 0)")
			}
			if c.block.call2(m, p.key, p.value).truthy() == want {
				kept.set(m, p.key, p.value)
			}
		}
		return Value{o: kept}
	}
	var items []Value
	for item := range m.items(c) {
		if c.block.call(m, item).truthy() == want {
			m.charge(1, valueSize)
			items = append(items, item)
		}
	}
	return Value{o: &array{items}}
}

func search(m *Machine, c call) Value {
	count := 0
	for item := range m.items(c) {
		switch hit := c.apply(m, item).truthy(); {
		case c.name == "count":
			if hit || c.block == nil {
				count++
			}
		case hit && c.name == "find":
			return item
		case hit != (c.name == "all?"):
			return boolValue(c.name == "any?")
		}
	}
	switch c.name {
	case "count":
		return intValue(count)
	case "find":
		return Value{}
	}
	return boolValue(c.name != "any?")
}

// fold combines the elements in turn, starting from the call's argument if it has one.
func (m *Machine) fold(c call, combine func(sum, v Value) Value) (sum Value) {
	started := len(c.args) == 1
	if started {
		sum = c.args[0]
	}
	for item := range m.items(c) {
		if started {
			item = combine(sum, item)
		}
		sum, started = item, true
	}
	return sum
}

// sum is Enumerable#sum, which makes up for the rounding of floats, and String#sum.
func sum(m *Machine, c call) Value {
	if s, ok := c.self.str(); ok {
		var checksum uint16
		for i := range len(s) {
			checksum += uint16(s[i])
		}
		m.step(len(s) / 256)
		return intValue(int(checksum))
	}
	total, lost, plain := intValue(0), 0.0, false
	for item := range m.items(c) {
		v := c.apply(m, item)
		plain = plain || v.kind() != kindInteger && v.kind() != kindFloat
		next := m.arithmetic('+', total, v)
		x, y, z := total.v.Float(), v.v.Float(), next.v.Float()
		if !plain && next.kind() == kindFloat && isFinite(next) {
			if math.Abs(x) < math.Abs(y) {
				x, y = y, x
			}
			lost += x - z + y
		}
		total = next
	}
	if total.kind() == kindFloat {
		return floatValue(total.v.Float() + lost)
	}
	return total
}
