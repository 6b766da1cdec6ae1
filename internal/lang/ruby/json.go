package ruby

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/sluice/sluice/event"
)

// jsonWriter writes JSON as Ruby's json library does, or as LogStash::Json does.
type jsonWriter struct {
	*Machine
	out      []byte
	pretty   bool
	logstash bool
}

func (w jsonWriter) generate(v Value) Value {
	w.out = w.buffer()
	w.value(v, 0)
	return w.str(w.text(w.out))
}

func (w *jsonWriter) newline(depth int) {
	if w.pretty {
		w.out = append(append(w.out, '\n'), strings.Repeat("  ", depth)...)
	}
}

// list writes the brackets and the commas round so many members.
func (w *jsonWriter) list(brackets string, count, depth int, member func(i int)) {
	const deepest = 100
	if depth >= deepest && !w.logstash {
		raise("JSON::NestingError", "nesting of %d is too deep", depth+1)
	}
	w.out = append(w.out, brackets[0])
	for i := range count {
		if i > 0 {
			w.out = append(w.out, ',')
		}
		w.newline(depth + 1)
		member(i)
	}
	if count > 0 || brackets == "{}" {
		w.newline(depth)
	}
	w.out = append(w.out, brackets[1])
}

func (w *jsonWriter) value(v Value, depth int) {
	w.descend(depth)
	w.fits(w.out)
	switch v := v.(type) {
	case nil:
		w.out = append(w.out, "null"...)
	case Bool, Int, *BigInt, Float:
		if !isFinite(v) {
			raise("JSON::GeneratorError", "%s not allowed in JSON", w.inspect(v))
		}
		w.out = w.appendInspect(w.out, v, 0)
	case *String:
		w.string(w.utf8(v))
	case *Array:
		w.list("[]", len(v.items), depth, func(i int) { w.value(v.at(i), depth+1) })
	case *Hash:
		var pairs []entry
		for key, value := range v.all {
			pairs = append(pairs, entry{key, value})
		}
		w.list("{}", len(pairs), depth, func(i int) {
			w.string(w.toText(pairs[i].key))
			w.out = append(w.out, ':')
			if w.pretty {
				w.out = append(w.out, ' ')
			}
			w.value(pairs[i].value, depth+1)
		})
	case *Decimal:
		if w.logstash {
			w.out = v.value().AppendJSON(w.out)
		} else {
			w.string(w.toText(v))
		}
	default:
		if own := methodOf(v, "to_json"); own != lib.object.methods["to_json"] {
			w.out = append(w.out, w.toText(w.send(v, "to_json"))...)
		} else {
			w.string(w.toText(v))
		}
	}
}

func (w *jsonWriter) string(text string) {
	if !utf8.ValidString(w.scan(text)) {
		raise("JSON::GeneratorError", "source sequence is illegal/malformed utf-8")
	}
	w.out = append(w.out, '"')
	for _, c := range []byte(text) {
		if c >= ' ' && c != '"' && c != '\\' {
			w.out = append(w.out, c)
		} else if i := strings.IndexByte("\"\\\b\f\n\r\t", c); i >= 0 {
			w.out = append(w.out, '\\', `"\bfnrt`[i])
		} else {
			w.out = fmt.Appendf(w.out, `\u%04x`, c)
		}
	}
	w.out = append(w.out, '"')
}

func (m *Machine) decodeJSON(text string, decoder *event.JSONDecoder, errorClass string) Value {
	m.step(len(text) >> 4)
	decoder.MaxValues = m.largest / valueSize
	v, err := decoder.Parse(m.arena, text)
	if err != nil {
		raise(errorClass, "unexpected token at '%.200s'", text)
	}
	return m.load(v, noLink)
}

func parseJSON(c call) Value {
	v := c.decodeJSON(toString(c.args[0]), &event.JSONDecoder{MaxDepth: 100}, "JSON::ParserError")
	if c.flag("symbolize_names", false) {
		c.symbolize(v)
	}
	return v
}

func (m *Machine) symbolize(v Value) {
	switch v := v.(type) {
	case *Array:
		for _, item := range v.items {
			m.symbolize(item)
		}
	case *Hash:
		v.byText, v.byKey = nil, nil
		for i, e := range v.entries {
			if name, ok := e.key.(*String); ok {
				v.entries[i].key = Symbol(name.text)
			}
			m.symbolize(e.value)
		}
	}
}

// loadJSON is LogStash::Json.load, which keeps the digits of decimals.
func loadJSON(c call) Value {
	if strings.TrimSpace(c.textArg(0, "")) == "" {
		return nil
	}
	return c.decodeJSON(toString(c.args[0]), &event.JSONDecoder{Decimals: true}, "LogStash::Json::ParserError")
}

func defineJSON() {
	definer[Value]{lib.object}.def("to_json", 0, 1, func(c call, self Value) Value {
		if k := kindOf(self); k == kindObject || k == kindClass {
			self = c.str(c.toText(self))
		}
		return jsonWriter{Machine: c.Machine}.generate(self)
	})
	d := module("JSON")
	d.static("parse parse!", 1, 2, parseJSON)
	d.static("load", 1, 1, func(c call) Value {
		if c.textArg(0, "") == "" {
			return nil
		}
		return parseJSON(c)
	})
	d.static("generate dump", 1, 1, func(c call) Value { return jsonWriter{Machine: c.Machine}.generate(c.args[0]) })
	d.static("pretty_generate", 1, 1, func(c call) Value { return jsonWriter{Machine: c.Machine, pretty: true}.generate(c.args[0]) })
	own := module("LogStash::Json")
	own.static("load", 1, 1, loadJSON)
	own.static("dump", 1, 1, func(c call) Value { return jsonWriter{Machine: c.Machine, logstash: true}.generate(c.args[0]) })
}
