package lua

import (
	"strings"

	glua "github.com/yuin/gopher-lua"
)

// stringLibrary is the functions on strings in which the interpreter differs from LuaJIT.
func (m *machine) stringLibrary() map[string]glua.LGFunction {
	return map[string]glua.LGFunction{
		"find": m.find, "match": m.match, "gmatch": m.gmatch, "gsub": m.gsub, "format": m.format, "rep": m.rep, "sub": sub,
		"upper": m.changeCase('l'), "lower": m.changeCase('u'),
	}
}

func textArgument(s *glua.LState, n int) string {
	text, ok := textOf(s.Get(n))
	if !ok {
		s.TypeError(n, glua.LTString)
	}
	return text
}

// push returns values from a function.
func push(s *glua.LState, values ...glua.LValue) int {
	for _, v := range values {
		s.Push(v)
	}
	return len(values)
}

// pushText returns a new string from a function, if the script may hold it.
func (m *machine) pushText(s *glua.LState, text string) int {
	m.allow(s, float64(len(text)))
	return push(s, glua.LString(text))
}

// start returns the offset at which a function's third argument says to start.
func (s *search) start() int {
	return max(placeArgument(s.state, 3, 1, s.text)-1, 0)
}

// placeArgument returns a place in a text, counted from 1. A negative argument counts from the end.
func placeArgument(s *glua.LState, n, fallback int, text string) int {
	if s.Get(n) == glua.LNil {
		return fallback
	}
	place := numberArgument(s, n)
	if place < 0 {
		place += float64(len(text) + 1)
	}
	return int(min(max(place, 0), float64(len(text)+2)))
}

func sub(s *glua.LState) int {
	text := textArgument(s, 1)
	end := min(placeArgument(s, 3, len(text), text), len(text))
	start := min(max(placeArgument(s, 2, 1, text)-1, 0), end)
	return push(s, glua.LString(text[start:end]))
}

// result returns a capture of a match. In a pattern with none, the whole match is the first.
func (s *search) result(whole capture, n int) glua.LValue {
	if n == 0 && len(s.captures) == 0 {
		return glua.LString(s.text[whole.start:whole.end])
	}
	return s.captured(n)
}

// pushResults pushes the captures of a match, or nil if there was no match.
func (s *search) pushResults(whole capture) int {
	if whole.end == noMatch {
		return push(s.state, glua.LNil)
	}
	count := max(len(s.captures), 1)
	for n := range count {
		s.state.Push(s.result(whole, n))
	}
	return count
}

func (m *machine) find(state *glua.LState) int {
	s := m.newSearch(state)
	from := s.start()
	whole := capture{end: noMatch}
	if !state.ToBool(4) {
		whole = s.next(from)
	} else if from <= len(s.text) {
		plain := textArgument(state, 2)
		if i := strings.Index(s.text[from:], plain); i >= 0 {
			whole = capture{from + i, from + i + len(plain)}
		}
	}
	if whole.end == noMatch {
		return push(state, glua.LNil)
	}
	count := push(state, glua.LNumber(whole.start+1), glua.LNumber(whole.end))
	if len(s.captures) > 0 {
		count += s.pushResults(whole)
	}
	return count
}

func (m *machine) match(state *glua.LState) int {
	s := m.newSearch(state)
	return s.pushResults(s.next(s.start()))
}

func (m *machine) gmatch(state *glua.LState) int {
	s := m.newSearch(state)
	s.pattern, s.anchored = textArgument(state, 2), false // here ^ is a plain character
	from := 0
	return push(state, state.NewFunction(func(caller *glua.LState) int {
		s.state = caller
		whole := s.next(from)
		from = max(from, whole.end, whole.start+1)
		return s.pushResults(whole)
	}))
}

func (m *machine) gsub(state *glua.LState) int {
	s := m.newSearch(state)
	state.CheckTypes(3, glua.LTString, glua.LTNumber, glua.LTTable, glua.LTFunction)
	most := state.OptInt(4, len(s.text)+1)
	if s.anchored {
		most = min(most, 1)
	}
	var out strings.Builder
	count, copied := 0, 0
	for from := 0; count < most; count++ {
		whole := s.next(from)
		if whole.end == noMatch {
			break
		}
		out.WriteString(s.text[copied:whole.start])
		s.replace(&out, whole, state.Get(3))
		copied, from = whole.end, max(whole.end, whole.start+1)
	}
	out.WriteString(s.text[copied:])
	return m.pushText(state, out.String()) + push(state, glua.LNumber(count))
}

// replace writes what takes the place of a match.
func (s *search) replace(out *strings.Builder, whole capture, with glua.LValue) {
	var v glua.LValue
	switch with.Type() {
	case glua.LTTable:
		v = s.state.GetTable(with, s.result(whole, 0))
	case glua.LTFunction:
		s.state.Push(with)
		s.state.Call(s.pushResults(whole), 1)
		v = s.state.Get(-1)
		s.state.Pop(1)
	default:
		s.expand(out, whole, textArgument(s.state, 3))
		return
	}
	if glua.LVIsFalse(v) {
		v = glua.LString(s.text[whole.start:whole.end])
	}
	s.write(out, v)
}

// expand writes a template, in which %0 to %9 stand for the match and its captures.
func (s *search) expand(out *strings.Builder, whole capture, template string) {
	for {
		before, after, _ := strings.Cut(template, "%")
		s.write(out, glua.LString(before))
		switch {
		case after == "":
			return
		case after[0] == '0':
			s.write(out, glua.LString(s.text[whole.start:whole.end]))
		case inClass(after[0], 'd'):
			s.write(out, s.result(whole, int(after[0]-'1')))
		default:
			out.WriteByte(after[0])
		}
		template = after[1:]
	}
}

func (s *search) write(out *strings.Builder, v glua.LValue) {
	text, ok := textOf(v)
	if !ok {
		s.state.RaiseError("invalid replacement value (a %s)", v.Type())
	}
	out.WriteString(text)
	s.machine.limit(s.state, out.Len())
}

func (m *machine) rep(s *glua.LState) int {
	text, separator := textArgument(s, 1), s.OptString(3, "")
	times := max(numberArgument(s, 2), 0)
	m.allow(s, float64(len(text)+len(separator))*times)
	return push(s, glua.LString(strings.TrimSuffix(strings.Repeat(text+separator, int(times)), separator)))
}

// changeCase returns the function that changes the ASCII letters of a class to the other case.
func (m *machine) changeCase(class byte) glua.LGFunction {
	return func(s *glua.LState) int {
		text := []byte(textArgument(s, 1))
		for i, c := range text {
			if inClass(c, class) {
				text[i] ^= 'a' - 'A'
			}
		}
		return m.pushText(s, string(text))
	}
}
