package joda

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

type stepKind uint8

const (
	stepNumber stepKind = iota
	stepSigned
	stepFraction
	stepShortYear
	stepAnyYear // two digits, or a year in full
	stepName
	stepText
	stepOffset
	stepZoneID
	stepZoneName
)

const longestLead = 64

// A step reads one token of the pattern.
type step struct {
	kind  stepKind
	then  byte // punctuation that must follow, or 0: most literals need no step of their own
	width int
	slot  int
	text  string
	names *names
}

// Parser reads dates in one pattern, the way Logstash's date filter reads them with Joda-Time.
// It allocates only at first, and is not safe for concurrent use.
type Parser struct {
	steps    []step
	settings []setting // by rank
	values   []int64   // by slot; the first use of a plain field has the field's number as its slot
	zones    Zones     // those named in the text

	plain       bool // no field needs resolving, unless the weekday contradicts the date
	weekdaySlot int  // or 0
	yearOfEra   bool // the plain year must be positive
	defaultYear bool // the year's slot holds this year
	guessYear   bool
	hasOffset   bool

	// The dates of a log mostly start alike. lead is a copy of the latest text up to the colon after
	// its hour, which is what the first leadSteps steps read; values still holds what they found.
	lead      []byte
	leadSteps int // 0 if the pattern has no such start

	thisYear  int64
	thisMonth time.Month
}

// NewParser returns a parser that reads names in the locale, a BCP 47 tag, or in English if that
// is empty. It fails if the pattern cannot be parsed, or needs names that the locale lacks here.
func (p *Pattern) NewParser(locale string) (*Parser, error) {
	ps := &Parser{
		values: []int64{fieldYear: 1970, fieldMonth: 1, fieldDay: 1, fieldMilli: 0},
		plain:  true,
		// Logstash looks for these letters in the pattern's text, so quoted ones count too.
		guessYear: !strings.ContainsAny(p.source, "yY"),
		hasOffset: strings.Contains(p.source, "Z"),
	}
	for i, tok := range p.tokens {
		digitsFollow := i+1 < len(p.tokens) && p.tokens[i+1].numeric()
		if err := ps.addStep(tok, digitsFollow, locale); err != nil {
			return nil, fmt.Errorf("date pattern %q: %w", p.source, err)
		}
	}
	slices.SortStableFunc(ps.settings, func(a, b setting) int { return cmp.Compare(a.field.rank(), b.field.rank()) })
	if len(ps.settings) > 0 {
		if rank := ps.settings[0].field.rank(); rank >= fieldMonth.rank() && rank <= fieldDayOfWeek.rank() {
			ps.defaultYear = true
			ps.settings = slices.Insert(ps.settings, 0, setting{fieldYear, int(fieldYear)})
		}
	}
	ps.leadSteps = countLeadSteps(ps.steps)
	ps.SetNow(time.Now())
	return ps, nil
}

// countLeadSteps counts the steps up to an hour and its colon. No step before them looks past a
// colon, unless it reads a zone, and then there are none.
func countLeadSteps(steps []step) int {
	for i, s := range steps {
		switch {
		case s.kind >= stepOffset:
			return 0
		case s.kind == stepNumber && s.slot == int(fieldHour) && s.then == ':':
			return i + 1
		}
	}
	return 0
}

func (p *Parser) addStep(tok token, digitsFollow bool, locale string) error {
	s := step{kind: stepNumber, width: max(tok.count, 2)}
	var f field
	switch tok.letter {
	case 0:
		p.addText(tok.text)
		return nil
	case 'Z':
		p.steps = append(p.steps, step{kind: either(tok.count <= 2, stepOffset, stepZoneID)})
		return nil
	case 'z':
		if tok.count > 3 {
			return fmt.Errorf("%s, a zone's long name, cannot be parsed; use z, Z or ZZZ", strings.Repeat("z", tok.count))
		}
		p.steps = append(p.steps, step{kind: stepZoneName})
		return nil
	case 'y', 'Y', 'x':
		f = either(tok.letter == 'x', fieldWeekYear, fieldYear)
		s.width = either(digitsFollow, tok.count, max(tok.count, 9))
		switch {
		case tok.count == 2:
			s.kind = either(digitsFollow, stepShortYear, stepAnyYear)
		case tok.letter == 'Y':
			f = fieldYearOfEra
		default:
			s.kind = stepSigned
		}
	case 'C':
		f, s.kind, s.width = fieldCentury, stepSigned, tok.count
	case 'D':
		f, s.width = fieldDayOfYear, max(tok.count, 3)
	case 'e':
		f, s.width = fieldDayOfWeek, tok.count
	case 'S':
		f, s.kind, s.width = fieldMilli, stepFraction, min(tok.count, 18)
	case 'M':
		f, s.kind = fieldMonth, either(tok.count > 2, stepName, stepNumber)
	case 'G', 'E', 'a':
		f, s.kind = [...]field{fieldEra, fieldDayOfWeek, fieldHalfDay}[strings.IndexByte("GEa", tok.letter)], stepName
	default:
		f = [...]field{
			fieldWeek, fieldDay, fieldHour, fieldClockHour, fieldHourOfHalfDay, fieldClockHourOfHalfDay, fieldMinute, fieldSecond,
		}[strings.IndexByte("wdHkKhms", tok.letter)]
	}
	if s.kind == stepName {
		var err error
		if s.names, err = namesOf(f, locale); err != nil {
			return err
		}
	}
	s.slot = p.addSetting(f)
	p.steps = append(p.steps, s)
	return nil
}

