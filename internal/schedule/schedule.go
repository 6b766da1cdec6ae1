// Package schedule runs a job at the times that Logstash's scheduler, rufus-scheduler, would.
package schedule

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	cron "github.com/netresearch/go-cron"

	"github.com/sluice/sluice/internal/lang/joda"
	"github.com/sluice/sluice/internal/lang/rubystr"
	"github.com/sluice/sluice/internal/load"
)

// Schedule says when a job runs. It is safe for concurrent use.
type Schedule struct {
	// first and next return the zero time for never. next gets the time for which the last run was
	// due, and the time at which it ended.
	first func(now time.Time) time.Time
	next  func(due, now time.Time) time.Time
}

// Kinds returns the kinds of schedule that Parse knows.
func Kinds() []string { return []string{"cron", "every", "interval", "in", "at"} }

// Parse reads a schedule of one of the Kinds. With every, runs start a duration apart, and with
// interval that long after the last has ended; in and at run once.
func Parse(kind, text string) (Schedule, error) {
	never := func(_, _ time.Time) time.Time { return time.Time{} }
	switch kind {
	case "cron":
		return parseCron(text)
	case "at":
		at, err := parseTime(text)
		return Schedule{func(time.Time) time.Time { return at }, never}, err
	}
	d, err := parseDuration(text)
	s := Schedule{func(now time.Time) time.Time { return now.Add(d) }, never}
	switch {
	case err != nil || kind == "in":
	case d <= 0:
		err = fmt.Errorf("%q is no time at all", text)
	case kind == "every":
		s.next = func(due, now time.Time) time.Time { return due.Add((now.Sub(due)/d + 1) * d) }
	default:
		s.next = func(_, now time.Time) time.Time { return now.Add(d) }
	}
	return s, err
}

// AtOnce returns s with its first run at the start.
func (s Schedule) AtOnce() Schedule {
	s.first = func(now time.Time) time.Time { return now }
	return s
}

// Run calls job until it fails or ctx ends; it waits for that even when no run is left. Runs never
// overlap: those that fall due during one are skipped.
func (s Schedule) Run(ctx context.Context, job func() error) error {
	for due := s.first(time.Now()); !due.IsZero(); due = s.next(due, time.Now()) {
		if !waitUntil(ctx, due) {
			return nil
		}
		if err := job(); err != nil {
			return err
		}
	}
	<-ctx.Done()
	return nil
}

// waitUntil looks at the clock each minute, since that may be set or the machine suspended.
func waitUntil(ctx context.Context, due time.Time) bool {
	for ctx.Err() == nil && time.Until(due) > 0 {
		select {
		case <-time.After(min(time.Until(due), time.Minute)):
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}

// cutZone takes a time zone off the end of the words, if there is one.
func cutZone(words []string) ([]string, *time.Location) {
	if last := len(words) - 1; last > 0 && !rubystr.AllDigits(words[last]) {
		name := words[last]
		if len(name) == len("+0100") && strings.Contains("+-", name[:1]) {
			name = name[:3] + ":" + name[3:]
		}
		if zone, err := joda.LoadZone(name); err == nil {
			return words[:last], zone.Location()
		}
	}
	return words, time.Local
}

func parseCron(text string) (Schedule, error) {
	words, zone := cutZone(strings.Fields(text))
	if n := len(words); n >= 5 && (words[n-3] == "last" || words[n-3] == "-1") {
		words[n-3] = "L"
	}
	if n := len(words); n >= 5 {
		words[n-1] = strings.NewReplacer("#-1", "#L", "#last", "#L").Replace(words[n-1])
	}
	const syntax = cron.SecondOptional | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor | cron.Extended | cron.DowOrDom
	times, err := cron.MustNewParser(syntax).Parse(strings.Join(words, " "))
	if err != nil {
		return Schedule{}, fmt.Errorf("%q is not a cron line with an optional time zone: %w", text, err)
	}
	after := func(now time.Time) time.Time { return times.Next(now.In(zone)) }
	if after(time.Now()).IsZero() {
		return Schedule{}, fmt.Errorf("%q never comes", text)
	}
	return Schedule{after, func(_, now time.Time) time.Time { return after(now) }}, nil
}

func parseTime(text string) (time.Time, error) {
	if t, err := time.Parse(time.RFC3339, text); err == nil {
		return t, nil
	}
	words, zone := cutZone(strings.Fields(text))
	for _, layout := range []string{"2006-1-2 15:04:05", "2006-1-2T15:04:05", "2006-1-2 15:04", "2006-1-2"} {
		if t, err := time.ParseInLocation(layout, strings.ReplaceAll(strings.Join(words, " "), "/", "-"), zone); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time such as 2030-01-31 23:30:00 +0100", text)
}

// parseDuration reads 1d12h and the like, in which M is 30 days and y is 365, or else any duration
// that an option takes.
func parseDuration(text string) (time.Duration, error) {
	const day = 24 * 3600
	units := map[byte]float64{'s': 1, 'm': 60, 'h': 3600, 'd': day, 'w': 7 * day, 'M': 30 * day, 'y': 365 * day}
	seconds, rest := 0.0, text
	for rest != "" {
		unit := strings.TrimLeft(rest, "0123456789.")
		n, err := strconv.ParseFloat(rest[:len(rest)-len(unit)], 64)
		if err != nil || unit == "" || units[unit[0]] == 0 {
			break
		}
		seconds, rest = seconds+n*units[unit[0]], unit[1:]
	}
	if rest == "" && text != "" && seconds < 100*365*day {
		return time.Duration(seconds * float64(time.Second)), nil
	}
	d, err := load.ParseDuration(text, time.Second)
	if err != nil {
		return 0, fmt.Errorf("%q is not a duration such as 30s or 1h30m", text)
	}
	return d, nil
}
