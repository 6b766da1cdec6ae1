package ruby

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/event"
)

// As in Logstash, arrays and hashes are copied between code and an event, and strings are shared:
// event.get('a').upcase! changes the event. An event's strings never change, so code that may
// change one in place notes where each came from or went to, and writes the new text there.

// link is a place in an event: either a field that code has named, or a key or an index below
// another link.
type link struct {
	event *Event
	path  event.Path // the zero Path is the whole event
	above linkID
	key   string
	index int // -1 if there is a key

	text     *String // what is there, if it is a string
	previous linkID  // another place that has the same string
}

// linkID is one more than a place in Machine.links.
type linkID = int32

const noLink linkID = 0

func (m *Machine) addLink(l link) linkID {
	m.charge(2, valueSize)
	m.links = append(m.links, l)
	return linkID(len(m.links))
}

func (m *Machine) linkField(e *Event, p event.Path, holdsStrings bool) linkID {
	if !m.changesStrings || !holdsStrings || m.program.Role == Predicate {
		return noLink
	}
	return m.addLink(link{event: e, path: p})
}

func (m *Machine) linkBelow(above linkID, key string, index int) linkID {
	if above == noLink {
		return noLink
	}
	return m.addLink(link{above: above, key: key, index: index})
}

// firstLink returns the latest place of s in this run. What s.link says may be from an earlier one.
func (m *Machine) firstLink(s *String) linkID {
	if s.link > 0 && int(s.link) <= len(m.links) && m.links[s.link-1].text == s {
		return s.link
	}
	return noLink
}

func (m *Machine) attach(s *String, at linkID) *String {
	if at != noLink && !s.frozen && m.owns(&s.header) {
		m.links[at-1].previous = m.firstLink(s)
		m.links[at-1].text, s.link = s, at
	}
	return s
}

// overwritten reports whether code has set the place, or a field above it, since the link was made.
func (m *Machine) overwritten(at linkID, e *Event, p event.Path) bool {
	m.step(len(m.writes) >> 3)
	return slices.ContainsFunc(m.writes, func(write linkID) bool {
		return write > at && m.links[write-1].event == e && p.Inside(m.links[write-1].path)
	})
}

// linked returns the string that code has lately read from the field or put there, if it is still there.
func (m *Machine) linked(e *Event, p event.Path, text string) *String {
	const reach = 16
	for at := linkID(len(m.links)); at > noLink && int(at) > len(m.links)-reach; at-- {
		if l := &m.links[at-1]; l.event == e && l.text != nil && l.text.text == text && l.path.Equal(p) {
			return l.text
		}
	}
	return nil
}

// writeBack puts the text of s in the places that still have its old one.
func (m *Machine) writeBack(s *String, old string) {
	for at := m.firstLink(s); at != noLink; at = m.links[at-1].previous {
		m.step(1)
		e, p := m.place(at)
		if text, ok := e.Text(p); ok && text == old && !m.overwritten(at, e, p) {
			m.changeEvent(e)
			check(e.Set(p, m.store(s, noLink, 0)))
			m.stored -= len(old)
		}
	}
}

func (m *Machine) place(at linkID) (*Event, event.Path) {
	var keys []string
	l := &m.links[at-1]
	for ; l.above != noLink; l = &m.links[l.above-1] {
		if l.index < 0 {
			keys = append(keys, l.key)
		} else {
			keys = append(keys, strconv.Itoa(l.index))
		}
	}
	if keys == nil {
		return l.event, l.path
	}
	slices.Reverse(keys)
	return l.event, l.path.Join(keys...)
}

// loadText returns a string of an event, with a copy of its text if the run keeps values.
func (m *Machine) loadText(text string) *String {
	if m.keeps {
		m.memory -= len(text)
		text = strings.Clone(text)
	}
	return m.str(text)
}

// load returns a field's value as Ruby sees it.
func (m *Machine) load(v event.Value, at linkID) Value {
	switch v.Kind() {
	case event.KindString:
		text, _ := v.Str()
		return m.attach(m.loadText(text), at)
	case event.KindBool:
		return Bool(v.Bool())
	case event.KindInt, event.KindBigInt:
		return integerOf(v)
	case event.KindFloat:
		return Float(v.Float())
	case event.KindTime:
		t, _ := v.Time()
		return &Timestamp{t}
	case event.KindDecimal:
		return &Decimal{parseRat(string(v.AppendJavaText(nil))), v.Detach()}
	case event.KindArray:
		a := m.newArray(len(v.Items()))
		for i, item := range v.Items() {
			a.items = append(a.items, m.load(item, m.linkBelow(at, "", i)))
		}
		return a
	case event.KindObject:
		return m.loadObject(v.Object(), at)
	}
	return nil
}

func (m *Machine) loadObject(o *event.Object, at linkID) *Hash {
	h := m.newHash(o.Len())
	for _, f := range o.Fields() {
		key := m.loadText(f.Key)
		key.frozen = true
		h.entries = append(h.entries, entry{key, m.load(f.Value, m.linkBelow(at, f.Key, -1))})
	}
	h.size = len(h.entries)
	return h
}

// store returns v as an event holds it.
func (m *Machine) store(v Value, at linkID, depth int) event.Value {
	switch v := v.(type) {
	case nil:
		return event.Null()
	case *String:
		m.stored += len(v.text)
		if m.stored > storeFactor*m.largest { // shared here, but an output writes each
			m.tooLarge()
		}
		return event.String(m.utf8(m.attach(v, at)))
	case Symbol:
		return event.String(string(v))
	case Bool:
		return event.Bool(bool(v))
	case Int:
		return event.Int(int64(v))
	case Float:
		return event.Float(float64(v))
	case *BigInt:
		return event.BigInt(v.int)
	case *Decimal:
		return v.value()
	case *Timestamp:
		return event.Time(v.Time)
	case *Time:
		return event.Time(v.Time)
	case *Array:
		return m.storeItems(v.items, at, depth)
	case *Hash:
		m.descend(depth)
		m.charge(v.size, valueSize)
		o := m.arena.Object(v.size)
		for key, value := range v.all {
			name := m.toText(key)
			o.Set(m.arena, name, m.store(value, m.linkBelow(at, name, -1), depth+1))
		}
		return o.Value()
	}
	raise("TypeError", "an event cannot hold a %s", classOf(v).name)
	return event.Null()
}

func (m *Machine) storeItems(items []Value, at linkID, depth int) event.Value {
	m.descend(depth)
	m.charge(len(items), valueSize)
	var few [8]event.Value
	values := few[:0]
	for i, item := range items {
		values = append(values, m.store(item, m.linkBelow(at, "", i), depth+1))
	}
	return m.arena.Array(values...)
}

// utf8 returns the text of s in UTF-8. A binary string stays as it is.
func (m *Machine) utf8(s *String) string {
	if s.encoding <= asciiText {
		return s.text
	}
	return conversion{from: s.encoding, replacesInvalid: true, replacesUndefined: true, replacement: utf8Text.replacement()}.apply(m, s.text)
}
