package lua

import (
	"fmt"
	"math"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/ncruces/go-strftime"
	glua "github.com/yuin/gopher-lua"
)

// format is string.format, whose directives are those of C.
func (m *machine) format(s *glua.LState) int {
	const longestOptions = 10
	var out []byte
	rest := textArgument(s, 1)
	for n := 2; ; {
		before, after, found := strings.Cut(rest, "%")
		out = append(out, before...)
		if !found {
			return m.pushText(s, string(out))
		}
		rest = strings.TrimLeft(after, "-+ #.0123456789")
		options := after[:len(after)-len(rest)]
		if rest == "" || len(options) > longestOptions {
			s.RaiseError("invalid option '%%%s' to 'format'", options)
		}
		verb := rest[:1]
		rest = rest[1:]
		if verb == "%" {
			out = append(out, '%')
			continue
		}
		out = appendDirective(out, s, n, options, verb)
		m.limit(s, len(out))
		n++
	}
}

// appendDirective appends the nth argument.
func appendDirective(out []byte, s *glua.LState, n int, options, verb string) []byte {
	switch verb {
	case "d", "i":
		return fmt.Appendf(out, "%"+options+"d", int64(numberArgument(s, n)))
	case "u", "o", "x", "X":
		return fmt.Appendf(out, "%"+options+strings.ReplaceAll(verb, "u", "d"), uint64(int64(numberArgument(s, n))))
	case "c":
		return append(out, byte(int64(numberArgument(s, n))))
	case "e", "E", "f", "F", "g", "G":
		number := numberArgument(s, n)
		if math.IsInf(number, 0) || math.IsNaN(number) {
			return append(out, numberText(number)...)
		}
		if !strings.Contains(options, ".") {
			options += ".6"
		}
		return fmt.Appendf(out, "%"+options+verb, number)
	case "q":
		escaper := strings.NewReplacer(`"`, `\"`, `\`, `\\`, "\n", "\\\n", "\r", `\13`, "\t", `\9`, "\x00", `\0`)
		return append(out, `"`+escaper.Replace(textArgument(s, n))+`"`...)
	case "s":
		return appendPadded(out, options, display(s, s.CheckAny(n)))
	}
	s.RaiseError("invalid option '%%%s' to 'format'", options+verb)
	return nil
}

// appendPadded appends text to a width and precision that count bytes, where Go's count characters.
func appendPadded(out []byte, options, text string) []byte {
	if options == "" {
		return append(out, text...)
	}
	runes := make([]byte, 0, len(text))
	for _, c := range []byte(text) {
		runes = utf8.AppendRune(runes, rune(c))
	}
	for _, r := range fmt.Sprintf("%"+options+"s", runes) {
		out = append(out, byte(r))
	}
	return out
}

// display returns a value as tostring does.
func display(s *glua.LState, v glua.LValue) string {
	if text, ok := textOf(v); ok {
		return text
	}
	return s.ToStringMeta(v).String()
}

// date is os.date, whose directives are those of strftime.
func (m *machine) date(s *glua.LState) int {
	format, universal := strings.CutPrefix(s.OptString(1, "%c"), "!")
	t := time.Now()
	if s.Get(2) != glua.LNil {
		t = time.Unix(int64(numberArgument(s, 2)), 0)
	}
	if universal {
		t = t.In(time.FixedZone("GMT", 0))
	}
	if format != "*t" {
		return m.pushText(s, strftime.Format(format, t))
	}
	table := s.NewTable()
	for key, n := range map[string]int{
		"year": t.Year(), "month": int(t.Month()), "day": t.Day(), "hour": t.Hour(), "min": t.Minute(), "sec": t.Second(),
		"wday": int(t.Weekday()) + 1, "yday": t.YearDay(),
	} {
		table.RawSetString(key, glua.LNumber(n))
	}
	table.RawSetString("isdst", glua.LBool(t.IsDST()))
	return push(s, table)
}
