package ruby

import (
	"strconv"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/lang/regex"
)

// The parts of a date and a time, from the largest on.
const (
	yearPart = iota
	monthPart
	dayPart
	hourPart
	minutePart
	secondPart
	nanoPart
	yearDayPart
	epochPart // in seconds
	timeParts
)

// parsedTime is what a text has said of a time.
type parsedTime struct {
	parts [timeParts]int
	has   [timeParts]bool
	zone  string
}

func (p *parsedTime) set(part, n int) { p.parts[part], p.has[part] = n, true }

// read sets a part from its digits, if there are any.
func (p *parsedTime) read(part int, digits string) {
	if digits == "" {
		return
	}
	if part == nanoPart {
		digits = (digits + "00000000")[:9]
	}
	n, _ := strconv.ParseInt(digits, 10, 40) // out of range is the largest, which no date has
	p.set(part, int(n))
}

// fullYear gives a year of two digits its century, so that it is from 1969 to 2068.
func fullYear(year int) int { return 1969 + (year+31)%100 }

// monthNamed returns the month that a word starts with, or 0.
func monthNamed(word string) int {
	for month := time.January; month <= time.December && len(word) >= 3; month++ {
		if strings.EqualFold(word[:3], month.String()[:3]) {
			return int(month)
		}
	}
	return 0
}

// numericOffset reads +HH, +HHMM, +HH:MM or +HH:MM:SS as seconds.
func numericOffset(zone string) (int, bool) {
	if len(zone) < 2 || zone[0] != '+' && zone[0] != '-' {
		return 0, false
	}
	digits := strings.ReplaceAll(zone[1:], ":", "")
	if len(digits)%2 == 1 {
		digits = "0" + digits
	}
	n, err := strconv.ParseUint((digits + "0000")[:max(6, len(digits))], 10, 20)
	seconds := int(n/10000*3600 + n/100%100*60 + n%100)
	if zone[0] == '-' {
		seconds = -seconds
	}
	return seconds, err == nil && n/100%100 < 60 && digits != ""
}

// The zones that Time knows by name, and those that only Date and DateTime do, with their hours.
const (
	timeZones = "UTC +0 UT +0 GMT +0 Z +0 EST -5 EDT -4 CST -6 CDT -5 MST -7 MDT -6 PST -8 PDT -7 "
	dateZones = timeZones + `WET +0 BST +1 CET +1 MET +1 MEZ +1 WEST +1 WAT +1 CEST +2 MEST +2 MESZ +2 EET +2 SAST +2 CAT +2 EEST +3 MSK +3 EAT +3
		MSD +4 GST +4 PKT +5 IST +5:30 ICT +7 WIB +7 HKT +8 SGT +8 AWST +8 PHT +8 MYT +8 JST +9 KST +9 ACST +9:30 AEST +10 ACDT +10:30 AEDT +11
		NZST +12 NZDT +13 BRST -2 NDT -2:30 ADT -3 ART -3 BRT -3 NST -3:30 AST -4 CLT -4 AKDT -8 AKST -9 HST -10`
)

// offset returns the seconds of the zone, and whether it is a number or among the names.
func (p *parsedTime) offset(names string) (int, bool) {
	zone := strings.ToUpper(p.zone)
	if at := strings.IndexAny(zone, "+-"); at >= 0 {
		return numericOffset(zone[at:])
	}
	named := false
	for word := range strings.FieldsSeq(names) {
		if named {
			return numericOffset(word)
		}
		named = word == zone
	}
	return 0, false
}

// complete takes the parts above the largest that is given from the present, and makes the rest the least.
func (p *parsedTime) complete(present time.Time) {
	if p.has[yearDayPart] && !p.has[monthPart] {
		if !p.has[yearPart] {
			p.set(yearPart, present.Year())
		}
		day := time.Date(p.parts[yearPart], 1, p.parts[yearDayPart], 0, 0, 0, 0, time.UTC)
		if day.Year() != p.parts[yearPart] {
			raise("ArgumentError", "yday %d out of range", p.parts[yearDayPart])
		}
		p.set(monthPart, int(day.Month()))
		p.set(dayPart, day.Day())
	}
	current := [...]int{present.Year(), int(present.Month()), present.Day(), present.Hour(), present.Minute(), present.Second()}
	for part := 0; part < len(current) && !p.has[part]; part++ {
		p.set(part, current[part])
	}
	for _, part := range []int{monthPart, dayPart} {
		if !p.has[part] {
			p.set(part, 1)
		}
	}
}

