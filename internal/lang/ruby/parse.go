package ruby

import (
	"slices"
	"strings"
)

// maxNesting bounds the depth of the tree, and so of the Go stack when it is compiled and run.
const maxNesting = 400

// parser reads the part of Ruby's grammar that the evaluator has. Wherever Ruby could read the
// text in a second way, it refuses rather than guesses.
type parser struct {
	scanner
	visible   []*variable // the variables in scope, innermost last
	slots     int
	depth     int
	commandAt int  // the offset at which a call may go without parentheses
	noDo      bool // a `do` here belongs to something further out
	predicate bool
	rewrites  []Rewrite
}

func (p *parser) lookup(name string) *variable {
	for _, v := range slices.Backward(p.visible) {
		if v.name == name {
			return v
		}
	}
	return nil
}

func (p *parser) declare(at int, name string) *variable {
	if name == "" || name == "event" || name == "new_event_block" || isKeyword(name) || isUpper(name[0]) ||
		!isWord(name[len(name)-1]) || len(name) == 2 && name[0] == '_' && isDigit(name[1]) {
		lacks(at, "setting `%s`", name)
	}
	p.slots++
	if p.slots > 1000 {
		lacks(at, "so many variables")
	}
	v := &variable{name: name, slot: p.slots - 1}
	p.visible = append(p.visible, v)
	return v
}

// target reads the name of a variable that is about to be set.
func (p *parser) target() *node {
	name := p.word()
	n := &node{kind: nLocal, at: p.i, local: p.lookup(name)}
	if n.local == nil {
		n.local = p.declare(p.i, name)
	}
	p.i += len(name)
	return n
}

func (p *parser) deeper() {
	p.depth++
	if p.depth > maxNesting {
		lacks(p.i, "code nested this deeply")
	}
}

func (p *parser) atClose() bool {
	switch p.word() {
	case "end", "else", "elsif", "when":
		return true
	}
	return oneOf(p.peek(), ")}") || p.i >= len(p.src)
}

func (p *parser) statements() *node {
	defer func(noDo bool) { p.noDo = noDo }(p.noDo)
	p.noDo = false
	n := &node{kind: nSequence, at: p.i}
	for {
		for oneOf(p.peek(), "\n;") {
			p.i++
		}
		if p.atClose() {
			return n
		}
		n.kids = append(n.kids, p.statement())
		if !oneOf(p.peek(), "\n;") && !p.atClose() {
			p.unexpected("the end of the statement")
		}
	}
}

func (p *parser) statement() *node {
	defer func(depth int) { p.depth = depth }(p.depth)
	n := p.spread()
	if n == nil {
		n = p.logic()
	}
	for ; ; p.deeper() {
		word, at := p.word(), p.i
		if word != "if" && word != "unless" && word != "while" && word != "until" {
			return n
		}
		p.i += len(word)
		test := p.test(word)
		if word == "if" || word == "unless" {
			n = &node{kind: nIf, at: at, kids: []*node{test, n, literal(at, Value{})}}
		} else {
			n = &node{kind: nWhile, at: at, kids: []*node{test, n}}
		}
	}
}

// test reads the condition after a keyword.
func (p *parser) test(keyword string) *node {
	p.skipLines()
	n := p.logic()
	if keyword == "unless" || keyword == "until" {
		return callNode(n.at, "!", n)
	}
	return n
}

// spread reads `a, b = value`, if that is what comes next.
func (p *parser) spread() *node {
	ahead, count := p.scanner, 0
	for more := true; more && ahead.word() != ""; count++ {
		ahead.accept(ahead.word())
		more = ahead.accept(",")
	}
	if count < 2 || !ahead.sees("=") {
		return nil
	}
	n := &node{kind: nSpread, at: p.i, kids: []*node{nil}}
	for more := true; more; more = p.accept(",") {
		target := p.target()
		target.local.assigned = append(target.local.assigned, nil)
		n.kids = append(n.kids, target)
	}
	p.expect("=")
	if values := p.list(); len(values) == 1 {
		n.kids[0] = values[0]
	} else {
		n.kids[0] = &node{kind: nArray, at: n.at, kids: values}
	}
	return n
}

func (p *parser) list() (items []*node) {
	for more := true; more; more = p.accept(",") {
		p.skipLines()
		items = append(items, p.expression())
	}
	return items
}

func (p *parser) logic() *node {
	defer func(depth int) { p.depth = depth }(p.depth)
	for n := p.negation(); ; p.deeper() {
		kind := nAnd
		if p.keyword("or") {
			kind = nOr
		} else if !p.keyword("and") {
			return n
		}
		p.skipLines()
		n = &node{kind: kind, at: n.at, name: "word", kids: []*node{n, p.negation()}}
	}
}

func (p *parser) negation() *node {
	word, at := p.word(), p.i
	switch word {
	case "not":
		p.accept(word)
		if p.char(0) == '(' {
			lacks(at, "`not(...)`")
		}
		p.deeper()
		return callNode(at, "!", p.negation())
	case "return", "next", "break":
		p.accept(word)
		value := literal(at, Value{})
		if next := p.word(); !oneOf(p.peek(), "\n;") && !p.atClose() && next != "if" && next != "unless" {
			value = p.expression()
		}
		return &node{kind: nJump, at: at, name: word, kids: []*node{value}}
	}
	p.commandAt = at
	return p.expression()
}

