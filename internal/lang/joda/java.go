package joda

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// JavaPattern is a compiled java.time DateTimeFormatter pattern. It only formats, always in UTC
// and in US English. It is safe for concurrent use.
type JavaPattern struct {
	tokens []javaToken
}

type javaToken struct {
	token
	pad int // least width, reached with leading spaces
}

// CompileJava reads a java.time pattern such as "uuuu-MM-dd'T'HH:mm:ss.SSSXXX".
func CompileJava(pattern string) (*JavaPattern, error) {
	p := &JavaPattern{}
	optional := 0 // an instant has every field, so optional sections are always written
	for i := 0; i < len(pattern); {
		var tok javaToken
		var err error
		switch c := pattern[i]; {
		case isLetter(c):
			tok, i, err = scanJavaField(pattern, i)
		case c == '\'':
			tok.text, i, err = scanJavaQuoted(pattern, i)
		case c == '[':
			optional++
			i++
		case c == ']':
			if optional--; optional < 0 {
				err = errors.New("] has no [ before it")
			}
			i++
		case c == '{' || c == '}' || c == '#':
			err = fmt.Errorf("%c is reserved; put it in single quotes", c)
		default:
			tok.text = pattern[i : i+1]
			i++
		}
		if err != nil {
			return nil, fmt.Errorf("date pattern %q: %w", pattern, err)
		}
		p.tokens = append(p.tokens, tok)
	}
	return p, nil
}

func scanJavaField(pattern string, i int) (tok javaToken, next int, err error) {
	if pattern[i] == 'p' {
		tok.pad = runLength(pattern, i)
		if i += tok.pad; i == len(pattern) || !isLetter(pattern[i]) {
			return tok, i, errors.New("the pad letter p needs a field after it")
		}
	}
	c, n := pattern[i], runLength(pattern, i)
	tok.token = token{letter: c, count: n}
	var ok bool
	switch c {
	case 'a', 'F', 'W':
		ok = n == 1
	case 'd', 'h', 'H', 'k', 'K', 'm', 's', 'w':
		ok = n <= 2
	case 'D':
		ok = n <= 3
	case 'G', 'M', 'L', 'Q', 'q', 'E', 'e', 'X', 'x', 'Z':
		ok = n <= 5
	case 'c':
		ok = n <= 5 && n != 2
	case 'S':
		ok = n <= 9
	case 'u', 'y', 'Y', 'g', 'A', 'n', 'N':
		ok = n <= 19
	case 'V':
		ok = n == 2
	case 'z':
		ok = n <= 4
	case 'v', 'O':
		ok = n == 1 || n == 4
	case 'B':
		ok = n == 1 || n == 4 || n == 5
	default:
		return tok, i, fmt.Errorf("%c is not a java.time field; put literal letters in single quotes", c)
	}
	if !ok {
		err = fmt.Errorf("the field %c cannot be %d letters long", c, n)
	}
	return tok, i + n, err
}

func scanJavaQuoted(pattern string, start int) (text string, next int, err error) {
	for i := start + 1; i < len(pattern); i++ {
		if strings.HasPrefix(pattern[i:], "''") {
			i++
		} else if pattern[i] == '\'' {
			return either(i == start+1, "'", strings.ReplaceAll(pattern[start+1:i], "''", "'")), i + 1, nil
		}
	}
	return "", 0, errors.New("a single quote is never closed")
}

// Append appends t, in UTC, as the pattern describes it. A field wider than its pad
// is written whole, where Java throws.
func (p *JavaPattern) Append(dst []byte, t time.Time) []byte {
	t = t.UTC()
	for _, tok := range p.tokens {
		if tok.letter == 0 {
			dst = append(dst, tok.text...)
			continue
		}
		start := len(dst)
		dst = appendJavaField(dst, t, tok.letter, tok.count)
		for n := tok.pad - utf8.RuneCount(dst[start:]); n > 0; n-- {
			dst = slices.Insert(dst, start, ' ')
		}
	}
	return dst
}

