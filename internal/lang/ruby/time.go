package ruby

import (
	"math"
	"math/big"
	"strings"
	"time"

	"github.com/sluice/sluice/event"
)

// Time is a Time.
type Time struct {
	header
	time.Time
	utc bool // it is in UTC, and not merely in a zone with no offset
}

// Timestamp is a LogStash::Timestamp.
type Timestamp struct{ time.Time }

func (*Time) kind() kind      { return kindTime }
func (*Timestamp) kind() kind { return kindTimestamp }

// time is in the local zone, as in Logstash. Where that is UTC, it is written with a Z.
func (t *Timestamp) time() *Time {
	name, offset := t.Local().Zone()
	if name == "UTC" && offset == 0 {
		return &Time{Time: t.UTC(), utc: true}
	}
	return &Time{Time: t.Local()}
}

func (t *Time) with(instant time.Time) *Time { return &Time{Time: instant, utc: t.utc} }

func exactSeconds(t time.Time) *big.Rat {
	return new(big.Rat).Add(big.NewRat(t.Unix(), 1), big.NewRat(int64(t.Nanosecond()), 1e9))
}

// addSeconds drops what is less than a nanosecond.
func addSeconds(t time.Time, seconds *big.Rat) time.Time {
	nanos := floorRat(new(big.Rat).Mul(seconds, big.NewRat(1e9, 1)))
	whole, fraction := nanos.DivMod(nanos, big.NewInt(1e9), new(big.Int))
	if whole.BitLen() > 54 {
		raise("RangeError", "the time is out of range")
	}
	return shifted(t, whole.Int64(), fraction.Int64())
}

func shifted(t time.Time, seconds, nanos int64) time.Time {
	if max(seconds, -seconds, t.Unix(), -t.Unix()) > 1<<54 {
		raise("RangeError", "the time is out of range")
	}
	return time.Unix(t.Unix()+seconds, int64(t.Nanosecond())+nanos).In(t.Location())
}

// plus and minus lose the same last digits of a Float as JRuby does.
func (t *Time) plus(seconds Value) *Time {
	switch n := seconds.(type) {
	case Int:
		return t.with(shifted(t.Time, int64(n), 0))
	case Float:
		if millis, fraction := math.Modf(float64(n) * 1e3); math.Abs(millis) < 1<<54 {
			return t.with(shifted(t.Time, int64(millis)/1e3, int64(millis)%1e3*1e6+int64(fraction*1e6)))
		}
	}
	return t.with(addSeconds(t.Time, toRat(seconds)))
}

func (t *Time) minus(v Value) Value {
	switch n := v.(type) {
	case *Time:
		return Float(fromMillis(t.UnixMilli()-n.UnixMilli(), t.Nanosecond()%1e6-n.Nanosecond()%1e6))
	case Int:
		return t.plus(-n)
	case Float:
		if math.Abs(float64(n)) < 1<<33 {
			return t.with(shifted(t.Time, 0, -int64(n*1e9)))
		}
	}
	return t.with(addSeconds(t.Time, new(big.Rat).Neg(toRat(v))))
}

// fromMillis returns seconds from the two parts in which JRuby keeps a time.
func fromMillis(millis int64, nanos int) float64 { return float64(millis)/1e3 + float64(nanos)/1e9 }

// inZone returns the instant in the zone that an argument names, or in the local one for nil.
func inZone(t time.Time, zone Value) *Time {
	if zone == nil {
		return &Time{Time: t.Local()}
	}
	var offset int
	switch s, isText := zone.(*String); {
	case !isText:
		offset = toInt(zone)
	case isAmong(s.text, "UTC Z -00:00"):
		return &Time{Time: t.UTC(), utc: true}
	default:
		var ok bool
		offset, ok = numericOffset(s.text)
		if !ok || len(s.text) < len("+00") {
			raise("ArgumentError", `"+HH:MM", "-HH:MM", "UTC" or "A".."I","K".."Z" expected for utc_offset: %s`, s.text)
		}
	}
	if max(offset, -offset) >= 24*3600 {
		raise("ArgumentError", "argument out of range")
	}
	return &Time{Time: t.In(time.FixedZone("", offset))}
}