func (p *parsedTime) isEmpty() bool { return p.has == [timeParts]bool{} }

func (p *parsedTime) civil(c call, zone *time.Location) time.Time {
	if p.has[epochPart] {
		return time.Unix(int64(p.parts[epochPart]), int64(p.parts[nanoPart])).In(zone)
	}
	p.complete(time.Now().In(zone))
	c.args = integers(p.parts[:nanoPart])
	return civilTime(c, zone).Add(time.Duration(p.parts[nanoPart]))
}

func integers(numbers []int) []Value {
	values := make([]Value, len(numbers))
	for i, n := range numbers {
		values[i] = Int(n)
	}
	return values
}

// time is what Time.parse and Time.strptime make of the parts.
func (p *parsedTime) time(c call) *Time {
	offset, known := p.offset(timeZones)
	switch {
	case !known:
		return &Time{Time: p.civil(c, time.Local)}
	case offset == 0 && (isAmong(strings.ToUpper(p.zone), "Z UTC UT") || p.zone[0] == '-'):
		return &Time{Time: p.civil(c, time.UTC), utc: true}
	}
	t := p.civil(c, time.FixedZone("", offset))
	if _, local := t.Local().Zone(); local == offset {
		t = t.Local()
	}
	return &Time{Time: t}
}

// guesser finds a date and a time in free text, in the order and with the guesses of Ruby's Date._parse.
type guesser struct {
	*Machine
	parsedTime
	text string
}

// cut takes the first match of a pattern out of the text, and returns its groups, or nil.
func (g *guesser) cut(pattern string) []string {
	re := g.regexp(pattern, regex.Options{IgnoreCase: true})
	if !g.search(re, g.text, 0) {
		return nil
	}
	matcher := g.matcher(re)
	groups := make([]string, re.NumGroups())
	for i := range groups {
		if start, end := matcher.Group(i + 1); start >= 0 {
			groups[i] = g.text[start:end]
		}
	}
	start, end := matcher.Group(0)
	g.text = g.text[:start] + " " + g.text[end:]
	return groups
}

func (m *Machine) guessTime(text string) *parsedTime {
	const longest = 128
	if len(text) > longest {
		raise("ArgumentError", "string length (%d) exceeds the limit %d", len(text), longest)
	}
	g := guesser{Machine: m, text: strings.Map(func(r rune) rune {
		if r < 0x80 && (r == '_' || !isWordByte(byte(r)) && !strings.ContainsRune("-+',./:@[]", r)) {
			return ' '
		}
		return r
	}, text)}
	g.cut(`\b(?:sun|mon|tue|wed|thu|fri|sat)[^-/\d\s]*`)
	g.clock()
	if !g.date() && !g.ordinalDate() {
		g.digits()
	}
	if rest := g.cut(`\A\s*(\d\d?)\s*\z`); rest != nil && g.has[hourPart] && !g.has[dayPart] {
		g.read(dayPart, rest[0])
	} else if rest != nil && g.has[dayPart] && !g.has[hourPart] {
		g.read(hourPart, rest[0])
	}
	return &g.parsedTime
}

func (g *guesser) clock() {
	found := g.cut(`(\d+)(?:\s*:\s*(\d+)(?:\s*:\s*(\d+)(?:[.,](\d*))?)?|(?=\s*[ap]m\b))(?:\s*([ap])(?:m\b|\.m\.))?` +
		`(?:\s*((?:gmt|utc?)?[-+]\d+(?::\d+){0,2}|[a-z]+\b))?`)
	if found == nil {
		return
	}
	for i, digits := range found[:4] {
		g.read(hourPart+i, digits)
	}
	g.setHalf(found[4])
	g.zone = found[5]
}

// setHalf applies the a of am, or the p of pm.
func (p *parsedTime) setHalf(letter string) {
	if letter != "" {
		p.parts[hourPart] = p.parts[hourPart]%12 + 12*strings.Count(strings.ToLower(letter), "p")
	}
}

