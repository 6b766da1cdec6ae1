package syntax

import (
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"
)

// literal reads a number, or text in any of its forms.
func (p *parser) literal() *Node {
	at := p.i
	switch c := p.peek(0); {
	case isDigit(c) || c == '-' && isDigit(p.peek(1)):
		return p.number()
	case c == '"' || c == '\'':
		return p.adjacentStrings()
	case c == '/':
		return p.regexp()
	case c == '%':
		return p.percent()
	case c == '`':
		lacks(at, "a command in backquotes")
	case c == ':' && oneOf(p.peek(1), `"'`):
		p.i++
		return symbol(p.quoted(p.peek(0) == '"', false))
	case c == ':' && oneOf(p.peek(1), "@$"):
		p.i++
		return &Node{Kind: Symbol, At: at, Text: p.sigil().Text}
	case c == ':':
		p.i++
		name := p.methodName()
		if p.peek(0) == '=' && !oneOf(p.peek(1), ">=~") {
			name += "="
			p.i++
		}
		return &Node{Kind: Symbol, At: at, Text: name}
	case c == '?' && p.peek(1) > ' ' && p.peek(1) < utf8.RuneSelf && p.peek(1) != '\\' && !isWord(p.peek(2)):
		p.i += 2
		return &Node{Kind: String, At: at, Text: p.src[at+1 : p.i]}
	case p.startsHereDocument():
		return p.hereDocument()
	}
	p.unexpected("a value")
	return nil
}

func symbol(text *Node) *Node {
	if text.Kind == String {
		return &Node{Kind: Symbol, At: text.At, Text: text.Text}
	}
	return call(text.At, text, "to_sym")
}

func (p *parser) number() *Node {
	n := node(Integer, p.i)
	p.take("-")
	digits := func() {
		for isDigit(p.peek(0)) || p.peek(0) == '_' && isDigit(p.peek(1)) {
			p.i++
		}
	}
	if p.peek(0) == '0' && oneOf(p.peek(1)|0x20, "xbo") {
		p.i += len(p.name(0))
	}
	digits()
	if p.peek(0) == '.' && isDigit(p.peek(1)) {
		n.Kind = Float
		p.i++
		digits()
	}
	if p.peek(0)|0x20 == 'e' && (isDigit(p.peek(1)) || oneOf(p.peek(1), "+-") && isDigit(p.peek(2))) {
		n.Kind = Float
		p.i += 2
		digits()
	}
	n.Text = strings.ReplaceAll(p.src[n.At:p.i], "_", "")
	if _, ok := new(big.Int).SetString(n.Text, 0); !ok && n.Kind == Integer {
		malformed(n.At, "%s is not a number", n.Text)
	}
	if p.name(0) == "r" {
		p.i++
		return call(n.At, &Node{Kind: String, At: n.At, Text: n.Text}, "to_r")
	}
	return n
}

// parts gathers the text and the code of a string.
type parts struct {
	at    int
	nodes []*Node
	text  []byte
}

func (s *parts) add(code *Node) {
	s.nodes = append(s.nodes, &Node{Kind: String, At: s.at, Text: string(s.text)}, code)
	s.text = nil
}

func (s *parts) node() *Node {
	last := &Node{Kind: String, At: s.at, Text: string(s.text)}
	if s.nodes == nil {
		return last
	}
	return node(Interpolate, s.at, append(s.nodes, last)...)
}

func (p *parser) adjacentStrings() *Node {
	n := p.quoted(p.peek(0) == '"', false)
	for {
		end := p.i
		p.skip()
		if !oneOf(p.peek(0), `"'`) {
			p.i = end
			return n
		}
		next := p.quoted(p.peek(0) == '"', false)
		if n.Kind == String && next.Kind == String {
			n.Text += next.Text
		} else {
			p.deeper()
			n = node(Interpolate, n.At, n, next)
		}
	}
}

func closerOf(open byte) byte {
	if i := strings.IndexByte("([{<", open); i >= 0 {
		return ")]}>"[i]
	}
	return open
}

// quoted reads from the delimiter that comes next to its partner. A pattern keeps its escapes.
func (p *parser) quoted(expands, pattern bool) *Node {
	s := parts{at: p.i}
	open := p.peek(0)
	closer := closerOf(open)
	p.i++
	for depth := 0; ; {
		c := p.peek(0)
		switch {
		case p.i >= len(p.src):
			malformed(s.at, "this text is never closed")
		case c == closer && depth == 0:
			p.i++
			return s.node()
		case c == '\\' && pattern:
			if next := p.peek(1); next == closer && !oneOf(next, `)]}>|.*+?^$-`) {
				s.text = append(s.text, next)
			} else if next != '\n' {
				s.text = append(s.text, c, next)
			}
			p.i += 2
		case c == '\\' && !expands && (p.peek(1) == c || p.peek(1) == open || p.peek(1) == closer):
			s.text = append(s.text, p.peek(1))
			p.i += 2
		default:
			switch c {
			case closer:
				depth--
			case open:
				depth++
			}
			p.piece(&s, expands)
		}
	}
}

