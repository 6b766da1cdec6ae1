package ruby

import (
	"slices"
	"strings"

	"github.com/sluice/sluice/event"
)

// Event is a LogStash::Event.
type Event struct {
	header
	variables
	*event.Event
	cancelled bool
	captured  bool // a Proc that may outlive the run can see it
}

func (*Event) kind() kind { return kindEvent }

// path parses a field reference that code has computed.
func (m *Machine) path(v Value) event.Path {
	const longestCached = 256
	s, ok := v.(*String)
	if !ok {
		raise("TypeError", "wrong argument type %s (expected String)", classOf(v).name)
	}
	if p, ok := m.paths[s.text]; ok {
		return p
	}
	m.charge(len(s.text), 1)
	text := strings.Clone(s.text)
	p, err := event.ParsePath(text)
	if err != nil {
		raise("RuntimeError", "Invalid FieldReference: `%.200s`", text)
	}
	if m.paths == nil || len(m.paths) == maxCached {
		m.paths = map[string]event.Path{}
	}
	if len(text) <= longestCached {
		m.paths[text] = p
	}
	return p
}

// changeEvent must come before any change to an event.
func (m *Machine) changeEvent(e *Event) {
	if m.program.Role == Predicate && e == m.current {
		raise("FrozenError", "a predicate only reads the event")
	}
	m.claim(e.shared)
}

func (m *Machine) getField(e *Event, p event.Path) Value {
	v, _ := e.Get(p)
	if text, ok := v.Str(); ok && m.changesStrings {
		if s := m.linked(e, p, text); s != nil {
			return s
		}
	}
	return m.load(v, m.linkField(e, p, v.Kind() == event.KindString || v.Kind() >= event.KindArray))
}

func (m *Machine) hasField(e *Event, p event.Path) Value { return Bool(e.Has(p)) }

func (m *Machine) removeField(e *Event, p event.Path) Value {
	m.changeEvent(e)
	v, _ := e.Remove(p)
	return m.load(v, noLink)
}

// discardField is removeField for code that does not look at the result.
func (m *Machine) discardField(e *Event, p event.Path) Value {
	m.changeEvent(e)
	e.Remove(p)
	return nil
}

func (m *Machine) setField(e *Event, p event.Path, v Value) Value {
	m.changeEvent(e)
	if keys := p.Keys(); len(keys) == 1 && keys[0] == event.TimestampKey && kindOf(v) != kindTimestamp {
		raise("TypeError", "wrong argument type %s (expected LogStash::Timestamp)", classOf(v).name)
	}
	k := kindOf(v)
	at := m.linkField(e, p, k == kindString || k == kindArray || k == kindHash)
	if at != noLink {
		m.writes = append(m.writes, at)
	}
	check(e.Set(p, m.store(v, at, 0)))
	return v
}

func (m *Machine) newEvent(data *Hash) *Event {
	m.charge(8, valueSize)
	return &Event{Event: event.FromObject(m.arena, m.store(data, noLink, 0).Object(), event.Now())}
}

// copyEvent returns a copy that points into no batch if the run keeps values.
func (m *Machine) copyEvent(e *event.Event) *event.Event {
	m.charge(e.Size(), 1)
	if !m.keeps {
		return e.Copy(m.arena)
	}
	return detached(e)
}

func detached(e *event.Event) *event.Event {
	var metadata *event.Object
	if e.Metadata() != nil {
		metadata = e.Metadata().Value().Detach().Object()
	}
	return event.Restore(nil, e.Root().Value().Detach().Object(), metadata)
}

func (m *Machine) emit(v Value) {
	e := as[*Event](v)
	m.charge(e.Size(), 1)
	m.emitted = append(m.emitted, e)
}

// finishEvents returns copies of the events that the run has emitted. If the code may have kept the
// event that it ran on, what it has kept becomes a copy too, since that event now goes on.
func (m *Machine) finishEvents(a *event.Arena) (emitted []*event.Event) {
	for _, e := range m.emitted {
		if !e.cancelled || e == m.current {
			emitted = append(emitted, e.Copy(a))
		}
	}
	if e := m.current; m.keeps && (m.program.passesEvent || e.captured) {
		e.Event, m.current = detached(e.Event), nil
	} else {
		e.Event = nil
	}
	return emitted
}

func (m *Machine) toHash(e *Event) *Hash {
	return m.loadObject(e.Root(), m.linkField(e, event.Path{}, true))
}

// appendFields is the merge of Event#append.
func (m *Machine) appendFields(target, extra *Hash, depth int) *Hash {
	m.descend(depth)
	for key, value := range extra.all {
		old, _ := target.lookup(m, key)
		switch {
		case kindOf(old) == kindHash && kindOf(value) == kindHash:
			value = m.appendFields(old.(*Hash), value.(*Hash), depth+1)
		case old != nil && !m.equal(old, value, 0):
			value = m.send(&Array{items: m.flatten(nil, []Value{old, value}, 1, 0)}, "uniq")
		}
		target.set(m, key, value)
	}
	return target
}

// setFields makes fields all that the event has, apart from its metadata.
func setFields(e *Event, fields *event.Object) {
	for _, f := range slices.Backward(slices.Clone(e.Root().Fields())) {
		e.Root().Delete(f.Key)
	}
	for _, f := range fields.Fields() {
		e.Root().Set(e.Arena(), f.Key, f.Value)
	}
}