func (g *guesser) date() bool {
	const month = `(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)`
	// Each form has the groups that are, at a first guess, its year, its month and its day.
	for _, form := range [...]struct {
		pattern          string
		year, month, day int
	}{
		{`(\d+)[^-\d\s]*\s*` + month + `[^-\d\s']*(?:\s*'?(\d+))?`, 2, 1, 0},
		{`\b` + month + `[^-\d\s']*\s*(\d+)[^-\d\s']*(?:\s*,?\s*'?(\d+))?`, 2, 0, 1},
		{`(\d+)-(\d+)-(\d+)`, 0, 1, 2},
		{`(\d+)-` + month + `[^-.]*-(\d+)`, 2, 1, 0},
		{`\b` + month + `[^-.]*-(\d+)(?:-(\d+))?`, 2, 0, 1},
		{`(\d+)/\s*(\d+)(?:\D\s*(\d+))?`, 0, 1, 2},
		{`(\d+)\.\s*(\d+)\.\s*(\d+)`, 0, 1, 2},
		{`\b` + month + `\S*()()`, 1, 0, 2},
	} {
		if found := g.cut(form.pattern); found != nil {
			g.settle(found[form.year], found[form.month], found[form.day])
			return true
		}
	}
	return false
}

// ordinalDate reads a year and a day of it, such as 2021-063.
func (g *guesser) ordinalDate() bool {
	found := g.cut(`\b(\d\d|\d{4})-(\d{3})\b`)
	if found != nil {
		g.readYear(found[0])
		g.read(yearDayPart, found[1])
	}
	return found != nil
}

// settle takes the one of three numbers that has more than two digits for the year.
func (p *parsedTime) settle(year, month, day string) {
	if n := monthNamed(month); n > 0 {
		month = strconv.Itoa(n)
	} else if day == "" {
		year, month, day = "", year, month
	}
	if len(month) > 2 {
		year, month, day = month, day, year
	}
	if len(day) > 2 {
		year, day = day, year
	}
	p.readYear(year)
	p.read(monthPart, month)
	p.read(dayPart, day)
}

func (p *parsedTime) readYear(digits string) {
	p.read(yearPart, digits)
	if digits != "" && len(digits) <= 2 {
		p.parts[yearPart] = fullYear(p.parts[yearPart])
	}
}

// digits reads a date without separators, such as 20210304T050607Z.
func (g *guesser) digits() {
	found := g.cut(`(\d{2,14})(?:\s*t?\s*(\d{2,6})?(?:[,.](\d*))?)?(?:\s*(z\b|[-+]\d{1,4}\b))?`)
	if found == nil {
		return
	}
	digits, part := found[0], monthPart
	switch len(digits) {
	case 2:
		part = dayPart
	case 3, 5, 7:
		g.readYear(digits[:len(digits)-3])
		g.read(yearDayPart, digits[len(digits)-3:])
		digits = ""
	case 6:
		g.readYear(digits[:2])
		digits = digits[2:]
	case 8, 10, 12, 14:
		g.readYear(digits[:4])
		digits = digits[4:]
	case 9, 11, 13:
		return
	}
	for i := 0; i+2 <= len(digits); i += 2 {
		g.read(part+i/2, digits[i:i+2])
	}
	for i := 0; i+2 <= len(found[1]); i += 2 {
		g.read(hourPart+i/2, found[1][i:i+2])
	}
	g.read(nanoPart, found[2])
	if found[3] != "" {
		g.zone = found[3]
	}
}

func defineTimeParsers(d definer[*Time]) {
	d.static("parse", 1, 1, func(c call) Value {
		p := c.guessTime(toString(c.args[0]))
		if p.isEmpty() {
			raise("ArgumentError", "no time information in %s", c.inspect(c.args[0]))
		}
		return p.time(c)
	})
	d.static("strptime", 2, 2, func(c call) Value {
		p := strptime(c.scan(toString(c.args[0])), c.scan(toString(c.args[1])))
		if p == nil || p.isEmpty() {
			raise("ArgumentError", "invalid date or strptime format - `%s' `%s'", toString(c.args[0]), toString(c.args[1]))
		}
		return p.time(c)
	})
	strict := func(names, kind, pattern string) {
		d.static(names, 1, 1, func(c call) Value {
			if !c.search(c.regexp(pattern, regex.Options{IgnoreCase: true}), toString(c.args[0]), 0) {
				raise("ArgumentError", "%s: %s", kind, c.inspect(c.args[0]))
			}
			return c.guessTime(toString(c.args[0])).time(c)
		})
	}
	strict("iso8601 xmlschema", "invalid xmlschema format", `\A\s*\d+-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d(?::?\d\d)?)?\s*\z`)
	strict("rfc2822 rfc822", "not RFC 2822 compliant date", `\A\s*(?:[a-z]{3}\s*,\s*)?\d\d?\s+[a-z]{3}\s+\d{2,}\s+\d\d:\d\d(?::\d\d)?\s+(?:[+-]\d{4}|[a-z]+)`)
}
