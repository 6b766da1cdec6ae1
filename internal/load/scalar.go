package load

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/sluice/sluice/plugin"
)

// ParseSize reads a number of bytes. Every unit is a power of 1024: b, kb, mb, gb, tb, and
// the same spelled k or kib, in any case.
func ParseSize(text string) (plugin.Size, error) {
	number, unit := cutNumber(strings.ToLower(text))
	unit = strings.TrimSuffix(strings.TrimSuffix(unit, "b"), "i")
	n, err := strconv.ParseFloat(number, 64)
	if at := strings.Index("kmgtp", unit); len(unit) == 1 && at >= 0 {
		n, unit = math.Ldexp(n, 10*(at+1)), ""
	}
	if err != nil || unit != "" || n < 0 || n >= math.MaxInt64 {
		return 0, errors.New("a size such as 512kb or 4gb")
	}
	return plugin.Size(n), nil
}

// ParseDuration reads a time such as "250ms", "1.5 hours", "2d" or "1m30s". A bare number counts
// in the given unit.
func ParseDuration(text string, bare time.Duration) (time.Duration, error) {
	if d, err := time.ParseDuration(text); err == nil {
		return d, nil
	}
	number, name := cutNumber(strings.ToLower(text))
	unit := bare
	switch name {
	case "":
	case "ns", "nanos":
		unit = time.Nanosecond
	case "us", "usec", "usecs", "micros":
		unit = time.Microsecond
	case "ms", "msec", "msecs", "millis":
		unit = time.Millisecond
	case "s", "sec", "secs", "second", "seconds":
		unit = time.Second
	case "m", "min", "mins", "minute", "minutes":
		unit = time.Minute
	case "h", "hour", "hours":
		unit = time.Hour
	case "d", "day", "days":
		unit = 24 * time.Hour
	case "w", "week", "weeks":
		unit = 7 * 24 * time.Hour
	default:
		unit = 0
	}
	n, err := strconv.ParseFloat(number, 64)
	if n *= float64(unit); err != nil || unit == 0 || math.Abs(n) >= math.MaxInt64 {
		return 0, errors.New("a time such as 500ms, 30s or 5m")
	}
	return time.Duration(n), nil
}

func cutNumber(text string) (number, unit string) {
	text = strings.TrimSpace(text)
	unit = strings.TrimLeft(text, "-0123456789.")
	return text[:len(text)-len(unit)], strings.TrimSpace(unit)
}
