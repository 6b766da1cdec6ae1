package ruby

import "strings"

// Set is a Set, whose members are the keys of a hash.
type Set struct{ members Hash }

func (*Set) kind() kind      { return kindSet }
func (s *Set) head() *header { return &s.members.header }

func (m *Machine) newSet(items []Value) *Set {
	m.charge(4, valueSize)
	m.step(len(items))
	s := new(Set)
	for _, item := range items {
		s.members.set(m, item, Bool(true))
	}
	return s
}

func (s *Set) has(m *Machine, v Value) bool { return s.members.find(m, v) >= 0 }

// membersFor returns the items of an argument that a Set is combined with.
func (m *Machine) membersFor(v Value) *Array {
	if !classOf(v).inherits(lib.enumerable) {
		raise("ArgumentError", "value must be enumerable")
	}
	return &Array{items: m.items(v)}
}

func defineSet() {
	d := classFor[*Set](kindSet, "Set", lib.enumerable)
	d.static("[]", 0, many, func(c call) Value { return c.newSet(c.args) })
	d.static("new", 0, 1, func(c call) Value {
		if c.arg(0) == nil {
			return c.newSet(nil)
		}
		return c.newSet(c.mapped(c.membersFor(c.args[0]).items, c.apply).items)
	})
	module("Enumerable").get("to_set", func(c call, self Value) Value { return c.newSet(c.mapped(c.items(self), c.apply).items) })
	d.get("size length", func(_ call, s *Set) Value { return Int(s.members.size) })
	d.get("empty?", func(_ call, s *Set) Value { return Bool(s.members.size == 0) })
	d.def("include? member? ===", 1, 1, func(c call, s *Set) Value { return Bool(s.has(c.Machine, c.args[0])) })
	d.iter("each", 0, 0, eachOf(func(c call, s *Set) []Value { return c.items(s) }))
	d.def("join", 0, 1, func(c call, s *Set) Value { return joinMethod(c, c.membersFor(s)) })
	d.get("flatten", func(c call, s *Set) Value {
		return c.newSet(c.flatten(nil, c.mapped(c.items(s), func(v Value) Value {
			if kindOf(v) == kindSet {
				return c.membersFor(c.send(v, "flatten"))
			}
			return c.arrayOf(v)
		}).items, 1, 0))
	})
	d.get("inspect to_s", func(c call, s *Set) Value {
		return c.made("#<Set: {" + string(c.appendList(nil, c.items(s), 0)) + "}>")
	})
	d.def("==", 1, 1, func(c call, s *Set) Value {
		other, ok := c.args[0].(*Set)
		return Bool(ok && c.equal(&s.members, &other.members, 0))
	})
	for _, names := range []string{"| + union", "- difference", "& intersection"} {
		d.def(names, 1, 1, func(c call, s *Set) Value {
			left, right := c.membersFor(s), c.membersFor(c.args[0])
			if other, ok := c.args[0].(*Set); names[0] == '&' && (!ok || other.members.size <= s.members.size) {
				left, right = right, left // Ruby goes through the argument, unless that is the larger set
			}
			return c.newSet(c.items(c.send(left, names[:1], right)))
		})
	}
	d.def("^", 1, 1, func(c call, s *Set) Value {
		other := c.newSet(c.membersFor(c.args[0]).items)
		return c.send(c.send(other, "-", s), "|", c.send(s, "-", other))
	})
	d.def("intersect?", 1, 1, func(c call, s *Set) Value { return c.send(c.membersFor(s), "intersect?", c.membersFor(c.args[0])) })
	d.def("disjoint?", 1, 1, func(c call, s *Set) Value { return Bool(!truthy(c.send(s, "intersect?", c.args[0]))) })
	for _, names := range []string{"<= subset?", "< proper_subset?", ">= superset?", "> proper_superset?"} {
		d.def(names, 1, 1, func(c call, s *Set) Value {
			other, ok := c.args[0].(*Set)
			if !ok {
				raise("ArgumentError", "value must be a set")
			}
			return c.send(&s.members, strings.Fields(names)[0], &other.members)
		})
	}
	defineSetChanges(d)
}

func defineSetChanges(d definer[*Set]) {
	defineInPlace(d, "subtract:- map!:map collect!:map keep_if:select delete_if:reject select!:select? filter!:select? reject!:reject?",
		func(s *Set) int { return s.members.size },
		func(m *Machine, s *Set, result Value) { s.members.adopt(&m.newSet(m.items(result)).members) })
	change := changer(d)
	change("merge", 1, 1, func(c call, s *Set) Value {
		for _, item := range c.membersFor(c.args[0]).items {
			s.members.set(c.Machine, item, Bool(true))
		}
		return s
	})
	for _, names := range []string{"add <<", "add?", "delete", "delete?"} {
		change(names, 1, 1, func(c call, s *Set) Value {
			before := s.members.size
			if names[0] == 'a' {
				s.members.set(c.Machine, c.args[0], Bool(true))
			} else {
				s.members.remove(c.Machine, c.args[0])
			}
			if strings.HasSuffix(names, "?") && s.members.size == before {
				return nil
			}
			return s
		})
	}
	change("replace", 1, 1, func(c call, s *Set) Value {
		s.members.adopt(&c.newSet(c.membersFor(c.args[0]).items).members)
		return s
	})
	change("clear", 0, 0, func(_ call, s *Set) Value {
		s.members.adopt(new(Hash))
		return s
	})
}