func timeAt(c call) *Time {
	if t, ok := c.args[0].(*Time); ok {
		return t.with(t.Time)
	}
	epoch := time.Unix(0, 0)
	if n, ok := c.args[0].(Int); ok && len(c.args) == 1 {
		return &Time{Time: shifted(epoch, int64(n), 0)}
	}
	seconds := toRat(c.args[0])
	if len(c.args) > 1 {
		parts := map[Value]int64{nil: 1e6, Symbol("millisecond"): 1e3, Symbol("usec"): 1e6, Symbol("microsecond"): 1e6,
			Symbol("nsec"): 1e9, Symbol("nanosecond"): 1e9}[c.arg(2)]
		if parts == 0 {
			raise("ArgumentError", "unexpected unit: %s", c.toText(c.arg(2)))
		}
		seconds = ratArithmetic('+', seconds, ratArithmetic('/', toRat(c.args[1]), big.NewRat(parts, 1)))
	}
	return &Time{Time: addSeconds(epoch, seconds)}
}

// civilTime is Time.utc and its like. The arguments may be numbers or their texts.
func civilTime(c call, zone *time.Location) time.Time {
	parts, most := [6]int{0, 1, 1}, [6]int{999_999_999, 12, 31, 24, 59, 60}
	for i := range min(len(c.args), 6) {
		switch v := c.args[i].(type) {
		case nil:
			if i == 0 {
				toInt(nil)
			}
		case *String:
			parts[i] = monthNamed(v.text)
			if i != 1 || parts[i] == 0 {
				parts[i] = toInt(strictInteger(call{Machine: c.Machine, args: []Value{v, Int(10)}}))
			}
		default:
			parts[i] = toInt(v)
		}
		if parts[i] > most[i] || i > 0 && parts[i] < 0 || (i == 1 || i == 2) && parts[i] == 0 {
			raise("ArgumentError", "argument out of range")
		}
	}
	t := time.Date(parts[0], time.Month(parts[1]), parts[2], parts[3], parts[4], parts[5], 0, zone)
	if kindOf(c.arg(5)) > kindInteger && isNumber(c.arg(5)) {
		t = addSeconds(t, ratArithmetic('%', toRat(c.args[5]), big.NewRat(1, 1)))
	}
	if c.arg(6) != nil {
		t = t.Add(time.Duration(toFloat(c.args[6]) * 1000))
	}
	return t
}

func now() time.Time { return time.Now().Truncate(time.Microsecond) }

func newTime(c call) Value {
	if len(c.args) == 0 {
		return &Time{Time: now()}
	}
	zone := inZone(time.Time{}, c.arg(6))
	c.args = c.args[:min(len(c.args), 6)]
	return zone.with(civilTime(c, zone.Location()))
}

// defineCalendar defines what a Time and a Date have in common.
func defineCalendar[T Value](d definer[T], instant func(T) time.Time) {
	for names, part := range map[string]func(time.Time) int{"year": time.Time.Year, "day mday": time.Time.Day, "yday": time.Time.YearDay,
		"month mon": func(t time.Time) int { return int(t.Month()) }, "wday": func(t time.Time) int { return int(t.Weekday()) }} {
		d.get(names, func(_ call, self T) Value { return Int(part(instant(self))) })
	}
	for day := range time.Weekday(7) {
		d.get(strings.ToLower(day.String())+"?", func(_ call, self T) Value { return Bool(instant(self).Weekday() == day) })
	}
	d.def("<=>", 1, 1, orderedBy(func(a, b T) int { return instant(a).Compare(instant(b)) }))
	d.get("to_date", func(_ call, self T) Value { return dateOf(instant(self)) })
	d.get("to_datetime", func(_ call, self T) Value { return &Date{fixedZone(instant(self)), true} })
	d.get("httpdate", func(c call, self T) Value { return c.made(instant(self).UTC().Format("Mon, 02 Jan 2006 15:04:05 GMT")) })
	d.get("ctime asctime", func(c call, self T) Value { return c.strftime("%c", instant(self), "") })
}

func defineClock[T Value](d definer[T], instant func(T) time.Time) {
	for names, part := range map[string]func(time.Time) int{"hour": time.Time.Hour, "min": time.Time.Minute, "sec": time.Time.Second} {
		d.get(names, func(_ call, self T) Value { return Int(part(instant(self))) })
	}
}

