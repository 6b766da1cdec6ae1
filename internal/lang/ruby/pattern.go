package ruby

import (
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/lang/regex"
	"github.com/sluice/sluice/internal/lang/rubystr"
)

// pattern is a regular expression of the program, which has a matcher in each machine.
type pattern struct {
	*regex.Regexp
	slot int
}

// match is a MatchData.
type match struct {
	of      *pattern
	subject string
	names   []string
	bounds  []int
}

func (c *compiler) pattern(n *node) *pattern {
	source, isText := n.text()
	source = regex.Quote(source)
	if !isText {
		source = n.name
	}
	has := func(flag string) bool { return strings.Contains(n.flags, flag) }
	re, err := regex.Compile(source, regex.Options{IgnoreCase: has("i"), DotAll: has("m"), Extended: has("x")})
	if err != nil {
		malformed(n.at, "%v", err)
	}
	c.program.patterns++
	return &pattern{re, c.program.patterns - 1}
}

func (p *pattern) matcher(m *Machine) *regex.Matcher {
	if m.matchers[p.slot] == nil {
		m.matchers[p.slot] = p.NewMatcher()
		m.matchers[p.slot].SetStepLimit(m.program.regexSteps)
	}
	return m.matchers[p.slot]
}

func (p *pattern) find(m *Machine, s string, from int) bool {
	found, err := p.matcher(m).Find(s, from)
	check(err)
	m.step(1)
	if !found {
		m.step((len(s) - from) / 256)
	}
	return found
}

// capture returns the match that find has just found.
func (p *pattern) capture(m *Machine, s string) *match {
	found := &match{p, s, p.GroupNames(), make([]int, 2*len(p.GroupNames()))}
	for i := range found.names {
		found.bounds[2*i], found.bounds[2*i+1] = m.matchers[p.slot].Group(i)
	}
	return found
}

// search sets $~ and returns the offset of the first match, or -1.
func (p *pattern) search(m *Machine, s string) int {
	m.last = nil
	if !p.find(m, s, 0) {
		return -1
	}
	if m.program.groups {
		m.last = p.capture(m, s)
	}
	start, _ := m.matchers[p.slot].Group(0)
	return start
}

// each visits the matches until visit returns false, and leaves the last one in $~.
func (p *pattern) each(m *Machine, s string, visit func(start, end int) bool) {
	var last *match
	for from, more := 0, true; more && from <= len(s) && p.find(m, s, from); {
		start, end := m.matchers[p.slot].Group(0)
		if m.program.groups {
			last = p.capture(m, s)
		}
		from = end
		if start == end {
			from += max(advance(s[end:], 1), 1)
		}
		m.last = last
		more = visit(start, end)
	}
	m.last = last
}

func (d *match) group(i int) Value {
	if d == nil || i >= len(d.names) || d.bounds[2*i] < 0 {
		return Value{}
	}
	return stringValue(d.subject[min(d.bounds[2*i], d.bounds[2*i+1]):d.bounds[2*i+1]])
}

func (d *match) groups() []Value {
	values := make([]Value, len(d.names))
	for i := range values {
		values[i] = d.group(i)
	}
	return values
}

func (d *match) named(name string) (v Value) {
	if name == "" || !slices.Contains(d.names, name) {
		raise("IndexError", "undefined group name reference: %s", name)
	}
	for i, have := range d.names {
		if have == name && !d.group(i).isNil() {
			v = d.group(i)
		}
	}
	return v
}

func (d *match) equal(other *match) bool {
	return d.subject == other.subject && d.of.String() == other.of.String() && slices.Equal(d.bounds, other.bounds)
}

// patternCall compiles a call that takes a pattern, or returns nil for any other call.
func (c *compiler) patternCall(n *node) expr {
	if len(n.kids) < 2 {
		return nil
	}
	subject, written, rest := n.kids[0], n.kids[1].bare(), n.kids[2:]
	_, isText := written.text()
	switch n.name {
	case "=~", "!~", "match", "match?":
		reversed := subject.bare().kind == nRegexp
		if reversed {
			subject, written = written, subject.bare()
		}
		if written.kind != nRegexp {
			lacks(n.at, "`%s` without a regular expression that is written out", n.name)
		}
		p := c.pattern(written)
		if reversed && n.name == "=~" && p.NumGroups() > 0 && p.GroupNames()[1] != "" {
			lacks(written.at, "named groups that set variables")
		}
		test := *n
		test.safe = n.safe && !reversed
		return c.method(&test, method{run: p.test(reversed)}, c.value(subject), rest)
	case "sub", "gsub", "scan":
		if written.kind != nRegexp && !isText {
			lacks(written.at, "a pattern that is not written out")
		}
		return c.method(n, c.pattern(written).rewriter(n), c.value(subject), rest)
	case "split", "[]":
		if written.kind != nRegexp {
			return nil
		}
		p := c.pattern(written)
		if n.name == "[]" {
			return c.method(n, method{0, 1, noBlock, p.slice}, c.value(subject), rest)
		}
		c.hidesMatch = n
		return c.method(n, onString(0, 1, p.split), c.value(subject), rest)
	}
	return nil
}

