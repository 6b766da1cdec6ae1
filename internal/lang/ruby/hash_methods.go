package ruby

func hashFrom(c call) Value {
	if len(c.args) == 1 {
		if h, ok := c.args[0].(*Hash); ok {
			return h.copy(c.Machine)
		}
		h := c.newHash(0)
		for _, item := range as[*Array](c.args[0]).items {
			pair, ok := item.(*Array)
			if !ok || len(pair.items) == 0 || len(pair.items) > 2 {
				raise("ArgumentError", "wrong element type %s (expected array)", describe(item))
			}
			h.set(c.Machine, pair.at(0), pair.at(1))
		}
		return h
	}
	if len(c.args)%2 == 1 {
		raise("ArgumentError", "odd number of arguments for Hash")
	}
	h := c.newHash(len(c.args) / 2)
	for i := 0; i < len(c.args); i += 2 {
		h.set(c.Machine, c.args[i], c.args[i+1])
	}
	return h
}

func hashFetch(c call, h *Hash) Value {
	if v, ok := h.lookup(c.Machine, c.args[0]); ok {
		return v
	}
	return c.missing(func() { raise("KeyError", "key not found: %s", c.inspect(c.args[0])) })
}

// keyFor returns the first key that has the value.
func keyFor(c call, h *Hash) (Value, bool) {
	for key, value := range c.pairs(h) {
		if c.equal(value, c.args[0], 0) {
			return key, true
		}
	}
	return nil, false
}

func defineHash() {
	d := classFor[*Hash](kindHash, "Hash", lib.enumerable)
	d.static("new", 0, 1, func(c call) Value {
		h := c.newHash(0)
		h.fallback, h.compute = c.arg(0), c.block.keep()
		return h
	})
	d.static("[]", 0, many, hashFrom)
	d.get("to_hash", itself)
	d.get("to_proc", func(_ call, h *Hash) Value { return toProc(h) })
	d.get("inspect to_s", inspects)
	d.def("==", 1, 1, equals)
	d.get("length size", func(_ call, h *Hash) Value { return Int(h.size) })
	d.get("empty?", func(_ call, h *Hash) Value { return Bool(h.size == 0) })
	d.get("default", func(_ call, h *Hash) Value { return h.fallback })
	d.get("default_proc", func(_ call, h *Hash) Value {
		if h.compute == nil {
			return nil
		}
		return h.compute
	})
	d.def("[]", 1, 1, func(c call, h *Hash) Value { return h.index(c.Machine, c.args[0]) })
	d.def("fetch", 1, 2, hashFetch)
	d.def("dig", 1, many, dig)
	d.def("key? has_key? include? member?", 1, 1, func(c call, h *Hash) Value { return Bool(h.find(c.Machine, c.args[0]) >= 0) })
	d.def("value? has_value?", 1, 1, func(c call, h *Hash) Value {
		_, ok := keyFor(c, h)
		return Bool(ok)
	})
	d.def("key", 1, 1, func(c call, h *Hash) Value {
		key, _ := keyFor(c, h)
		return key
	})
	d.def("assoc", 1, 1, func(c call, h *Hash) Value {
		if v, ok := h.lookup(c.Machine, c.args[0]); ok {
			return c.arrayOf(c.args[0], v)
		}
		return nil
	})
	d.get("keys", func(c call, h *Hash) Value {
		c.charge(h.size, valueSize)
		return &Array{items: h.keys()}
	})
	d.get("values", func(c call, h *Hash) Value {
		values := c.newArray(h.size)
		for _, value := range h.all {
			values.items = append(values.items, value)
		}
		return values
	})
	d.def("values_at", 0, many, func(c call, h *Hash) Value {
		return c.mapped(c.args, func(key Value) Value { return h.index(c.Machine, key) })
	})
	d.def("fetch_values", 0, many, func(c call, h *Hash) Value {
		return c.mapped(c.args, func(key Value) Value { return hashFetch(call{c.Machine, []Value{key}, c.block}, h) })
	})
	d.def("flatten", 0, 1, func(c call, h *Hash) Value { return &Array{items: c.flatten(nil, c.items(h), c.levels(1), 0)} })
	visit := func(names string, yield func(c call, key, value Value) Value) {
		d.iter(names, 0, 0, func(c call, h *Hash) Value {
			for key, value := range c.pairs(h) {
				yield(c, key, value)
			}
			return h
		})
	}
	visit("each each_pair", func(c call, key, value Value) Value { return c.yieldPair(c.block, key, value) })
	visit("each_key", func(c call, key, _ Value) Value { return c.yield(c.block, key) })
	visit("each_value", func(c call, _, value Value) Value { return c.yield(c.block, value) })
	for name, holds := range orderings() {
		d.def(name, 1, 1, func(c call, h *Hash) Value {
			small, large := h, as[*Hash](c.args[0])
			if holds(1) {
				small, large = large, small
			}
			return Bool((holds(0) || small.size < large.size) && small.within(c.Machine, large, 0))
		})
	}
	defineHashCopies(d)
	defineHashChanges(d)
}

