package ruby

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/lang/regex"
)

// Regexp is a Regexp.
type Regexp struct {
	*regex.Regexp
	options regex.Options
}

// Match is a MatchData.
type Match struct {
	re       *Regexp
	subject  string
	encoding Encoding
	offsets  []int // the start and the end of each group
	few      [8]int
}

func (*Regexp) kind() kind { return kindRegexp }
func (*Match) kind() kind  { return kindMatch }

func regexpOptions(flags string) regex.Options {
	return regex.Options{IgnoreCase: strings.Contains(flags, "i"), DotAll: strings.Contains(flags, "m"), Extended: strings.Contains(flags, "x")}
}

func newRegexp(source string, o regex.Options) (*Regexp, error) {
	re, err := regex.Compile(source, o)
	return &Regexp{re, o}, err
}

type patternKey struct {
	source  string
	options regex.Options
	quoted  bool
}

// regexp compiles a pattern that code has computed.
func (m *Machine) regexp(source string, o regex.Options) *Regexp {
	return m.cachedRegexp(patternKey{source: source, options: o})
}

func (m *Machine) cachedRegexp(key patternKey) *Regexp {
	const longestCached = 4096
	if re := m.patterns[key]; re != nil {
		return re
	}
	m.step(1000 + 10*len(key.source))
	key.source = strings.Clone(key.source)
	source := key.source
	if key.quoted {
		source = regex.Quote(source)
	}
	re, err := newRegexp(source, key.options)
	if err != nil {
		raise("RegexpError", "%v", err)
	}
	if m.patterns == nil || len(m.patterns) == maxCached/8 {
		m.patterns = map[patternKey]*Regexp{}
	}
	if len(source) <= longestCached {
		m.patterns[key] = re
	}
	return re
}

func (m *Machine) matcher(re *Regexp) *regex.Matcher {
	matcher := m.matchers[re.Regexp]
	if matcher == nil {
		if m.matchers == nil || len(m.matchers) == maxCached {
			m.matchers = map[*regex.Regexp]*regex.Matcher{}
		}
		matcher = re.NewMatcher()
		matcher.SetStepLimit(m.RegexSteps)
		m.matchers[re.Regexp] = matcher
	}
	return matcher
}

// search leaves its match in the matcher only.
func (m *Machine) search(re *Regexp, text string, from int) bool {
	found, err := m.matcher(re).Find(text, from)
	if err != nil {
		panic(&Exception{Class: limitError, Message: err.Error()})
	}
	m.step(1)
	if !found {
		m.step((len(text) - from) >> 8)
	}
	return found
}

// capture returns the match that search has just found.
func (m *Machine) capture(re *Regexp, text string, e Encoding) *Match {
	m.charge(4+re.NumGroups(), valueSize)
	found, matcher := &Match{re: re, subject: text, encoding: e}, m.matcher(re)
	found.offsets = found.few[:0]
	for group := range re.NumGroups() + 1 {
		start, end := matcher.Group(group)
		found.offsets = append(found.offsets, min(start, end), end)
	}
	return found
}

// match returns the first match at or after from, or nil, and leaves it in $~.
func (m *Machine) match(re *Regexp, s *String, from int) *Match {
	m.last = nil
	if m.search(re, s.text, from) {
		m.last = m.capture(re, s.text, s.encoding)
	}
	return m.last
}

// matchIndex is =~.
func (m *Machine) matchIndex(re *Regexp, s *String) Value {
	m.last = nil
	if s == nil || !m.search(re, s.text, 0) {
		return nil
	}
	if m.readsMatch {
		m.last = m.capture(re, s.text, s.encoding)
	}
	start, _ := m.matcher(re).Group(0)
	return Int(s.encoding.count(s.text[:start]))
}

func matchMethod(c call, re *Regexp, s *String) Value {
	c.last = nil
	if s == nil {
		return nil
	}
	if from, ok := c.offsetArg(s); ok && c.match(re, s, from) != nil {
		return c.apply(c.last)
	}
	return nil
}

func matchesMethod(c call, re *Regexp, s *String) Value {
	if s == nil {
		return Bool(false)
	}
	from, ok := c.offsetArg(s)
	return Bool(ok && c.search(re, s.text, from))
}

// subject converts what a Regexp is matched with. nil stays nil.
func (m *Machine) subject(v Value) *String {
	switch v := v.(type) {
	case nil:
		return nil
	case Symbol:
		return m.str(string(v))
	}
	return as[*String](v)
}

