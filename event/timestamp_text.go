package event

import (
	"strconv"
	"time"
	"unsafe"
)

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
	second := uint32((t.Unix()%secondsPerDay + secondsPerDay) % secondsPerDay)
	return appendStamp(dst, uint32(year), uint32(month), uint32(day), second, uint32(t.Nanosecond()))
}

const secondsPerDay = 24 * 60 * 60

// appendTime is AppendTime for a timestamp value. From 1970 on it needs no time.Time.
func (v Value) appendTime(dst []byte) []byte {
	if v.p != unsafe.Pointer(&scalarTags[KindTime]) || int64(v.n) < 0 {
		t, _ := v.Time()
		return AppendTime(dst, t)
	}
	seconds := v.n / 1e9
	year, month, day := dateOf(uint32(seconds / secondsPerDay))
	return appendStamp(dst, year, month, day, uint32(seconds%secondsPerDay), uint32(v.n%1e9))
}

// The two functions below count years from March, so that a leap day is the last of its year.
const (
	daysBefore1970 = 719468 // since 1 March of the year 0
	daysIn400Years = 146097
	daysIn4Years   = 1461
	daysIn5Months  = 153 // from March on, the lengths of months repeat in fives
)

// dateOf returns the date that is so many days after 1 January 1970.
func dateOf(days uint32) (year, month, day uint32) {
	quarters := 4*(days+daysBefore1970) + 3
	century, inCentury := quarters/daysIn400Years, quarters%daysIn400Years|3
	year = 100*century + inCentury/daysIn4Years
	fifths := 5*(inCentury%daysIn4Years/4) + 2
	month, day = fifths/daysIn5Months+3, fifths%daysIn5Months/5+1
	if month > 12 {
		return year + 1, month - 12, day
	}
	return year, month, day
}

// daysOf undoes dateOf.
func daysOf(year, month, day uint32) uint32 {
	if month < 3 {
		year, month = year-1, month+12
	}
	return daysIn4Years*year/4 - year/100 + year/400 + (daysIn5Months*(month-3)+2)/5 + day - 1 - daysBefore1970
}

// digitPairs has the two digits of each number below 100.
const digitPairs = "00010203040506070809101112131415161718192021222324252627282930313233343536373839" +
	"40414243444546474849505152535455565758596061626364656667686970717273747576777879" +
	"8081828384858687888990919293949596979899"

func appendStamp(dst []byte, year, month, day, second, nanos uint32) []byte {
	start := len(dst)
	dst = append(dst, "0000-00-00T00:00:00.000000000Z"...)
	text := (*[30]byte)(dst[start:])
	put := func(at int, n uint32) { text[at], text[at+1] = digitPairs[2*n], digitPairs[2*n+1] }
	put(0, year/100)
	put(2, year%100)
	put(5, month)
	put(8, day)
	put(11, second/3600)
	put(14, second/60%60)
	put(17, second%60)
	for at := 20; ; at += 3 {
		group := nanos / 1e6
		text[at] = '0' + byte(group/100)
		put(at+1, group%100)
		nanos = nanos % 1e6 * 1000
		if nanos == 0 {
			text[at+3] = 'Z'
			return dst[:start+at+4]
		}
	}
}
