package mutate

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/rubystr"
	"github.com/sluice/sluice/internal/spelling"
	"github.com/sluice/sluice/plugin"
)

var conversions = map[string]change{
	"integer": toInteger, "integer_eu": european(toInteger), "float": toFloat, "float_eu": european(toFloat),
	"string": toString, "boolean": toBoolean,
}

func (p *planner) convert(entries plugin.Map[string, string]) {
	for _, entry := range entries {
		to, known := conversions[entry.Value]
		if !known {
			types := []string{"integer", "integer_eu", "float", "float_eu", "string", "boolean"}
			p.env.Errorf(plugin.CodeInvalidOption, p.env.Within("convert", entry.Value), "convert has no type %q", entry.Value).
				Hintf("%s", spelling.Hint(entry.Value, types, "the types are "+strings.Join(types, ", ")))
			continue
		}
		p.edit("convert", entry.Key, func(field event.Path) operation { return each(field, to) })
	}
}

// european reads text in which the dot groups digits and the comma starts the fraction.
func european(convert change) change {
	return func(s *scratch, e *event.Event, v event.Value) (event.Value, error) {
		if text, ok := v.Str(); ok {
			s.bytes = append(s.bytes[:0], text...)
			for i, c := range s.bytes {
				if c == '.' || c == ',' {
					s.bytes[i] = '.' + ',' - c
				}
			}
			v = event.String(e.Arena().Text(s.bytes))
		}
		return convert(s, e, v)
	}
}

func notNumber(v event.Value) error {
	if v.Kind() == event.KindString || v.Kind() == event.KindFloat {
		return fmt.Errorf("%.60q is not a number", v.Text())
	}
	return fmt.Errorf("a value of type %s is not a number", v.Kind())
}

func ungroup(text string) string { return strings.ReplaceAll(rubystr.Strip(text), ",", "") }

func toInteger(_ *scratch, _ *event.Event, v event.Value) (event.Value, error) {
	n, ok := v, true
	switch v.Kind() {
	case event.KindString:
		n, ok = parseInteger(v.Text())
	case event.KindBool:
		n = event.Int(0)
		if v.Bool() {
			n = event.Int(1)
		}
	case event.KindFloat:
		n, ok = rubystr.TruncateFloat(v.Float())
	case event.KindDecimal:
		n, ok = rubystr.Truncate(string(v.AppendJavaText(nil)))
	case event.KindTime:
		t, _ := v.Time()
		n = event.Int(t.Unix())
	case event.KindArray, event.KindObject:
		ok = false
	}
	if !ok {
		return v, notNumber(v)
	}
	return n, nil
}

func parseInteger(text string) (event.Value, bool) {
	if text != "" && rubystr.AllDigits(text) {
		return event.ToInt(text), true
	}
	text = ungroup(text)
	if !strings.ContainsAny(text, "xX") {
		return rubystr.Truncate(text)
	}
	f, ok := rubystr.Float(text)
	switch {
	case !ok:
		return event.Value{}, false
	case strings.Contains(text, "."):
		return rubystr.TruncateFloat(f)
	}
	return rubystr.Integer(text)
}

func toFloat(_ *scratch, _ *event.Event, v event.Value) (event.Value, error) {
	f, ok := v.Float(), true
	switch v.Kind() {
	case event.KindNull:
		return v, nil
	case event.KindString:
		f, ok = rubystr.Float(ungroup(v.Text()))
	case event.KindBool:
		if v.Bool() {
			f = 1
		}
	case event.KindTime:
		t, _ := v.Time()
		f = float64(t.Unix()) + float64(t.Nanosecond())/1e9
	case event.KindArray, event.KindObject:
		ok = false
	}
	if !ok {
		return v, notNumber(v)
	}
	return event.Float(f), nil
}

func toString(s *scratch, e *event.Event, v event.Value) (event.Value, error) {
	if v.IsNull() || v.Kind() == event.KindString {
		return v, nil
	}
	s.bytes = v.AppendInspect(s.bytes[:0])
	return event.String(e.Arena().Text(s.bytes)), nil
}

func toBoolean(s *scratch, e *event.Event, v event.Value) (event.Value, error) {
	if v.IsNull() || v.Kind() == event.KindBool {
		return v, nil
	}
	written, err := toString(s, e, v)
	switch text := written.Text(); {
	case spells(text, "true", "yes", '1'):
		v = event.Bool(true)
	case text == "" || spells(text, "false", "no", '0'):
		v = event.Bool(false)
	}
	return v, err
}

// spells matches as Logstash's /^(true|t|yes|y|1|1.0)$/i does: on any line, and with any
// character for the dot.
func spells(text, word, answer string, digit byte) bool {
	for line := range strings.SplitSeq(text, "\n") {
		switch n := len(line); {
		case n == 1 && (line[0] == digit || line[0]|0x20 == word[0] || line[0]|0x20 == answer[0]),
			n > 2 && line[0] == digit && line[n-1] == '0' && utf8.RuneCountInString(line) == 3,
			strings.EqualFold(line, word), strings.EqualFold(line, answer):
			return true
		}
	}
	return false
}