func (p *Parser) addText(text string) {
	if n := len(p.steps); n > 0 && len(text) == 1 && text[0] != 0 && !isLetter(text[0]) && p.steps[n-1].then == 0 {
		p.steps[n-1].then = text[0]
		return
	}
	p.steps = append(p.steps, step{kind: stepText, text: text})
}

func (p *Parser) addSetting(f field) (slot int) {
	slot = int(either(f == fieldYearOfEra, fieldYear, f))
	if slot > int(plainFields) || slices.ContainsFunc(p.settings, func(s setting) bool { return s.slot == slot }) {
		slot = len(p.values)
		p.values = append(p.values, 0)
		if f == fieldDayOfWeek && p.weekdaySlot == 0 {
			p.weekdaySlot = slot
		} else {
			p.plain = false
		}
	}
	p.yearOfEra = p.yearOfEra || f == fieldYearOfEra
	p.settings = append(p.settings, setting{f, slot})
	return slot
}

// Clone returns a parser for another goroutine.
func (p *Parser) Clone() *Parser {
	clone := *p
	clone.values, clone.zones, clone.lead = slices.Clone(p.values), Zones{}, nil
	return &clone
}

// SetNow tells the parser the current time, which places dates that have no year or two digits of one.
// A new parser uses the time at which it was made.
func (p *Parser) SetNow(now time.Time) {
	year, month, _ := now.Date()
	p.lead = p.lead[:0]
	p.thisYear, p.thisMonth = int64(year), month
	if p.defaultYear {
		p.values[fieldYear] = p.thisYear
	}
}

// Parse returns the instant that the whole of text names, in milliseconds since 1970. The zone
// applies unless the text has its own. A time that a clock change skips is no date, and one that it
// repeats is the earlier instant.
//
// Two digits of a year mean one from 80 years ago to 19 ahead. A date without a year is in this one,
// except that December seen in January is last year's and January seen in December is next year's.
func (p *Parser) Parse(text string, zone *Zone) (ms int64, ok bool) {
	textZone, offset, ok := p.scan(text, zone)
	if !ok {
		return 0, false
	}
	wall, ok := p.wallMillis()
	if !ok {
		return 0, false
	}
	if textZone == nil {
		ms = wall - offset
	} else if ms, ok = textZone.instant(wall); !ok {
		return 0, false
	}
	if !p.guessYear {
		return ms, true
	}
	if !p.hasOffset && textZone != zone {
		// Without a year, Logstash reads a zone's name (z) and then pays it no heed.
		if ms, ok = zone.instant(wall); !ok {
			return 0, false
		}
	}
	return p.inGuessedYear(ms, zone), true
}

// wallMillis returns the date and time that p.values name, before any zone applies.
func (p *Parser) wallMillis() (int64, bool) {
	if p.plain {
		wall, ok := (*plainValues)(p.values).millis()
		if p.weekdaySlot == 0 || p.values[p.weekdaySlot] == floorMod(floorDiv(wall, msPerDay)+3, 7)+1 {
			return wall, ok && (!p.yearOfEra || p.values[fieldYear] > 0)
		}
	}
	return resolve(p.settings, p.values)
}

// scan fills p.values. It returns the zone that applies or, if that is nil, an offset.
func (p *Parser) scan(text string, zone *Zone) (_ *Zone, offset int64, ok bool) {
	i, values, steps, sawOffset := 0, p.values, p.steps, false
	first := 0
	if n := len(p.lead); n > 0 && n <= len(text) && text[:n] == string(p.lead) {
		first, i = p.leadSteps, n
	} else {
		p.lead = p.lead[:0]
	}
	for n := first; n < len(steps); n++ {
		s := &steps[n]
		switch s.kind {
		case stepNumber:
			if v, ok := twoDigits(text, i); ok && s.width == 2 {
				values[s.slot], i = v, i+2
			} else {
				values[s.slot], i = scanNumber(text, i, s.width)
			}
		case stepSigned:
			values[s.slot], i = scanSigned(text, i, s.width)
		case stepFraction:
			values[s.slot], i = scanFraction(text, i, s.width, msPerSecond)
		case stepShortYear, stepAnyYear:
			values[s.slot], i = scanShortYear(text, i, s.kind == stepAnyYear, p.thisYear-80)
		case stepName:
			values[s.slot], i = s.names.scan(text, i)
		case stepText:
			i = scanText(text, i, s.text)
		case stepOffset:
			offset, i = scanOffset(text, i)
			sawOffset = true
		case stepZoneID:
			zone, i = p.zones.scanID(text, i)
		case stepZoneName:
			zone, i = p.zones.scanName(text, i)
		}
		if i == noMatch {
			return nil, 0, false
		}
		if s.then != 0 {
			if i >= len(text) || text[i] != s.then {
				return nil, 0, false
			}
			i++
			if n+1 == p.leadSteps && i <= longestLead {
				p.lead = append(p.lead, text[:i]...)
			}
		}
	}
	return either(sawOffset, nil, zone), offset, i == len(text)
}

// inGuessedYear moves an instant to the same date and time, as seen in zone, of the likeliest year.
func (p *Parser) inGuessedYear(ms int64, zone *Zone) int64 {
	offset := zone.offsetAt(ms)
	year, month, day := dateOf(floorDiv(ms+offset, msPerDay))
	guess := p.thisYear
	switch {
	case month == 12 && p.thisMonth == time.January:
		guess--
	case month == 1 && p.thisMonth == time.December:
		guess++
	}
	if guess == year {
		return ms
	}
	wall := clampedDay(guess, month, day)*msPerDay + floorMod(ms+offset, msPerDay)
	if zone.offsetAt(wall-offset) == offset {
		return wall - offset
	}
	ms, _ = zone.instant(wall)
	return ms
}
