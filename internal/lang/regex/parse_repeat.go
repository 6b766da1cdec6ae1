package regex

import "unicode"

type quantifier struct {
	min, max         int
	lazy, possessive bool
}

// quantifier parses a repeat operator, if one comes next.
func (p *parser) quantifier() *quantifier {
	p.skipComments()
	var lo, hi int
	switch p.peek() {
	case '*':
		hi = unbounded
	case '+':
		lo, hi = 1, unbounded
	case '?':
		hi = 1
	case '{':
		return p.interval()
	default:
		return nil
	}
	p.pos++
	q := &quantifier{min: lo, max: hi, lazy: p.eat("?")}
	q.possessive = !q.lazy && p.eat("+")
	return q
}

// interval parses {n}, {n,}, {,m} or {n,m}. Any other brace is a literal.
func (p *parser) interval() *quantifier {
	start := p.pos
	p.pos++
	lo, hasLo := p.number(10, len(p.src))
	hi, hasHi := lo, hasLo
	comma := p.eat(",")
	if comma {
		if hi, hasHi = p.number(10, len(p.src)); !hasHi {
			hi = unbounded
		}
	}
	if lo > maxRepeat || hi > maxRepeat {
		reject(start, "too big number for repeat range: the limit is %d", maxRepeat)
	}
	if !hasLo && !hasHi || !p.eat("}") {
		p.pos = start
		return nil
	}
	if hi != unbounded && lo > hi {
		reject(start, "repeat range's upper limit is smaller than its lower")
	}
	// x{n}? is an optional x{n}, not a lazy one.
	return &quantifier{min: lo, max: hi, lazy: comma && p.eat("?")}
}

// shape numbers ? * + ?? *? +? from 0 to 5, and gives other repeats -1.
func (n *node) shape() int {
	i := -1
	switch {
	case n.kind != kindRepeat:
	case n.min == 0 && n.max == 1:
		i = 0
	case n.min <= 1 && n.max == unbounded:
		i = 1 + n.min
	}
	if i >= 0 && n.lazy {
		i += 3
	}
	return i
}

func (q *quantifier) apply(sub *node) *node {
	if q.min == 1 && q.max == 1 {
		return sub
	}
	n := wrap(kindRepeat, sub)
	n.min, n.max, n.lazy = q.min, q.max, q.lazy
	n = collapse(n)
	n.looped = n.loops(n.subs[0].codeSize(inlineSize))
	if q.possessive {
		return wrap(kindAtomic, n)
	}
	return n
}

// inlineSize is the size of code up to which Ruby writes out the turns of a repeat.
const inlineSize = 50

// loops reports whether Ruby runs the required turns of repeat n in a loop, given the size of its
// body. That only shows when the body can match nothing: in a loop, an empty turn is the last.
func (n *node) loops(size int) bool {
	if n.max == unbounded {
		return size*n.min > inlineSize
	}
	return n.min > 0 && (n.lazy || (size+2)*n.max > inlineSize)
}

// codeSize estimates the size of n in Ruby's own code, counting no further than just past limit.
func (n *node) codeSize(limit int) int {
	size := 0
	for _, sub := range n.subs {
		if size += sub.codeSize(limit - size); size > limit {
			return size
		}
	}
	switch n.kind {
	case kindConcat:
		return size
	case kindLiteral:
		return 1 + len(n.text)
	case kindClass:
		if n.class.spans.size() >= unicode.MaxRune { // the dot
			return 1
		}
		return 9
	case kindAlternate:
		return size + 4*(len(n.subs)-1)
	case kindRepeat:
		if n.looped {
			return size + 5
		}
		if n.max == unbounded {
			return size*(n.min+1) + 4
		}
		return size*n.max + 2*(n.max-n.min)
	case kindCapture:
		return size + 4
	case kindAssert:
		return 1
	}
	return size + 2
}

// collapse merges a repeat of a repeat as Ruby does. This is part of the dialect, not an
// optimisation: it changes which match is preferred.
func collapse(n *node) *node {
	sub := n.subs[0]
	inner, outer := sub.shape(), n.shape()
	if inner < 0 {
		return n
	}
	if outer < 0 {
		if (inner == 1 || inner == 2) && n.max > 1 && !n.lazy {
			n.max = max(n.min, 1)
		}
		return n
	}
	// By inner, then outer shape: the shape of the result, '=' to keep both, or 'p' for (?:x+)??.
	switch result := [...]string{"01134=", "111pp1", "112=p2", "344344", "444444", "===445"}[inner][outer]; result {
	case '=':
		return n
	case 'p':
		sub.min, sub.max, sub.lazy = 1, unbounded, false
		n.min, n.max, n.lazy = 0, 1, true
		return n
	default:
		shape := int(result - '0')
		sub.min, sub.max, sub.lazy = shape%3/2, unbounded, shape >= 3
		if shape%3 == 0 {
			sub.max = 1
		}
		return sub
	}
}
