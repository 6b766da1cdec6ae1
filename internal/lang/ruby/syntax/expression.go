package syntax

import "strings"

// logic reads operands joined by `and` and `or`.
func (p *parser) logic() *Node {
	defer func(depth int) { p.depth = depth }(p.depth)
	n := p.negation()
	for {
		kind := And
		if p.take("or") {
			kind = Or
		} else if !p.take("and") {
			return n
		}
		p.skipLines()
		p.deeper()
		n = node(kind, n.At, n, p.negation())
	}
}

func (p *parser) negation() *Node {
	if !p.take("not") {
		return p.expression()
	}
	p.deeper()
	p.skipLines()
	return call(p.i, p.negation(), "!")
}

// item reads an expression that may have a splat.
func (p *parser) item() *Node {
	if p.take("*") {
		return node(Splat, p.i, p.expression())
	}
	return p.expression()
}

// expression reads what may be an argument.
func (p *parser) expression() *Node {
	defer func(depth int) { p.depth = depth }(p.depth)
	p.deeper()
	n := p.span()
	if !p.take("?") {
		return n
	}
	p.skipLines()
	n = node(If, n.At, n, p.expression())
	n.Flag = true
	p.expect(":")
	p.skipLines()
	n.Kids = append(n.Kids, p.expression())
	return n
}

// span reads a range, or what binds tighter.
func (p *parser) span() *Node {
	p.skip()
	n := node(Range, p.i, nil, nil)
	if !p.sees("..") {
		n.Kids[0] = p.binary(1)
	}
	if !p.take("..") {
		return n.Kids[0]
	}
	if p.peek(0) == '.' {
		n.Flag = true
		p.i++
	}
	if p.startsValue() {
		n.Kids[1] = p.binary(1)
	}
	return n
}

// precedence is 0 for what is not a binary operator.
func precedence(op string) int {
	switch op {
	case "||":
		return 1
	case "&&":
		return 2
	case "<=>", "==", "===", "!=", "=~", "!~":
		return 3
	case "<", "<=", ">", ">=":
		return 4
	case "|", "^":
		return 5
	case "&":
		return 6
	case "<<", ">>":
		return 7
	case "+", "-":
		return 8
	case "*", "/", "%":
		return 9
	case "**":
		return 10
	}
	return 0
}

func (p *parser) binary(least int) *Node {
	defer func(depth int) { p.depth = depth }(p.depth)
	p.deeper()
	n := p.unary()
	for {
		n.End = p.i
		p.skip()
		at, op := p.i, p.operator()
		level := precedence(op)
		if level < least {
			return n
		}
		p.i += len(op)
		p.skipLines()
		p.deeper()
		if op != "**" {
			level++
		}
		right := p.binary(level)
		switch op {
		case "&&":
			n = node(And, at, n, right)
		case "||":
			n = node(Or, at, n, right)
		case "=~":
			n = p.namedGroups(call(at, n, op, right))
		default:
			n = call(at, n, op, right)
		}
	}
}

// namedGroups makes `/(?<name>x)/ =~ text` set a variable for each name.
func (p *parser) namedGroups(match *Node) *Node {
	pattern, at := match.Kids[0], match.At
	if pattern.Kind != Regexp || pattern.Kids[0].Kind != String || !strings.Contains(pattern.Kids[0].Text, "(?<") {
		return match
	}
	result := p.declare(at, "")
	n := node(Sequence, at, node(Assign, at, result, match))
	for _, rest := range strings.Split(pattern.Kids[0].Text, "(?<")[1:] {
		name := (&scanner{src: rest}).name(0)
		if name == "" || isUpper(name[0]) {
			continue
		}
		group := call(at, &Node{Kind: Global, At: at, Text: "$~"}, "[]", &Node{Kind: String, At: at, Text: name})
		n.Kids = append(n.Kids, node(Assign, at, p.variable(at, name), node(And, at, result, group)))
	}
	n.Kids = append(n.Kids, result)
	return n
}

func (p *parser) unary() *Node {
	p.skip()
	at, c := p.i, p.peek(0)
	switch {
	case c == '-' && p.peek(1) != '>' && !p.startsNegativeNumber():
		p.i++
		return call(at, p.binary(precedence("**")), "-@")
	case c == '!' || c == '~' || c == '+':
		p.i++
		p.deeper()
		p.skipLines()
		return call(at, p.unary(), strings.Replace(string(c), "+", "+@", 1))
	case p.take("defined?"):
		p.deeper()
		if p.peek(0) == '(' {
			return p.suffixes(node(Defined, at, p.primary()))
		}
		return node(Defined, at, p.binary(1))
	}
	return p.assignment(p.postfix())
}

// startsNegativeNumber reports whether the minus that comes next is part of a number, as it is but for -2 ** 2.
func (p *parser) startsNegativeNumber() bool {
	rest := strings.TrimLeft(p.src[p.i+1:], "0123456789._")
	return isDigit(p.peek(1)) && !strings.HasPrefix(strings.TrimLeft(rest, " "), "**")
}

