package cef

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/joda"
	"github.com/sluice/sluice/internal/lang/rubystr"
	"github.com/sluice/sluice/plugin"
)

// clock reads CEF's times. Each goroutine needs a fork of its own.
type clock struct {
	zone   *time.Location
	months *joda.Parser
	zones  joda.Zones
}

func newClock(o *Options, env *plugin.Env) clock {
	c := clock{zone: time.Local}
	if o.DefaultTimezone != "" {
		if c.zone = c.location(o.DefaultTimezone); c.zone == nil {
			env.Errorf(plugin.CodeInvalidOption, env.At("default_timezone"), "there is no time zone %q", o.DefaultTimezone).
				Hintf("write a name such as Europe/Berlin, or an offset such as +01:00")
		}
	}
	locale := strings.ReplaceAll(o.Locale, "_", "-")
	if err := joda.CheckLocale(locale); err != nil {
		env.Warnf(plugin.CodeSuspicious, env.At("locale"), "%v", err).Hintf("names are read in English instead")
		locale = ""
	}
	pattern, err := joda.Compile("MMM")
	if err == nil {
		c.months, err = pattern.NewParser(locale)
	}
	if err != nil {
		env.Errorf(plugin.CodeInvalidOption, env.At("locale"), "%v", err)
	}
	return c
}

func (c *clock) fork() clock { return clock{zone: c.zone, months: c.months.Clone()} }

// regions holds the zones that Java takes the usual abbreviations for.
var regions = sync.OnceValue(func() map[string]string {
	regions := map[string]string{}
	for region, names := range map[string]string{
		"UTC": "Z UT", "America/New_York": "EST EDT", "America/Chicago": "CST CDT", "America/Denver": "MST MDT",
		"America/Los_Angeles": "PST PDT", "America/Anchorage": "AKST AKDT", "America/Halifax": "AST ADT", "America/Sao_Paulo": "BRT",
		"Europe/London": "BST", "Europe/Lisbon": "WET WEST", "Europe/Paris": "CET CEST", "Europe/Bucharest": "EET EEST", "Europe/Moscow": "MSK",
		"Africa/Johannesburg": "SAST", "Asia/Tokyo": "JST", "Asia/Seoul": "KST", "Asia/Singapore": "SGT", "Asia/Hong_Kong": "HKT",
		"Australia/Sydney": "AEST AEDT", "Australia/Perth": "AWST", "Pacific/Auckland": "NZST NZDT",
	} {
		for name := range strings.FieldsSeq(names) {
			regions[name] = region
		}
	}
	return regions
})

func (c *clock) location(name string) *time.Location {
	if zone := c.zones.Get(cmp.Or(regions()[name], name)); zone != nil {
		return zone.Location()
	}
	return nil
}

var wordedTime = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\S+) (\d\d)(?: (\d{4}))? (\d\d):(\d\d):(\d\d)(?:\.((?:\d{3}){1,3}))?(?: (\S+))?$`)
})

// parse reads milliseconds since 1970, or a time such as Jun 07 2020 08:09:10.123 UTC, whose year,
// fraction and zone may be missing. deviceZone may be empty.
func (c *clock) parse(text, deviceZone string, now func() time.Time) (event.Value, error) {
	if rubystr.Strip(text) == "" {
		return event.Null(), nil
	}
	number := func(digits string) int { n, _ := strconv.Atoi(digits); return n }
	whole, fraction, dot := strings.Cut(text, ".")
	if ms, err := strconv.ParseUint(whole, 10, 56); err == nil && whole[0] != '0' && rubystr.AllDigits(fraction) && dot == (fraction != "") {
		return event.Time(time.UnixMilli(int64(ms)).Add(time.Duration(number((fraction + "000000")[:6])))), nil
	}
	m := wordedTime().FindStringSubmatch(text)
	if m == nil {
		return event.Null(), fmt.Errorf("%.40q is not a CEF time", text)
	}
	zone := c.zone
	if name := cmp.Or(m[8], deviceZone); name != "" {
		if zone = c.location(name); zone == nil {
			return event.Null(), fmt.Errorf("there is no time zone %.40q", name)
		}
	}
	ms, known := c.months.Parse(m[1], c.zones.Get("UTC"))
	month, day, hour, minute, second := time.UnixMilli(ms).UTC().Month(), number(m[2]), number(m[4]), number(m[5]), number(m[6])
	in := func(year int) time.Time {
		return time.Date(year, month, day, hour, minute, second, number((m[7] + "000000000")[:9]), zone)
	}
	t := in(number(m[3]))
	if m[3] == "" { // the latest year that is at most two days ahead
		latest := now().In(zone).AddDate(0, 0, 2)
		if t = in(latest.Year()); t.After(latest) {
			t = in(latest.Year() - 1)
		}
	}
	if !known || t.Day() != day || minute > 59 || second > 59 {
		return event.Null(), fmt.Errorf("%.40q is not a CEF time", text)
	}
	return event.Time(t), nil
}
