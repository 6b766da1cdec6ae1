package parser

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/sluice/sluice/event"
)

// clock reads times by a strptime format, to which Fluent Bit adds %L for a fraction of a second.
type clock struct {
	format string
	// zone is that of a time which names none.
	zone *time.Location
	// strict is false if a time counts of which only the start fits the format.
	strict bool
}

const directives = "%AaBbhCedkHlIjMmpSsUWwugGVYyZzntL"

func (p *Parser) setClock(d definition) error {
	format := strings.NewReplacer("%%", "%%", "%E", "%", "%O", "%").Replace(d.text("time_format"))
	if format == "" {
		return nil
	}
	format = strings.NewReplacer("%%", "%%", "%c", "%a %b %e %H:%M:%S %Y", "%D", "%m/%d/%y", "%x", "%m/%d/%y", "%F", "%Y-%m-%d",
		"%R", "%H:%M", "%r", "%I:%M:%S %p", "%T", "%H:%M:%S", "%X", "%H:%M:%S").Replace(format)
	for i := 0; i < len(format); i++ {
		if format[i] != '%' {
			continue
		}
		i++
		if i == len(format) || !strings.Contains(directives, format[i:i+1]) {
			return fmt.Errorf("its time_format has %q, which is no directive of strptime; a fraction of a second is %%L", format[i-1:min(i+1, len(format))])
		}
	}
	zone, err := zoneOf(d)
	if strings.Contains(format, "%SZ") || strings.Contains(format, "%S.%LZ") {
		zone = time.UTC
	}
	p.clock = &clock{format, zone, d.flag("time_strict", true)}
	return err
}

func zoneOf(d definition) (*time.Location, error) {
	name, offset, local := d.text("time_zone"), d.text("time_offset"), d.flag("time_system_timezone", false)
	switch {
	case name != "" && (offset != "" || local):
		return nil, errors.New("time_zone excludes time_offset and time_system_timezone")
	case local:
		return time.Local, nil
	case offset == "":
		return time.LoadLocation(name)
	}
	r := reading{rest: offset}
	if !r.offset() || r.rest != "" {
		return nil, fmt.Errorf("its time_offset, %q, is not one such as -0500", offset)
	}
	return time.FixedZone("", r.east), nil
}

// reading is a time that is being read from rest.
type reading struct {
	rest                                         string
	year, month, day, hour, minute, second, nano int
	century, dayOfYear                           int
	// half is 1 for AM and 2 for PM.
	half int
	// east is the zone's offset in seconds, and epoch a whole Unix time.
	east, epoch      int
	hasZone, isEpoch bool
}

// read returns the time that text starts with, or null.
func (c *clock) read(text string) event.Value {
	r := reading{rest: text}
	if !r.follow(c.format) && (c.strict || r.day == 0 && !r.isEpoch) {
		return event.Null()
	}
	if r.isEpoch {
		return event.Unix(int64(r.epoch), int64(r.nano))
	}
	r.complete(c.zone)
	zone := c.zone
	if r.hasZone {
		zone = time.UTC
	}
	return event.Time(time.Date(r.year, time.Month(r.month), r.day, r.hour, r.minute, r.second-r.east, r.nano, zone))
}

// complete fills in what the text left out. With no year, the date defaults to today's.
func (r *reading) complete(zone *time.Location) {
	if r.half > 0 {
		r.hour = r.hour%12 + 12*(r.half-1)
	}
	if r.century > 0 {
		r.year = r.century*100 + r.year%100
	}
	if r.dayOfYear > 0 && r.day == 0 {
		r.month, r.day = 1, r.dayOfYear
	}
	month, day := time.January, 1
	if r.year == 0 {
		r.year, month, day = time.Now().In(zone).Date()
	}
	if r.month == 0 {
		r.month = int(month)
	}
	if r.day == 0 {
		r.day = day
	}
}

func (r *reading) follow(format string) bool {
	for i := 0; i < len(format); i++ {
		c := format[i]
		switch {
		case c == '%' && format[i+1] != '%':
			i++
			if !r.directive(format[i]) {
				return false
			}
		case c == ' ' || c == '\t':
			r.skipBlanks()
		case r.rest == "" || r.rest[0] != c:
			return false
		case c == '%':
			i++
			fallthrough
		default:
			r.rest = r.rest[1:]
		}
	}
	return true
}

func (r *reading) skipBlanks() { r.rest = strings.TrimLeft(r.rest, " \t\n") }

var (
	monthNames = [...]string{"January", "February", "March", "April", "May", "June", "July", "August", "September", "October", "November", "December"}
	dayNames   = [...]string{"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"}
)

func (r *reading) directive(letter byte) bool {
	var unused int
	switch letter {
	case 'Y':
		return r.number(&r.year, 4, 0, 9999)
	case 'y':
		ok := r.number(&r.year, 2, 0, 99)
		r.year = 1969 + (r.year+31)%100
		return ok
	case 'C':
		return r.number(&r.century, 2, 0, 99)
	case 'm':
		return r.number(&r.month, 2, 1, 12)
	case 'd', 'e':
		r.skipBlanks()
		return r.number(&r.day, 2, 1, 31)
	case 'j':
		return r.number(&r.dayOfYear, 3, 1, 366)
	case 'H', 'k', 'I', 'l':
		return r.number(&r.hour, 2, 0, 23)
	case 'M':
		return r.number(&r.minute, 2, 0, 59)
	case 'S':
		return r.number(&r.second, 2, 0, 61)
	case 'L':
		return r.fraction()
	case 's':
		const latest = 253402300799 // the end of the year 9999
		r.isEpoch = r.number(&r.epoch, 18, 0, latest)
		return r.isEpoch
	case 'b', 'B', 'h':
		return r.name(&r.month, monthNames[:])
	case 'a', 'A':
		return r.name(&unused, dayNames[:])
	case 'p':
		return r.name(&r.half, []string{"AM", "PM"})
	case 'z', 'Z':
		r.skipBlanks()
		r.hasZone = r.offset()
		return r.hasZone
	case 'n', 't':
		r.skipBlanks()
		return true
	case 'G':
		return r.number(&unused, 4, 0, 9999)
	}
	return r.number(&unused, 2, 0, 99) // a week, or the day in one
}

func (r *reading) number(into *int, digits int, least, most int64) bool {
	var n int64
	i := 0
	for ; i < min(digits, len(r.rest)) && isDigit(r.rest[i]); i++ {
		n = n*10 + int64(r.rest[i]-'0')
	}
	if i == 0 || n < least || n > most {
		return false
	}
	*into, r.rest = int(n), r.rest[i:]
	return true
}

func (r *reading) fraction() bool {
	before := len(r.rest)
	if !r.number(&r.nano, 9, 0, 999_999_999) {
		return false
	}
	for range 9 - (before - len(r.rest)) {
		r.nano *= 10
	}
	r.rest = strings.TrimLeft(r.rest, "0123456789")
	return true
}

// name reads one of the names, or its first three letters, as its number from 1.
func (r *reading) name(into *int, names []string) bool {
	for i, name := range names {
		if r.word(name[:min(3, len(name))]) {
			r.word(name[min(3, len(name)):])
			*into = i + 1
			return true
		}
	}
	return false
}

func (r *reading) word(word string) bool {
	found := len(r.rest) >= len(word) && strings.EqualFold(r.rest[:len(word)], word)
	if found {
		r.rest = r.rest[len(word):]
	}
	return found
}
