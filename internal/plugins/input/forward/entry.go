package forward

import (
	"github.com/tinylib/msgp/msgp"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/text/framing"
	"github.com/sluice/sluice/internal/wire/fluent"
	"github.com/sluice/sluice/plugin"
)

// The tags of a record that was nested deeper than limits.nesting, and of one that is not a map.
const (
	tagTooDeep = "_toodeep"
	tagNotMap  = "_fluentparsefailure"
)

// entry makes an event of a time and a record, which unless bare are in an array. A record beyond
// the limits is cut and tagged, because the sender would repeat a refused chunk for ever.
func (s *session) entry(entries []byte, bare bool) (rest []byte, err error) {
	if !bare {
		var n uint32
		if n, entries, err = msgp.ReadArrayHeaderBytes(entries); err != nil || n != 2 {
			return nil, fluent.ErrNotMessage
		}
	}
	d := fluent.Decoder{Arena: &s.batch.Arena, Nesting: s.limits.Nesting}
	header, entries, err := d.Next(entries)
	if err != nil {
		return nil, err
	}
	visible := min(len(entries), s.limits.EventBytes)
	record, rest, err := d.Next(entries[:visible])
	var tags []string
	if err == nil {
		rest = entries[visible-len(rest):]
	} else if record, tags, rest, err = s.cut(entries); err != nil {
		return nil, err
	}
	at, isRecord := fluent.EntryTime(header, s.batch.Now())
	if !isRecord || record.IsNull() { // Fluentd skips a null too
		return rest, nil
	}
	if s.records.Records {
		addRecord(&s.batch, s.recordTag, header, record)
		return rest, nil
	}
	fields := record.Object()
	if fields == nil {
		fields, tags = new(event.Object), append(tags, tagNotMap)
		fields.Set(nil, "message", record)
	}
	s.add(at, fields).Tag(tags...)
	return rest, nil
}

// cut returns what fits the limits of the first value in data, and the tags that say so.
func (s *session) cut(data []byte) (record event.Value, tags []string, rest []byte, err error) {
	c := fluent.Cutter{Room: s.limits.EventBytes}
	if record, rest, err = c.Next(data, s.limits.Nesting); err != nil {
		return record, nil, nil, err
	}
	if c.TooLong {
		tags = append(tags, framing.TagTooLong)
	}
	if c.TooDeep {
		tags = append(tags, tagTooDeep)
	}
	s.cuts.Warn(s.log, "cut a record that is beyond limits.event_bytes or limits.nesting", "peer", s.ip.Text(), "tags", tags)
	return record, tags, rest, nil
}

func (s *session) add(at event.Value, record *event.Object) *event.Event {
	var e *event.Event
	if s.target.IsZero() {
		e = event.FromObject(&s.batch.Arena, record, at)
	} else {
		e = event.New(&s.batch.Arena, at)
		s.set(e, s.target, record.Value())
	}
	s.batch.Events = append(s.batch.Events, e)
	if s.tagAsTag {
		e.Tag(s.tag)
	} else if !s.tagField.IsZero() {
		s.set(e, s.tagField, event.String(s.tag))
	}
	s.set(e, s.metadata, s.about)
	return e
}

func (*session) set(e *event.Event, field event.Path, v event.Value) {
	if e.Set(field, v) != nil {
		e.Tag(plugin.InputFailureTag)
	}
}
