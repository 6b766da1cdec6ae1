package lua

import (
	"strings"

	glua "github.com/yuin/gopher-lua"
)

// search matches one Lua pattern against one text. The interpreter's own matcher lacks %f and %g,
// misreads sets such as [%w-.], and cannot be stopped at a timeout.
type search struct {
	machine       *machine
	state         *glua.LState
	text, pattern string
	anchored      bool
	captures      []capture
	depth         int
}

// capture is a span of the text. Its end may be one of the two marks below.
type capture struct{ start, end int }

const (
	stillOpen = -1
	position  = -2
)

const noMatch = -1

// newSearch takes the text and the pattern from a function's first two arguments.
func (m *machine) newSearch(s *glua.LState) *search {
	pattern, anchored := strings.CutPrefix(textArgument(s, 2), "^")
	return &search{machine: m, state: s, text: textArgument(s, 1), pattern: pattern, anchored: anchored}
}

// next returns the span of the first match that starts at from or later. Its end is noMatch if there is none.
func (s *search) next(from int) capture {
	for start := from; start <= len(s.text); start++ {
		s.captures, s.depth = s.captures[:0], 0
		end := s.try(start, s.pattern)
		if end != noMatch || s.anchored {
			return capture{start, end}
		}
	}
	return capture{end: noMatch}
}

// try is match within the machine's bounds.
func (s *search) try(at int, pattern string) int {
	const deepest = 200
	if s.machine.Done() != nil {
		s.state.RaiseError("%v", s.machine.stopped)
	}
	if s.depth == deepest {
		s.state.RaiseError("pattern too complex")
	}
	s.depth++
	end := s.match(at, pattern)
	s.depth--
	return end
}

// match returns where the rest of a pattern ends if it starts at a place in the text, or noMatch.
func (s *search) match(at int, pattern string) int {
	for pattern != "" && at != noMatch {
		switch {
		case strings.HasPrefix(pattern, "()"):
			return s.open(capture{at, position}, pattern[2:])
		case pattern[0] == '(':
			return s.open(capture{at, stillOpen}, pattern[1:])
		case pattern[0] == ')':
			return s.close(at, pattern[1:])
		case pattern == "$" && at == len(s.text):
			return at
		case pattern == "$":
			return noMatch
		case strings.HasPrefix(pattern, "%b") && len(pattern) >= 4:
			at, pattern = s.balanced(at, pattern[2], pattern[3]), pattern[4:]
		case strings.HasPrefix(pattern, "%f["):
			set, rest := s.cutItem(pattern[2:])
			if fits(s.byteAt(at-1), set) || !fits(s.byteAt(at), set) {
				return noMatch
			}
			pattern = rest
		case len(pattern) > 1 && pattern[0] == '%' && inClass(pattern[1], 'd'):
			at, pattern = s.repeated(at, int(pattern[1])-'1'), pattern[2:]
		default:
			item, rest := s.cutItem(pattern)
			if rest != "" && strings.Contains("?*+-", rest[:1]) {
				return s.run(at, item, rest[0], rest[1:])
			}
			if !s.has(at, item) {
				return noMatch
			}
			at, pattern = at+1, rest
		}
	}
	return at
}

// run matches an item as often as its quantifier allows, and then the rest of the pattern.
func (s *search) run(at int, item string, quantifier byte, rest string) int {
	if quantifier == '-' {
		for ; ; at++ {
			end := s.try(at, rest)
			if end != noMatch || !s.has(at, item) {
				return end
			}
		}
	}
	least, most := at, at
	if quantifier == '+' {
		least++
	}
	for s.has(most, item) && (quantifier != '?' || most == at) {
		most++
	}
	for ; most >= least; most-- {
		if end := s.try(most, rest); end != noMatch {
			return end
		}
	}
	return noMatch
}

func (s *search) open(c capture, rest string) int {
	s.captures = append(s.captures, c)
	end := s.try(c.start, rest)
	if end == noMatch {
		s.captures = s.captures[:len(s.captures)-1]
	}
	return end
}

