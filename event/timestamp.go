package event

import (
	"strings"
	"time"
)

// Now returns the current time, to the microsecond as in Logstash.
func Now() Value { return Time(time.Now().Truncate(time.Microsecond)) }

// AsTime returns v if it is a timestamp, or the instant that its ISO 8601 text names.
func AsTime(v Value) (Value, bool) {
	if s, ok := v.Str(); ok {
		if usual, ok := usualTime(s); ok {
			return usual, true
		}
		t, ok := ParseTime(s)
		return Time(t), ok
	}
	return v, v.Kind() == KindTime
}

// usualTime is a shortcut of ParseTime for a time in UTC since 1970 that is written as AppendTime
// does, with any number of fraction digits. It leaves 29 February to ParseTime.
func usualTime(s string) (Value, bool) {
	if len(s) < 20 || s[4] != '-' || s[7] != '-' || s[10] != 'T' || s[13] != ':' || s[16] != ':' {
		return Value{}, false
	}
	valid := true
	pair := func(at int) uint32 {
		tens, units := uint32(s[at]-'0'), uint32(s[at+1]-'0')
		valid = valid && tens < 10 && units < 10
		return 10*tens + units
	}
	year, month, day := 100*pair(0)+pair(2), pair(5), pair(8)
	hour, minute, second := pair(11), pair(14), pair(17)
	r, nanos := timeReader{s: s[19:], ok: valid}, 0
	if r.skip('.') {
		nanos = r.fraction()
	}
	shortest := [...]uint8{0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}
	if !r.ok || r.s != "Z" || year < 1970 || month > 12 || day == 0 || day > uint32(shortest[month]) || hour > 23 || minute > 59 || second > 59 {
		return Value{}, false
	}
	return Unix(int64(daysOf(year, month, day))*secondsPerDay+int64(hour*3600+minute*60+second), int64(nanos)), true
}

// ParseTime reads the text that Logstash accepts as @timestamp: a date, then optionally T and a
// time, then optionally an offset or zone name. Without a zone the time is local.
func ParseTime(s string) (time.Time, bool) {
	r := timeReader{s: s, ok: true}
	year := r.year()
	month := r.after('-', 12)
	day := r.after('-', 31)
	var hour, minute, second, nanos int
	if r.skip('T') || r.skip('t') {
		hour = r.digits(2, 23)
		minute = r.after(':', 59)
		if r.skip(':') {
			second = r.digits(2, 59)
			if r.skip('.') {
				nanos = r.fraction()
			}
		}
	}
	offset, zone := r.zone()
	if !r.ok || month == 0 || day == 0 || day > 28 && day > time.Date(year, time.Month(month+1), 0, 0, 0, 0, 0, time.UTC).Day() {
		return time.Time{}, false
	}
	return time.Date(year, time.Month(month), day, hour, minute, second-offset, nanos, zone).UTC(), true
}

type timeReader struct {
	s  string
	ok bool
}

func (r *timeReader) skip(c byte) bool {
	if r.s == "" || r.s[0] != c {
		return false
	}
	r.s = r.s[1:]
	return true
}

func (r *timeReader) digits(width, most int) int {
	n := 0
	for i := range width {
		if i >= len(r.s) || !isDigit(r.s[i]) {
			r.ok = false
			return 0
		}
		n = n*10 + int(r.s[i]-'0')
	}
	r.s, r.ok = r.s[width:], r.ok && n <= most
	return n
}

func (r *timeReader) after(separator byte, most int) int {
	r.ok = r.skip(separator) && r.ok
	return r.digits(2, most)
}

// year reads four digits, or a sign and up to nine.
func (r *timeReader) year() int {
	sign := 1
	if r.skip('-') {
		sign = -1
	} else if !r.skip('+') {
		return r.digits(4, 9999)
	}
	return sign * r.digits(min(max(countDigits(r.s), 4), 9), 999_999_999)
}

func (r *timeReader) fraction() int {
	width := min(countDigits(r.s), 9)
	n := r.digits(width, 999_999_999)
	for range 9 - width {
		n *= 10
	}
	return n
}

// zone reads the rest of the text, as an offset in seconds or as a named zone.
func (r *timeReader) zone() (int, *time.Location) {
	switch r.s {
	case "":
		return 0, time.Local
	case "Z", "z":
		return 0, time.UTC
	}
	for _, prefix := range []string{"UTC", "GMT", "UT"} {
		if rest, ok := strings.CutPrefix(r.s, prefix); ok && (rest == "" || rest[0] == '+' || rest[0] == '-') {
			r.s = rest
			if rest == "" {
				return 0, time.UTC
			}
		}
	}
	sign := 1
	if r.skip('-') {
		sign = -1
	} else if !r.skip('+') {
		if r.ok && len(r.s) < 40 && r.s != "Local" {
			if zone, err := time.LoadLocation(r.s); err == nil {
				return 0, zone
			}
		}
		r.ok = false
		return 0, time.UTC
	}
	offset := r.digits(2, 18) * 3600
	colons := strings.HasPrefix(r.s, ":")
	for unit := 60; unit > 0 && r.s != ""; unit /= 60 {
		r.ok = r.skip(':') == colons && r.ok
		offset += r.digits(2, 59) * unit
	}
	r.ok = r.ok && r.s == ""
	return sign * offset, time.UTC
}

func isDigit(c byte) bool { return c-'0' < 10 }

func countDigits(s string) int {
	n := 0
	for n < len(s) && isDigit(s[n]) {
		n++
	}
	return n
}
