package ruby

import (
	"strings"
	"unicode/utf8"

	"github.com/sluice/sluice/internal/textview"
)

// String is a String. Its text is a Go string, which a change replaces, so texts are freely shared
// with each other and with events.
type String struct {
	header
	encoding Encoding
	// link is one more than its place in Machine.links, if it is a field of an event.
	link int32
	text string
	// room is the memory that text starts, once the string has been appended to.
	room *[]byte
}

func (*String) kind() kind { return kindString }

// frozenString returns a string that any number of goroutines may use.
func frozenString(text string) *String {
	return &String{header: header{frozen: true, shared: true}, text: text}
}

// str returns a new UTF-8 string.
func (m *Machine) str(text string) *String {
	const slab = 32
	m.memory -= valueSize
	if m.keeps {
		return &String{text: text}
	}
	if len(m.strings) == 0 {
		m.strings = make([]String, slab)
	}
	s := &m.strings[0]
	m.strings, s.text = m.strings[1:], text
	return s
}

// made is str for a text that has just been allocated.
func (m *Machine) made(text string) *String {
	m.charge(len(text), 1)
	return m.str(text)
}

// like returns a new string in the encoding of model.
func (m *Machine) like(model *String, text string) *String {
	s := m.str(text)
	s.encoding = model.encoding
	return s
}

// bytes returns a new binary string with a copy of b.
func (m *Machine) bytes(b []byte) *String {
	m.charge(len(b), 1)
	s := m.str(m.arena.Text(b))
	s.encoding = binaryText
	return s
}

// texts returns an array of new strings in the encoding of model, which may be nil.
func (m *Machine) texts(model *String, texts []string) *Array {
	a := m.newArray(len(texts))
	for _, text := range texts {
		s := m.str(text)
		if model != nil {
			s.encoding = model.encoding
		}
		a.items = append(a.items, s)
	}
	return a
}

// replace changes a string in place, and the fields of events that it is.
func (m *Machine) replace(s *String, text string) *String {
	m.change(s)
	s.room = nil
	return m.setText(s, text)
}

func (m *Machine) setText(s *String, text string) *String {
	old := s.text
	s.text = text
	m.writeBack(s, old)
	return s
}

// appendTo is <<. It never writes over a byte that some text already has.
func (m *Machine) appendTo(s, more *String) *String {
	m.change(s)
	m.charge(len(more.text), 1)
	s.encoding = joinedEncoding(s.encoding, s.text, more)
	if s.room == nil {
		room := append(make([]byte, 0, 2*(len(s.text)+len(more.text))), s.text...)
		m.charge(len(s.text), 1)
		s.room = &room
	}
	*s.room = append(*s.room, more.text...)
	m.fits(*s.room)
	return m.setText(s, textview.Of(*s.room))
}

// builder joins texts into a new string.
type builder struct {
	bytes    []byte
	encoding Encoding
}

func (m *Machine) build() builder { return builder{bytes: m.buffer()} }

func (b *builder) add(m *Machine, v Value) {
	switch v := v.(type) {
	case *String:
		b.encoding = joinedEncoding(b.encoding, textview.Of(b.bytes), v)
		b.bytes = append(b.bytes, m.scan(v.text)...)
	case Int, Float:
		b.bytes = m.appendInspect(b.bytes, v, 0)
	default:
		b.bytes = append(b.bytes, m.toText(v)...)
	}
	m.fits(b.bytes)
}

