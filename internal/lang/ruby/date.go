package ruby

import (
	"fmt"
	"math/big"
	"strings"
	"time"
)

// Date is a Date, which is a midnight in UTC, or a DateTime, which has a fixed offset.
type Date struct {
	time.Time
	hasClock bool
}

func (d *Date) kind() kind {
	if d.hasClock {
		return kindDateTime
	}
	return kindDate
}

const (
	secondsPerDay = 24 * 60 * 60
	epochJulian   = 2440588 // the Julian day of 1 January 1970
)

func dateOf(t time.Time) *Date {
	return &Date{Time: time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC)}
}

func fixedZone(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.In(time.FixedZone("", offset))
}

func daysIn(year, month int) int {
	return time.Date(year, time.Month(month+1), 0, 0, 0, 0, 0, time.UTC).Day()
}

func (d *Date) plus(days Value, sign int64) *Date {
	if !isNumber(days) {
		raise("TypeError", "expected numeric")
	}
	seconds := roundRat(ratArithmetic('*', toRat(days), big.NewRat(sign*secondsPerDay, 1)), 9, halfUp)
	if d.hasClock {
		return &Date{addSeconds(d.Time, seconds), true}
	}
	return dateOf(addSeconds(d.Time, seconds))
}

func (d *Date) plusMonths(n int) *Date {
	first := d.AddDate(0, n, 1-d.Day())
	return &Date{first.AddDate(0, 0, min(d.Day(), daysIn(first.Year(), int(first.Month())))-1), d.hasClock}
}

func (d *Date) julian() int { return int(dateOf(d.Time).Unix()/secondsPerDay) + epochJulian }

// dayOffset reads the offset of a DateTime, which is a text or a part of a day.
func dayOffset(v Value) *time.Location {
	offset := 0
	if s, ok := v.(*String); ok {
		offset, _ = (&parsedTime{zone: s.text}).offset(dateZones)
	} else if v != nil {
		offset = toInt(round(Float(toFloat(v)*secondsPerDay), nil, halfUp))
	}
	return time.FixedZone("", offset)
}

// date is what the parsers of Date and DateTime make of the parts. p may be nil.
func (p *parsedTime) date(c call, hasClock bool) Value {
	if p == nil || p.isEmpty() || !hasClock && !p.has[monthPart] && !p.has[dayPart] && !p.has[yearPart] && !p.has[yearDayPart] && !p.has[epochPart] {
		raise("Date::Error", "invalid date")
	}
	offset, _ := p.offset(dateZones)
	p.parts[secondPart] = min(p.parts[secondPart], 59)
	v := c.attempt("ArgumentError", func() Value { return &Date{p.civil(c, time.FixedZone("", offset)), true} })
	if v == nil || p.parts[dayPart] > daysIn(p.parts[yearPart], p.parts[monthPart]) {
		raise("Date::Error", "invalid date")
	}
	if hasClock {
		return v
	}
	return dateOf(v.(*Date).Time)
}

// civilParts reads the arguments of Date.new and DateTime.new, in which a negative month or day counts from the end.
func civilParts(c call) *parsedTime {
	p := new(parsedTime)
	for part, fallback := range []int{-4712, 1, 1, 0, 0, 0} {
		p.set(part, c.intArg(part, fallback))
	}
	if p.parts[monthPart] < 0 {
		p.parts[monthPart] += 13
	}
	if p.parts[dayPart] < 0 {
		p.parts[dayPart] += 1 + daysIn(p.parts[yearPart], p.parts[monthPart])
	}
	if len(c.args) > secondPart {
		p.set(nanoPart, toInt(c.arithmetic('*', c.arithmetic('%', c.args[secondPart], Int(1)), Int(1e9))))
	}
	p.zone = time.Unix(0, 0).In(dayOffset(c.arg(6))).Format("-07:00:00")
	return p
}