// test is =~, !~, match and match?. reversed says that the pattern is the receiver.
func (p *pattern) test(reversed bool) func(*Machine, call) Value {
	return func(m *Machine, c call) Value {
		s, ok := c.self.str()
		if !ok && (reversed && !c.self.isNil() || !reversed && isLetter(c.name[0])) {
			c.undefined()
		}
		if c.name == "match?" {
			return boolValue(ok && p.find(m, s, 0))
		}
		start := -1
		if ok {
			start = p.search(m, s)
		} else if reversed {
			m.last = nil
		}
		switch {
		case c.name == "!~":
			return boolValue(start < 0)
		case start < 0:
			return Value{}
		case c.name == "match":
			return Value{o: p.capture(m, s)}
		}
		return intValue(length(s[:start]))
	}
}

func (p *pattern) slice(m *Machine, c call) Value {
	s, ok := c.self.str()
	if !ok && c.self.kind() == kindHash && len(c.args) == 0 {
		return Value{}
	} else if !ok {
		c.undefined()
	}
	if p.search(m, s) < 0 {
		return Value{}
	}
	found := p.capture(m, s)
	if len(c.args) == 0 {
		return found.group(0)
	}
	if c.args[0].v.IsNumber() && toInt(c.args[0]) == -len(found.names) {
		return Value{}
	}
	return m.index(Value{o: found}, c.args[0])
}

func (p *pattern) split(m *Machine, s string, args []Value) Value {
	limit := 0
	if len(args) == 1 {
		limit = toInt(args[0])
	}
	pieces, err := p.matcher(m).Split(s, limit)
	check(err)
	return m.newStrings(pieces)
}

// rewriter returns sub, gsub or scan.
func (p *pattern) rewriter(n *node) method {
	if n.name == "scan" {
		return onString(0, 0, p.scan)
	}
	var fixed *rubystr.Substitution
	arity, rule := 0, needsBlock
	if len(n.kids) > 2 {
		arity, rule = 1, noBlock
		if n.kids[2].shape() != shapeString {
			lacks(n.kids[2].at, "a replacement that could be other than a string")
		}
		if template, ok := n.kids[2].text(); ok {
			fixed = rubystr.NewSubstitution(p.Regexp, template)
		}
	}
	return method{arity, arity, rule, func(m *Machine, c call) Value {
		s, ok := c.self.str()
		if !ok && c.self.kind() == kindDecimal && c.name == "sub" && arity == 1 {
			wrongType(c.self, "String")
		} else if !ok {
			c.undefined()
		}
		template := fixed
		if template == nil && arity == 1 {
			template = rubystr.NewSubstitution(p.Regexp, toString(c.args[0]))
		}
		out, copied := m.scratch[:0], 0
		m.scratch = nil // a block may build text of its own
		p.each(m, s, func(start, end int) bool {
			before := len(out)
			out = append(out, s[copied:max(start, copied)]...)
			if template != nil {
				check(template.Err())
				if len(out) > m.largest || !template.Fits(m.matchers[p.slot], s, m.largest) {
					m.tooLarge()
				}
				out = m.matchers[p.slot].Expand(out, s, template.Replacement)
			} else {
				out = m.appendText(out, c.block.call(m, stringValue(s[min(start, end):end])))
			}
			m.charge(len(out)-before, 1)
			copied = end
			return c.name == "gsub"
		})
		return m.text(append(out, s[copied:]...))
	}}
}

func (p *pattern) scan(m *Machine, s string, _ []Value) Value {
	var items []Value
	p.each(m, s, func(start, end int) bool {
		item := stringValue(s[min(start, end):end])
		m.charge(1, valueSize)
		if p.NumGroups() > 0 {
			item = m.newArray(p.capture(m, s).groups()[1:])
		}
		items = append(items, item)
		return true
	})
	return Value{o: &array{items}}
}
