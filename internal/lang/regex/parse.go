package regex

import (
	"encoding/binary"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Limits on a pattern.
const (
	maxDepth      = 1000
	maxRepeat     = 100_000
	maxGroups     = 32_767
	maxLookBehind = 1 << 24
	maxProgram    = 250_000 // instructions, after counted groups are written out
)

// flags are the options in force at one point of a pattern.
type flags struct {
	Options
	charset byte // 'd', 'a' or 'u', as in (?a)
	behind  bool // inside a look-behind
}

type parser struct {
	src string
	pos int
	flags
	depth   int
	groups  []*node // every capturing parenthesis; text holds the name
	classes classCache
}

// classCache shares equal classes, which grok patterns repeat many times.
type classCache map[string]*class

func (c classCache) node(s spans) *node {
	if len(s) == 1 && s[0].lo == s[0].hi && s[0].lo != utf8.RuneError && utf8.ValidRune(s[0].lo) {
		return &node{kind: kindLiteral, text: string(s[0].lo)}
	}
	return &node{kind: kindClass, class: c.get(s)}
}

func (c classCache) get(s spans) *class {
	key := make([]byte, 0, 128)
	for _, r := range s {
		key = binary.LittleEndian.AppendUint64(key, uint64(r.lo)<<32|uint64(r.hi))
	}
	found := c[string(key)]
	if found == nil {
		found = newClass(s)
		c[string(key)] = found
	}
	return found
}

func parse(pattern string, o Options) *tree {
	for i, r := range pattern {
		if r == utf8.RuneError && !strings.HasPrefix(pattern[i:], "\uFFFD") {
			reject(i, "invalid UTF-8")
		}
	}
	p := &parser{src: pattern, flags: flags{Options: o, charset: 'd'}, classes: classCache{}}
	root := join(kindAlternate, p.branches())
	if p.more() {
		reject(p.pos, "unmatched close parenthesis")
	}
	return resolve(root, p.groups)
}

func (p *parser) more() bool { return p.pos < len(p.src) }

func (p *parser) peek() int { return nextByte(p.src, p.pos) }

func (p *parser) eat(prefix string) bool {
	if !strings.HasPrefix(p.src[p.pos:], prefix) {
		return false
	}
	p.pos += len(prefix)
	return true
}

func (p *parser) nextRune() rune {
	r, w := utf8.DecodeRuneInString(p.src[p.pos:])
	p.pos += w
	return r
}

func (p *parser) descend() {
	if p.depth++; p.depth > maxDepth {
		reject(p.pos, "pattern is nested more than %d levels deep", maxDepth)
	}
}

// skipComments passes over (?#...) and, in extended mode, white space and # comments.
func (p *parser) skipComments() {
	for {
		switch c, start := p.peek(), p.pos; {
		case c == '(' && p.eat("(?#"):
			for !p.eat(")") {
				p.eat(`\`)
				if !p.more() {
					reject(start, "end pattern in comment group")
				}
				p.pos++
			}
		case !p.Extended:
			return
		case c == '#':
			for p.more() && !p.eat("\n") {
				p.pos++
			}
		case c == ' ' || c == '\t' || c == '\n' || c == '\r' || c == '\f':
			p.pos++
		default:
			return
		}
	}
}

// branches parses alternatives up to a closing parenthesis or the end.
func (p *parser) branches() []*node {
	p.descend()
	subs := []*node{p.sequence()}
	for p.eat("|") {
		subs = append(subs, p.sequence())
	}
	p.depth--
	return subs
}

func (p *parser) sequence() *node {
	var subs []*node
	var text []rune // literal characters not yet in subs
	for {
		p.skipComments()
		if c := p.peek(); c == endOfText || c == '|' || c == ')' {
			return join(kindConcat, p.appendText(subs, text))
		}
		start := p.pos
		n, r := p.atom()
		q := p.quantifier()
		if n == nil && q == nil {
			text = append(text, r)
			continue
		}
		subs, text = p.appendText(subs, text), text[:0]
		if n == nil {
			n = join(kindConcat, p.appendText(nil, []rune{r}))
		}
		n.offset = start
		depth := p.depth
		for ; q != nil; q = p.quantifier() {
			p.descend()
			n = q.apply(n)
		}
		p.depth = depth
		subs = append(subs, n)
	}
}

// appendText adds the nodes that match text under the current flags.
func (p *parser) appendText(subs []*node, text []rune) []*node {
	special := func(r rune) bool { return r == utf8.RuneError || p.IgnoreCase && unicode.SimpleFold(r) != r }
	for len(text) > 0 {
		n := 1
		switch r := text[0]; {
		case !special(r):
			for n < len(text) && !special(text[n]) {
				n++
			}
			subs = append(subs, &node{kind: kindLiteral, text: string(text[:n])})
		case sameFold(r, 'ß') && !p.behind:
			subs = append(subs, p.orDoubleS(p.anyCase('ß')))
		case sameFold(r, 's') && len(text) > 1 && sameFold(text[1], 's') && !p.behind:
			subs, n = append(subs, p.orDoubleS(p.anyCase('ß'))), 2
		default:
			subs = append(subs, p.anyCase(r))
		}
		text = text[n:]
	}
	return subs
}

func (p *parser) anyCase(r rune) *node {
	s := spans{{r, r}}
	return p.classes.node(foldSpans(s, s))
}

// orDoubleS lets n also match "ss", which is how ß folds.
func (p *parser) orDoubleS(n *node) *node {
	return join(kindAlternate, []*node{n, join(kindConcat, []*node{p.anyCase('s'), p.anyCase('s')})})
}

// atom parses one item. For a literal character it returns that and no node.
func (p *parser) atom() (*node, rune) {
	start := p.pos
	if p.quantifier() != nil {
		reject(start, "target of repeat operator is not specified")
	}
	switch r := p.nextRune(); r {
	case '(':
		return p.group(start), 0
	case '[':
		return p.bracket(start), 0
	case '\\':
		return p.escape(start)
	case '^':
		return &node{kind: kindAssert, assertion: atLineStart}, 0
	case '$':
		return &node{kind: kindAssert, assertion: atLineEnd}, 0
	case '.':
		if p.DotAll {
			return p.classes.node(spans{}.negate()), 0
		}
		return p.classes.node(spans{{'\n', '\n'}}.negate()), 0
	default:
		return nil, r
	}
}

// group parses what follows an opening parenthesis.
func (p *parser) group(start int) *node {
	outer := p.flags
	defer func() { p.flags = outer }()
	body := func() *node { return join(kindAlternate, p.closedBranches(start)) }
	capture := func(name string) *node {
		if len(p.groups) == maxGroups {
			reject(start, "more than %d capture groups", maxGroups)
		}
		n := &node{kind: kindCapture, text: name}
		p.groups = append(p.groups, n)
		n.subs = []*node{body()}
		return n
	}
	switch {
	case !p.eat("?"):
		return capture("")
	case p.eat(":"):
		return body()
	case p.eat(">"):
		return wrap(kindAtomic, body())
	case p.eat("~"):
		return wrap(kindAbsent, body())
	case p.eat("="), p.eat("!"):
		negated := p.src[p.pos-1] == '!'
		return &node{kind: kindAhead, negated: negated, subs: []*node{body()}}
	case p.eat("<="), p.eat("<!"):
		negated := p.src[p.pos-1] == '!'
		p.behind = true
		return &node{kind: kindBehind, negated: negated, subs: []*node{body()}}
	case p.peek() == '<', p.peek() == '\'':
		name := p.name()
		if r, _ := utf8.DecodeRuneInString(name); r == '-' || unicode.IsDigit(r) {
			reject(start, "invalid group name <%s>: it cannot start with a digit or a dash", name)
		}
		return capture(name)
	case p.eat("("):
		return p.conditional(start)
	}
	if p.options(start) {
		return wrap(kindConcat, body())
	}
	// (?i) holds to the end of the enclosing group, and takes in the alternatives that follow.
	return wrap(kindConcat, join(kindAlternate, p.branches()))
}

func (p *parser) closedBranches(start int) []*node {
	subs := p.branches()
	if !p.eat(")") {
		reject(start, "end pattern with unmatched parenthesis")
	}
	return subs
}

// options reads the letters of (?i-m) or (?i-m: and reports whether it was the second form.
func (p *parser) options(start int) bool {
	on := true
	for first := true; ; first = false {
		if !p.more() {
			reject(start, "end pattern in group")
		}
		switch r := p.nextRune(); {
		case (r == ':' || r == ')') && !first:
			return r == ':'
		case r == '-':
			on = false
		case r == 'i':
			p.IgnoreCase = on
		case r == 'm':
			p.DotAll = on
		case r == 'x':
			p.Extended = on
		case on && (r == 'a' || r == 'd' || r == 'u'):
			p.charset = byte(r)
		default:
			reject(start, "undefined group option %q", r)
		}
	}
}

// name reads <name> or 'name'.
func (p *parser) name() string {
	start, closer := p.pos, ">"
	if p.nextRune() == '\'' {
		closer = "'"
	}
	if !p.more() || p.eat(closer) {
		reject(start, "group name is empty")
	}
	p.nextRune()
	n := strings.IndexAny(p.src[p.pos:], closer+")")
	if n < 0 || p.src[p.pos+n] == ')' {
		reject(start, "invalid group name: the closing %s is missing", closer)
	}
	p.pos += n + 1
	return p.src[start+1 : p.pos-1]
}

func (p *parser) conditional(start int) *node {
	n := &node{kind: kindIf}
	if c := p.peek(); c == '<' || c == '\'' {
		p.reference(n, p.name(), start)
	} else if number, ok := p.number(10, len(p.src)); ok {
		n.refs = []int{number}
	}
	if n.refs == nil || !p.eat(")") {
		reject(start, "invalid condition pattern")
	}
	n.subs = p.closedBranches(start)
	if len(n.subs) == 1 && n.subs[0].kind == kindAlternate {
		n.subs = n.subs[0].subs
	}
	if len(n.subs) > 2 {
		reject(start, "invalid condition pattern: more than two alternatives")
	}
	if len(n.subs) == 1 {
		n.subs = append(n.subs, &node{})
	}
	return n
}
