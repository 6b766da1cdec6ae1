package event

import (
	"strconv"
	"strings"
	"time"
)

// Now returns the current time, to the microsecond as in Logstash.
func Now() Value { return Time(time.Now().Truncate(time.Microsecond)) }

// AsTime returns v if it is a timestamp, or the instant that its ISO 8601 text names.
func AsTime(v Value) (Value, bool) {
	if s, ok := v.Str(); ok {
		t, ok := ParseTime(s)
		return Time(t), ok
	}
	return v, v.Kind() == KindTime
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
			if r.s = rest; rest == "" {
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

// AppendTime appends t in UTC with 3, 6 or 9 fraction digits, as Logstash writes a timestamp.
func AppendTime(dst []byte, t time.Time) []byte {
	t = t.UTC()
	year, month, day := t.Date()
	if year < 0 {
		dst, year = append(dst, '-'), -year
	} else if year > 9999 {
		dst = append(dst, '+')
	}
	if year > 9999 {
		dst, year = strconv.AppendInt(dst, int64(year/10000), 10), year%10000
	}
	const secondsPerDay = 24 * 60 * 60
	second, nanos := uint32((t.Unix()%secondsPerDay+secondsPerDay)%secondsPerDay), uint32(t.Nanosecond())
	start := len(dst)
	dst = append(dst, "0000-00-00T00:00:00.000000000"...)
	text := (*[29]byte)(dst[start:])
	put := func(at int, n uint32) { text[at], text[at+1] = '0'+byte(n/10), '0'+byte(n%10) }
	put(0, uint32(year)/100)
	put(2, uint32(year)%100)
	put(5, uint32(month))
	put(8, uint32(day))
	put(11, second/3600)
	put(14, second/60%60)
	put(17, second%60)
	for at := 20; ; at += 3 {
		group := nanos / 1e6
		text[at] = '0' + byte(group/100)
		put(at+1, group%100)
		if nanos = nanos % 1e6 * 1000; nanos == 0 {
			return append(dst[:start+at+3], 'Z')
		}
	}
}

func isDigit(c byte) bool { return c-'0' < 10 }

func countDigits(s string) int {
	n := 0
	for n < len(s) && isDigit(s[n]) {
		n++
	}
	return n
}