func (s *search) close(at int, rest string) int {
	i := len(s.captures) - 1
	for i >= 0 && s.captures[i].end != stillOpen {
		i--
	}
	if i < 0 {
		s.state.RaiseError("invalid pattern capture")
	}
	s.captures[i].end = at
	end := s.try(at, rest)
	if end == noMatch {
		s.captures[i].end = stillOpen
	}
	return end
}

func (s *search) balanced(at int, opening, closing byte) int {
	if at == len(s.text) || s.text[at] != opening {
		return noMatch
	}
	depth := 1
	for at++; at < len(s.text); at++ {
		switch s.text[at] {
		case closing:
			depth--
		case opening:
			depth++
		}
		if depth == 0 {
			return at + 1
		}
	}
	return noMatch
}

// repeated matches the text of an earlier capture again.
func (s *search) repeated(at, n int) int {
	text, isText := s.captured(n).(glua.LString)
	if !isText || !strings.HasPrefix(s.text[at:], string(text)) {
		return noMatch
	}
	return at + len(text)
}

// captured returns a capture, counted from 0.
func (s *search) captured(n int) glua.LValue {
	if n < 0 || n >= len(s.captures) || s.captures[n].end == stillOpen {
		s.state.RaiseError("invalid capture index")
	}
	c := s.captures[n]
	if c.end == position {
		return glua.LNumber(c.start + 1)
	}
	return glua.LString(s.text[c.start:c.end])
}

func (s *search) byteAt(at int) byte {
	if at < 0 || at >= len(s.text) {
		return 0
	}
	return s.text[at]
}

func (s *search) has(at int, item string) bool { return at < len(s.text) && fits(s.text[at], item) }

// cutItem cuts off the character, class or set that a pattern starts with.
func (s *search) cutItem(pattern string) (item, rest string) {
	last := 0
	switch pattern[0] {
	case '%':
		last = 1
	case '[':
		first := len(pattern) - len(strings.TrimPrefix(pattern[1:], "^"))
		for last = first; last < len(pattern) && (last == first || pattern[last] != ']'); last++ {
			if pattern[last] == '%' {
				last++
			}
		}
	}
	if last >= len(pattern) {
		s.state.RaiseError("malformed pattern: %s is not finished", pattern)
	}
	return pattern[:last+1], pattern[last+1:]
}

func fits(c byte, item string) bool {
	switch item[0] {
	case '.':
		return true
	case '%':
		return inClass(c, item[1])
	case '[':
		set, negated := strings.CutPrefix(item[1:len(item)-1], "^")
		return inSet(c, set) != negated
	}
	return c == item[0]
}

func inSet(c byte, set string) (found bool) {
	for set != "" && !found {
		switch {
		case set[0] == '%' && len(set) > 1:
			found, set = inClass(c, set[1]), set[2:]
		case len(set) > 2 && set[1] == '-':
			found, set = set[0] <= c && c <= set[2], set[3:]
		default:
			found, set = c == set[0], set[1:]
		}
	}
	return found
}

// inClass reports whether c is in the class that a letter after % names. A capital is the opposite class.
func inClass(c, class byte) bool {
	const lowerCase = 0x20
	letter := 'a' <= c|lowerCase && c|lowerCase <= 'z'
	digit := '0' <= c && c <= '9'
	visible := ' ' < c && c <= '~'
	var in bool
	switch class | lowerCase {
	case 'a':
		in = letter
	case 'c':
		in = c < ' ' || c == 0x7f
	case 'd':
		in = digit
	case 'g':
		in = visible
	case 'l':
		in = letter && c >= 'a'
	case 'p':
		in = visible && !letter && !digit
	case 's':
		in = c == ' ' || '\t' <= c && c <= '\r'
	case 'u':
		in = letter && c < 'a'
	case 'w':
		in = letter || digit
	case 'x':
		in = digit || letter && c|lowerCase <= 'f'
	case 'z':
		in = c == 0
	default:
		return c == class
	}
	return in == (class >= 'a')
}
