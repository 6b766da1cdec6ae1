package joda

import (
	"strconv"
	"time"
)

// Append appends t as the pattern describes it, in t's own location and with English names.
// Like Joda-Time it knows nothing finer than a millisecond.
func (p *Pattern) Append(dst []byte, t time.Time) []byte {
	year, month, day := t.Date()
	hour, minute, second := t.Clock()
	for _, tok := range p.tokens {
		n := tok.count
		switch tok.letter {
		case 0:
			dst = append(dst, tok.text...)
		case 'G':
			dst = append(dst, either(year > 0, "AD", "BC")...)
		case 'C':
			dst = appendInt(dst, abs(year)/100, n)
		case 'y':
			dst = appendYear(dst, year, n)
		case 'Y':
			dst = appendYear(dst, either(n == 2, year, yearOfEra(year)), n)
		case 'x':
			weekYear, _ := t.ISOWeek()
			dst = appendYear(dst, weekYear, n)
		case 'w':
			_, week := t.ISOWeek()
			dst = appendInt(dst, week, n)
		case 'e':
			dst = appendInt(dst, (int(t.Weekday())+6)%7+1, n)
		case 'E':
			dst = appendName(dst, t.Weekday().String(), n)
		case 'D':
			dst = appendInt(dst, t.YearDay(), n)
		case 'M':
			if n >= 3 {
				dst = appendName(dst, month.String(), n)
			} else {
				dst = appendInt(dst, int(month), n)
			}
		case 'd':
			dst = appendInt(dst, day, n)
		case 'a':
			dst = append(dst, either(hour < 12, "AM", "PM")...)
		case 'H', 'k', 'K', 'h':
			dst = appendInt(dst, hourAs(tok.letter, hour), n)
		case 'm':
			dst = appendInt(dst, minute, n)
		case 's':
			dst = appendInt(dst, second, n)
		case 'S':
			// Joda-Time scales the milliseconds in 64 bits, which leaves room for 15 digits.
			nanos := t.Nanosecond() / 1e6 * 1e6
			dst = appendFraction(dst, nanos, either(nanos == 0, n, min(n, 15)))
		case 'z', 'Z':
			dst = appendZone(dst, t, tok)
		}
	}
	return dst
}

func appendZone(dst []byte, t time.Time, tok token) []byte {
	name, offset := t.Zone()
	switch {
	case tok.letter == 'z':
		return append(dst, either(tok.count > 3 && name == "UTC", "Coordinated Universal Time", name)...)
	case tok.count > 2:
		return append(dst, t.Location().String()...)
	}
	dst = append(dst, either[byte](offset < 0, '-', '+'))
	dst = appendInt(dst, abs(offset)/3600, 2)
	if tok.count == 2 {
		dst = append(dst, ':')
	}
	return appendInt(dst, abs(offset)/60%60, 2)
}

// hourAs converts an hour of 0-23 to the clock that the letter names.
func hourAs(letter byte, hour int) int {
	switch letter {
	case 'k':
		return (hour+23)%24 + 1
	case 'K':
		return hour % 12
	case 'h':
		return (hour+11)%12 + 1
	}
	return hour
}

func yearOfEra(year int) int { return either(year > 0, year, 1-year) }

func appendYear(dst []byte, year, width int) []byte {
	return appendInt(dst, either(width == 2, abs(year)%100, year), width)
}

// appendName appends an English month or day: three letters, in full, from four pattern letters on.
func appendName(dst []byte, name string, count int) []byte {
	return append(dst, either(count < 4, name[:3], name)...)
}

// appendInt pads with zeros to width digits, which a minus sign does not count towards.
func appendInt(dst []byte, v, width int) []byte {
	if width == 2 && uint(v) < 100 {
		return append(dst, byte('0'+v/10), byte('0'+v%10))
	}
	if v < 0 {
		dst, v = append(dst, '-'), -v
	}
	for rest := v / 10; rest > 0; rest /= 10 {
		width--
	}
	for ; width > 1; width-- {
		dst = append(dst, '0')
	}
	return strconv.AppendInt(dst, int64(v), 10)
}

func appendFraction(dst []byte, nanos, digits int) []byte {
	for range digits {
		dst = append(dst, byte('0'+nanos/1e8))
		nanos = nanos % 1e8 * 10
	}
	return dst
}

func abs(v int) int { return max(v, -v) }

func either[T any](cond bool, yes, no T) T {
	if cond {
		return yes
	}
	return no
}
