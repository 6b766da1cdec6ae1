package ruby

import "github.com/sluice/sluice/event"

func (c *compiler) refuseWrite(at int, what string) {
	if c.Predicate {
		panic(&CompileError{Offset: at, Message: "`" + what + "` changes the event, and a predicate only reads it", Writes: true})
	}
}

// eventCall compiles a method of Logstash's Event API.
func (c *compiler) eventCall(n *node) expr {
	name, args := n.name, n.kids[1:]
	switch name {
	case "set", "remove", "tag", "cancel", "uncancel", "overwrite", "append":
		c.refuseWrite(n.kids[0].at, "event."+name)
	case "[]":
		if !c.Predicate {
			lacks(n.at, "`event[...]`")
		}
		name = "get"
	}
	if n.block == nil && len(args) > 0 {
		if compiled := c.fieldCall(name, args); compiled != nil {
			return compiled
		}
	}
	var found method
	switch name {
	case "tag":
		found = method{1, 1, noBlock, func(m *Machine, c call) Value {
			m.event.Tag(toString(c.args[0]))
			return Value{}
		}}
	case "cancel", "uncancel":
		found.run = func(m *Machine, c call) Value {
			m.cancelled = c.name == "cancel"
			return boolValue(m.cancelled)
		}
	case "cancelled?":
		found.run = func(m *Machine, _ call) Value { return boolValue(m.cancelled) }
	case "to_hash", "to_hash_with_metadata":
		found.run = func(m *Machine, c call) Value {
			v := m.load(m.event.Root().Value())
			if meta := m.event.Metadata(); c.name != "to_hash" && meta.Len() > 0 {
				v.o.(*Hash).set(m, stringValue(event.MetadataKey), m.load(meta.Value()))
			}
			return v
		}
	case "sprintf":
		found = sprintfMethod(args)
	}
	if found.run == nil {
		lacks(n.at, "this use of `event.%s`", name)
	}
	return c.method(n, found, func(*Machine) Value { return boolValue(true) }, args)
}

// fixedRead returns the field that n reads, if it is event.get with a written name.
func (c *compiler) fixedRead(n *node) (event.Path, bool) {
	if n.kind != nCall || n.name != "get" && n.name != "[]" || len(n.kids) != 2 || n.kids[0].kind != nEvent {
		return event.Path{}, false
	}
	ref, ok := n.kids[1].text()
	field, err := event.ParsePath(ref)
	return field, ok && err == nil
}

func sprintfMethod(args []*node) method {
	if len(args) != 1 {
		return method{}
	}
	source, ok := args[0].text()
	if !ok {
		return method{}
	}
	template := event.ParseTemplate(source)
	return method{1, 1, noBlock, func(m *Machine, _ call) Value {
		b, err := template.Within(m.largest).Append(m.scratch[:0], m.event)
		check(err)
		return m.text(b)
	}}
}

func check(err error) {
	if err != nil {
		raise("RuntimeError", "%v", err)
	}
}

// fieldCall compiles a method whose first argument names a field, or returns nil.
func (c *compiler) fieldCall(name string, args []*node) expr {
	var fixed event.Path
	if ref, ok := args[0].text(); ok {
		fixed, _ = event.ParsePath(ref) // a malformed one raises when it is used
	}
	ref := c.value(args[0])
	path := func(v Value) event.Path {
		p, err := event.ParsePath(toString(v))
		check(err)
		return p
	}
	field := func(m *Machine) event.Path {
		if fixed.IsZero() {
			return path(ref(m))
		}
		return fixed
	}
	switch {
	case name == "get" && len(args) == 1:
		if !fixed.IsZero() {
			c.program.Reads = append(c.program.Reads, FieldRead{fixed, args[0].at})
		}
		return func(m *Machine) Value {
			v, _ := m.event.Get(field(m))
			return m.load(v)
		}
	case name == "include?" && len(args) == 1:
		return func(m *Machine) Value { return boolValue(m.event.Has(field(m))) }
	case name == "remove" && len(args) == 1:
		return func(m *Machine) Value {
			v, _ := m.event.Remove(field(m))
			return m.load(v)
		}
	case name == "set" && len(args) == 2:
		value, isStamp := c.value(args[1]), !fixed.IsZero() && isTimestamp(fixed)
		return func(m *Machine) Value {
			p, name, stamp := fixed, ref(m), isStamp
			v := value(m)
			if p.IsZero() {
				p = path(name)
				stamp = isTimestamp(p)
			}
			if stamp && v.kind() != kindTimestamp {
				wrongType(v, classNames[kindTimestamp])
			}
			check(m.event.Set(p, m.store(v, 0)))
			return v
		}
	}
	return nil
}

func isTimestamp(p event.Path) bool { return len(p.Keys()) == 1 && p.Keys()[0] == event.TimestampKey }

// load returns a field's value as Ruby sees it: arrays and hashes are copies.
func (m *Machine) load(v event.Value) Value {
	if v.Kind() < event.KindArray {
		if m.detach {
			text, _ := v.Str()
			m.memory -= len(text)
			v = v.Detach()
		}
		return Value{v: v}
	}
	if o := v.Object(); o != nil {
		m.charge(o.Len(), 2*valueSize)
		h := &Hash{pairs: make([]pair, o.Len())}
		for i, f := range o.Fields() {
			h.pairs[i] = pair{key: m.load(event.String(f.Key)), value: m.load(f.Value)}
		}
		h.size = len(h.pairs)
		return Value{o: h}
	}
	items := make([]Value, len(v.Items()))
	for i, item := range v.Items() {
		items[i] = m.load(item)
	}
	return m.newArray(items)
}

// store returns v as an event holds it.
func (m *Machine) store(v Value, depth int) event.Value {
	if v.o == nil {
		text, _ := v.str()
		m.stored += len(text)
		if m.stored > storeFactor*m.largest { // shared here, but an output writes each
			m.tooLarge()
		}
		return v.v
	}
	m.descend(depth)
	switch o := v.o.(type) {
	case *array:
		m.charge(len(o.items), valueSize)
		items := make([]event.Value, len(o.items))
		for i, item := range o.items {
			items[i] = m.store(item, depth+1)
		}
		return event.Array(items...)
	case *Hash:
		m.charge(o.size, valueSize)
		object := m.arena.Object(o.size)
		for key, value := range o.all() {
			object.Set(m.arena, m.toText(key), m.store(value, depth+1))
		}
		return object.Value()
	case *match:
		raise("TypeError", "an event cannot hold a MatchData")
	}
	return v.v
}