func (t *Time) zoneName() string {
	name, _ := t.Zone()
	return name
}

// suffix is the zone as to_s writes it.
func (t *Time) suffix() string {
	if t.utc {
		return " UTC"
	}
	return t.Format(" -0700")
}

func defineTime() {
	d := classFor[*Time](kindTime, "Time", lib.comparable)
	d.static("now", 0, 0, newTime)
	d.static("new", 0, 7, newTime)
	d.static("at", 1, 3, func(c call) Value { return timeAt(c) })
	d.static("utc gm", 1, 7, func(c call) Value { return &Time{Time: civilTime(c, time.UTC), utc: true} })
	d.static("local mktime", 1, 7, func(c call) Value { return &Time{Time: civilTime(c, time.Local)} })
	defineTimeParsers(d)
	instant := func(t *Time) time.Time { return t.Time }
	defineCalendar(d, instant)
	defineClock(d, instant)
	d.get("to_time", itself)
	d.get("to_i tv_sec", func(_ call, t *Time) Value { return Int(t.Unix()) })
	d.get("to_f", func(_ call, t *Time) Value { return Float(fromMillis(t.UnixMilli(), t.Nanosecond()%1e6)) })
	d.get("to_r", func(_ call, t *Time) Value { return &Rational{exactSeconds(t.Time)} })
	d.get("usec tv_usec", func(_ call, t *Time) Value { return Int(t.Nanosecond() / 1000) })
	d.get("nsec tv_nsec", func(_ call, t *Time) Value { return Int(t.Nanosecond()) })
	d.get("subsec", func(_ call, t *Time) Value {
		if t.Nanosecond() == 0 {
			return Int(0)
		}
		return &Rational{big.NewRat(int64(t.Nanosecond()), 1e9)}
	})
	d.def("+", 1, 1, func(c call, t *Time) Value { return t.plus(c.args[0]) })
	d.def("-", 1, 1, func(c call, t *Time) Value { return t.minus(c.args[0]) })
	for name, how := range map[string]rounding{"round": halfUp, "floor": toFloor, "ceil": toCeiling} {
		d.def(name, 0, 1, func(c call, t *Time) Value {
			return t.with(addSeconds(time.Unix(0, 0).In(t.Location()), roundRat(exactSeconds(t.Time), toSize(Int(c.levels(0))), how)))
		})
	}
	d.get("to_a", func(c call, t *Time) Value {
		parts := c.symbols(strings.Fields("sec min hour day month year wday yday isdst zone"))
		return c.mapped(parts.items, func(name Value) Value { return c.send(t, toName(name)) })
	})
	defineTimeZones(d)
	d.def("strftime", 1, 1, func(c call, t *Time) Value { return c.strftime(toString(c.args[0]), t.Time, t.zoneName()) })
	d.get("to_s", func(c call, t *Time) Value { return c.made(t.Format(time.DateTime) + t.suffix()) })
	d.get("inspect", func(c call, t *Time) Value { return c.made(t.Format(time.DateTime+".999999999") + t.suffix()) })
	d.def("iso8601 xmlschema", 0, 1, func(c call, t *Time) Value {
		if t.utc {
			return c.iso8601(t.Time, "Z")
		}
		return c.iso8601(t.Time, "%:z")
	})
	d.get("rfc2822 rfc822", func(c call, t *Time) Value {
		return c.made(t.Format("Mon, 02 Jan 2006 15:04:05") + strings.Replace(t.suffix(), "UTC", "-0000", 1))
	})
	process := module("Process")
	process.constants["CLOCK_REALTIME"], process.constants["CLOCK_MONOTONIC"] = Int(0), Int(1)
	process.static("clock_gettime", 1, 2, clockTime)
}

func clockTime(c call) Value {
	nanos := time.Now().UnixNano()
	if c.args[0] == Int(1) {
		nanos = int64(time.Since(lib.loaded))
	}
	unit, isFloat := "second", true
	if c.arg(1) != nil {
		unit, isFloat = strings.CutPrefix(toName(c.args[1]), "float_")
	}
	size := map[string]int64{"second": 1e9, "millisecond": 1e6, "microsecond": 1e3, "nanosecond": 1}[unit]
	switch {
	case size == 0:
		raise("ArgumentError", "unexpected unit: %s", unit)
	case isFloat:
		return Float(float64(nanos) / float64(size))
	}
	return Int(nanos / size)
}

