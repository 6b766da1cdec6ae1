package ruby

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sluice/sluice/internal/lang/rubystr"
)

func isStripped(r rune) bool { return r == 0 || rubystr.IsSpace(r) }

func length(s string) int { return utf8.RuneCountInString(s) }

// advance returns the offset after the first n characters of s, or its end.
func advance(s string, n int) int {
	for i := range s {
		n--
		if n < 0 {
			return i
		}
	}
	return len(s)
}

// onString makes a method that only strings have.
func onString(least, most int, run func(m *Machine, s string, args []Value) Value) method {
	return method{least, most, noBlock, func(m *Machine, c call) Value {
		s, ok := c.self.str()
		if !ok {
			c.undefined()
		}
		m.step(len(s) / 256)
		return run(m, s, c.args)
	}}
}

func stringMethod(name string) method {
	switch name {
	case "upcase", "downcase", "capitalize":
		change := rubystr.Upcase
		switch name {
		case "downcase":
			change = rubystr.Downcase
		case "capitalize":
			change = rubystr.Capitalize
		}
		return onString(0, 0, func(m *Machine, s string, _ []Value) Value {
			m.charge(len(s), 1)
			return stringValue(change(m.arena, s))
		})
	case "strip", "lstrip", "rstrip":
		return onString(0, 0, func(_ *Machine, s string, _ []Value) Value {
			if name != "lstrip" {
				s = strings.TrimRightFunc(s, isStripped)
			}
			if name != "rstrip" {
				s = strings.TrimLeftFunc(s, isStripped)
			}
			return stringValue(s)
		})
	case "chomp":
		return onString(0, 1, chomp)
	case "delete_prefix":
		return onString(1, 1, func(_ *Machine, s string, args []Value) Value {
			return stringValue(strings.TrimPrefix(s, toString(args[0])))
		})
	case "delete_suffix":
		return onString(1, 1, func(_ *Machine, s string, args []Value) Value {
			return stringValue(strings.TrimSuffix(s, toString(args[0])))
		})
	case "start_with?", "end_with?":
		has := strings.HasPrefix
		if name == "end_with?" {
			has = strings.HasSuffix
		}
		return onString(1, many, func(_ *Machine, s string, args []Value) Value {
			return boolValue(slices.ContainsFunc(args, func(v Value) bool { return has(s, toString(v)) }))
		})
	case "bytesize":
		return onString(0, 0, func(_ *Machine, s string, _ []Value) Value { return intValue(len(s)) })
	case "ascii_only?":
		return onString(0, 0, func(_ *Machine, s string, _ []Value) Value {
			return boolValue(!strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf }))
		})
	case "hex":
		return onString(0, 0, func(_ *Machine, s string, _ []Value) Value { return parseInteger(s, 16) })
	case "chars":
		return onString(0, 0, func(m *Machine, s string, _ []Value) Value {
			m.charge(len(s), valueSize)
			return m.newStrings(strings.Split(s, ""))
		})
	case "split":
		return method{0, 2, noBlock, split}
	case "rjust", "ljust":
		return onString(1, 2, func(m *Machine, s string, args []Value) Value {
			missing, fill := max(toInt(args[0]), 0)-length(s), " "
			if len(args) == 2 {
				fill = toString(args[1])
				if fill == "" {
					raise("ArgumentError", "zero width padding")
				}
			}
			if missing <= 0 {
				return stringValue(s)
			}
			m.charge(missing, 4)
			pad := strings.Repeat(fill, missing/length(fill)) + fill[:advance(fill, missing%length(fill))]
			if name == "rjust" {
				s, pad = pad, s
			}
			return m.text(append(append(m.scratch[:0], s...), pad...))
		})
	}
	return method{}
}

func chomp(_ *Machine, s string, args []Value) Value {
	end := "\n"
	if len(args) == 1 && args[0].isNil() {
		return stringValue(s)
	} else if len(args) == 1 {
		end = toString(args[0])
	}
	switch end {
	case "\n":
		return stringValue(strings.TrimSuffix(strings.TrimSuffix(s, "\n"), "\r"))
	case "":
		for strings.HasSuffix(s, "\n") {
			s = strings.TrimSuffix(s[:len(s)-1], "\r")
		}
	}
	return stringValue(strings.TrimSuffix(s, end))
}