func defineDate() {
	d := classFor[*Date](kindDate, "Date", lib.comparable)
	clocked := classFor[*Date](kindDateTime, "DateTime")
	clocked.super = d.Class
	for hasClock, each := range map[bool]definer[*Date]{false: d, true: clocked} {
		format := map[bool]string{false: "%F", true: "%FT%T%:z"}[hasClock]
		each.static("new civil", 0, 7, func(c call) Value { return civilParts(c).date(c, hasClock) })
		each.static("parse iso8601 rfc3339 xmlschema rfc2822 httpdate", 1, 1, func(c call) Value {
			return c.guessTime(toString(c.args[0])).date(c, hasClock)
		})
		each.static("strptime", 1, 2, func(c call) Value {
			return strptime(c.scan(toString(c.args[0])), c.textArg(1, format)).date(c, hasClock)
		})
		each.def("strftime", 0, 1, func(c call, self *Date) Value {
			return c.strftime(c.textArg(0, format), self.Time, self.Format("-07:00"))
		})
		each.get("to_s", func(c call, self *Date) Value { return c.strftime(format, self.Time, "") })
	}
	d.static("today", 0, 0, func(call) Value { return dateOf(time.Now()) })
	d.static("valid_date? valid_civil?", 3, 3, func(c call) Value {
		return Bool(c.attempt("StandardError", func() Value { return civilParts(c).date(c, false) }) != nil)
	})
	d.static("leap?", 1, 1, func(c call) Value { return Bool(daysIn(toInt(c.args[0]), 2) == 29) })
	clocked.static("now", 0, 0, func(call) Value { return &Date{fixedZone(now()), true} })
	defineDateNames(d.Class)

	instant := func(d *Date) time.Time { return d.Time }
	defineCalendar(d, instant)
	defineDateArithmetic(d)
	for name, letter := range map[string]byte{"cweek": 'V', "cwyear": 'G', "cwday": 'u'} {
		d.get(name, func(_ call, self *Date) Value {
			n, _, _ := timeNumber(letter, self.Time)
			return Int(n)
		})
	}
	d.get("infinite?", func(call, *Date) Value { return Bool(false) })
	d.get("jd", func(_ call, self *Date) Value { return Int(self.julian()) })
	d.get("leap?", func(_ call, self *Date) Value { return Bool(daysIn(self.Year(), 2) == 29) })
	d.get("iso8601 xmlschema", func(c call, self *Date) Value { return c.send(self, "to_s") })
	d.def("rfc3339", 0, 1, func(c call, self *Date) Value { return c.iso8601(self.Time, "%:z") })
	d.get("rfc2822 rfc822", func(c call, self *Date) Value { return c.strftime("%a, %-d %b %Y %T %z", self.Time, "") })
	d.get("to_time", func(_ call, self *Date) Value {
		if self.hasClock {
			return &Time{Time: self.Time}
		}
		return &Time{Time: time.Date(self.Year(), self.Month(), self.Day(), 0, 0, 0, 0, time.Local)}
	})
	d.get("inspect", func(c call, self *Date) Value {
		_, offset := self.Zone()
		day := dateOf(self.UTC())
		return c.made(fmt.Sprintf("#<%s: %s ((%dj,%ds,%dn),%+ds,2299161j)>", classOf(self).name, c.toText(self),
			day.julian(), self.Unix()-day.Unix(), self.Nanosecond(), offset))
	})

	defineClock(clocked, instant)
	clocked.get("minute", func(_ call, self *Date) Value { return Int(self.Minute()) })
	clocked.get("second", func(_ call, self *Date) Value { return Int(self.Second()) })
	clocked.get("sec_fraction", func(_ call, self *Date) Value { return &Rational{big.NewRat(int64(self.Nanosecond()), 1e9)} })
	clocked.get("zone", func(c call, self *Date) Value { return c.str(self.Format("-07:00")) })
	clocked.get("offset", func(_ call, self *Date) Value {
		_, offset := self.Zone()
		return &Rational{big.NewRat(int64(offset), secondsPerDay)}
	})
	clocked.def("new_offset", 0, 1, func(c call, self *Date) Value { return &Date{self.In(dayOffset(c.arg(0))), true} })
	clocked.def("iso8601 xmlschema", 0, 1, func(c call, self *Date) Value { return c.iso8601(self.Time, "%:z") })
}

func defineDateNames(date *Class) {
	months, days := []string{""}, []string{}
	for i := range 12 {
		months = append(months, time.Month(i+1).String())
	}
	for day := range time.Weekday(7) {
		days = append(days, day.String())
	}
	for name, words := range map[string][]string{"MONTHNAMES": months, "ABBR_MONTHNAMES": months, "DAYNAMES": days, "ABBR_DAYNAMES": days} {
		a := &Array{header{frozen: true, shared: true}, make([]Value, len(words))}
		for i, word := range words {
			if word != "" && strings.HasPrefix(name, "ABBR") {
				word = word[:3]
			}
			if word != "" {
				a.items[i] = frozenString(word)
			}
		}
		date.constants[name] = a
	}
}

func defineDateArithmetic(d definer[*Date]) {
	d.def("+", 1, 1, func(c call, self *Date) Value { return self.plus(c.args[0], 1) })
	d.def("-", 1, 1, func(c call, self *Date) Value {
		if other, ok := c.args[0].(*Date); ok {
			return &Rational{ratArithmetic('/', ratArithmetic('-', exactSeconds(self.Time), exactSeconds(other.Time)), big.NewRat(secondsPerDay, 1))}
		}
		return self.plus(c.args[0], -1)
	})
	for names, sign := range map[string]int64{"next_day succ": 1, "prev_day": -1} {
		d.def(names, 0, 1, func(c call, self *Date) Value { return self.plus(Int(c.intArg(0, 1)), sign) })
	}
	for names, months := range map[string]int{">> next_month": 1, "<< prev_month": -1, "next_year": 12, "prev_year": -12} {
		d.def(names, 0, 1, func(c call, self *Date) Value { return self.plusMonths(months * c.intArg(0, 1)) })
	}
	for name, step := range map[string]int{"upto": 1, "downto": -1, "step": 1} {
		d.iter(name, 1, 2, func(c call, self *Date) Value {
			r, days := Range{last: as[*Date](c.args[0])}, c.intArg(1, step)
			for day := self; r.reaches(c.Machine, day, days); day = day.plus(Int(days), 1) {
				c.yield(c.block, day)
			}
			return self
		})
	}
}