func (m *Machine) sprintf(e *Event, source string) Value {
	template, ok := m.templates[source]
	if !ok {
		if m.templates == nil || len(m.templates) == maxCached/8 {
			m.templates = map[string]event.Template{}
		}
		m.charge(len(source), 1)
		source = strings.Clone(source)
		template = event.ParseTemplate(source).Within(m.largest)
		if len(source) <= 4096 {
			m.templates[source] = template
		}
	}
	out, err := template.Append(m.buffer(), e.Event)
	check(err)
	return m.str(m.text(out))
}

func defineEvent() {
	d := classFor[*Event](kindEvent, "LogStash::Event")
	for name, text := range map[string]string{"TIMESTAMP": event.TimestampKey, "VERSION": event.VersionKey, "METADATA": event.MetadataKey,
		"TAGS": event.TagsKey, "VERSION_ONE": "1", "TIMESTAMP_FAILURE_TAG": "_timestampparsefailure"} {
		d.constants[name] = frozenString(text)
	}
	create := func(c call) *Event {
		if c.arg(0) == nil {
			return c.newEvent(new(Hash))
		}
		return c.newEvent(as[*Hash](c.args[0]))
	}
	d.static("new", 0, 1, func(c call) Value { return create(c) })
	d.static("from_json", 1, 1, func(c call) Value {
		parsed := slices.DeleteFunc(c.flatten(nil, []Value{loadJSON(c)}, 1, 0), func(v Value) bool { return v == nil })
		return c.mapped(parsed, func(data Value) Value {
			if kindOf(data) != kindHash {
				raise("LogStash::Json::ParserError", "only JSON objects can become events")
			}
			return c.newEvent(data.(*Hash))
		})
	})
	lib.emit = &Proc{native: func(c call) Value {
		c.emit(c.arg(0))
		return nil
	}}
	d.def("get", 1, 1, func(c call, e *Event) Value { return c.getField(e, c.path(c.args[0])) })
	d.def("set", 2, 2, func(c call, e *Event) Value { return c.setField(e, c.path(c.args[0]), c.args[1]) })
	d.def("include?", 1, 1, func(c call, e *Event) Value { return c.hasField(e, c.path(c.args[0])) })
	d.def("remove", 1, 1, func(c call, e *Event) Value { return c.removeField(e, c.path(c.args[0])) })
	stamp, metadata := event.PathOf(event.TimestampKey), event.PathOf(event.MetadataKey)
	d.get("timestamp", func(c call, e *Event) Value { return c.getField(e, stamp) })
	d.def("timestamp=", 1, 1, func(c call, e *Event) Value { return c.setField(e, stamp, c.args[0]) })
	d.get("cancelled?", func(_ call, e *Event) Value { return Bool(e.cancelled) })
	d.get("clone dup", func(c call, e *Event) Value { return &Event{Event: c.copyEvent(e.Event)} })
	d.get("to_hash", func(c call, e *Event) Value { return c.toHash(e) })
	d.get("to_hash_with_metadata", func(c call, e *Event) Value {
		h := c.toHash(e)
		if e.Metadata().Len() > 0 {
			h.set(c.Machine, c.str(event.MetadataKey), c.getField(e, metadata))
		}
		return h
	})
	d.def("to_json", 0, many, func(c call, e *Event) Value { return c.str(c.text(e.AppendJSON(c.buffer()))) })
	d.def("sprintf", 1, 1, func(c call, e *Event) Value { return c.sprintf(e, c.toText(c.args[0])) })
	d.get("to_s", func(c call, e *Event) Value {
		return c.made(strings.TrimPrefix(c.toText(c.getField(e, stamp))+" ", " ") + toString(c.sprintf(e, "%{host} %{message}")))
	})

	change := func(names string, count int, run func(call, *Event) Value) {
		d.def(names, count, count, func(c call, e *Event) Value {
			c.changeEvent(e)
			return run(c, e)
		})
	}
	for name, cancelled := range map[string]bool{"cancel": true, "uncancel": false} {
		change(name, 0, func(_ call, e *Event) Value {
			e.cancelled = cancelled
			return Bool(cancelled)
		})
	}
	change("tag", 1, func(c call, e *Event) Value {
		c.step(10)
		c.charge(len(toString(c.args[0])), 1)
		e.Tag(toString(c.args[0]))
		return nil
	})
	change("overwrite", 1, func(c call, e *Event) Value {
		other := as[*Event](c.args[0])
		setFields(e, c.copyEvent(other.Event).Root())
		e.cancelled = other.cancelled
		return e
	})
	change("append", 1, func(c call, e *Event) Value {
		extra := c.loadObject(as[*Event](c.args[0]).Root(), noLink)
		extra.remove(c.Machine, c.str(event.TimestampKey))
		setFields(e, c.store(c.appendFields(c.loadObject(e.Root(), noLink), extra, 0), noLink, 0).Object())
		return e
	})
	d.def("initialize", 0, 1, func(c call, e *Event) Value {
		c.changeEvent(e)
		fresh := create(c)
		setFields(e, fresh.Root())
		e.Remove(metadata)
		if fresh.Metadata() != nil {
			check(e.Set(metadata, fresh.Metadata().Value()))
		}
		return nil
	})
	module("LogStash::Util").static("normalize", 1, 1, func(c call) Value { return c.args[0] })
	module("LogStash::Util").static("deep_clone", 1, 1, func(c call) Value { return c.deepCopy(c.args[0], 0) })
}

func (m *Machine) deepCopy(v Value, depth int) Value {
	m.descend(depth)
	switch v := v.(type) {
	case *Array:
		return m.mapped(v.items, func(item Value) Value { return m.deepCopy(item, depth+1) })
	case *Hash:
		h := m.newHash(v.size)
		for key, value := range v.all {
			h.add(m, key, m.deepCopy(value, depth+1))
		}
		return h
	}
	return m.send(v, "dup")
}
