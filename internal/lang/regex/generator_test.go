package regex

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// caseMaker makes random patterns and subjects over an alphabet small enough for them to match.
type caseMaker struct {
	*rand.Rand
	groups     int
	open       []int // the groups being written
	closedRefs bool  // never refer to one of those
	named      bool
	exotic     bool // use references, calls, conditionals, \K and the absent operator
}

func newCaseMaker(seed uint64) *caseMaker { return &caseMaker{Rand: rand.New(rand.NewPCG(seed, 1))} }

func (c *caseMaker) pick(from ...string) string { return from[c.IntN(len(from))] }

func (c *caseMaker) pattern() (string, Options) {
	c.groups, c.named, c.exotic = 0, c.IntN(4) == 0, c.IntN(4) == 0
	o := Options{IgnoreCase: c.IntN(6) == 0, DotAll: c.IntN(3) == 0, Extended: c.IntN(12) == 0}
	if c.IntN(12) == 0 {
		return c.noise(), o
	}
	return c.alternatives(1 + c.IntN(3)), o
}

// noise is mostly not a valid pattern.
func (c *caseMaker) noise() string {
	var b strings.Builder
	for range 1 + c.IntN(7) {
		b.WriteString(c.pick("(", ")", "[", "]", "[", "]", "{", "}", "(?", "<", ">", "=", "!", ":", "^", "-", "-", "&&", "*", "+", "?",
			"|", ",", "1", "2", "a", "b", "i", "#", " ", `\d`, `\1`, `\-`, `\]`, `\b`, "[:alpha:]", "ż"))
	}
	return b.String()
}

func (c *caseMaker) alternatives(depth int) string {
	s := c.sequence(depth)
	for c.IntN(3) == 0 {
		s += "|" + c.sequence(depth)
	}
	return s
}

func (c *caseMaker) sequence(depth int) string {
	var b strings.Builder
	for range (c.IntN(12) + 3) / 4 {
		if c.IntN(9) == 0 {
			b.WriteString(c.pick("^", "$", `\b`, `\b`, `\B`, `\A`, `\z`, `\Z`, `\G`))
			continue
		}
		b.WriteString(c.atom(depth))
		if c.IntN(5) < 2 {
			b.WriteString(c.pick("*", "*", "+", "+", "?", "?", "*?", "+?", "??", "*+", "++", "?+", "{2}", "{1,2}", "{,2}", "{2,}", "{1,3}?", "{2}?", "{0}"))
		}
	}
	return b.String()
}

func (c *caseMaker) char() string {
	switch c.IntN(8) {
	case 0:
		return c.pick("c", "A", "1", " ", "-", "ż", "Ż", "я", "東", "😀", `\n`, `\.`, `\x61`, `\142`, `\x{17c}`)
	case 1:
		return c.pick(".", ".", `\w`, `\W`, `\d`, `\D`, `\s`, `\S`, `\h`)
	case 2:
		return c.pick("[ab]", "[^a]", "[^ab]", "[a-c]", "[^b ]", `[\w-]`, `[^\d\n]`, "[aż]", "[^ż]", "[а-я]", "[a-z&&[^b]]",
			"[[:alpha:]]", "[[:^space:]]", "[[:upper:]1]", "[[:punct:]]", `\p{Ll}`, `\P{L}`, `\p{Han}`)
	}
	return c.pick("a", "b")
}

func (c *caseMaker) groupRef(number int) string {
	if c.named {
		return fmt.Sprintf("<g%d>", number)
	}
	return fmt.Sprintf("<%d>", number)
}

func (c *caseMaker) atom(depth int) string {
	if c.exotic && c.groups > 0 && c.IntN(4) == 0 {
		number := 1 + c.IntN(c.groups)
		ref := c.groupRef(number)
		if c.closedRefs && slices.Contains(c.open, number) {
			return `\g` + ref
		}
		return c.pick(`\k`+ref, `\k`+ref, `\g`+ref, "(?("+ref+")"+c.char()+"|"+c.char()+")")
	}
	if c.exotic && c.IntN(10) == 0 {
		return c.pick(`\K`, `\R`, `\X`, "(?~"+c.char()+c.pick("", "b", "|ab")+")")
	}
	if depth == 0 || c.IntN(5) < 3 {
		return c.char()
	}
	switch c.IntN(10) {
	case 0, 1, 2:
		c.groups++
		c.open = append(c.open, c.groups)
		defer func() { c.open = c.open[:len(c.open)-1] }()
		if c.named {
			return "(?" + c.groupRef(c.groups) + c.alternatives(depth-1) + ")"
		}
		return "(" + c.alternatives(depth-1) + ")"
	case 3:
		return c.pick("(?<=", "(?<!") + c.char() + c.pick("", "", "b", "|ab", "{2}", "?", `\b`) + ")"
	case 4:
		return c.pick("(?i:", "(?-i:", "(?m:", "(?:(?i)", "(?a:", "(?u:") + c.alternatives(depth-1) + ")"
	}
	return c.pick("(?:", "(?:", "(?:", "(?:", "(?>", "(?>", "(?=", "(?!") + c.alternatives(depth-1) + ")"
}

func (c *caseMaker) subject(longest int) string {
	var b strings.Builder
	for range c.IntN(longest + 1) {
		if c.IntN(3) == 0 {
			b.WriteString(c.pick("c", "A", "B", "1", " ", " ", "\n", "-", ".", "ż", "Ż", "я", "Я", "東", "😀"))
		} else {
			b.WriteString(c.pick("a", "b"))
		}
	}
	return b.String()
}

// describe runs one search and gives its result as text.
func describe(m *Matcher, s string, from int) string {
	ok, err := m.Find(s, from)
	if err != nil {
		return "timeout"
	}
	if !ok {
		return "none"
	}
	return bounds(m)
}

func bounds(m *Matcher) string {
	var b strings.Builder
	for i := range m.prog.groups {
		start, end := m.Group(i)
		fmt.Fprintf(&b, "(%d,%d)", start, end)
	}
	return b.String()
}
