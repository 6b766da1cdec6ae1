package syntax

// within reads a function, which sees the variables of outer.
func (p *parser) within(outer *Function, read func(*Function)) *Function {
	defer p.enclose()()
	around, f := p.function, &Function{Outer: outer}
	p.function = f
	read(f)
	p.function = around
	return f
}

// params reads parameters, up to but not including the closing byte.
func (p *parser) params(closing byte) {
	f := p.function
	for p.skipWithin(closing); p.peek(0) != closing && p.peek(0) != ';'; p.skipWithin(closing) {
		f.Params = append(f.Params, p.param(closing))
		f.Spreads = p.take(",")
		if !f.Spreads {
			break
		}
		p.skipLines()
	}
	if closing == '|' && p.take(";") {
		for more := true; more; more = p.take(",") {
			p.paramName()
		}
	}
}

func (p *parser) skipWithin(closing byte) {
	if closing == '\n' {
		p.skip()
	} else {
		p.skipLines()
	}
}

func (p *parser) param(closing byte) Param {
	switch {
	case p.take("**"):
		return Param{Kind: KeywordRest, Target: p.paramName()}
	case p.take("*"):
		return Param{Kind: Rest, Target: p.paramName()}
	case p.take("&"):
		return Param{Kind: BlockParam, Target: p.paramName()}
	case p.peek(0) != '(' && p.word() == "":
		p.unexpected("a parameter")
	}
	keyword := p.label() != ""
	param := Param{Target: p.paramPattern()}
	switch {
	case keyword:
		p.i++
		param.Kind = Keyword
		if !p.startsValue() {
			return param
		}
	case p.take("="):
		param.Kind = Optional
	default:
		return param
	}
	if closing == '|' {
		param.Default = p.binary(precedence("&"))
	} else {
		param.Default = p.expression()
	}
	return param
}

func (p *parser) paramPattern() *Node {
	defer p.enclose()()
	if p.take("*") {
		return node(Splat, p.i, p.paramName())
	}
	if !p.take("(") {
		return p.paramName()
	}
	n := node(Targets, p.i)
	for more := true; more; more = p.take(",") {
		n.Kids = append(n.Kids, p.paramPattern())
	}
	p.expect(")")
	return n
}

// paramName declares the name that comes next, which may be missing after a * or an &.
func (p *parser) paramName() *Node {
	p.skip()
	name := p.name(0)
	p.i += len(name)
	return p.declare(p.i-len(name), name)
}

// block reads the block that follows a call, or returns nil.
func (p *parser) block() *Node {
	start := p.i
	p.skip()
	if p.peek(0) != '{' && (p.noDo || p.word() != "do") {
		p.i = start
		return nil
	}
	n := node(Block, p.i)
	n.Function = p.within(p.function, p.blockBody)
	return n
}

func (p *parser) blockBody(f *Function) {
	closing := "}"
	if !p.take("{") {
		p.expect("do")
		closing = "end"
	}
	p.skipLines()
	if p.take("|") {
		p.params('|')
		p.expect("|")
	}
	f.Body = p.body()
	p.expect(closing)
}

// numbered returns a use of the block's parameter _1 or _2.
func (p *parser) numbered(at int, name string) *Node {
	f := p.function
	for _, each := range []string{"_1", "_2"} {
		if each <= name && p.lookup(at, each) == nil {
			f.Params = append(f.Params, Param{Target: p.declare(at, each)})
		}
	}
	return p.lookup(at, name)
}

func (p *parser) lambda() *Node {
	n := node(Lambda, p.i)
	p.expect("->")
	n.Function = p.within(p.function, func(f *Function) {
		if p.take("(") {
			p.params(')')
			p.expect(")")
		} else if p.word() != "do" {
			p.params('{')
		}
		p.blockBody(f)
	})
	return n
}

func (p *parser) def() *Node {
	n := node(Def, p.i)
	p.expect("def")
	p.skip()
	if p.sees("self.") {
		n.Flag = true
		p.i += len("self.")
	}
	n.Text = p.methodName()
	if p.peek(0) == '.' {
		lacks(n.At, "a method of one object")
	}
	if p.peek(0) == '=' && (p.peek(1) == '(' || isLetter(p.peek(1)) || p.peek(1) == ' ' && isLetter(p.peek(2))) {
		n.Text += "="
		p.i++
	}
	n.Function = p.within(nil, func(f *Function) {
		if p.take("(") {
			p.params(')')
			p.expect(")")
		} else if p.peek(0) != '=' {
			p.params('\n')
		}
		if p.take("=") {
			p.skipLines()
			f.Body = p.expression()
			return
		}
		f.Body = p.body()
		p.expect("end")
	})
	return n
}

func (p *parser) class(keyword string) *Node {
	n := node(Class, p.i, nil)
	n.Flag = keyword == "module"
	p.expect(keyword)
	p.skip()
	n.Text = p.name(0)
	p.i += len(n.Text)
	if n.Text == "" || !isUpper(n.Text[0]) || p.sees("::") {
		lacks(n.At, "this form of `"+keyword+"`")
	}
	if p.take("<") {
		n.Kids[0] = p.expression()
	}
	n.Function = p.within(nil, func(f *Function) {
		f.Body = p.body()
		p.expect("end")
	})
	return n
}
