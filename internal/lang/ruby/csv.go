package ruby

import "strings"

// csvDialect is the options of a call of CSV.
type csvDialect struct {
	*Machine
	separator, quote string
}

func dialectOf(c call) csvDialect {
	option := func(name Symbol, fallback string) string {
		v, _ := c.option(name)
		text := call{args: []Value{v}}.textArg(0, fallback)
		if text == "" {
			raise("ArgumentError", ":%s must be 1 or more characters", name)
		}
		return text
	}
	return csvDialect{c.Machine, option("col_sep", ","), option("quote_char", `"`)}
}

// field reads one field. One that is empty and has no quotes is nil.
func (d csvDialect) field(text string) (v Value, rest string) {
	rest, quoted := strings.CutPrefix(text, d.quote)
	if !quoted {
		end := 0
		for end < len(text) && text[end] != '\n' && text[end] != '\r' && !strings.HasPrefix(text[end:], d.separator) {
			end++
		}
		if strings.Contains(text[:end], d.quote) {
			raise("CSV::MalformedCSVError", "Illegal quoting in line 1.")
		}
		return optional{text[:end], end > 0}.value(d.Machine), text[end:]
	}
	var pieces []string
	for more := true; more; rest, more = strings.CutPrefix(rest, d.quote) {
		piece, after, closed := strings.Cut(rest, d.quote)
		if !closed {
			raise("CSV::MalformedCSVError", "Unclosed quoted field in line 1.")
		}
		pieces, rest = append(pieces, piece), after
	}
	return d.made(strings.Join(pieces, d.quote)), rest
}

func (d csvDialect) row(text string) (row *Array, rest string) {
	row, rest = d.arrayOf(), text
	for more := text[0] != '\n' && text[0] != '\r'; more; rest, more = strings.CutPrefix(rest, d.separator) {
		var v Value
		v, rest = d.field(rest)
		row.push(d.Machine, v)
	}
	after := strings.TrimPrefix(strings.TrimPrefix(rest, "\r"), "\n")
	if after == rest && rest != "" {
		raise("CSV::MalformedCSVError", "Any value after quoted field isn't allowed in line 1.")
	}
	return row, after
}

func (d csvDialect) firstRow(text string) Value {
	if d.scan(text) == "" {
		return nil
	}
	row, _ := d.row(text)
	return row
}

func (d csvDialect) line(row *Array) Value {
	fields := d.mapped(row.items, func(v Value) Value {
		text := d.toText(v)
		if v != nil && text == "" || strings.ContainsAny(text, "\r\n"+d.quote) || strings.Contains(text, d.separator) {
			text = d.quote + strings.ReplaceAll(text, d.quote, d.quote+d.quote) + d.quote
		}
		return d.made(text)
	})
	return d.made(toString(d.send(fields, "join", d.str(d.separator))) + "\n")
}

func defineCSV() {
	d := module("CSV")
	d.static("parse_line", 1, 2, func(c call) Value { return dialectOf(c).firstRow(toString(c.args[0])) })
	d.static("generate_line", 1, 2, func(c call) Value { return dialectOf(c).line(as[*Array](c.args[0])) })
	d.static("parse", 1, 2, func(c call) Value {
		dialect, rows := dialectOf(c), c.arrayOf()
		for text := c.scan(toString(c.args[0])); text != ""; {
			var row *Array
			row, text = dialect.row(text)
			rows.push(c.Machine, c.apply(row))
		}
		return rows
	})
	class[*String]("String", nil).def("parse_csv", 0, 1, func(c call, s *String) Value { return dialectOf(c).firstRow(s.text) })
	class[*Array]("Array", nil).def("to_csv", 0, 1, func(c call, a *Array) Value { return dialectOf(c).line(a) })
}