func appendJavaField(dst []byte, t time.Time, letter byte, n int) []byte {
	switch letter {
	case 'G':
		era := either(t.Year() > 0, [...]string{"AD", "Anno Domini", "A"}, [...]string{"BC", "Before Christ", "B"})
		return append(dst, era[max(n-3, 0)]...)
	case 'u':
		return appendJavaYear(dst, t.Year(), n)
	case 'y':
		return appendJavaYear(dst, yearOfEra(t.Year()), n)
	case 'Y':
		return appendJavaYear(dst, saturdayOf(t).Year(), n)
	case 'w':
		return appendInt(dst, (saturdayOf(t).YearDay()+6)/7, n)
	case 'W':
		return appendInt(dst, (t.Day()+12-int(t.Weekday()))/7, n)
	case 'F':
		return appendInt(dst, (t.Day()+6)/7, n)
	case 'Q', 'q':
		return appendQuarter(dst, (int(t.Month())+2)/3, n)
	case 'M', 'L':
		if n <= 2 {
			return appendInt(dst, int(t.Month()), n)
		}
		return appendJavaName(dst, t.Month().String(), n)
	case 'E', 'e', 'c':
		if n <= 2 && letter != 'E' {
			return appendInt(dst, int(t.Weekday())+1, n)
		}
		return appendJavaName(dst, t.Weekday().String(), n)
	case 'D':
		return appendInt(dst, t.YearDay(), n)
	case 'd':
		return appendInt(dst, t.Day(), n)
	case 'g':
		const modifiedJulianEpoch = 40587
		return appendInt(dst, int(t.Truncate(24*time.Hour).Unix()/86400)+modifiedJulianEpoch, n)
	case 'a':
		return append(dst, either(t.Hour() < 12, "AM", "PM")...)
	case 'B':
		return append(dst, dayPeriod(t, n == 5)...)
	case 'H', 'k', 'K', 'h':
		return appendInt(dst, hourAs(letter, t.Hour()), n)
	case 'm':
		return appendInt(dst, t.Minute(), n)
	case 's':
		return appendInt(dst, t.Second(), n)
	case 'S':
		return appendFraction(dst, t.Nanosecond(), n)
	case 'n':
		return appendInt(dst, t.Nanosecond(), n)
	case 'A':
		return appendInt(dst, int(t.Sub(t.Truncate(24*time.Hour)).Milliseconds()), n)
	case 'N':
		return appendInt(dst, int(t.Sub(t.Truncate(24*time.Hour))), n)
	case 'O':
		return append(dst, "GMT"...)
	case 'x':
		return append(dst, [...]string{"+00", "+0000", "+00:00", "+0000", "+00:00"}[n-1]...)
	case 'Z':
		return append(dst, [...]string{"+0000", "GMT", "Z"}[max(n-3, 0)]...)
	}
	return append(dst, 'Z') // V, v, z and X
}

// saturdayOf returns the last day of t's US week, which decides the week's year and number.
func saturdayOf(t time.Time) time.Time { return t.AddDate(0, 0, 6-int(t.Weekday())) }

func appendJavaYear(dst []byte, year, width int) []byte {
	start := len(dst)
	dst = appendYear(dst, year, width)
	if width >= 4 && year > 0 && len(dst)-start > width {
		dst = slices.Insert(dst, start, '+')
	}
	return dst
}

func appendJavaName(dst []byte, name string, count int) []byte {
	if count == 5 {
		return append(dst, name[0])
	}
	return appendName(dst, name, count)
}

func appendQuarter(dst []byte, quarter, count int) []byte {
	switch count {
	case 3:
		dst = append(dst, 'Q')
	case 4:
		return append(append(dst, [...]string{"1st", "2nd", "3rd", "4th"}[quarter-1]...), " quarter"...)
	}
	return appendInt(dst, quarter, either(count == 2, 2, 1))
}

func dayPeriod(t time.Time, narrow bool) string {
	switch minute := t.Hour()*60 + t.Minute(); {
	case minute == 0:
		return either(narrow, "mi", "midnight")
	case minute == 12*60:
		return either(narrow, "n", "noon")
	case minute < 6*60 || minute >= 21*60:
		return "at night"
	case minute < 12*60:
		return "in the morning"
	case minute < 18*60:
		return "in the afternoon"
	}
	return "in the evening"
}