// defineHashCopies defines the methods that make a new hash.
func defineHashCopies(d definer[*Hash]) {
	filter := func(keeps func(c call, key, value Value) bool) func(call, *Hash) Value {
		return func(c call, h *Hash) Value {
			kept := c.newHash(0)
			for key, value := range c.pairs(h) {
				if keeps(c, key, value) {
					kept.add(c.Machine, key, value)
				}
			}
			return kept
		}
	}
	d.iter("select filter", 0, 0, filter(func(c call, key, value Value) bool { return truthy(c.yieldAll(c.block, key, value)) }))
	d.iter("reject", 0, 0, filter(func(c call, key, value Value) bool { return !truthy(c.yieldAll(c.block, key, value)) }))
	d.get("compact", filter(func(_ call, _, value Value) bool { return value != nil }))
	rebuild := func(change func(c call, key, value Value) (Value, Value)) func(call, *Hash) Value {
		return func(c call, h *Hash) Value {
			made := c.newHash(h.size)
			for key, value := range c.pairs(h) {
				key, value = change(c, key, value)
				made.set(c.Machine, key, value)
			}
			return made
		}
	}
	d.get("invert", rebuild(func(_ call, key, value Value) (Value, Value) { return value, key }))
	d.iter("transform_values", 0, 0, rebuild(func(c call, key, value Value) (Value, Value) { return key, c.yield(c.block, value) }))
	d.def("transform_keys", 0, 1, rebuild(func(c call, key, value Value) (Value, Value) {
		if len(c.args) == 1 {
			if renamed, ok := as[*Hash](c.args[0]).lookup(c.Machine, key); ok {
				return renamed, value
			}
		}
		return c.apply(key), value
	}))
	converted := rebuild(func(c call, key, value Value) (Value, Value) { return toPair(c.yieldAll(c.block, key, value)) })
	d.get("to_h", func(c call, h *Hash) Value {
		if c.block == nil {
			return h
		}
		return converted(c, h)
	})
	d.def("merge", 0, many, func(c call, h *Hash) Value { return mergeAll(c, c.duplicate(h).(*Hash)) })
	d.def("slice", 0, many, func(c call, h *Hash) Value {
		part := c.newHash(len(c.args))
		for _, key := range c.args {
			if v, ok := h.lookup(c.Machine, key); ok {
				part.set(c.Machine, key, v)
			}
		}
		return part
	})
	d.def("except", 0, many, func(c call, h *Hash) Value {
		rest := h.copy(c.Machine)
		for _, key := range c.args {
			rest.remove(c.Machine, key)
		}
		return rest
	})
}

func mergeAll(c call, h *Hash) Value {
	for _, other := range c.args {
		h.merge(c, as[*Hash](other))
	}
	return h
}

func defineHashChanges(d definer[*Hash]) {
	defineInPlace(d, `keep_if:select delete_if:reject select!:select? filter!:select? reject!:reject? compact!:compact?
		transform_values!:transform_values transform_keys!:transform_keys`,
		func(h *Hash) int { return h.size }, func(_ *Machine, h *Hash, result Value) { h.adopt(result.(*Hash)) })
	change := changer(d)
	change("[]= store", 2, 2, func(c call, h *Hash) Value {
		h.set(c.Machine, c.args[0], c.args[1])
		return c.args[1]
	})
	change("delete", 1, 1, func(c call, h *Hash) Value {
		v, ok := h.remove(c.Machine, c.args[0])
		if !ok && c.block != nil {
			return c.yield(c.block, c.args[0])
		}
		return v
	})
	change("shift", 0, 0, func(c call, h *Hash) Value {
		for key, value := range c.pairs(h) {
			h.remove(c.Machine, key)
			return c.arrayOf(key, value)
		}
		return nil
	})
	change("merge! update", 0, many, mergeAll)
	change("replace", 1, 1, func(c call, h *Hash) Value {
		h.adopt(as[*Hash](c.args[0]).copy(c.Machine))
		return h
	})
	change("clear", 0, 0, func(_ call, h *Hash) Value {
		h.adopt(new(Hash))
		return h
	})
	change("default_proc=", 1, 1, func(c call, h *Hash) Value {
		h.fallback, h.compute = nil, toProc(c.args[0])
		return c.args[0]
	})
	change("default=", 1, 1, func(c call, h *Hash) Value {
		h.fallback, h.compute = c.args[0], nil
		return h.fallback
	})
}