// piece reads a byte of a string or, in one that expands, an escape or a piece of code.
func (p *parser) piece(s *parts, expands bool) {
	switch c := p.peek(0); {
	case expands && c == '\\':
		s.text = p.escape(s.text)
	case expands && p.sees("#{"):
		p.i += 2
		s.add(p.statements())
		p.expect("}")
	case expands && c == '#' && (oneOf(p.peek(1), "@$") && isLetter(p.peek(2)) || p.peek(1) == '$' && isDigit(p.peek(2))):
		p.i++
		s.add(p.sigil())
	case p.sees("\r\n"):
		p.i++
	default:
		s.text = append(s.text, c)
		p.i++
	}
}

func (p *parser) escape(text []byte) []byte {
	at, c := p.i, p.peek(1)
	p.i = min(p.i+2, len(p.src))
	if i := strings.IndexByte("ntrfvabes", c); i >= 0 {
		return append(text, "\n\t\r\f\v\a\b\x1b "[i])
	}
	switch {
	case c == '\n':
		return text
	case '0' <= c && c <= '7':
		p.i--
		return append(text, byte(p.code(8, 3)))
	case c == 'x':
		return append(text, byte(p.code(16, 2)))
	case c == 'u' && p.peek(0) == '{':
		p.i++
		for !p.take("}") {
			text = utf8.AppendRune(text, p.code(16, 6))
		}
		return text
	case c == 'u':
		return utf8.AppendRune(text, p.code(16, 4))
	case c == 'c' || c == 'C' || c == 'M':
		lacks(at, "this escape")
	}
	return append(text, c)
}

// code reads the number of an escape, which has at most so many digits.
func (p *parser) code(base, most int) rune {
	for n := min(most, len(p.name(0))); n > 0; n-- {
		if code, err := strconv.ParseUint(p.src[p.i:p.i+n], base, 31); err == nil {
			p.i += n
			return rune(code)
		}
	}
	malformed(p.i, "this escape has no digits")
	return 0
}

func (p *parser) regexp() *Node {
	n := node(Regexp, p.i, p.quoted(true, true))
	for oneOf(p.peek(0), "imxounes") {
		n.Text += string(p.peek(0))
		p.i++
	}
	if strings.ContainsAny(n.Text, "es") || strings.Contains(n.Text, "o") && n.Kids[0].Kind != String {
		lacks(n.At, "this flag of a regular expression")
	}
	return n
}

func (p *parser) percent() *Node {
	at, letter := p.i, p.peek(1)
	p.i++
	if isLetter(letter) {
		p.i++
	} else {
		letter = 'Q'
	}
	if p.peek(0) <= ' ' || isWord(p.peek(0)) || !oneOf(letter, "qQrwWiI") {
		lacks(at, "this literal")
	}
	switch letter {
	case 'q', 'Q':
		return p.quoted(letter == 'Q', false)
	case 'r':
		return p.regexp()
	}
	text := p.quoted(false, false).Text
	if isUpper(letter) && strings.ContainsAny(text, `#\`) {
		lacks(at, "a list of words with escapes or code")
	}
	list := node(Array, at)
	for word := range strings.FieldsSeq(strings.ReplaceAll(text, `\ `, "\x00")) {
		item := &Node{Kind: String, At: at, Text: strings.ReplaceAll(word, "\x00", " ")}
		if letter|0x20 == 'i' {
			item.Kind = Symbol
		}
		list.Kids = append(list.Kids, item)
	}
	return list
}

// hereDocument reads the body from the lines below, and leaves the parser after the opening name.
func (p *parser) hereDocument() *Node {
	s := parts{at: p.i}
	p.i += 2
	mode := p.peek(0)
	if mode == '~' || mode == '-' {
		p.i++
	}
	name, expands := p.name(0), p.peek(0) != '\''
	p.i += len(name)
	if name == "" {
		name = p.quoted(false, false).Text
	}
	back, opening := p.i, p.lineEnd()
	p.i = opening
	p.newline()
	start, indent := p.i, math.MaxInt
	for ; ; p.i = p.lineEnd() + 1 {
		if p.i >= len(p.src) {
			malformed(s.at, "this here document is never closed")
		}
		line := strings.TrimSuffix(p.src[p.i:p.lineEnd()], "\r")
		trimmed := strings.TrimLeft(line, " \t")
		if line == name || trimmed == name && (mode == '~' || mode == '-') {
			break
		}
		if trimmed != "" {
			indent = min(indent, len(line)-len(trimmed))
		}
	}
	end, after := p.i, p.lineEnd()
	for p.i = start; p.i < end; p.piece(&s, expands) {
		if mode == '~' && p.peek(-1) == '\n' {
			for n := 0; n < indent && oneOf(p.peek(0), " \t"); n++ {
				p.i++
			}
		}
	}
	p.i, p.resume[opening] = back, min(after+1, len(p.src))
	return s.node()
}
