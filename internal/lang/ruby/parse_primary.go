package ruby

import "strings"

// postfix reads an operand with the calls and indexes that follow it.
func (p *parser) postfix() *node {
	defer func(depth int) { p.depth = depth }(p.depth)
	p.peek()
	command := p.commandAt == p.i
	for n := p.primary(command); ; p.deeper() {
		at := p.i
		if p.char(0) == '[' && !isBlank(p.src[at-1]) {
			p.i++
			n = callNode(at, "[]", n)
			p.arguments(n, "]")
			continue
		}
		ahead := p.scanner
		ahead.skipLines()
		if strings.Count(p.src[p.i:ahead.i], "\n") > 1 {
			return n
		}
		safe := ahead.accept("&.")
		if !safe && (ahead.sees("..") || !ahead.accept(".")) {
			return n
		}
		p.scanner = ahead
		p.skipLines()
		name := p.word()
		if name == "" {
			p.unexpected("the name of a method")
		}
		n = callNode(p.i, name, n)
		n.safe = safe
		p.i += len(name)
		p.call(n, command)
	}
}

// call reads the arguments and the block that follow the name of a method.
func (p *parser) call(n *node, command bool) {
	if p.char(0) == '(' {
		p.i++
		p.arguments(n, ")")
	} else if isBlank(p.char(0)) && p.seesArgument() {
		if !command {
			lacks(p.i, "an argument without parentheses in this place")
		}
		noDo := p.noDo
		p.noDo = true
		n.kids = append(n.kids, p.list()...)
		p.noDo = noDo
		return
	}
	if n.block == nil && p.accept("{") {
		n.block = p.block("}")
	} else if n.block == nil && !p.noDo && p.keyword("do") {
		n.block = p.block("end")
	}
}

func (p *parser) seesArgument() bool {
	c := p.peek()
	if word := p.word(); word != "" {
		return !isKeyword(word) || word == "nil" || word == "true" || word == "false"
	}
	return isDigit(c) || oneOf(c, `'"([$@`) || c == '!' && !oneOf(p.char(1), "=~") ||
		oneOf(c, "-+*/%:&") && !isBlank(p.char(1)) && !oneOf(p.char(1), "=&") || p.sees("<<") && !isBlank(p.char(2))
}

// arguments reads a list up to its closing bracket into n.
func (p *parser) arguments(n *node, closer string) {
	defer func(noDo bool) { p.noDo = noDo }(p.noDo)
	p.noDo = false
	for p.skipLines(); !p.sees(closer); p.skipLines() {
		at := p.i
		if closer == ")" && p.accept("&:") {
			n.block = p.symbolBlock(at)
			break
		}
		n.kids = append(n.kids, p.expression())
		if !p.accept(",") {
			break
		}
	}
	p.skipLines()
	p.expect(closer)
}

// symbolBlock reads &:name as { |x| x.name }.
func (p *parser) symbolBlock(at int) *blockNode {
	if !isLetter(p.char(0)) {
		lacks(at, "an operator as a block")
	}
	name := p.word()
	p.i += len(name)
	v := &variable{slot: p.slots, assigned: []*node{nil}}
	p.slots++
	return &blockNode{params: []*variable{v}, body: callNode(at, name, &node{kind: nLocal, at: at, local: v})}
}

func (p *parser) block(closer string) *blockNode {
	b, outer := &blockNode{}, len(p.visible)
	if p.accept("|") {
		for more := true; more; more = p.accept(",") {
			name := p.word()
			if name == "" {
				lacks(p.i, "this kind of block parameter")
			}
			if twin := p.lookup(name); len(b.params) > 0 && twin != nil && twin.slot >= b.params[0].slot {
				lacks(p.i, "two parameters with one name")
			}
			v := p.declare(p.i, name)
			p.i += len(name)
			v.assigned, b.params = []*node{nil}, append(b.params, v)
		}
		p.expect("|")
	}
	b.body = p.statements()
	p.expect(closer)
	b.locals = append(b.locals, p.visible[outer+len(b.params):]...)
	p.visible = p.visible[:outer]
	return b
}

func (p *parser) primary(command bool) *node {
	c, at := p.peek(), p.i
	switch {
	case isDigit(c) || c == '-':
		return p.number()
	case isLetter(c):
		return p.named(command)
	case c == '%':
		return p.percent()
	}
	p.i++
	switch c {
	case '\'':
		return p.singleQuoted()
	case '"':
		return p.doubleQuoted()
	case '/':
		return p.regexp(at, '/', '/')
	case '(':
		n := p.statements()
		p.expect(")")
		return n
	case '[':
		n := &node{kind: nArray, at: at}
		p.arguments(n, "]")
		return n
	case '{':
		return p.hash()
	case ':':
		name := ""
		if isLetter(p.char(0)) {
			name = p.word()
		} else if oneOf(p.char(0), "+*") && p.char(1) == ')' {
			name = p.src[p.i : p.i+1]
		}
		p.i += len(name)
		if name != "" {
			return &node{kind: nSymbol, at: at, name: name}
		}
	case '$':
		if '1' <= p.char(0) && p.char(0) <= '9' && !isWord(p.char(1)) {
			p.i++
			return &node{kind: nGroup, at: at, name: p.src[at+1 : p.i]}
		}
		lacks(at, "the global variable `$%s`", p.word())
	case '@':
		if p.accept("@") {
			lacks(at, "the class variable `@@%s`", p.word())
		}
		lacks(at, "the instance variable `@%s`", p.word())
	}
	p.i = at
	p.unexpected("a value")
	return nil
}

