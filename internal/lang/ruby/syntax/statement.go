package syntax

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// maxNesting bounds the depth of the tree, and so the recursion of all that walks it.
const maxNesting = 1000

// Options say in what setting code is read.
type Options struct {
	// Params are variables that the code starts with, in its first slots.
	Params []string
	// Outer is code whose variables this code sees.
	Outer *Function
	// BindEarly turns on the reading that Rewrite describes.
	BindEarly bool
}

type parser struct {
	scanner
	function  *Function
	depth     int
	noDo      bool // a `do` here belongs to something further out
	bindEarly bool
	rewrites  []Rewrite
}

// Parse reads a piece of code.
func Parse(source string, o Options) (f *Function, rewrites []Rewrite, err *Error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case *Error:
			f, err = nil, r
			err.Offset = min(err.Offset, len(source))
		default:
			panic(r)
		}
	}()
	if !utf8.ValidString(source) || strings.ContainsAny(source, "\x00\x04\x1a") {
		malformed(0, "the code is not UTF-8 text")
	}
	source, _, _ = strings.Cut(source, "\n__END__\n")
	f = &Function{Outer: o.Outer}
	p := parser{scanner: scanner{src: source, resume: map[int]int{}}, function: f, bindEarly: o.BindEarly}
	for _, name := range o.Params {
		f.Params = append(f.Params, Param{Target: p.declare(0, name)})
	}
	f.Body = p.body()
	if p.i < len(source) {
		p.unexpected("the end of the code")
	}
	return f, p.rewrites, nil
}

func node(kind Kind, at int, kids ...*Node) *Node { return &Node{Kind: kind, At: at, Kids: kids} }

func call(at int, receiver *Node, name string, args ...*Node) *Node {
	return &Node{Kind: Call, At: at, Text: name, Kids: append([]*Node{receiver}, args...)}
}

// lookup returns a use of the variable, or nil if there is none of that name.
func (p *parser) lookup(at int, name string) *Node {
	depth := 0
	for f := p.function; f != nil; f = f.Outer {
		if slot := slices.Index(f.Locals, name); slot >= 0 {
			return &Node{Kind: Local, At: at, Text: name, Depth: depth, Slot: slot}
		}
		depth++
	}
	return nil
}

func (p *parser) declare(at int, name string) *Node {
	p.function.Locals = append(p.function.Locals, name)
	return &Node{Kind: Local, At: at, Text: name, Slot: len(p.function.Locals) - 1}
}

func (p *parser) deeper() {
	p.depth++
	if p.depth > maxNesting {
		lacks(p.i, "code nested this deeply")
	}
}

// enclose starts a part in brackets or keywords of its own. The result ends it.
func (p *parser) enclose() func() {
	noDo, depth := p.noDo, p.depth
	p.noDo = false
	p.deeper()
	return func() { p.noDo, p.depth = noDo, depth }
}

func (p *parser) statements() *Node {
	defer p.enclose()()
	n := node(Sequence, p.i)
	for p.skipSeparators(); !p.atEnd(); {
		n.Kids = append(n.Kids, p.statement())
		if !p.skipSeparators() && !p.atEnd() {
			p.unexpected("the end of the line")
		}
	}
	return n
}

// statement reads one statement with its modifiers.
func (p *parser) statement() *Node {
	defer p.enclose()()
	n := p.assignments()
	for {
		p.skip()
		at, word := p.i, p.word()
		switch word {
		case "if", "unless":
			n = node(If, at, p.condition(word), n, nil)
		case "while", "until":
			first := (n.Kind == Sequence || n.Kind == Begin) && n.Flag
			n = node(While, at, p.condition(word), n)
			n.Flag = first
		case "rescue":
			n = p.rescued(n, p.assignments)
		default:
			return n
		}
		p.deeper()
	}
}

// rescued reads the rest of `body rescue fallback`.
func (p *parser) rescued(body *Node, fallback func() *Node) *Node {
	p.expect("rescue")
	p.skipLines()
	return node(Begin, body.At, body, nil, nil, node(Rescue, p.i, fallback(), nil))
}

// condition passes the keyword and reads what it tests.
func (p *parser) condition(keyword string) *Node {
	p.i += len(keyword)
	p.skipLines()
	n := p.logic()
	if n.Kind == Range || n.Kind == Regexp {
		lacks(n.At, "a range or a regular expression as a condition")
	}
	if keyword == "unless" || keyword == "until" {
		return call(n.At, n, "!")
	}
	return n
}

// assignments reads an expression, or an assignment with several targets or values.
func (p *parser) assignments() *Node {
	at := p.i
	var first *Node
	if p.peek(0) != '*' {
		first = p.logic()
		p.skip()
		if p.peek(0) != ',' {
			return first
		}
	}
	if first.Is(Assign) {
		first.Kids[1] = p.moreValues(first.Kids[1])
		return first
	}
	targets := p.targets(first)
	p.expect("=")
	p.skipLines()
	value := p.moreValues(p.item())
	p.skip()
	if p.word() == "rescue" {
		value = p.rescued(value, p.expression)
	}
	return node(Assign, at, targets, value)
}

