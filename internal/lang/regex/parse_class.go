package regex

import (
	"strings"
	"unicode"
)

// charSet is a character class being parsed.
type charSet struct {
	members spans
	// crossing holds the members that may fold across ASCII's border: all but those that came
	// from \w, \W and their like.
	crossing spans
}

func (s *charSet) add(t charSet) {
	s.members = append(s.members, t.members...)
	s.crossing = append(s.crossing, t.crossing...)
}

func (s charSet) negate() charSet { return charSet{s.members.negate(), s.crossing.negate()} }

// bracket parses what follows an opening square bracket.
func (p *parser) bracket(start int) *node {
	s, negated := p.bracketSet(start)
	if p.IgnoreCase {
		return p.foldedClass(s, negated)
	}
	if negated {
		return p.classes.node(s.members.negate())
	}
	return p.classes.node(s.members)
}

func (p *parser) foldedClass(s charSet, negated bool) *node {
	members := foldSpans(s.members, s.crossing)
	if negated {
		return p.classes.node(members.negate())
	}
	if members.has('ß') && !p.behind {
		return p.orDoubleS(p.classes.node(members))
	}
	return p.classes.node(members)
}

func (p *parser) bracketSet(start int) (s charSet, negated bool) {
	p.descend()
	negated = p.eat("^")
	if p.peek() == ']' && !strings.Contains(p.src[p.pos+1:], "]") {
		reject(start, "empty char-class")
	}
	s = p.bracketUnion(start, true)
	for p.eat("&&") {
		t := p.bracketUnion(start, false)
		s = charSet{s.members.intersect(t.members), s.crossing.intersect(t.crossing)}
	}
	p.pos++
	p.depth--
	return s, negated
}

// bracketUnion parses items up to && or the closing bracket.
func (p *parser) bracketUnion(start int, leading bool) charSet {
	const nothing, shorthand = -1, -2
	var s charSet
	last := rune(nothing) // what a dash would start a range from
	inRange := false
	atEnd := func() bool { return p.peek() == ']' || strings.HasPrefix(p.src[p.pos:], "&&") }
	for ; leading && p.peek() == ']' || !atEnd(); leading = false {
		item := p.pos
		if !p.more() {
			reject(start, "premature end of char-class")
		}
		r := p.nextRune()
		var named charSet
		isNamed := false
		switch {
		case r == '[' && p.peek() == ':' && p.looksLikePOSIX():
			named, isNamed = p.posixBracket(item)
		case r == '[':
			nested, negated := p.bracketSet(item)
			if negated {
				nested = nested.negate()
			}
			s.add(nested)
			continue
		case r == '\\':
			if named, isNamed = p.classEscape(item); !isNamed {
				r = p.escapedRune(item)
			}
		case r == '-' && last != nothing && !inRange && !atEnd():
			if last == shorthand {
				reject(item, "unmatched range specifier in char-class")
			}
			inRange = true
			continue
		}
		switch {
		case isNamed && inRange:
			reject(item, "char-class value at end of range")
		case isNamed:
			s.add(named)
			last = shorthand
		case inRange && r < last:
			reject(item, "empty range in char class")
		case inRange:
			s.add(charSet{spans{{last, r}}, spans{{last, r}}})
			last, inRange = nothing, false
		default:
			s.add(charSet{spans{{r, r}}, spans{{r, r}}})
			last = r
		}
	}
	return charSet{s.members.normal(), s.crossing.normal()}
}

// looksLikePOSIX reports whether the colon that comes next is closed by ":]".
func (p *parser) looksLikePOSIX() bool {
	for i := p.pos + 1; i < len(p.src) && p.src[i] != ']'; i++ {
		if strings.HasPrefix(p.src[i:], ":]") {
			return true
		}
		if p.src[i] == '\\' {
			i++
		}
	}
	return false
}

// posixBracket parses :name:] after a bracket. If ok is false, that bracket is a literal.
func (p *parser) posixBracket(start int) (s charSet, ok bool) {
	name, rest, _ := strings.Cut(p.src[p.pos+1:], ":")
	name, negated := strings.CutPrefix(name, "^")
	if !strings.HasPrefix(rest, "]") || len(name) > 20 {
		return s, false
	}
	if s.members = posixClass(name); s.members == nil {
		reject(start, "invalid POSIX bracket type [:%s:]", name)
	}
	p.pos = len(p.src) - len(rest) + 1
	if p.charset == 'a' {
		s.members = s.members.intersect(spans{{0, unicode.MaxASCII}})
	}
	if negated {
		s.members = s.members.negate()
	}
	if name != "word" && name != "ascii" && p.charset != 'a' {
		s.crossing = s.members
	}
	return s, true
}

// classEscape parses \d and its like, or \p{..}, if one follows the backslash.
func (p *parser) classEscape(start int) (s charSet, ok bool) {
	switch letter := p.peek(); letter {
	case 'd', 'D', 'h', 'H', 's', 'S', 'w', 'W':
		p.pos++
		s.members = shorthandClass(byte(letter), p.charset == 'u')
		if letter|0x20 != 'w' {
			s.crossing = s.members
		}
		return s, true
	case 'p', 'P':
		if nextByte(p.src, p.pos+1) != '{' {
			return s, false
		}
		p.pos += 2
		negated := (letter == 'P') != p.eat("^")
		name, _, closed := strings.Cut(p.src[p.pos:], "}")
		if !closed {
			reject(start, "character property name is never terminated")
		}
		if s.members = propertyClass(name); s.members == nil {
			reject(start, "invalid or unsupported character property name {%s}", name)
		}
		p.pos += len(name) + 1
		if negated {
			s.members = s.members.negate()
		}
		if propertyKey(name) != "ascii" {
			s.crossing = s.members
		}
		return s, true
	}
	return s, false
}
