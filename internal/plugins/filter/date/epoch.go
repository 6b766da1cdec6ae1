package date

import (
	"bytes"
	"math"
	"strconv"
	"strings"

	"github.com/sluice/sluice/event"
)

// Logstash refuses more seconds than this, and configs rely on it to try UNIX before UNIX_MS.
const maxSeconds = math.MaxInt32

const minSeconds = math.MinInt64/1000 + 1

func unixSeconds(v event.Value) (ms int64, ok bool) {
	switch v.Kind() {
	case event.KindInt:
		seconds, _ := v.Int()
		return toMillis(seconds)
	case event.KindFloat:
		f := v.Float()
		return int64(f * 1000), f > minSeconds && f < maxSeconds+1
	case event.KindDecimal:
		ms, ok = truncate(v, 3)
		return ms, ok && ms/1000 <= maxSeconds
	}
	text, _ := v.Str()
	whole, fraction, hasPoint := strings.Cut(text, ".")
	seconds, ok := parseInt(whole)
	ms, inRange := toMillis(seconds)
	if !ok || !hasPoint {
		return ms, ok && inRange
	}
	// As in Logstash, only three characters are looked at, and they add to a negative time too.
	fraction = fraction[:min(len(fraction), 3)]
	part, ok := parseInt(fraction)
	return ms + part*[...]int64{0, 100, 10, 1}[len(fraction)], ok && inRange
}

func toMillis(seconds int64) (ms int64, ok bool) {
	return seconds * 1000, seconds >= minSeconds && seconds <= maxSeconds
}

func unixMillis(v event.Value) (ms int64, ok bool) {
	switch v.Kind() {
	case event.KindInt:
		return v.Int()
	case event.KindFloat:
		return int64(v.Float()), math.Abs(v.Float()) < math.MaxInt64
	case event.KindDecimal:
		ms, ok = truncate(v, 0)
		return ms, ok && ms <= maxSeconds*1000
	}
	text, _ := v.Str()
	return parseInt(text)
}

// tai64n reads 16 hex digits of seconds and 8 of nanoseconds. Like Logstash, it takes
// TAI to be ten seconds ahead of UTC in every year, which is how daemontools writes it.
func tai64n(v event.Value) (ms int64, ok bool) {
	text, _ := v.Str()
	if text = strings.TrimPrefix(text, "@"); len(text) < 24 {
		return 0, false
	}
	label, err := strconv.ParseUint(text[:16], 16, 63)
	if err != nil {
		return 0, false
	}
	nanos, err := strconv.ParseUint(text[16:24], 16, 31)
	seconds := int64(label&(1<<62-1)) - 10
	return seconds*1000 + int64(nanos/1e6), err == nil && seconds < -minSeconds-3
}

// truncate returns a decimal times 10^places, exactly, without what remains after the point.
func truncate(decimal event.Value, places int) (int64, bool) {
	switch size := math.Abs(decimal.Float()); {
	case size > 1e15:
		return 0, false
	case size < 1e-4:
		return 0, true
	}
	var scratch [48]byte
	text, negative := bytes.CutPrefix(decimal.AppendJSON(scratch[:0]), []byte("-"))
	text, power, _ := bytes.Cut(text, []byte("E"))
	exponent, _ := parseInt(string(power))
	whole, fraction, _ := bytes.Cut(text, []byte("."))
	var n int64
	for i := range len(whole) + int(exponent) + places {
		if n *= 10; i < len(whole) {
			n += int64(whole[i] - '0')
		} else if i-len(whole) < len(fraction) {
			n += int64(fraction[i-len(whole)] - '0')
		}
	}
	if negative {
		n = -n
	}
	return n, true
}

// parseInt is strconv.ParseInt without the allocation of an error for most text that is no number.
func parseInt(s string) (int64, bool) {
	digits := strings.TrimLeft(s, "+-")
	if digits == "" || strings.ContainsFunc(digits, func(r rune) bool { return r < '0' || r > '9' }) {
		return 0, false
	}
	n, err := strconv.ParseInt(s, 10, 64)
	return n, err == nil
}