// moreValues makes an array of `first, second`, and of a lone splat.
func (p *parser) moreValues(first *Node) *Node {
	list := node(Array, first.At, first)
	for p.take(",") {
		p.skipLines()
		list.Kids = append(list.Kids, p.item())
	}
	if len(list.Kids) == 1 && first.Kind != Splat {
		return first
	}
	return list
}

// targets reads the left of a multiple assignment, of which first may have been read.
func (p *parser) targets(first *Node) *Node {
	defer p.enclose()()
	n := node(Targets, p.i)
	if first != nil {
		n.Kids = append(n.Kids, p.target(first))
	}
	for len(n.Kids) == 0 || p.take(",") {
		p.skipLines()
		switch {
		case p.peek(0) == '=':
			return n
		case p.take("("):
			n.Kids = append(n.Kids, p.targets(nil))
			p.expect(")")
		case p.take("*"):
			splat := node(Splat, p.i, nil)
			if p.startsValue() {
				splat.Kids[0] = p.target(p.postfix())
			}
			n.Kids = append(n.Kids, splat)
		default:
			n.Kids = append(n.Kids, p.target(p.postfix()))
		}
	}
	return n
}

// target makes something that was read as a value the target of an assignment.
func (p *parser) target(n *Node) *Node {
	switch n.Kind {
	case Local, InstanceVar, ClassVar, Global, Constant:
		return n
	case Call:
		named := len(n.Kids) == 1 && n.Block == nil && isWord(n.Text[len(n.Text)-1])
		if named && n.Kids[0] == nil {
			return p.variable(n.At, n.Text)
		}
		if named || n.Text == "[]" {
			return n
		}
	}
	malformed(n.At, "this cannot be assigned to")
	return nil
}

// variable returns a use of the variable, which it declares if need be.
func (p *parser) variable(at int, name string) *Node {
	if n := p.lookup(at, name); n != nil {
		return n
	}
	return p.declare(at, name)
}

// body reads statements, and the rescue, else and ensure clauses after them.
func (p *parser) body() *Node {
	n := node(Begin, p.i, p.statements(), nil, nil)
	for p.take("rescue") {
		clause := node(Rescue, p.i, nil, nil)
		for more := p.startsValue(); more; more = p.take(",") {
			p.skipLines()
			clause.Kids = append(clause.Kids, p.item())
		}
		if p.take("=>") {
			p.skip()
			clause.Kids[1] = p.target(p.variableOrName())
		}
		p.take("then")
		clause.Kids[0] = p.statements()
		n.Kids = append(n.Kids, clause)
	}
	if len(n.Kids) > 3 && p.take("else") {
		n.Kids[1] = p.statements()
	}
	if p.take("ensure") {
		n.Kids[2] = p.statements()
	}
	if len(n.Kids) == 3 && n.Kids[2] == nil {
		return n.Kids[0]
	}
	return n
}

func (p *parser) variableOrName() *Node {
	name := p.word()
	if name == "" {
		return p.primary()
	}
	p.i += len(name)
	return call(p.i-len(name), nil, name)
}

func (p *parser) then() *Node {
	p.skipSeparators()
	p.take("then")
	return p.statements()
}

// branches reads an if or an unless, up to its end.
func (p *parser) branches(keyword string) *Node {
	defer p.enclose()()
	n := node(If, p.i, p.condition(keyword), p.then(), nil)
	if p.word() == "elsif" {
		n.Kids[2] = p.branches("elsif")
		return n
	}
	if p.take("else") {
		n.Kids[2] = p.statements()
	}
	p.expect("end")
	return n
}

func (p *parser) loop(keyword string) *Node {
	defer p.enclose()()
	n := node(While, p.i)
	p.noDo = true
	if keyword == "for" {
		p.i += len(keyword)
		targets := p.targets(nil)
		if len(targets.Kids) == 1 && targets.Kids[0].Kind != Splat {
			targets = targets.Kids[0]
		}
		p.expect("in")
		n = node(For, n.At, targets, p.logic())
	} else {
		n.Kids = append(n.Kids, p.condition(keyword))
	}
	p.take("do")
	n.Kids = append(n.Kids, p.statements())
	p.expect("end")
	return n
}

func (p *parser) cases() *Node {
	defer p.enclose()()
	n := node(Case, p.i, nil, nil)
	p.expect("case")
	p.skipSeparators()
	if p.word() != "when" {
		n.Kids[0] = p.logic()
	}
	p.skipSeparators()
	if p.word() == "in" {
		lacks(p.i, "pattern matching")
	}
	for p.take("when") {
		when := node(When, p.i, nil)
		for more := true; more; more = p.take(",") {
			p.skipLines()
			when.Kids = append(when.Kids, p.item())
		}
		when.Kids[0] = p.then()
		n.Kids = append(n.Kids, when)
	}
	if len(n.Kids) == 2 {
		p.unexpected("`when`")
	}
	if p.take("else") {
		n.Kids[1] = p.statements()
	}
	p.expect("end")
	return n
}