func (p *parser) named(command bool) *node {
	name, at := p.word(), p.i
	p.i += len(name)
	switch name {
	case "nil":
		return literal(at, Value{})
	case "true", "false":
		return literal(at, boolValue(name == "true"))
	case "if", "unless":
		return p.conditional(name)
	case "case":
		return p.choice(at)
	case "while", "until":
		return &node{kind: nWhile, at: at, kids: []*node{p.loopHead(name), p.loopBody()}}
	case "for":
		target := p.target()
		target.local.assigned = append(target.local.assigned, nil)
		p.expect("in")
		n := callNode(at, "each", p.loopHead(name))
		n.block = &blockNode{params: []*variable{target.local}, body: p.loopBody()}
		return n
	case "and", "or", "do", "then", "end", "else", "elsif", "when", "in":
		p.i = at
		p.unexpected("a value")
	}
	switch v := p.lookup(name); {
	case isKeyword(name):
		lacks(at, "`%s`", name)
	case p.char(0) == '(':
	case name == "event":
		return &node{kind: nEvent, at: at}
	case v != nil:
		return &node{kind: nLocal, at: at, local: v}
	case isUpper(name[0]):
		if p.sees("::") || p.sees(".") {
			lacks(at, "the constant `%s`", name)
		}
		return &node{kind: nConstant, at: at, name: name}
	}
	n := &node{kind: nFunction, at: at, name: name}
	if functionOf(name).run == nil {
		lacks(at, "the name `%s`", name)
	}
	p.call(n, command)
	return n
}

func (p *parser) loopHead(keyword string) *node {
	defer func(noDo bool) { p.noDo = noDo }(p.noDo)
	p.noDo = true
	n := p.test(keyword)
	if !p.keyword("do") && !oneOf(p.peek(), "\n;") {
		p.unexpected("`do` or a new line")
	}
	return n
}

func (p *parser) loopBody() *node {
	n := p.statements()
	p.expect("end")
	return n
}

func (p *parser) branch() *node {
	separated := p.accept(";") || p.accept("\n")
	p.skipLines()
	if !p.keyword("then") && !separated {
		p.unexpected("`then` or a new line")
	}
	return p.statements()
}

func (p *parser) otherwise() *node {
	if p.keyword("else") {
		return p.loopBody()
	}
	p.expect("end")
	return literal(p.i, Value{})
}

func (p *parser) conditional(keyword string) *node {
	p.deeper()
	n := &node{kind: nIf, at: p.i, kids: []*node{p.test(keyword), p.branch(), nil}}
	if keyword == "if" && p.keyword("elsif") {
		n.kids[2] = p.conditional(keyword)
	} else {
		n.kids[2] = p.otherwise()
	}
	return n
}

func (p *parser) choice(at int) *node {
	p.skipLines()
	if p.word() == "when" {
		lacks(at, "`case` without a value")
	}
	n := &node{kind: nCase, at: at, kids: []*node{p.logic()}}
	for oneOf(p.peek(), "\n;") {
		p.i++
	}
	p.expect("when")
	for more := true; more; more = p.keyword("when") {
		n.kids = append(n.kids, &node{kind: nWhen, at: p.i, kids: append(p.list(), p.branch())})
	}
	n.kids = append(n.kids, p.otherwise())
	return n
}

func (p *parser) hash() *node {
	n := &node{kind: nHash, at: p.i - 1}
	for p.skipLines(); !p.sees("}"); p.skipLines() {
		if word := p.word(); word != "" && p.char(len(word)) == ':' {
			lacks(p.i, "a symbol as a key")
		}
		key := p.expression()
		p.expect("=>")
		p.skipLines()
		n.kids = append(n.kids, key, p.expression())
		if !p.accept(",") {
			break
		}
	}
	p.skipLines()
	p.expect("}")
	return n
}

// doubleQuoted reads a string after its opening quote.
func (p *parser) doubleQuoted() *node {
	n := &node{kind: nText, at: p.i - 1}
	var text []byte
	for p.char(0) != '"' {
		switch c := p.char(0); {
		case p.i >= len(p.src):
			malformed(n.at, "this string is never closed")
		case c == '\\':
			p.i++
			text = p.escape(text)
		case p.seesInterpolation():
			p.i += 2
			if p.src[p.i-1] != '{' {
				lacks(p.i-2, "interpolation without braces")
			}
			n.kids, text = append(n.kids, literal(p.i, stringValue(string(text))), p.statements()), nil
			p.expect("}")
		default:
			p.i, text = p.i+1, append(text, c)
		}
	}
	p.i++
	last := literal(n.at, stringValue(string(text)))
	if n.kids == nil {
		return last
	}
	n.kids = append(n.kids, last)
	return n
}
