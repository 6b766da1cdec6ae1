package joda

// ParseISO8601 reads the date filter's ISO8601 format and returns milliseconds since 1970.
// The zone applies when the text has no offset.
//
// The format is Joda-Time's: a calendar, week or ordinal date, as short as a year, then optionally
// T, a time as short as an hour, and an offset. A space may replace the T only between
// a full date and a time with one to three digits of a second's fraction.
func ParseISO8601(text string, zone *Zone) (ms int64, ok bool) {
	v := plainValues{fieldYear: 1970, fieldMonth: 1, fieldDay: 1}
	i, fullDate := 0, false
	timeOnly := letterAt(text, 0, 'T')
	if !timeOnly {
		if i, fullDate = scanISODate(text, &v); i == noMatch {
			return 0, false
		}
	}
	switch {
	case i == len(text):
	case letterAt(text, i, 'T'):
		if i++; timeOnly || i < len(text) && isDigit(text[i]) {
			i = scanISOTime(text, i, &v)
		}
	case fullDate && text[i] == ' ':
		i = scanSpacedTime(text, i+1, &v)
	default:
		return 0, false
	}
	wall, ok := v.millis()
	switch {
	case !ok || i == noMatch:
		return 0, false
	case i == len(text):
		return zone.instant(wall)
	}
	offset, i := scanOffset(text, i)
	return wall - offset, i == len(text)
}

// scanISODate also reports whether the date had a year, a month and a day.
func scanISODate(s string, v *plainValues) (next int, full bool) {
	year, i := scanSigned(s, 0, 9)
	v[fieldYear] = year
	if !byteAt(s, i, '-') {
		return i, false
	}
	if letterAt(s, i+1, 'W') {
		week, i := scanNumber(s, i+2, 2)
		day := int64(1)
		if byteAt(s, i, '-') {
			day, i = scanNumber(s, i+1, 1)
		}
		v[fieldYear], v[fieldMonth], v[fieldDay] = dateOf(firstMonday(year) + (week-1)*7 + day - 1)
		return either(week >= 1 && week <= weeksInYear(year) && day >= 1 && day <= 7, i, noMatch), false
	}
	n, next := scanNumber(s, i+1, 3)
	if next == i+4 {
		v[fieldYear], v[fieldMonth], v[fieldDay] = dateOf(dayOf(year, 1, n))
		return either(v[fieldYear] == year, next, noMatch), false
	}
	v[fieldMonth] = n
	if full = byteAt(s, next, '-'); full {
		v[fieldDay], next = scanNumber(s, next+1, 2)
	}
	return next, full
}

// scanISOTime reads hh[:mm[:ss]]; whichever comes last may have a fraction.
func scanISOTime(s string, i int, v *plainValues) (next int) {
	unit := int64(msPerHour)
	v[fieldHour], i = scanNumber(s, i, 2)
	for f := fieldMinute; f <= fieldSecond && byteAt(s, i, ':'); f++ {
		v[f], i = scanNumber(s, i+1, 2)
		unit /= 60
	}
	if byteAt(s, i, '.') || byteAt(s, i, ',') {
		v[fieldMilli], i = scanFraction(s, i+1, 9, unit)
	}
	return i
}

func scanSpacedTime(s string, i int, v *plainValues) (next int) {
	for f := fieldHour; f <= fieldSecond; f++ {
		v[f], i = scanNumber(s, i, 2)
		if i == noMatch || i == len(s) || either(f == fieldSecond, !isPoint(s[i]), s[i] != ':') {
			return noMatch
		}
		i++
	}
	v[fieldMilli], i = scanFraction(s, i, 3, msPerSecond)
	return i
}

// byteAt and letterAt are false outside s, so also at noMatch.
func byteAt(s string, i int, c byte) bool { return uint(i) < uint(len(s)) && s[i] == c }

func letterAt(s string, i int, upper byte) bool { return uint(i) < uint(len(s)) && s[i]&^0x20 == upper }
