package ruby

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// composite returns the directives that one stands for, or "".
func composite(letter byte) string {
	switch letter {
	case 'c':
		return "%a %b %e %H:%M:%S %Y"
	case 'D', 'x':
		return "%m/%d/%y"
	case 'F':
		return "%Y-%m-%d"
	case 'T', 'X':
		return "%H:%M:%S"
	case 'R':
		return "%H:%M"
	case 'r':
		return "%I:%M:%S %p"
	case 'v':
		return "%e-%^b-%Y"
	case '+':
		return "%a %b %e %H:%M:%S %Z %Y"
	}
	return ""
}

// timeNumber returns the number of a directive, with its usual width and filler. The width is 0 if
// the directive is not a number.
func timeNumber(letter byte, t time.Time) (n, width int, filler byte) {
	weekday := int(t.Weekday())
	switch letter {
	case 'Y':
		return t.Year(), 4, '0'
	case 'C':
		return t.Year() / 100, 2, '0'
	case 'y':
		return t.Year() % 100, 2, '0'
	case 'm':
		return int(t.Month()), 2, '0'
	case 'd':
		return t.Day(), 2, '0'
	case 'e':
		return t.Day(), 2, ' '
	case 'j':
		return t.YearDay(), 3, '0'
	case 'H':
		return t.Hour(), 2, '0'
	case 'k':
		return t.Hour(), 2, ' '
	case 'I':
		return (t.Hour()+11)%12 + 1, 2, '0'
	case 'l':
		return (t.Hour()+11)%12 + 1, 2, ' '
	case 'M':
		return t.Minute(), 2, '0'
	case 'S':
		return t.Second(), 2, '0'
	case 's':
		return int(t.Unix()), 1, '0'
	case 'Q':
		return int(t.UnixMilli()), 1, '0'
	case 'w':
		return weekday, 1, '0'
	case 'u':
		return (weekday+6)%7 + 1, 1, '0'
	case 'U':
		return (t.YearDay() + 6 - weekday) / 7, 2, '0'
	case 'W':
		return (t.YearDay() + 6 - (weekday+6)%7) / 7, 2, '0'
	}
	year, week := t.ISOWeek()
	switch letter {
	case 'G':
		return year, 4, '0'
	case 'g':
		return year % 100, 2, '0'
	case 'V':
		return week, 2, '0'
	}
	return 0, 0, ' '
}

// timeWord returns the text of a directive that is not a number, and whether there is such a directive.
func (m *Machine) timeWord(letter byte, colons, width int, t time.Time, zone string) (string, bool) {
	switch letter {
	case 'A':
		return t.Weekday().String(), true
	case 'a':
		return t.Weekday().String()[:3], true
	case 'B':
		return t.Month().String(), true
	case 'b', 'h':
		return t.Month().String()[:3], true
	case 'p':
		return t.Format("PM"), true
	case 'P':
		return t.Format("pm"), true
	case 'Z':
		return zone, true
	case 'z':
		return t.Format([...]string{"-0700", "-07:00", "-07:00:00"}[min(colons, 2)]), true
	case 'L', 'N':
		if width == 0 {
			width = map[byte]int{'L': 3, 'N': 9}[letter]
		}
		return (fmt.Sprintf("%09d", t.Nanosecond()) + strings.Repeat("0", width))[:width], true
	case 'n':
		return "\n", true
	case 't':
		return "\t", true
	case '%':
		return "%", true
	}
	if parts := composite(letter); parts != "" {
		return m.strftime(parts, t, zone).text, true
	}
	return "", false
}

// strftime writes zone for %Z.
func (m *Machine) strftime(format string, t time.Time, zone string) *String {
	out := m.buffer()
	for {
		plain, directive, found := strings.Cut(format, "%")
		out = append(out, plain...)
		if !found {
			return m.str(m.text(out))
		}
		m.step(1)
		f := formatter{rest: strings.TrimLeft(directive, "-0^#_")}
		flags, width := directive[:len(directive)-len(f.rest)], 0
		if !strings.HasPrefix(f.rest, "*") {
			width = f.number()
		}
		m.charge(width, 1)
		rest := strings.TrimLeft(f.rest, ":")
		text, known := "", rest != ""
		if known {
			text, known = m.timeDirective(rest[0], flags, len(f.rest)-len(rest), width, t, zone)
		}
		if known {
			out, format = append(out, text...), rest[1:]
		} else {
			out, format = append(out, '%'), directive
		}
		m.fits(out)
	}
}

func (m *Machine) timeDirective(letter byte, flags string, colons, width int, t time.Time, zone string) (text string, known bool) {
	n, usual, filler := timeNumber(letter, t)
	text, known = strconv.Itoa(n), true
	if usual == 0 {
		text, known = m.timeWord(letter, colons, width, t, zone)
	}
	if !known {
		return "", false
	}
	if width == 0 {
		width = usual
	}
	for _, flag := range flags {
		switch {
		case flag == '-':
			width = 0
		case flag == '0':
			filler = '0'
		case flag == '_':
			filler = ' '
		case flag == '#' && (letter == 'p' || letter == 'Z'):
			text = strings.ToLower(text)
		default:
			text = strings.ToUpper(text)
		}
	}
	if n < 0 && filler == '0' {
		return fmt.Sprintf("-%0*d", width, -n), true
	}
	return strings.Repeat(string(filler), max(width-len(text), 0)) + text, true
}

// iso8601 writes as many digits of the second as the argument says.
func (c call) iso8601(t time.Time, zone string) Value {
	fraction := ""
	if digits := c.levels(0); digits > 0 {
		fraction = ".%" + strconv.Itoa(digits) + "N"
	}
	return c.strftime("%Y-%m-%dT%H:%M:%S"+fraction+zone, t, "")
}
