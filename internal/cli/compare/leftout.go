package compare

import (
	"encoding/binary"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/trial"
)

// mask is the fields of an event that depend on the clock, the host, the sender or chance. Events
// with the same fields share one.
type mask struct{ fields []*field }

func (m *mask) has(f *field) bool { return slices.Contains(m.fields, f) }

// maskOf returns the mask of one of Sluice's events. changes lead to its twin in the second trial.
// They are missing if the twin took another route, since it then differs for other reasons too.
func (c *comparison) maskOf(r *record, fields *event.Object, changes []trial.Change) *mask {
	now := time.Now()
	var masked []*field
	for _, l := range r.leaves {
		changed := slices.ContainsFunc(changes, func(change trial.Change) bool { return strings.HasPrefix(l.name, change.Field) })
		v, _ := l.in(fields)
		if changed || slices.Contains(c.source, l) || isBetween(v, c.began, now) {
			masked = append(masked, l.field)
		}
	}
	return c.shared(masked)
}

func (c *comparison) shared(fields []*field) *mask {
	var key []byte
	for _, f := range fields {
		key = binary.AppendUvarint(key, uint64(f.id))
	}
	if c.masks[string(key)] == nil {
		c.masks[string(key)] = &mask{fields}
	}
	return c.masks[string(key)]
}

// isBetween reports whether v is a time in the span, as text or as seconds or milliseconds since 1970.
func isBetween(v event.Value, from, until time.Time) bool {
	if v.IsNumber() {
		first, last := float64(from.Unix()), float64(until.Unix()+1)
		n := v.Float()
		return first <= n && n <= last || first*1000 <= n && n <= last*1000
	}
	text, _ := v.Str()
	if len(text) < len(time.DateTime) || text[len("2006")] != '-' {
		return false
	}
	at, isTime := event.ParseTime(strings.Replace(strings.Replace(text, " ", "T", 1), " ", "", 1))
	return isTime && !at.Before(from) && !at.After(until)
}

// standInFields are those in which Logstash's stdin and file inputs name their host and file.
var standInFields = [...]string{"[host]", "[host][hostname]", "[host][name]", "[path]", "[log][file][path]"}

// leaveOutStandIn allows for a Logstash that read the samples through another input than the
// config's. That shows as a field of those inputs which has one value in all the expected events,
// and is in none of Sluice's. The fields of either source that only one side has are then left out.
func (c *comparison) leaveOutStandIn() {
	if len(c.want) == 0 || len(c.got) == 0 {
		return
	}
	var oneSided []*field
	for _, l := range c.want[0].leaves {
		lacks := func(r *record) bool { return !slices.Contains(r.leaves, l) }
		if slices.Contains(standInFields[:], l.name) && !slices.ContainsFunc(c.want, lacks) && !anyHas(c.got, l.field) {
			oneSided = append(oneSided, l.field)
		}
	}
	if oneSided == nil {
		return
	}
	for _, l := range c.source {
		if anyHas(c.got, l.field) && !anyHas(c.want, l.field) {
			oneSided = append(oneSided, l.field)
		}
	}
	for _, r := range slices.Concat(c.want, c.got) {
		r.leaves = slices.DeleteFunc(r.leaves, func(l leaf) bool { return slices.Contains(oneSided, l.field) })
	}
	var names []string
	for _, f := range oneSided {
		names = append(names, f.name)
	}
	c.Notes = append(c.Notes, "Logstash seems to have read the samples through another input, so these fields of the source are left out: "+strings.Join(names, ", ")+".")
}

func anyHas(records []*record, f *field) bool {
	return slices.ContainsFunc(records, func(r *record) bool {
		return slices.ContainsFunc(r.leaves, func(l leaf) bool { return l.field == f })
	})
}

// unmaskDates finds the events that Logstash dated by their line, while Sluice left them the time
// of the clock. Such a time is spelled in the line, and is not near those that Logstash's clock gave.
func (c *comparison) unmaskDates() {
	var suspects []*record
	clock := map[int64]bool{} // by minute
	for _, got := range c.got {
		switch {
		case got.partner == nil || !got.mask.has(c.fields.timestamp) || got.partner.stamp.IsZero():
		case got.line < c.Lines && spells(c.Samples.Lines[got.line], got.partner.stamp):
			suspects = append(suspects, got)
		default:
			clock[got.partner.stamp.Unix()/60] = true
		}
	}
	for _, got := range suspects {
		minute := got.partner.stamp.Unix() / 60
		if !clock[minute-1] && !clock[minute] && !clock[minute+1] {
			got.mask = c.shared(slices.DeleteFunc(slices.Clone(got.mask.fields), func(f *field) bool { return f == c.fields.timestamp }))
		}
	}
}

// spells reports whether a line has the time in it, in any zone. A clock's reading has a fraction
// that no line has.
func spells(line string, at time.Time) bool {
	if at.Nanosecond()%int(time.Millisecond) != 0 {
		return false
	}
	millis := strings.TrimRight(at.Format(".000")[1:], "0")
	for _, seconds := range []string{at.Format(":04:05"), at.Add(30 * time.Minute).Format(":04:05"), strconv.FormatInt(at.Unix(), 10)} {
		_, rest, found := strings.Cut(line, seconds)
		if found && strings.HasPrefix(strings.TrimLeft(rest, ".,"), millis) {
			return true
		}
	}
	return false
}
