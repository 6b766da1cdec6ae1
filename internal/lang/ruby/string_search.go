package ruby

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/lang/regex"
	"github.com/sluice/sluice/internal/lang/rubystr"
)

// toPattern takes a Regexp, or a String that is to be found as it is.
func (m *Machine) toPattern(v Value) *Regexp {
	switch v := v.(type) {
	case *Regexp:
		return v
	case *String:
		return m.cachedRegexp(patternKey{source: v.text, quoted: true})
	}
	raise("TypeError", "wrong argument type %s (expected Regexp)", describe(v))
	return nil
}

// eachMatch visits the matches in s until visit returns false, and leaves the last one in $~. While
// visit has not run any code, the matcher still holds the match.
func (m *Machine) eachMatch(re *Regexp, s *String, visit func(start, end int) bool) {
	var last *Match
	text := s.text
	for from, more := 0, true; more && from <= len(text) && m.search(re, text, from); {
		start, end := m.matcher(re).Group(0)
		if m.readsMatch {
			last = m.capture(re, text, s.encoding)
		}
		from = end
		if start >= end {
			from += max(s.encoding.advance(text[end:], 1), 1)
		}
		m.last = last
		more = visit(min(start, end), end)
	}
	m.last = last
}

// substitute is sub and gsub. It reports whether anything matched.
func substitute(c call, s *String, all bool) (result string, matched bool) {
	if len(c.args) == 1 && c.block == nil {
		wrongCount(1, 2, 2)
	}
	text := s.text
	if old, ok := c.args[0].(*String); ok && old.text != "" && !c.readsMatch && kindOf(c.arg(1)) == kindString {
		if with := toString(c.args[1]); !strings.Contains(with, `\`) {
			n := strings.Count(c.scan(text), old.text)
			if !all {
				n = min(n, 1)
			}
			c.charge(n, len(with))
			return strings.Replace(text, old.text, with, n), n > 0
		}
	}
	re := c.toPattern(c.args[0])
	table, _ := c.arg(1).(*Hash)
	var template *rubystr.Substitution
	with := ""
	if len(c.args) == 2 && table == nil {
		with = toString(c.args[1])
	}
	out, copied := c.buffer(), 0
	c.eachMatch(re, s, func(start, end int) bool {
		out = append(out, text[copied:max(start, copied)]...)
		switch {
		case table != nil:
			out = append(out, c.toText(table.index(c.Machine, c.like(s, text[start:end])))...)
		case len(c.args) == 1:
			out = append(out, c.toText(c.yield(c.block, c.like(s, text[start:end])))...)
		case !strings.Contains(with, `\`):
			out = append(out, with...)
		default:
			if template == nil {
				template = rubystr.NewSubstitution(re.Regexp, with)
			}
			out = c.expand(out, re, text, template)
		}
		c.fits(out)
		copied, matched = end, true
		return all
	})
	if !matched {
		c.scratch = out
		return text, false
	}
	return c.text(append(out, text[copied:]...)), true
}

func (m *Machine) expand(dst []byte, re *Regexp, text string, template *rubystr.Substitution) []byte {
	if err := template.Err(); err != nil {
		raise("IndexError", "%v", err)
	}
	if !template.Fits(m.matcher(re), text, m.largest) {
		m.tooLarge()
	}
	return m.matcher(re).Expand(dst, text, template.Replacement)
}

func scan(c call, s *String) Value {
	re, text, found := c.toPattern(c.args[0]), s.text, c.arrayOf()
	c.eachMatch(re, s, func(start, end int) bool {
		var item Value = c.like(s, text[start:end])
		if re.NumGroups() > 0 {
			item = c.capture(re, text, s.encoding).groups(c.Machine, 1)
		}
		if c.block != nil {
			c.yield(c.block, item)
		} else {
			found.push(c.Machine, item)
		}
		return true
	})
	if c.block != nil {
		return s
	}
	return found
}

// firstPlace returns the bytes of the first match at or after from, or -1.
func (m *Machine) firstPlace(s *String, pattern Value, from int) (start, end int) {
	if re, ok := pattern.(*Regexp); ok {
		return m.match(re, s, from).bounds(0)
	}
	i := strings.Index(m.scan(s.text)[from:], toString(pattern))
	if i < 0 {
		return -1, -1
	}
	return from + i, from + i + len(toString(pattern))
}

// lastPlace returns the bytes of the last match that starts at or before from, or -1.
func (m *Machine) lastPlace(s *String, pattern Value, from int) (start, end int) {
	re, ok := pattern.(*Regexp)
	if !ok {
		part := toString(pattern)
		start = strings.LastIndex(m.scan(s.text)[:min(from+len(part), len(s.text))], part)
		return start, start + len(part)
	}
	var last *Match
	for at := 0; at <= from; at = last.offsets[0] + 1 {
		found := m.match(re, s, at)
		if found == nil || found.offsets[0] > from {
			break
		}
		last = found
	}
	m.last = last
	return last.bounds(0)
}

func foldedOrder(c call, s *String) Value {
	other, ok := c.args[0].(*String)
	if !ok {
		return nil
	}
	lower := func(text string) string { return recase(&String{text: text, encoding: binaryText}, strings.ToLower) }
	return Int(cmp.Compare(lower(c.scan(s.text)), lower(other.text)))
}

func defineStringSearches(d definer[*String]) {
	for name, all := range map[string]bool{"sub": false, "gsub": true} {
		d.add(name, method{min: 1, max: 2}, func(c call, s *String) Value {
			if all && len(c.args) == 1 && c.block == nil {
				return &Enumerator{s, d.methods[name], slices.Clone(c.args)}
			}
			text, _ := substitute(c, s, all)
			return c.like(s, text)
		})
		d.def(name+"!", 1, 2, func(c call, s *String) Value {
			c.change(s)
			if text, matched := substitute(c, s, all); matched {
				return c.replace(s, text)
			}
			return nil
		})
	}
	d.def("scan", 1, 1, scan)
	d.def("include?", 1, 1, func(c call, s *String) Value { return Bool(strings.Contains(c.scan(s.text), toString(c.args[0]))) })
	d.def("start_with?", 0, many, func(c call, s *String) Value {
		return Bool(slices.ContainsFunc(c.args, func(prefix Value) bool {
			if kindOf(prefix) == kindRegexp {
				start, _ := c.firstPlace(s, prefix, 0)
				return start == 0
			}
			return strings.HasPrefix(s.text, toString(prefix))
		}))
	})
	d.def("end_with?", 0, many, func(c call, s *String) Value {
		return Bool(slices.ContainsFunc(c.args, func(suffix Value) bool { return strings.HasSuffix(s.text, toString(suffix)) }))
	})
	d.def("=~", 1, 1, func(c call, s *String) Value {
		if re, ok := c.args[0].(*Regexp); ok {
			return c.matchIndex(re, s)
		}
		if kindOf(c.args[0]) == kindString {
			raise("TypeError", "type mismatch: String given")
		}
		return nil
	})
	asRegexp := func(c call) *Regexp {
		if s, ok := c.args[0].(*String); ok {
			return c.regexp(s.text, regex.Options{})
		}
		return c.toPattern(c.args[0])
	}
	d.def("match", 1, 2, func(c call, s *String) Value { return matchMethod(c, asRegexp(c), s) })
	d.def("match?", 1, 2, func(c call, s *String) Value { return matchesMethod(c, asRegexp(c), s) })
	d.def("casecmp", 1, 1, foldedOrder)
	d.def("casecmp?", 1, 1, func(c call, s *String) Value {
		if other, ok := c.args[0].(*String); ok {
			return Bool(strings.EqualFold(c.scan(s.text), other.text))
		}
		return nil
	})
	defineStringPlaces(d)
}

func defineStringPlaces(d definer[*String]) {
	index := func(s *String, start int) Value {
		if start < 0 {
			return nil
		}
		return Int(s.encoding.count(s.text[:start]))
	}
	d.def("index", 1, 2, func(c call, s *String) Value {
		from, ok := c.offsetArg(s)
		if !ok {
			return nil
		}
		start, _ := c.firstPlace(s, c.args[0], from)
		return index(s, start)
	})
	d.def("rindex", 1, 2, func(c call, s *String) Value {
		from, ok := c.offsetArg(s)
		if !ok && toInt(c.args[1]) < 0 {
			return nil
		}
		if !ok || len(c.args) == 1 {
			from = len(s.text)
		}
		start, _ := c.lastPlace(s, c.args[0], from)
		return index(s, start)
	})
	d.def("partition", 1, 1, func(c call, s *String) Value {
		start, end := c.firstPlace(s, c.args[0], 0)
		if start < 0 {
			start, end = len(s.text), len(s.text)
		}
		return c.texts(s, []string{s.text[:start], s.text[start:end], s.text[end:]})
	})
	d.def("rpartition", 1, 1, func(c call, s *String) Value {
		start, end := c.lastPlace(s, c.args[0], len(s.text))
		if start < 0 {
			start, end = 0, 0
		}
		return c.texts(s, []string{s.text[:start], s.text[start:end], s.text[end:]})
	})
}

// offsetArg returns, in bytes, the place in s that a second argument names, and whether s has it.
func (c call) offsetArg(s *String) (int, bool) {
	if len(c.args) < 2 {
		return 0, true
	}
	first, _, ok := span([]Value{c.args[1], Int(0)}, c.length(s))
	return s.encoding.advance(s.text, first), ok
}