// split is String#split with a string, and BigDecimal#split.
func split(m *Machine, c call) Value {
	s, ok := c.self.str()
	if !ok && c.self.kind() == kindDecimal && len(c.args) == 0 {
		head, rest, _ := strings.Cut(c.self.v.Text(), ".")
		digits, exponent, _ := strings.Cut(rest, "e")
		return m.newArray([]Value{intValue(3 - 2*len(head)), stringValue(digits), intValue(10), parseInteger(exponent, 10)})
	} else if !ok {
		c.undefined()
	}
	separator, limit := " ", 0
	if len(c.args) == 2 {
		limit = toInt(c.args[1])
		if limit != int(int32(limit)) {
			raise("RangeError", "the limit is too big")
		}
	}
	if len(c.args) > 0 && !c.args[0].isNil() && limit != 1 {
		separator = toString(c.args[0])
	}
	var items []Value
	add := func(piece string) {
		m.charge(1, valueSize)
		items = append(items, stringValue(piece))
	}
	if s == "" {
		return m.newArray(nil)
	}
	for more := true; more; {
		if separator == " " && limit != 1 {
			s = strings.TrimLeftFunc(s, rubystr.IsSpace)
		}
		var at int
		switch separator {
		case " ":
			at = strings.IndexFunc(s, rubystr.IsSpace)
		case "":
			at = advance(s, 1)
		default:
			at = strings.Index(s, separator)
		}
		more = at >= 0 && s != "" && len(items)+1 != limit
		if more {
			add(s[:at])
			s = s[at+len(separator):]
		}
	}
	for add(s); limit == 0 && len(items) > 0 && toString(items[len(items)-1]) == ""; {
		items = items[:len(items)-1]
	}
	return Value{o: &array{items}}
}

func (m *Machine) stringArithmetic(op byte, a, b Value) Value {
	s := toString(a)
	switch op {
	case '+':
		return m.text(append(append(m.scratch[:0], s...), toString(b)...))
	case '*':
		n := toInt(b)
		if n < 0 {
			raise("ArgumentError", "negative argument")
		}
		m.charge(n, len(s))
		return stringValue(strings.Repeat(s, n))
	case '%':
		if l, ok := b.o.(*array); ok {
			return m.format(s, l.items)
		}
		return m.format(s, []Value{b})
	}
	return noMethod(string(op), a)
}

// characters expands the argument of tr or delete, such as "a-z_".
func characters(n *node) []rune {
	s, ok := n.text()
	if !ok || strings.Contains(s, `\`) || len(s) > 1 && s[0] == '^' {
		lacks(n.at, "this set of characters")
	}
	var set []rune
	for written := []rune(s); len(written) > 0; written = written[1:] {
		set = append(set, written[0])
		if len(written) > 2 && written[1] == '-' {
			if written[0] > written[2] || written[2] >= utf8.RuneSelf {
				lacks(n.at, "this range of characters")
			}
			for r := written[0] + 1; r <= written[2]; r++ {
				set = append(set, r)
			}
			written = written[2:]
		}
	}
	return set
}

// translator maps each of from to its like in to, or to nothing if to is empty.
func translator(from, to []rune) func(*Machine, string, []Value) Value {
	table := make(map[rune]rune, len(from))
	for i, r := range from {
		table[r] = -1
		if len(to) > 0 {
			table[r] = to[min(i, len(to)-1)]
		}
	}
	return func(m *Machine, s string, _ []Value) Value {
		b := m.scratch[:0]
		for _, r := range s {
			if mapped, ok := table[r]; ok {
				r = mapped
			}
			if r >= 0 {
				b = utf8.AppendRune(b, r)
			}
		}
		return m.text(b)
	}
}

func translateMethod(n *node) method {
	if len(n.kids) != 3 {
		lacks(n.at, "`tr` with this number of arguments")
	}
	return onString(0, 0, translator(characters(n.kids[1]), characters(n.kids[2])))
}

// deleteMethod is delete on a value that could be a string.
func deleteMethod(n *node) method {
	if len(n.kids) != 2 {
		lacks(n.at, "`delete` with this number of arguments")
	}
	without, key := translator(characters(n.kids[1]), nil), n.kids[1].bare().value
	return method{run: func(m *Machine, c call) Value {
		if s, ok := c.self.str(); ok {
			return without(m, s, nil)
		}
		return remove(m, call{name: c.name, self: c.self, args: []Value{key}})
	}}
}