// assignment reads the rest of an assignment to n, if one follows.
func (p *parser) assignment(n *Node) *Node {
	end := p.i
	p.skip()
	op := p.operator()
	if !strings.HasSuffix(op, "=") || precedence(op) > 0 {
		p.i = end
		return n
	}
	p.i += len(op)
	p.skipLines()
	start, target := p.i, p.target(n)
	value := p.item()
	if value.Kind == Splat {
		value = p.moreValues(value)
	}
	p.skip()
	if p.word() == "rescue" {
		value = p.rescued(value, p.expression)
	}
	assign := node(Assign, n.At, target, value)
	if op != "=" {
		assign.Kind, assign.Text = Update, strings.TrimSuffix(op, "=")
	} else if p.bindEarly && target != n {
		return p.rebind(assign, start)
	}
	return assign
}

// rebind reads `v = A && B` as `(v = A) && B` if B reads v, which is not set yet. The value of
// the assignment starts at the offset start.
func (p *parser) rebind(assign *Node, start int) *Node {
	name, value := assign.Kids[0].Text, assign.Kids[1]
	reads := func(n *Node) (found bool) {
		n.Walk(func(n *Node) { found = found || n.Kind == Local && n.Text == name })
		return found
	}
	var and *Node
	for n := value; n.Kind == If && n.Flag || n.Kind == And || n.Kind == Or; n = n.Kids[0] {
		and = nil
		if n.Kind == And {
			and = n
		}
	}
	if and == nil || reads(and.Kids[0]) || !reads(value) || and.Kids[0].End < start {
		return assign
	}
	first := and.Kids[0]
	assign.Kids[1], and.Kids[0] = first, assign
	bound := strings.TrimSpace(p.src[start:first.End])
	plain := p.src[:assign.At] + "(" + name + " = " + bound + ")" + p.src[start+len(bound):]
	p.rewrites = append(p.rewrites, Rewrite{Offset: assign.At, Variable: name, Plain: plain})
	return value
}

func (p *parser) postfix() *Node { return p.suffixes(p.primary()) }

// suffixes reads the calls, indexes and constants that follow n.
func (p *parser) suffixes(n *Node) *Node {
	defer func(depth int) { p.depth = depth }(p.depth)
	for {
		p.deeper()
		end := p.i
		p.skip()
		switch {
		case p.peek(0) == '[':
			n = call(p.i, n, "[]")
			p.i++
			p.arguments(n, "]")
			continue
		case p.i == end && p.sees("::") && isUpper(p.peek(2)) && p.peek(2+len(p.name(2))) != '(':
			n = &Node{Kind: Constant, At: p.i + 2, Text: p.name(2), Kids: []*Node{n}}
			p.i += 2 + len(n.Text)
			continue
		}
		p.skipLines()
		safe := p.sees("&.")
		switch {
		case safe || p.i == end && p.sees("::"):
			p.i += 2
		case p.peek(0) == '.' && p.peek(1) != '.':
			p.i++
		default:
			p.i = end
			return n
		}
		p.skipLines()
		n = call(p.i, n, "call")
		n.Flag = safe
		if p.peek(0) != '(' {
			n.Text = p.methodName()
		}
		p.callRest(n)
	}
}

// callRest reads the arguments and the block of a call, and reports whether it had a list of arguments.
func (p *parser) callRest(n *Node) (listed bool) {
	switch {
	case p.peek(0) == '(':
		p.i++
		p.arguments(n, ")")
		listed = true
	case p.startsArgument():
		p.arguments(n, "")
		listed = true
	}
	if block := p.block(); block != nil {
		n.Block = block
	}
	return listed
}

// arguments adds a list to the kids of n, and passes its closing bracket, if it has one.
func (p *parser) arguments(n *Node, closing string) {
	defer p.enclose()()
	p.noDo = closing == ""
	var pairs *Node
	for more := true; more; more = p.take(",") {
		p.skipLines()
		if closing != "" && p.sees(closing) {
			break
		}
		if p.take("&") {
			n.Block = p.expression()
		} else if key, value, isPair := p.argument(); !isPair {
			n.Kids = append(n.Kids, value)
		} else {
			if pairs == nil {
				pairs = &Node{Kind: Hash, At: value.At, Flag: true}
				n.Kids = append(n.Kids, pairs)
			}
			pairs.Kids = append(pairs.Kids, key, value)
		}
		if closing != "" {
			p.skipLines()
		}
	}
	if closing != "" {
		p.expect(closing)
	}
}