// flags returns the letters of the options that are on, and of those that are off.
func (re *Regexp) flags() (on, off string) {
	for i, set := range []bool{re.options.DotAll, re.options.IgnoreCase, re.options.Extended} {
		if set {
			on += "mix"[i : i+1]
		} else {
			off += "mix"[i : i+1]
		}
	}
	return on, off
}

func (re *Regexp) names() (names []string) {
	for _, name := range re.GroupNames() {
		if name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func (re *Regexp) escapedSource() string {
	return strings.NewReplacer(`\\`, `\\`, `\/`, `\/`, "/", `\/`).Replace(re.String())
}

func regexpUnion(c call) Value {
	patterns := c.flatten(nil, c.args, 1, 0)
	if len(patterns) == 1 {
		return c.toPattern(patterns[0])
	}
	var sources []string
	for _, pattern := range patterns {
		if kindOf(pattern) == kindRegexp {
			sources = append(sources, c.toText(pattern))
		} else {
			sources = append(sources, regex.Quote(toName(pattern)))
		}
		c.charge(len(sources[len(sources)-1]), 1)
	}
	if sources == nil {
		sources = []string{"(?!)"}
	}
	return c.regexp(strings.Join(sources, "|"), regex.Options{})
}

func defineRegexp() {
	const ignoreCase, extended, multiline = 1, 2, 4
	d := classFor[*Regexp](kindRegexp, "Regexp")
	d.constants["IGNORECASE"], d.constants["EXTENDED"], d.constants["MULTILINE"] = Int(ignoreCase), Int(extended), Int(multiline)
	d.static("new compile", 1, 2, func(c call) Value {
		if kindOf(c.args[0]) == kindRegexp {
			return c.args[0]
		}
		bits, isInt := c.arg(1).(Int)
		if !isInt && truthy(c.arg(1)) {
			bits = ignoreCase
		}
		return c.regexp(toString(c.args[0]), regex.Options{IgnoreCase: bits&ignoreCase != 0, Extended: bits&extended != 0, DotAll: bits&multiline != 0})
	})
	d.static("escape quote", 1, 1, func(c call) Value { return c.made(regex.Quote(toName(c.args[0]))) })
	d.static("union", 0, many, regexpUnion)
	d.static("last_match", 0, 1, func(c call) Value {
		switch {
		case c.last == nil:
			return nil
		case len(c.args) == 0:
			return c.last
		}
		return c.last.group(c.Machine, c.last.number(c.args[0]))
	})
	d.def("=~", 1, 1, func(c call, re *Regexp) Value { return c.matchIndex(re, c.subject(c.args[0])) })
	d.def("===", 1, 1, func(c call, re *Regexp) Value {
		k := kindOf(c.args[0])
		return Bool((k == kindString || k == kindSymbol) && c.matchIndex(re, c.subject(c.args[0])) != nil)
	})
	d.def("match", 1, 2, func(c call, re *Regexp) Value { return matchMethod(c, re, c.subject(c.args[0])) })
	d.def("match?", 1, 2, func(c call, re *Regexp) Value { return matchesMethod(c, re, c.subject(c.args[0])) })
	d.def("==", 1, 1, func(c call, re *Regexp) Value { return Bool(c.sameKey(re, c.args[0])) })
	d.get("~", func(call, *Regexp) Value { return nil }) // it matches $_, which is never set
	d.get("encoding", func(call, *Regexp) Value { return utf8Text })
	d.get("source", func(c call, re *Regexp) Value { return c.str(re.String()) })
	d.get("names", func(c call, re *Regexp) Value { return c.texts(nil, re.names()) })
	d.get("to_s", func(c call, re *Regexp) Value {
		on, off := re.flags()
		return c.made("(?" + strings.TrimSuffix(on+"-"+off, "-") + ":" + re.escapedSource() + ")")
	})
	d.get("inspect", func(c call, re *Regexp) Value {
		on, _ := re.flags()
		return c.made("/" + re.escapedSource() + "/" + on)
	})
	d.get("named_captures", func(c call, re *Regexp) Value {
		h := c.newHash(0)
		for _, name := range re.names() {
			numbers := c.arrayOf()
			for i, each := range re.GroupNames() {
				if each == name {
					numbers.push(c.Machine, Int(i))
				}
			}
			h.set(c.Machine, c.str(name), numbers)
		}
		return h
	})
	defineMatch()
}

// bounds returns the bytes of a group, or -1 if it took no part or there was no match.
func (d *Match) bounds(group int) (start, end int) {
	if d == nil || group < 0 || group >= len(d.offsets)/2 {
		return -1, -1
	}
	return d.offsets[2*group], d.offsets[2*group+1]
}

func (d *Match) part(m *Machine, start, end int) Value {
	if start < 0 {
		return nil
	}
	s := m.str(d.subject[start:end])
	s.encoding = d.encoding
	return s
}

func (d *Match) group(m *Machine, group int) Value {
	start, end := d.bounds(group)
	return d.part(m, start, end)
}

func (d *Match) groups(m *Machine, first int) *Array {
	a := m.newArray(len(d.offsets) / 2)
	for group := first; group < len(d.offsets)/2; group++ {
		a.items = append(a.items, d.group(m, group))
	}
	return a
}

// number returns the group that an index or a name means.
func (d *Match) number(key Value) int {
	if k := kindOf(key); k != kindString && k != kindSymbol {
		n := toInt(key)
		if n < 0 {
			n += len(d.offsets) / 2
		}
		return n
	}
	found := -1
	for i, name := range d.re.GroupNames() {
		if name != "" && name == toName(key) && (found < 0 || d.offsets[2*i] >= 0) {
			found = i
		}
	}
	if found < 0 {
		raise("IndexError", "undefined group name reference: %s", toName(key))
	}
	return found
}

func defineMatch() {
	d := classFor[*Match](kindMatch, "MatchData")
	d.def("[]", 1, 2, func(c call, self *Match) Value {
		if len(c.args) == 2 || kindOf(c.args[0]) == kindRange {
			return c.send(self.groups(c.Machine, 0), "[]", c.args...)
		}
		return self.group(c.Machine, self.number(c.args[0]))
	})
	d.def("match", 1, 1, func(c call, self *Match) Value { return self.group(c.Machine, self.number(c.args[0])) })
	d.def("values_at", 0, many, func(c call, self *Match) Value {
		return c.mapped(c.args, func(key Value) Value { return self.group(c.Machine, self.number(key)) })
	})
	d.get("to_a", func(c call, self *Match) Value { return self.groups(c.Machine, 0) })
	d.get("captures", func(c call, self *Match) Value { return self.groups(c.Machine, 1) })
	d.get("size length", func(_ call, self *Match) Value { return Int(len(self.offsets) / 2) })
	d.get("to_s", func(c call, self *Match) Value { return self.group(c.Machine, 0) })
	d.get("string", func(c call, self *Match) Value { return self.part(c.Machine, 0, len(self.subject)) })
	d.get("pre_match", func(c call, self *Match) Value { return self.part(c.Machine, 0, self.offsets[0]) })
	d.get("post_match", func(c call, self *Match) Value { return self.part(c.Machine, self.offsets[1], len(self.subject)) })
	d.get("names", func(c call, self *Match) Value { return c.texts(nil, self.re.names()) })
	d.get("named_captures", func(c call, self *Match) Value {
		h := c.newHash(0)
		for _, name := range self.re.names() {
			h.set(c.Machine, c.str(name), self.group(c.Machine, self.number(Symbol(name))))
		}
		return h
	})
	place := func(c call, self *Match, side int) Value {
		group := self.number(c.args[0])
		if group < 0 || group >= len(self.offsets)/2 {
			raise("IndexError", "index %d out of matches", group)
		}
		if self.offsets[2*group] < 0 {
			return nil
		}
		return Int(self.encoding.count(self.subject[:self.offsets[2*group+side]]))
	}
	d.def("begin", 1, 1, func(c call, self *Match) Value { return place(c, self, 0) })
	d.def("end", 1, 1, func(c call, self *Match) Value { return place(c, self, 1) })
	d.def("offset", 1, 1, func(c call, self *Match) Value { return c.arrayOf(place(c, self, 0), place(c, self, 1)) })
	d.def("==", 1, 1, func(c call, self *Match) Value {
		other, ok := c.args[0].(*Match)
		return Bool(ok && self.subject == other.subject && c.sameKey(self.re, other.re) && slices.Equal(self.offsets, other.offsets))
	})
	d.get("inspect", func(c call, self *Match) Value {
		out := c.appendInspect([]byte("#<MatchData "), self.group(c.Machine, 0), 0)
		for i, name := range self.re.GroupNames()[1:] {
			out = append(out, " "+cmp.Or(name, strconv.Itoa(i+1))+":"...)
			out = c.appendInspect(out, self.group(c.Machine, i+1), 0)
		}
		return c.str(c.text(append(out, '>')))
	})
}
