package joda

import (
	"fmt"
	"math"
	"strings"
	"time"
	_ "time/tzdata" // zones must load where the system has no database of them
)

const (
	longestZoneID  = 40
	zoneCacheLimit = 2048
)

// Zone is a time zone. It remembers the period of constant offset that it last saw,
// so each goroutine needs a copy of its own.
type Zone struct {
	location *time.Location
	offset   int64 // from UTC, in milliseconds, for the instants in [from, to)
	from, to int64
}

// NewZone returns the zone that follows location's rules.
func NewZone(location *time.Location) *Zone { return &Zone{location: location} }

func fixedZone(offset int64) *Zone {
	return &Zone{offset: offset, from: math.MinInt64, to: math.MaxInt64}
}

// LoadZone returns the zone with a Joda-Time id: a name from the IANA database, in its own case,
// or an offset such as "+05:30" or "UTC-03:00". It prefers the system's database to the built-in one.
func LoadZone(id string) (*Zone, error) {
	if zone := findZone(id); zone != nil {
		return zone, nil
	}
	return nil, fmt.Errorf("unknown time zone %q; use a name such as UTC or Europe/Paris, or an offset such as +05:30", id)
}

func findZone(id string) *Zone {
	if zone := namedZone(id); zone != nil {
		return zone
	}
	if id == "UT" {
		return fixedZone(0)
	}
	for _, prefix := range [...]string{"", "UTC", "UT", "GMT"} {
		rest, ok := strings.CutPrefix(id, prefix)
		if offset, end := scanOffset(rest, 0); ok && end == len(rest) && (len(rest) > 1 || id == "Z") {
			return fixedZone(offset)
		}
	}
	return nil
}

// namedZone loads a zone from the database. Ids may come from events, so only what looks like one
// gets as far as the file system.
func namedZone(id string) *Zone {
	if id == "UTC" {
		return fixedZone(0)
	}
	if id == "" || idLength(id) != len(id) || strings.Contains(id, "//") || id == "Local" || id == "Factory" {
		return nil
	}
	location, err := time.LoadLocation(id)
	if err != nil {
		return nil
	}
	return NewZone(location)
}

// idLength returns the length of the longest prefix of s that could be a zone's name.
func idLength(s string) int {
	if s == "" || s[0] < 'A' || s[0] > 'Z' {
		return 0
	}
	n := 1
	for n < min(len(s), longestZoneID) && (isLetter(s[n]) || isDigit(s[n]) || strings.IndexByte("/_+-", s[n]) >= 0) {
		n++
	}
	return n
}

func (z *Zone) offsetAt(ms int64) int64 {
	if (ms < z.from || ms >= z.to) && z.location != nil {
		z.seek(ms)
	}
	return z.offset
}

func (z *Zone) seek(ms int64) {
	t := time.UnixMilli(ms).In(z.location)
	_, seconds := t.Zone()
	from, to := t.ZoneBounds()
	z.offset = int64(seconds) * msPerSecond
	z.from = either(from.IsZero(), math.MinInt64, from.UnixMilli())
	z.to = either(to.IsZero(), math.MaxInt64, to.UnixMilli())
	// A period computed from a zone's final rule can begin before that rule did.
	if _, atStart := from.Zone(); !from.IsZero() && atStart != seconds {
		z.from = ms
	}
}

// instant returns when the zone's clocks first show wall. If they skip it, the result is false,
// with the instant at which they would have shown it.
func (z *Zone) instant(wall int64) (ms int64, ok bool) {
	// No offset reaches a day, so the offsets a day before and after are the candidates.
	if wall-msPerDay >= z.from && wall+msPerDay < z.to {
		return wall - z.offset, true
	}
	before := z.offsetAt(wall - msPerDay)
	if z.offsetAt(wall-before) == before {
		return wall - before, true
	}
	if after := z.offsetAt(wall + msPerDay); z.offsetAt(wall-after) == after {
		return wall - after, true
	}
	return wall - before, false
}

// Zones is a bounded cache of zones whose ids come from events. The zero value is ready.
// It is not safe for concurrent use.
type Zones struct {
	byID map[string]*Zone // nil for an id that names no zone
}

// Get returns the zone that LoadZone would, or nil. It keeps no reference to id.
func (zs *Zones) Get(id string) *Zone {
	zone, known := zs.byID[id]
	if known || len(id) > longestZoneID {
		return zone
	}
	if zs.byID == nil || len(zs.byID) >= zoneCacheLimit {
		zs.byID = map[string]*Zone{}
	}
	owned := strings.Clone(id)
	zone = findZone(owned)
	zs.byID[owned] = zone
	return zone
}

// scanID reads the longest name from the zone database.
func (zs *Zones) scanID(s string, i int) (zone *Zone, next int) {
	// Joda-Time takes any slash within reach to be part of the name.
	slash := strings.IndexByte(s[i:min(i+len("Antarctica/"), len(s))], '/')
	for n := idLength(s[i:]); n > max(slash, 1); n-- {
		if zone := zs.Get(s[i : i+n]); zone != nil && (zone.location != nil || s[i:i+n] == "UTC") {
			return zone, i + n
		}
	}
	return nil, noMatch
}

// scanName reads one of the few abbreviations that Joda-Time knows. Each stands for a region,
// not an offset, so EST in July is summer time.
func (zs *Zones) scanName(s string, i int) (zone *Zone, next int) {
	name := s[i:min(i+3, len(s))]
	id := "UTC"
	switch name {
	case "UTC", "GMT":
	case "EST", "EDT":
		id = "America/New_York"
	case "CST", "CDT":
		id = "America/Chicago"
	case "MST", "MDT":
		id = "America/Denver"
	case "PST", "PDT":
		id = "America/Los_Angeles"
	default:
		if !strings.HasPrefix(name, "UT") {
			return nil, noMatch
		}
		name = "UT"
	}
	return zs.Get(id), i + len(name)
}