func defineTimeZones(d definer[*Time]) {
	move := func(c call, t, to *Time) Value {
		if t.utc != to.utc || t.Location() != to.Location() {
			c.change(t)
			t.Time, t.utc = to.Time, to.utc
		}
		return t
	}
	d.get("utc gmtime", func(c call, t *Time) Value { return move(c, t, &Time{Time: t.UTC(), utc: true}) })
	local := func(c call, t *Time) *Time {
		if len(c.args) == 1 && c.args[0] == nil { // which CRuby would take for the local zone
			raise("TypeError", "can't convert nil into an exact number")
		}
		return inZone(t.Time, c.arg(0))
	}
	d.def("localtime", 0, 1, func(c call, t *Time) Value { return move(c, t, local(c, t)) })
	d.get("getutc getgm", func(_ call, t *Time) Value { return &Time{Time: t.UTC(), utc: true} })
	d.def("getlocal", 0, 1, func(c call, t *Time) Value { return inZone(t.Time, c.arg(0)) })
	d.get("utc? gmt?", func(_ call, t *Time) Value { return Bool(t.utc) })
	d.get("dst? isdst", func(_ call, t *Time) Value { return Bool(t.IsDST()) })
	d.get("utc_offset gmt_offset gmtoff", func(_ call, t *Time) Value {
		_, offset := t.Zone()
		return Int(offset)
	})
	d.get("zone", func(c call, t *Time) Value {
		if t.zoneName() == "" {
			return nil
		}
		return c.str(t.zoneName())
	})
}

func newTimestamp(v Value) Value {
	switch v := v.(type) {
	case nil:
		return &Timestamp{now()}
	case *Time:
		return &Timestamp{v.Time}
	case *String:
		t, ok := event.ParseTime(v.text)
		if !ok {
			raise("LogStash::TimestampParserError", "invalid timestamp string format %s", v.text)
		}
		return &Timestamp{t}
	}
	return raise("TypeError", "wrong argument type %s (expected Time)", classOf(v).name)
}

func defineTimestamp() {
	d := classFor[*Timestamp](kindTimestamp, "LogStash::Timestamp", lib.comparable)
	d.static("new", 0, 1, func(c call) Value { return newTimestamp(c.arg(0)) })
	d.static("now", 0, 0, func(call) Value { return newTimestamp(nil) })
	d.static("at", 1, 2, func(c call) Value { return newTimestamp(timeAt(c)) })
	d.static("parse_iso8601", 1, 1, func(c call) Value { return newTimestamp(as[*String](c.args[0])) })
	d.static("coerce", 1, 1, func(c call) Value {
		switch v := c.args[0].(type) {
		case *Timestamp:
			return v
		case *Time, *String:
			return newTimestamp(v)
		}
		return nil
	})
	d.get("utc gmtime", itself)
	d.get("time", func(_ call, t *Timestamp) Value { return t.time() })
	d.get("to_i", func(_ call, t *Timestamp) Value { return Int(t.Unix()) })
	d.get("to_f", func(_ call, t *Timestamp) Value { return Float(float64(t.Unix()) + float64(t.Nanosecond())/1e9) })
	d.get("usec tv_usec", func(_ call, t *Timestamp) Value { return Int(t.Nanosecond() / 1000) })
	d.get("nsec tv_nsec", func(_ call, t *Timestamp) Value { return Int(t.Nanosecond()) })
	d.get("year", func(_ call, t *Timestamp) Value { return Int(t.UTC().Year()) })
	d.get("to_s inspect to_iso8601", func(c call, t *Timestamp) Value { return c.str(c.text(event.AppendTime(c.buffer(), t.Time))) })
	d.def("<=>", 1, 1, orderedBy(func(a, b *Timestamp) int { return a.Compare(b.Time) }))
	d.def("+", 1, 1, func(c call, t *Timestamp) Value { return t.time().plus(c.args[0]) })
	d.def("-", 1, 1, func(c call, t *Timestamp) Value {
		if other, ok := c.args[0].(*Timestamp); ok {
			return t.time().minus(other.time())
		}
		return t.time().minus(c.args[0])
	})
}