func (b *builder) finish(m *Machine) *String {
	s := m.str(m.text(b.bytes))
	s.encoding = b.encoding
	return s
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// width returns the bytes of the character that starts a text, which is not empty.
func (e Encoding) width(text string) int {
	switch {
	case e == utf8Text && text[0] >= utf8.RuneSelf:
		_, size := utf8.DecodeRuneInString(text)
		return size
	case e >= utf16LEText:
		return min(2, len(text))
	}
	return 1
}

// count returns the characters of a text.
func (e Encoding) count(text string) int {
	switch {
	case e == utf8Text:
		return utf8.RuneCountInString(text)
	case e >= utf16LEText:
		return (len(text) + 1) / 2
	}
	return len(text)
}

// advance returns the bytes of the first n characters of a text, or of all if it has fewer.
func (e Encoding) advance(text string, n int) int {
	at := 0
	for ; n > 0 && at < len(text); n-- {
		at += e.width(text[at:])
	}
	return at
}

func (m *Machine) length(s *String) int { return s.encoding.count(m.scan(s.text)) }

func (m *Machine) chars(s *String) []string {
	m.charge(len(s.text), valueSize/2)
	chars := make([]string, 0, len(s.text))
	for text := s.text; text != ""; {
		n := s.encoding.width(text)
		chars, text = append(chars, text[:n]), text[n:]
	}
	return chars
}

// locate returns the bytes that the arguments of [] select.
func (m *Machine) locate(s *String, args []Value) (start, end int, ok bool) {
	switch selector := args[0].(type) {
	case *String:
		start = strings.Index(m.scan(s.text), selector.text)
		if len(args) > 1 {
			wrongType(selector, "Integer")
		}
		return start, start + len(selector.text), start >= 0
	case *Regexp:
		found := m.match(selector, s, 0)
		if found == nil {
			return 0, 0, false
		}
		group := 0
		if len(args) > 1 {
			group = found.number(args[1])
		}
		start, end = found.bounds(group)
		return start, end, start >= 0
	}
	first, count, ok := span(args, m.length(s))
	if !ok {
		return 0, 0, false
	}
	start = s.encoding.advance(s.text, first)
	return start, start + s.encoding.advance(s.text[start:], count), true
}

func (m *Machine) splice(s *String, start, end int, with *String) *String {
	m.change(s)
	m.charge(len(s.text)+len(with.text), 1)
	s.encoding = joinedEncoding(s.encoding, s.text, with)
	return m.replace(s, s.text[:min(start, len(s.text))]+with.text+s.text[min(end, len(s.text)):])
}

func defineString() {
	d := classFor[*String](kindString, "String", lib.comparable)
	d.static("new", 0, 1, func(c call) Value {
		if len(c.positional().args) == 0 {
			return c.bytes(nil)
		}
		return c.duplicate(as[*String](c.args[0]))
	})
	d.get("to_s to_str", itself)
	d.get("inspect", inspects)
	d.get("to_sym intern", func(_ call, s *String) Value { return Symbol(s.text) })
	d.def("==", 1, 1, equals)
	d.def("<=>", 1, 1, spaceship)
	d.get("length size", func(c call, s *String) Value { return Int(c.length(s)) })
	d.get("bytesize", func(_ call, s *String) Value { return Int(len(s.text)) })
	d.get("empty?", func(_ call, s *String) Value { return Bool(s.text == "") })
	d.get("+@", func(c call, s *String) Value {
		if s.frozen {
			return c.like(s, s.text)
		}
		return s
	})
	d.get("-@", func(c call, s *String) Value { return c.send(c.like(s, s.text), "freeze") })
	d.def("+", 1, 1, func(c call, s *String) Value {
		out := c.build()
		out.encoding = s.encoding
		out.add(c.Machine, s)
		out.add(c.Machine, as[*String](c.args[0]))
		return out.finish(c.Machine)
	})
	d.def("*", 1, 1, func(c call, s *String) Value {
		n := toInt(c.args[0])
		if n < 0 {
			raise("ArgumentError", "negative argument")
		}
		c.charge(n, len(s.text))
		return c.like(s, strings.Repeat(s.text, n))
	})
	d.def("%", 1, 1, func(c call, s *String) Value {
		if a, ok := c.args[0].(*Array); ok {
			return c.format(s.text, a.items)
		}
		return c.format(s.text, c.args)
	})
	d.def("[] slice", 1, 2, func(c call, s *String) Value {
		if start, end, ok := c.locate(s, c.args); ok {
			return c.like(s, s.text[start:end])
		}
		return nil
	})
	d.def("byteslice", 1, 2, func(c call, s *String) Value {
		if start, count, ok := span(c.args, len(s.text)); ok {
			return c.like(s, s.text[start:start+count])
		}
		return nil
	})
	d.def("getbyte", 1, 1, func(c call, s *String) Value {
		if i, ok := position(toInt(c.args[0]), len(s.text)); ok {
			return Int(s.text[i])
		}
		return nil
	})
	defineStringChanges(d)
	defineStringEdits(d)
	defineStringParts(d)
	defineStringSearches(d)
	defineStringNumbers(d)
}

// defineStringChanges defines the methods that only change a string in place.
func defineStringChanges(d definer[*String]) {
	d.def("<< concat", 0, many, func(c call, s *String) Value {
		for _, arg := range c.args {
			if code, ok := arg.(Int); ok {
				arg = c.character(int(code), s.encoding)
			}
			c.appendTo(s, as[*String](arg))
		}
		return s
	})
	d.def("prepend", 0, many, func(c call, s *String) Value {
		for i := len(c.args) - 1; i >= 0; i-- {
			c.splice(s, 0, 0, as[*String](c.args[i]))
		}
		return s
	})
	d.def("replace", 1, 1, func(c call, s *String) Value {
		other := as[*String](c.args[0])
		c.replace(s, other.text).encoding = other.encoding
		return s
	})
	d.get("clear", func(c call, s *String) Value { return c.replace(s, "") })
	d.def("insert", 2, 2, func(c call, s *String) Value {
		i, ok := position(toInt(c.args[0]), c.length(s)+1)
		if !ok {
			raise("IndexError", "index %d out of string", toInt(c.args[0]))
		}
		at := s.encoding.advance(s.text, i)
		return c.splice(s, at, at, as[*String](c.args[1]))
	})
	d.def("[]=", 2, 3, func(c call, s *String) Value {
		selectors, with := c.args[:len(c.args)-1], c.args[len(c.args)-1]
		if len(selectors) == 1 && isNumber(selectors[0]) {
			selectors = []Value{selectors[0], Int(1)}
		}
		start, end, ok := c.locate(s, selectors)
		switch {
		case ok:
		case kindOf(selectors[0]) == kindRange:
			raise("RangeError", "%s out of range", c.inspect(selectors[0]))
		default:
			raise("IndexError", "string not matched")
		}
		c.splice(s, start, end, as[*String](with))
		return with
	})
	d.def("slice!", 1, 2, func(c call, s *String) Value {
		c.change(s)
		start, end, ok := c.locate(s, c.args)
		if !ok {
			return nil
		}
		cut := c.like(s, s.text[start:end])
		c.splice(s, start, end, c.str(""))
		return cut
	})
	d.def("setbyte", 2, 2, func(c call, s *String) Value {
		i, ok := position(toInt(c.args[0]), len(s.text))
		if !ok {
			raise("IndexError", "index %d out of string", toInt(c.args[0]))
		}
		c.charge(len(s.text), 1)
		c.replace(s, s.text[:i]+string([]byte{byte(toInt(c.args[1]))})+s.text[i+1:])
		return c.args[1]
	})
}

func (m *Machine) symbols(names []string) *Array {
	a := m.newArray(len(names))
	for _, name := range names {
		a.items = append(a.items, Symbol(name))
	}
	return a
}

func defineSymbol() {
	d := classFor[Symbol](kindSymbol, "Symbol", lib.comparable)
	d.get("to_s name id2name", func(c call, s Symbol) Value { return c.str(string(s)) })
	d.get("to_sym intern", itself)
	d.get("to_proc", func(_ call, s Symbol) Value { return toProc(s) })
	d.get("inspect", inspects)
	d.def("<=>", 1, 1, orderedBy(func(a, b Symbol) int { return strings.Compare(string(a), string(b)) }))
	for name := range strings.FieldsSeq("length size empty? [] slice start_with? end_with? =~ match match? encoding casecmp casecmp?") {
		d.def(name, 0, 2, func(c call, s Symbol) Value { return c.sendWith(c.str(string(s)), name, c.args, c.block) })
	}
	for name := range strings.FieldsSeq("upcase downcase capitalize swapcase succ") {
		d.get(name, func(c call, s Symbol) Value { return Symbol(toString(c.send(c.str(string(s)), name))) })
	}
}