func (p *parser) expression() *node {
	defer func(depth int) { p.depth = depth }(p.depth)
	p.deeper()
	test := p.binary(1)
	if !p.accept("?") {
		return test
	}
	if !isBlank(p.char(0)) {
		lacks(p.i-1, "`?` without a space after it")
	}
	p.skipLines()
	yes := p.expression()
	if p.peek() == ':' && !isBlank(p.src[p.i-1]) && !isDigit(p.src[p.i-1]) {
		lacks(p.i, "`:` without a space before it")
	}
	p.expect(":")
	if !isBlank(p.char(0)) && !isDigit(p.char(0)) {
		lacks(p.i-1, "`:` without a space after it")
	}
	p.skipLines()
	return &node{kind: nIf, at: test.at, name: "?", kids: []*node{test, yes, p.expression()}}
}

// The precedences that the parser treats specially.
const (
	rangeLevel    = 1
	equalityLevel = 4
	powerLevel    = 11
)

// operator returns the binary operator that comes next, and its precedence, or 0.
func (p *parser) operator() (string, int) {
	p.peek()
	for n := min(3, len(p.src)-p.i); n > 0; n-- {
		switch op := p.src[p.i : p.i+n]; op {
		case "..", "...":
			return op, rangeLevel
		case "||":
			return op, 2
		case "&&":
			return op, 3
		case "<=>", "===", "==", "!=", "=~", "!~":
			return op, equalityLevel
		case "<", "<=", ">", ">=":
			return op, 5
		case "|", "^":
			return op, 6
		case "&":
			return op, 7
		case "<<", ">>":
			return op, 8
		case "+", "-":
			return op, 9
		case "*", "/", "%":
			return op, 10
		case "**":
			return op, powerLevel
		}
	}
	return "", 0
}

func (p *parser) binary(least int) *node {
	defer func(depth int) { p.depth = depth }(p.depth)
	p.deeper()
	n := p.unary()
	for previous := 0; ; p.deeper() {
		n.end = p.i
		op, level := p.operator()
		at := p.i
		if level < least {
			return n
		}
		if level == previous && (level == equalityLevel || level == rangeLevel) {
			malformed(at, "`%s` cannot follow another comparison without parentheses", op)
		}
		p.i, previous = p.i+len(op), level
		p.skipLines()
		right := literal(at, Value{})
		if level != rangeLevel || !p.sees("]") {
			right = p.binary(min(level+1, powerLevel))
		}
		n = callNode(at, op, n, right)
		switch {
		case op == "&&":
			n.kind, n.at = nAnd, n.kids[0].at
		case op == "||":
			n.kind, n.at = nOr, n.kids[0].at
		case level == rangeLevel:
			n.kind = nRange
		}
	}
}

func (p *parser) unary() *node {
	c, at := p.peek(), p.i
	switch {
	case c == '!':
		p.i++
		p.peek()
		if p.commandAt == at && p.char(0) != '!' {
			p.commandAt = p.i
		}
		p.deeper()
		return callNode(at, "!", p.unary())
	case c == '-' && !isDigit(p.char(1)):
		p.i++
		return callNode(at, "-@", p.binary(powerLevel))
	}
	if name := p.word(); name != "" && !isKeyword(name) {
		if ahead := (scanner{p.src, p.i + len(name)}); ahead.assignment() != "" {
			fresh := p.lookup(name) == nil
			return p.assign(at, p.target(), fresh)
		}
	}
	n := p.postfix()
	if c == '-' && p.sees("**") {
		lacks(at, "a power of a negative number")
	}
	if op := p.assignment(); op != "" {
		if n.kind != nCall || n.name != "[]" || len(n.kids) != 2 {
			lacks(p.i, "this assignment")
		}
		return p.assign(at, n, false)
	}
	return n
}

// assignment returns the assignment operator that comes next, if one does.
func (s *scanner) assignment() string {
	if s.peek() == '=' && !oneOf(s.char(1), "=~>") {
		return "="
	}
	for _, op := range [...]string{"+=", "-=", "*=", "/=", "%=", "||=", "&&="} {
		if s.sees(op) {
			return op
		}
	}
	return ""
}

func (p *parser) assign(at int, target *node, fresh bool) *node {
	op := p.assignment()
	p.accept(op)
	p.skipLines()
	if p.commandAt == at {
		p.commandAt = p.i
	}
	start := p.i
	n := &node{kind: nAssign, at: at, name: strings.TrimSuffix(op, "="), kids: []*node{target, p.expression()}}
	result := n
	if p.predicate && fresh && op == "=" {
		result = p.bindEarly(n, start)
	}
	if v := target.local; v != nil && (op == "=" || op == "||=") {
		v.assigned = append(v.assigned, n.kids[1])
	} else if v != nil {
		v.assigned = append(v.assigned, nil)
	}
	return result
}

// bindEarly reads `v = A && B` as `(v = A) && B` if B reads v, which is not set yet. The value of
// the assignment starts at the offset start.
func (p *parser) bindEarly(assign *node, start int) *node {
	v, value := assign.kids[0].local, assign.kids[1]
	var and *node
	for n := value; n.kind == nIf && n.name == "?" || n.kind == nAnd || n.kind == nOr; n = n.kids[0] {
		and = nil
		if n.kind == nAnd {
			and = n
		}
	}
	if and == nil || and.kids[0].reads(v) || !value.reads(v) {
		return assign
	}
	first := and.kids[0]
	assign.kids[1], and.kids[0] = first, assign
	bound := strings.TrimSpace(p.src[start:first.end])
	plain := p.src[:assign.at] + "(" + v.name + " = " + bound + ")" + p.src[start+len(bound):]
	p.rewrites = append(p.rewrites, Rewrite{Offset: assign.at, Variable: v.name, Plain: plain})
	return value
}