// argument reads a value, or a pair of a hash.
func (p *parser) argument() (key, value *Node, isPair bool) {
	at := p.i
	if p.take("**") {
		return nil, p.expression(), true
	}
	if label := p.label(); label != "" {
		p.i += len(label) + 1
		key = &Node{Kind: Symbol, At: at, Text: label}
	} else if p.word() == "not" {
		return nil, p.negation(), false
	} else {
		key = p.item()
		if oneOf(p.peek(-1), `"'`) && p.peek(0) == ':' && (key.Kind == String || key.Kind == Interpolate) {
			p.i++
			key = symbol(key)
		} else if !p.take("=>") {
			return nil, key, false
		}
	}
	p.skipLines()
	if key.Kind == Symbol && oneOf(p.peek(0), ",)}") {
		return key, p.named(at, key.Text), true
	}
	return key, p.expression(), true
}

// named returns the variable of that name, or else a call of the method.
func (p *parser) named(at int, name string) *Node {
	if n := p.lookup(at, name); n != nil {
		return n
	}
	return call(at, nil, name)
}

func (p *parser) primary() *Node {
	p.skip()
	at := p.i
	switch c := p.peek(0); {
	case isLetter(c):
		return p.identifier()
	case p.sees("->"):
		return p.lambda()
	case p.sees("::") && isUpper(p.peek(2)):
		n := &Node{Kind: Constant, At: at, Text: p.name(2), Flag: true}
		p.i += 2 + len(n.Text)
		return n
	case p.take("("):
		n := p.statements()
		p.expect(")")
		return n
	case p.take("["):
		n := node(Array, at)
		p.arguments(n, "]")
		return n
	case p.take("{"):
		n := node(Hash, at)
		p.arguments(n, "}")
		if len(n.Kids) > 1 || len(n.Kids) == 1 && (n.Kids[0].Kind != Hash || !n.Kids[0].Flag) {
			malformed(at, "a hash needs a => between each key and its value")
		}
		if len(n.Kids) == 1 {
			n.Kids = n.Kids[0].Kids
		}
		return n
	case c == '@' || c == '$':
		return p.sigil()
	}
	return p.literal()
}

// sigil reads a variable that starts with @, @@ or $.
func (p *parser) sigil() *Node {
	n, length := node(InstanceVar, p.i), 1
	if p.sees("@@") {
		n.Kind, length = ClassVar, 2
	} else if p.peek(0) == '$' {
		n.Kind = Global
	}
	name := p.name(length)
	if name == "" && (n.Kind != Global || p.peek(1) <= ' ') {
		p.unexpected("a value")
	}
	p.i += length + max(len(name), 1)
	n.Text = p.src[n.At:p.i]
	return n
}

func (p *parser) identifier() *Node {
	at, name := p.i, p.word()
	if isKeyword(name) {
		return p.keyword(name)
	}
	if bare := p.name(0); bare != name && p.lookup(at, bare) != nil && p.peek(len(name)) != '(' {
		name = bare
	}
	p.i += len(name)
	if p.peek(0) != '(' {
		if n := p.lookup(at, name); n != nil {
			return n
		}
		if (name == "_1" || name == "_2") && p.function.Outer != nil {
			return p.numbered(at, name)
		}
		if isUpper(name[0]) && (p.peek(0) != ' ' || !isLetter(p.peek(1)) && !oneOf(p.peek(1), `"'`) || !p.startsArgument()) {
			return &Node{Kind: Constant, At: at, Text: name}
		}
	}
	n := call(at, nil, name)
	p.callRest(n)
	return n
}

func (p *parser) keyword(word string) *Node {
	switch word {
	case "if", "unless":
		return p.branches(word)
	case "while", "until", "for":
		return p.loop(word)
	case "case":
		return p.cases()
	case "def":
		return p.def()
	case "class", "module":
		return p.class(word)
	case "alias", "undef", "redo", "BEGIN", "END":
		lacks(p.i, "`"+word+"`")
	}
	kind, ok := map[string]Kind{"nil": Nil, "true": True, "false": False, "self": Self, "retry": Retry, "begin": Begin,
		"return": Return, "break": Break, "next": Next, "yield": Yield, "super": Super, "not": Call}[word]
	if !ok {
		p.unexpected("a value")
	}
	n := node(kind, p.i)
	p.i += len(word)
	switch kind {
	case Begin:
		n = p.body()
		n.Flag = true
		p.expect("end")
	case Return, Break, Next:
		n.Kids = []*Node{p.jumpValue()}
	case Yield:
		p.callRest(n)
	case Super:
		n.Kids = []*Node{nil}
		n.Flag = !p.callRest(n)
	case Call:
		p.deeper()
		return call(n.At, p.primary(), "!")
	}
	return n
}

func (p *parser) jumpValue() *Node {
	if !p.startsValue() {
		return nil
	}
	list := node(Array, p.i)
	p.arguments(list, "")
	if len(list.Kids) == 1 && list.Kids[0].Kind != Splat {
		return list.Kids[0]
	}
	return list
}
