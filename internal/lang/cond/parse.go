// Package cond parses and evaluates the conditions of Logstash's config language, with its
// quirks. Where a quirk is likely to surprise, compiling gives a warning.
package cond

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/sluice/sluice/event"
)

// DefaultNesting is the depth of parentheses and lists allowed when no limit is given.
const DefaultNesting = 256

// Class says what sort of finding a Note is.
type Class uint8

// The classes of note. All but Suspicious are errors.
const (
	Syntax Class = iota
	Limit
	Variable
	Suspicious
)

// Note is an error in a condition, or a warning about it.
type Note struct {
	Class Class
	// Offset counts bytes from the start of the condition.
	Offset        int
	Message, Hint string
}

// Scan finds the end of the condition at the start of text, which a { must follow. It returns the
// length of the condition without the space and comments after it, and the offset of the {.
func Scan(text string, maxNesting int) (length, brace int, err *Note) {
	p := newParser(text, maxNesting)
	p.condition()
	length = p.end
	if !p.peek("{") {
		p.unexpected("an operator or {")
	}
	return length, p.at, p.err
}

// An expr is a test of one or two operands, or a combination of other exprs.
type expr struct {
	op          string // as written; "" tests one operand, and "!" negates left
	offset      int
	left, right *expr
	a, b        operand
}

type operandKind uint8

const (
	isField operandKind = iota
	isString
	isWord
	isNumber
	isRegex
	isList
)

type operand struct {
	kind   operandKind
	offset int
	text   string // without delimiters
	number event.Value
	items  []operand
}

// parser stops consuming at its first error, so that callers need not check after each step.
type parser struct {
	text string
	// at is the start of the next token, and end the end of the last.
	at, end         int
	depth, maxDepth int
	// runaway is the start of the last token if that is a string or regex of several lines, or -1.
	runaway  int
	err      *Note
	warnings []Note
}

func newParser(text string, maxNesting int) *parser {
	if maxNesting <= 0 {
		maxNesting = DefaultNesting
	}
	return &parser{text: text, at: SpaceLen(text), maxDepth: maxNesting, runaway: -1}
}

func (p *parser) fail(offset int, message, hint string) {
	if p.err == nil {
		p.err = &Note{Syntax, offset, message, hint}
	}
}

func (p *parser) advance(n int) {
	p.end = p.at + n
	p.at, p.runaway = p.end+SpaceLen(p.text[p.end:]), -1
}

func (p *parser) peek(token string) bool {
	return p.err == nil && strings.HasPrefix(p.text[p.at:], token)
}

// accept consumes and returns the first of the tokens that comes next, or "".
func (p *parser) accept(tokens ...string) string {
	for _, token := range tokens {
		if p.peek(token) {
			p.advance(len(token))
			return token
		}
	}
	return ""
}

func (p *parser) enter() {
	p.depth++
	if p.depth > p.maxDepth && p.err == nil {
		p.err = &Note{Limit, p.at, fmt.Sprintf("the condition is nested more than %d deep", p.maxDepth), "simplify it, or raise limits.nesting"}
	}
}

// condition orders operators as Logstash does: an `or` closes only the one `and` before it.
func (p *parser) condition() *expr {
	operands := []*expr{p.expression()}
	var pending []*expr
	reduce := func() {
		op, n := pending[len(pending)-1], len(operands)
		op.left, op.right = operands[n-2], operands[n-1]
		pending, operands = pending[:len(pending)-1], append(operands[:n-2], op)
	}
	top := func() string {
		if len(pending) == 0 {
			return ""
		}
		return pending[len(pending)-1].op
	}
	for {
		offset := p.at
		op := p.accept("and", "or", "xor", "nand")
		switch last := top(); {
		case op == "":
			for len(pending) > 0 {
				reduce()
			}
			return operands[0]
		case last != "" && (op == "xor" || op == "nand" || last == "xor" || last == "nand"):
			p.fail(offset, "xor and nand cannot be chained with other operators", "add parentheses to say which comes first")
		case last == "and" && op == "or":
			reduce()
			if top() == "and" {
				p.warnings = append(p.warnings, Note{Suspicious, offset,
					"as in Logstash, `a and b and c or d` is read as `a and ((b and c) or d)`", "add parentheses to say what you mean"})
			}
		}
		pending, operands = append(pending, &expr{op: op, offset: offset}), append(operands, p.expression())
	}
}

func (p *parser) group() *expr {
	p.enter()
	open := p.at
	p.advance(1)
	inner := p.condition()
	if p.accept(")") == "" {
		if p.runaway < 0 && (p.peek("{") || p.at == len(p.text)) {
			p.fail(open, "this ( is never closed", "add the missing )")
		}
		p.unexpected("an operator or )")
	}
	p.depth--
	return inner
}

func (p *parser) negation() *expr {
	x := &expr{op: "!", offset: p.at}
	p.advance(1)
	if p.peek("(") {
		x.left = p.group()
		return x
	}
	const hint = "put parentheses round what is negated: !([a] == 1)"
	if selectorLen(p.text[p.at:]) == 0 {
		p.fail(x.offset, "! applies only to a field or to parentheses", hint)
	}
	x.left = &expr{offset: p.at, a: p.operand()}
	if p.comparison() != "" {
		p.fail(x.offset, "! cannot negate a comparison without parentheses", hint)
	}
	return x
}

func (p *parser) expression() *expr {
	switch {
	case p.peek("("):
		return p.group()
	case p.peek("!"):
		return p.negation()
	}
	x := &expr{a: p.operand()}
	x.offset = p.at
	if x.op = p.comparison(); x.op != "" {
		x.b = p.operand()
	}
	return x
}

