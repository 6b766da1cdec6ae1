package journald

import (
	"errors"
	"slices"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/record"
)

const tagFailure = "_journaldfailure"

// field is one NAME=value of an entry.
type field struct {
	name, value string
	// key is the name as the event has it.
	key string
}

// fieldPlace names a data object. The journal stores a field once for all the entries that have it.
type fieldPlace struct {
	file   string
	offset uint64
}

func (in *input) readField(s *source, offset uint64) (field, error) {
	place := fieldPlace{s.id, offset}
	if f, found := in.shared.Get(place); found {
		return f, nil
	}
	text, shared, err := s.field(offset, &in.unpacker)
	if err != nil {
		return field{}, err
	}
	name, value, found := strings.Cut(strings.ToValidUTF8(text, "\uFFFD"), "=")
	if !found {
		return field{}, errors.New("it has no name")
	}
	f := field{name: name, value: value, key: name}
	if in.StripUnderscores {
		f.key = strings.TrimPrefix(f.key, "_")
	}
	if in.Lowercase {
		f.key = strings.ToLower(f.key)
	}
	if shared {
		in.shared.Put(place, f, len(text)+len(f.key))
	}
	return f, nil
}

// readFields returns the fields of an entry that can be read, and whether those are all.
func (in *input) readFields(fields []field, s *source, e *entry) (_ []field, bytes int, whole bool) {
	whole = true
	for _, offset := range e.fields {
		f, err := in.readField(s, offset)
		if err == nil && uint64(bytes+len(f.value)) > s.limit {
			err = errTooLarge
		}
		if err != nil {
			in.journal.damage.Warn(in.journal.log, "leaving a field out of a journal entry", "file", s.handle.Name(), "entry", e.sequence, "error", err)
			whole = false
			continue
		}
		fields, bytes = append(fields, f), bytes+len(f.value)
	}
	return fields, bytes, whole
}

// wanted reports whether an entry's fields fit the option matches.
func (in *input) wanted(fields []field) bool {
	holds := func(m field) bool {
		return slices.ContainsFunc(fields, func(f field) bool { return f.name == m.name && f.value == m.value })
	}
	if in.MatchMode == "any" {
		return len(in.matches) == 0 || slices.ContainsFunc(in.matches, holds)
	}
	for _, m := range in.matches {
		alternative := func(other field) bool { return in.MatchMode == "fields" && other.name == m.name && holds(other) }
		if !holds(m) && !slices.ContainsFunc(in.matches, alternative) {
			return false
		}
	}
	return true
}

// add stores a field. The values of one that is repeated make an array.
func add(a *event.Arena, o *event.Object, key, value string) {
	v := event.String(value)
	if old, repeated := o.Get(key); old.Kind() == event.KindArray {
		v = event.Array(append(slices.Clip(old.Items()), v)...)
	} else if repeated {
		v = a.Array(old, v)
	}
	o.Set(a, key, v)
}

func (in *input) newEvent(a *event.Arena, when event.Value, fields []field, whole bool) *event.Event {
	fields = fields[:min(len(fields), in.MaxFields)]
	if in.RecordTag != "" {
		return in.newRecord(a, when, fields)
	}
	e, others := event.New(a, when), a.Object(len(fields))
	for _, f := range fields {
		if f.name == "MESSAGE" {
			add(a, e.Root(), "message", f.value)
		} else {
			add(a, others, f.key, f.value)
		}
	}
	if err := e.Set(in.Target, others.Value()); err != nil || !whole {
		e.Tag(tagFailure)
	}
	return e
}

func (in *input) newRecord(a *event.Arena, when event.Value, fields []field) *event.Event {
	root, unit := a.Object(len(fields)), "unknown"
	for _, f := range fields {
		add(a, root, f.key, f.value)
		if f.name == "_SYSTEMD_UNIT" {
			unit = f.value
		}
	}
	e := event.Restore(a, root, nil)
	record.SetTime(e, when)
	record.SetTag(e, strings.Replace(in.RecordTag, "*", unit, 1))
	return e
}
