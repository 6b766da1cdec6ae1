package ruby

import (
	"strings"
	"time"

	"github.com/sluice/sluice/internal/lang/rubystr"
)

// timeReader is one call of strptime.
type timeReader struct {
	parsedTime
	rest    string
	half    string // the a of am, or the p of pm
	century int    // one more than what %C has read
}

// strptime returns nil unless the start of the text fits the format. JRuby ignores what follows.
func strptime(text, format string) *parsedTime {
	r := timeReader{rest: text}
	if !r.follow(format) {
		return nil
	}
	r.setHalf(r.half)
	if r.century > 0 {
		r.set(yearPart, (r.century-1)*100+r.parts[yearPart]%100)
	}
	return &r.parsedTime
}

func (r *timeReader) follow(format string) bool {
	for format != "" {
		c := format[0]
		format = format[1:]
		directive := strings.TrimLeft(format, "-0123456789^#_:EO")
		switch {
		case rubystr.IsSpace(c):
			r.rest = strings.TrimLeftFunc(r.rest, rubystr.IsSpace)
		case c == '%' && directive != "" && !strings.ContainsAny(format[:len(format)-len(directive)], "123456789"):
			format = directive[1:]
			if !r.directive(directive[0], startsWithNumber(format)) {
				return false
			}
		case !r.take(string([]byte{c})):
			return false
		}
	}
	return true
}

// startsWithNumber reports whether a format goes on with digits, so that a year or a fraction cannot take all it finds.
func startsWithNumber(format string) bool {
	return format != "" && digitValue(format[0]) < 10 || len(format) > 1 && format[0] == '%' && strings.Contains("CDdeFGgHIjkLlMmNQRrSsTUuVvWwXxYy", format[1:2])
}

func (r *timeReader) take(text string) (found bool) {
	r.rest, found = strings.CutPrefix(r.rest, text)
	return found
}

// takeWord takes the first of the words that comes next, in any case, and returns its place or -1.
func (r *timeReader) takeWord(words ...string) int {
	for i, word := range words {
		if len(r.rest) >= len(word) && strings.EqualFold(r.rest[:len(word)], word) {
			r.rest = r.rest[len(word):]
			return i
		}
	}
	return -1
}

func (r *timeReader) takeDigits(most int) string {
	n := min(len(r.rest)-len(strings.TrimLeft(r.rest, "0123456789")), most)
	digits := r.rest[:n]
	r.rest = r.rest[n:]
	return digits
}

// number reads a part that must be within bounds.
func (r *timeReader) number(part, digits, least, most int) bool {
	text := r.takeDigits(digits)
	r.read(part, text)
	return text != "" && least <= r.parts[part] && r.parts[part] <= most
}

// padded is number for two digits, of which the first may be a space.
func (r *timeReader) padded(part, least, most int) bool {
	if r.take(" ") {
		return r.number(part, 1, least, most)
	}
	return r.number(part, 2, least, most)
}

func (r *timeReader) directive(letter byte, crowded bool) bool {
	width := func(usual int) int {
		if crowded {
			return usual
		}
		return many
	}
	switch letter {
	case 'Y':
		return r.number(yearPart, width(4), 0, many)
	case 'y':
		ok := r.number(yearPart, 2, 0, 99)
		r.parts[yearPart] = fullYear(r.parts[yearPart])
		return ok
	case 'C':
		digits := r.takeDigits(2)
		n, _ := parseInteger(digits, 10)
		r.century = toInt(n) + 1
		return digits != ""
	case 'm':
		return r.number(monthPart, 2, 1, 12)
	case 'd', 'e':
		return r.padded(dayPart, 1, 31)
	case 'j':
		return r.number(yearDayPart, 3, 1, 366)
	case 'H', 'k':
		return r.padded(hourPart, 0, 24)
	case 'I', 'l':
		return r.padded(hourPart, 1, 12)
	case 'M':
		return r.number(minutePart, 2, 0, 59)
	case 'S':
		return r.number(secondPart, 2, 0, 60)
	case 'L':
		return r.number(nanoPart, width(3), 0, many)
	case 'N':
		return r.number(nanoPart, width(9), 0, many)
	case 's', 'Q':
		return r.epoch(letter == 'Q')
	case 'u', 'w':
		return r.takeDigits(1) != ""
	case 'n', 't':
		return r.follow(" ")
	case '%':
		return r.take("%")
	}
	return r.word(letter)
}

func (r *timeReader) epoch(inMillis bool) bool {
	negative := r.take("-")
	digits := r.takeDigits(18)
	v, _ := parseInteger(digits, 10)
	n := toInt(v)
	if negative {
		n = -n
	}
	r.set(epochPart, n)
	if inMillis {
		r.set(epochPart, n/1000)
		r.set(nanoPart, n%1000*1e6)
	}
	return digits != ""
}

// word reads the directives that are not numbers.
func (r *timeReader) word(letter byte) bool {
	switch letter {
	case 'B', 'b', 'h':
		for month := time.January; month <= time.December; month++ {
			if r.takeWord(month.String(), month.String()[:3]) >= 0 {
				r.set(monthPart, int(month))
				return true
			}
		}
		return false
	case 'A', 'a':
		for day := range time.Weekday(7) {
			if r.takeWord(day.String(), day.String()[:3]) >= 0 {
				return true
			}
		}
		return false
	case 'p', 'P':
		i := r.takeWord("am", "pm", "a.m.", "p.m.")
		r.half = "ap"[i&1:][:1]
		return i >= 0
	case 'z', 'Z':
		start := r.rest
		r.rest = strings.TrimLeftFunc(r.rest, func(c rune) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' })
		if len(r.rest) > 1 && digitValue(r.rest[1]) < 10 && (r.take("+") || r.take("-")) {
			r.rest = strings.TrimLeft(r.rest, "0123456789:")
		}
		r.zone = start[:len(start)-len(r.rest)]
		return r.zone != ""
	}
	if parts := composite(letter); parts != "" {
		return r.follow(parts)
	}
	return r.take("%" + string([]byte{letter}))
}