func (p *parser) comparison() string {
	if p.peek("not") {
		after := p.text[p.at+len("not"):]
		if n := SpaceLen(after); n > 0 && strings.HasPrefix(after[n:], "in") {
			p.advance(len("not") + n + len("in"))
			return "not in"
		}
	}
	if p.peek("===") || p.peek("!==") || p.peek("<>") {
		return ""
	}
	return p.accept("==", "!=", "<=", ">=", "<", ">", "=~", "!~", "in")
}

// selectorLen returns the length of the field reference at the start of text.
func selectorLen(text string) int {
	n := 0
	for strings.HasPrefix(text[n:], "[") {
		size := strings.IndexAny(text[n+1:], "[],")
		if size <= 0 || text[n+1+size] != ']' {
			break
		}
		n += size + 2
	}
	return n
}

func (p *parser) operand() operand {
	o := operand{offset: p.at}
	switch n := selectorLen(p.text[p.at:]); {
	case p.err != nil:
	case n > 0:
		o.text = p.text[p.at : p.at+n]
		p.advance(n)
	case p.peek("/"):
		o.kind, o.text = isRegex, p.quoted()
	default:
		return p.literal(false)
	}
	return o
}

func (p *parser) literal(inList bool) operand {
	o := operand{offset: p.at}
	rest := p.text[p.at:]
	number, n, err := Number(rest)
	switch {
	case err != nil:
		p.fail(p.at, err.Error(), "put it in quotes if it is text")
	case n > 0:
		o.kind, o.number = isNumber, number
		p.advance(n)
	case p.peek(`"`) || p.peek("'"):
		o.kind, o.text = isString, p.quoted()
	case p.peek("["):
		o.kind, o.items = isList, p.list()
	case inList && WordLen(rest) > 0:
		o.kind, o.text = isWord, rest[:WordLen(rest)]
		p.advance(len(o.text))
	default:
		p.notOperand()
	}
	return o
}

func (p *parser) list() []operand {
	p.enter()
	defer func() { p.depth-- }()
	open := p.at
	p.advance(1)
	var items []operand
	for p.err == nil && (items != nil || !p.peek("]")) {
		items = append(items, p.literal(true))
		if p.accept(",") == "" {
			break
		}
	}
	if p.accept("]") == "" {
		if p.runaway < 0 && len(items) == 1 && items[0].kind == isWord {
			p.fail(open, "this [ is never closed", "a field is written [name] or [outer][inner]")
		}
		p.unexpected("a comma or ]")
	}
	return items
}

func (p *parser) quoted() string {
	start := p.at
	n := QuotedLen(p.text[start:])
	if n == 0 {
		p.unclosed(start)
		return ""
	}
	text := p.text[start+1 : start+n-1]
	p.advance(n)
	if strings.Contains(text, "\n") {
		p.runaway = start
	}
	return text
}

func (p *parser) unclosed(start int) {
	what := "quote"
	if p.text[start] == '/' {
		what = "regex"
	}
	p.fail(start, "the "+what+" that opens here is never closed", fmt.Sprintf("add the closing %c; one that follows a backslash does not count", p.text[start]))
}

func (p *parser) notOperand() {
	rest := p.text[p.at:]
	switch word := rest[:WordLen(rest)]; {
	case p.peek("${"):
		p.fail(p.at, "a variable must be inside quotes", `write "${NAME}"`)
	case p.peek("%{"):
		p.fail(p.at, "a condition names a field in brackets", "write [name] for %{name}")
	case word == "true" || word == "false" || word == "nil" || word == "null":
		p.fail(p.at, "conditions have no "+word, "test a field with [name] or ![name], or compare it with text in quotes")
	case word == "not":
		p.fail(p.at, "`not` comes only before `in`", "negate with ![name] or !(...)")
	case strings.EqualFold(word, "else") || strings.EqualFold(word, "__else__"):
		p.fail(p.at, "expected a condition", "in a graph, the arm that takes all other events is __ELSE__")
	case word != "":
		p.fail(p.at, "a bare word is not a field or a value", `write a field as [name], and text as "text"`)
	default:
		p.unexpected("a field, string or number")
	}
}

// unexpected explains why the next token is not what is wanted.
func (p *parser) unexpected(want string) {
	rest := p.text[p.at:]
	r, _ := utf8.DecodeRuneInString(rest)
	switch word := rest[:WordLen(rest)]; {
	case p.runaway >= 0:
		p.unclosed(p.runaway)
	case rest == "":
		p.fail(p.end, "the condition ends too soon: expected "+want, "")
	case IsCurlyQuote(r):
		p.fail(p.at, fmt.Sprintf("%c is a curly quote", r), `use a straight quote: " or '`)
	case IsOddSpace(r):
		p.fail(p.at, fmt.Sprintf("a non-breaking or invisible space (%U) is not white space", r), "replace it with a plain space")
	case p.peek("&&") || p.peek("||") || word == "AND" || word == "OR":
		p.fail(p.at, "conditions are joined with words in lower case", "write and, or, xor or nand")
	case p.peek("=") || p.peek("!==") || p.peek("<>"):
		p.fail(p.at, "this is not an operator", "compare with ==, !=, <, <=, >, >=, =~ or !~")
	case word != "" && p.at == p.end && p.at > 0 && p.text[p.at-1] == '/':
		p.fail(p.at, "a regex takes no flags after it", `put them inside, as in /(?i)text/, and write a slash as \/`)
	default:
		p.fail(p.at, fmt.Sprintf("expected %s, found %q", want, r), "")
	}
}
