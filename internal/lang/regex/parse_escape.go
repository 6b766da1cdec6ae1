package regex

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// escape parses what follows a backslash outside brackets. Like atom, it returns a node or a
// literal character.
func (p *parser) escape(start int) (*node, rune) {
	if s, ok := p.classEscape(start); ok {
		if p.IgnoreCase && s.crossing != nil && p.src[start+1]|0x20 == 'p' {
			return p.foldedProperty(s, start), 0
		}
		return p.classes.node(s.members), 0
	}
	letter := p.peek()
	if letter == endOfText {
		reject(start, "end pattern at escape")
	}
	p.pos++
	if i := strings.IndexByte("AzZGbB", byte(letter)); i >= 0 {
		a := atTextStart + assertion(i)
		if a >= atWordEdge && p.charset == 'a' {
			a += atASCIIWordEdge - atWordEdge
		}
		return &node{kind: kindAssert, assertion: a}, 0
	}
	named := p.peek() == '<' || p.peek() == '\''
	switch {
	case letter == 'K':
		return &node{kind: kindKeep}, 0
	case letter == 'X':
		return &node{kind: kindCluster}, 0
	case letter == 'R':
		single := p.classes.node(spans{{'\n', '\r'}, {0x85, 0x85}, {0x2028, 0x2029}})
		return wrap(kindAtomic, join(kindAlternate, []*node{{kind: kindLiteral, text: "\r\n"}, single})), 0
	case letter == 'k' && named:
		n := &node{kind: kindBackref, fold: p.IgnoreCase}
		p.reference(n, p.name(), start)
		return n, 0
	case letter == 'g' && named:
		return p.call(start), 0
	case '1' <= letter && letter <= '9':
		p.pos--
		if number, _ := p.number(10, len(p.src)); number <= max(9, len(p.groups)) {
			return &node{kind: kindBackref, fold: p.IgnoreCase, refs: []int{number}}, 0
		}
	}
	p.pos = start + 1
	return nil, p.escapedRune(start)
}

// foldedProperty makes \p{..} ignore case. A complement is taken after folding.
func (p *parser) foldedProperty(s charSet, start int) *node {
	if (p.src[start+1] == 'P') == (p.src[start+3] == '^') {
		return p.foldedClass(s, false)
	}
	return p.foldedClass(s.negate(), true)
}

// reference points n at the groups, so far, that a name, a number or a -distance stands for.
func (p *parser) reference(n *node, name string, start int) {
	if number, err := strconv.Atoi(name); err == nil && name[0] != '+' {
		if number < 0 {
			number += len(p.groups) + 1
		}
		n.refs = []int{number}
		return
	}
	n.text = name
	for i, g := range p.groups {
		if g.text == name {
			n.refs = append(n.refs, i+1)
		}
	}
	if n.refs != nil {
		return
	}
	if i := strings.LastIndexAny(name, "+-"); i > 0 {
		if _, err := strconv.Atoi(name[i:]); err == nil {
			reject(start, "back-references with a recursion level, as in <%s>, are not supported", name)
		}
	}
	reject(start, "undefined name <%s> reference", name)
}

func (p *parser) call(start int) *node {
	name := p.name()
	number, err := strconv.Atoi(name)
	if err != nil {
		return &node{kind: kindCall, text: name}
	}
	switch name[0] {
	case '-':
		number += len(p.groups) + 1
	case '+':
		number += len(p.groups)
	}
	if number <= 0 && name != "0" {
		reject(start, "undefined group <%s> reference", name)
	}
	return &node{kind: kindCall, group: number}
}

// number reads up to limit digits. A huge value is capped, beyond every legal one.
func (p *parser) number(base, limit int) (value int, ok bool) {
	for ; limit > 0 && p.more(); limit-- {
		c := p.src[p.pos]
		if c >= 'A' {
			c |= 0x20
		}
		digit := strings.IndexByte("0123456789abcdef"[:base], c)
		if digit < 0 {
			break
		}
		value, ok = min(value*base+digit, 1<<24), true
		p.pos++
	}
	return value, ok
}

// escapedRune parses the escapes that stand for one character.
func (p *parser) escapedRune(start int) rune {
	switch {
	case p.eat("u{"):
		return p.bracedRune(start)
	case p.eat("x{"):
		return p.bracedRune(start)
	case p.eat("u"):
		digits := p.pos
		value, _ := p.number(16, 4)
		if p.pos-digits < 4 || !utf8.ValidRune(rune(value)) {
			reject(start, `invalid Unicode escape: \u needs the four hex digits of a character`)
		}
		return rune(value)
	}
	r, isByte := p.escapedUnit(start)
	if !isByte || r < utf8.RuneSelf {
		return r
	}
	encoded := []byte{byte(r)}
	for isByte && !utf8.FullRune(encoded) && p.eat(`\`) {
		if r, isByte = p.escapedUnit(start); isByte {
			encoded = append(encoded, byte(r))
		}
	}
	r, w := utf8.DecodeRune(encoded)
	if w == 1 {
		reject(start, `invalid multibyte escape: the bytes are not UTF-8; write a character as \uXXXX`)
	}
	return r
}

// bracedRune reads the code point of \u{..} or \x{..}.
func (p *parser) bracedRune(start int) rune {
	for p.eat(" ") {
		continue
	}
	value, ok := p.number(16, 8)
	for p.eat(" ") {
		continue
	}
	if !ok || !utf8.ValidRune(rune(value)) || !p.eat("}") {
		reject(start, "invalid Unicode escape: the braces must hold one character's code in hex")
	}
	return rune(value)
}

// escapedUnit parses an escape that gives a character or, if isByte, one byte of one.
func (p *parser) escapedUnit(start int) (r rune, isByte bool) {
	if !p.more() {
		reject(start, "end pattern at escape")
	}
	if value, ok := p.number(8, 3); ok {
		if value > 0xFF {
			reject(start, "too big number in octal escape")
		}
		return rune(value), true
	}
	switch {
	case p.eat("x"):
		value, ok := p.number(16, 2)
		if !ok {
			reject(start, "invalid hex escape")
		}
		return rune(value), true
	case p.eat("c?"), p.eat("C-?"):
		return unicode.MaxASCII, false
	case p.eat("c"), p.eat("C-"):
		return p.modifiedRune(start) & 0x9F, true
	case p.eat("M-"):
		return p.modifiedRune(start) | 0x80, true
	case p.peek() == 'C', p.peek() == 'M':
		reject(start, "invalid control or meta escape")
	}
	r = p.nextRune()
	if i := strings.IndexRune("abtnvfre", r); i >= 0 {
		return rune("\a\b\t\n\v\f\r\x1b"[i]), false
	}
	return r, false
}

// modifiedRune reads the operand of a control or meta escape.
func (p *parser) modifiedRune(start int) rune {
	if p.peek() >= utf8.RuneSelf {
		reject(start, "invalid control or meta escape")
	}
	if !p.eat(`\`) {
		return p.nextRune()
	}
	p.descend()
	r, _ := p.escapedUnit(start)
	p.depth--
	return r & 0xFF
}
