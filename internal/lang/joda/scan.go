package joda

import (
	"math"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Each scan function reads s from i and returns where it stopped, or noMatch.
const noMatch = -1

// scanNumber reads one to width digits.
func scanNumber(s string, i, width int) (v int64, next int) {
	end := i + min(width, len(s)-i)
	for next = i; next < end && isDigit(s[next]); next++ {
		v = min(v*10+int64(s[next]-'0'), math.MaxInt32)
	}
	return v, either(next == i, noMatch, next)
}

func scanSigned(s string, i, width int) (v int64, next int) {
	if width > 1 && i < len(s) && (s[i] == '-' || s[i] == '+') {
		v, next = scanNumber(s, i+1, width)
		return either(s[i] == '-', -v, v), next
	}
	return scanNumber(s, i, width)
}

// scanFraction reads the digits after a decimal point as a part of unit milliseconds, rounding down.
func scanFraction(s string, i, width int, unit int64) (ms int64, next int) {
	end := i + min(width, len(s)-i)
	for next = i; next < end && isDigit(s[next]); next++ {
		ms += int64(s[next]-'0') * unit
		unit /= 10
	}
	return ms / 10, either(next == i, noMatch, next)
}

// scanShortYear reads two digits as one of the hundred years that begin with earliest.
// A lenient scan also takes any other number, as the year it names.
func scanShortYear(s string, i int, lenient bool, earliest int64) (year int64, next int) {
	start := i
	for lenient && i < len(s) && s[i] == '+' {
		i++
	}
	if lenient {
		year, next = scanSigned(s, i, math.MaxInt)
	} else {
		year, next = scanNumber(s, i, 2)
	}
	if next == start+2 && isDigit(s[start]) {
		return earliest + floorMod(year-earliest, 100), next
	}
	return year, either(lenient, next, noMatch)
}

// scanOffset reads Z, or a sign and hh[mm[ss[SSS]]] with or without separators.
func scanOffset(s string, i int) (ms int64, next int) {
	if i >= len(s) {
		return 0, noMatch
	}
	if s[i] == 'Z' || s[i] == 'z' {
		return 0, i + 1
	}
	hours, ok := twoDigits(s, i+1)
	if s[i] != '+' && s[i] != '-' || !ok || hours > 23 {
		return 0, noMatch
	}
	sign := either[int64](s[i] == '-', -1, 1)
	ms, i = hours*msPerHour, i+3
	separated := i < len(s) && s[i] == ':'
	for unit := int64(msPerMinute); unit >= msPerSecond; unit /= 60 {
		if i == len(s) || either(separated, s[i] != ':', !isDigit(s[i])) {
			return sign * ms, i
		}
		i += either(separated, 1, 0)
		v, ok := twoDigits(s, i)
		if !ok || v > 59 {
			return 0, noMatch
		}
		ms, i = ms+v*unit, i+2
	}
	if i == len(s) || either(separated, !isPoint(s[i]), !isDigit(s[i])) {
		return sign * ms, i
	}
	fraction, next := scanFraction(s, i+either(separated, 1, 0), 3, msPerSecond)
	return sign * (ms + fraction), next
}

func twoDigits(s string, i int) (int64, bool) {
	if i+1 >= len(s) || !isDigit(s[i]) || !isDigit(s[i+1]) {
		return 0, false
	}
	return int64(s[i]-'0')*10 + int64(s[i+1]-'0'), true
}

func isPoint(c byte) bool { return c == '.' || c == ',' }

// scanText reads literal text, ignoring case.
func scanText(s string, i int, text string) (next int) {
	if strings.HasPrefix(s[i:], text) {
		return i + len(text)
	}
	for _, want := range text {
		got, size := utf8.DecodeRuneInString(s[i:])
		if size == 0 || unicode.ToLower(unicode.ToUpper(got)) != unicode.ToLower(unicode.ToUpper(want)) {
			return noMatch
		}
		i += size
	}
	return i
}
