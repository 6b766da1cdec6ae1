// Package record has Fluent Bit's view of an event, and its language of record accessors.
//
// A record is an event whose fields are all the user's own: its time and its tag are in its
// metadata. Write to its Root, since Event.Set gives @timestamp and tags Logstash's meaning.
package record

import (
	"strings"

	"github.com/sluice/sluice/event"
)

// The fields of a record's metadata.
const (
	TagField  = "[@metadata][tag]"
	TimeField = "[@metadata][@timestamp]"
	// AttributesField holds what Fluent Bit calls a record's metadata.
	AttributesField = "[@metadata][attributes]"
	// RetaggedField says whether the latest rewrite_tag gave the record its tag.
	RetaggedField = "[@metadata][retagged]"
)

var tagPath, timePath = event.MustPath(TagField), event.MustPath(TimeField)

// New returns the record with those fields, time and tag. It takes ownership of the fields.
func New(a *event.Arena, fields *event.Object, time, tag event.Value) *event.Event {
	metadata := a.Object(2)
	metadata.Set(a, event.TimestampKey, time)
	metadata.Set(a, "tag", tag)
	return event.Restore(a, fields, metadata)
}

// Tag returns the event's tag, or "".
func Tag(e *event.Event) string {
	v, _ := e.Metadata().Get("tag")
	tag, _ := v.Str()
	return tag
}

// SetTag gives the event a tag.
func SetTag(e *event.Event, tag string) {
	_ = e.Set(tagPath, event.String(tag)) // metadata takes any value
}

// SetTime stores the time that Event.Timestamp returns, in a record or in any other event.
func SetTime(e *event.Event, t event.Value) {
	if old, _ := e.Root().Get(event.TimestampKey); old.Kind() == event.KindTime {
		e.Root().Set(e.Arena(), event.TimestampKey, t)
		return
	}
	_ = e.Set(timePath, t) // metadata takes any value
}

// Replace makes fields all of the event's fields, and takes ownership of them. The event keeps its time.
func Replace(e *event.Event, fields *event.Object) {
	old, _ := e.Root().Get(event.TimestampKey)
	*e.Root() = *fields.Value().Mutable(e.Arena()).Object()
	if old.Kind() == event.KindTime {
		SetTime(e, old)
	}
}

// Edit returns the fields of an object for which change reports true, as it leaves them, in their
// order. Of two with one key the later value counts.
func Edit(a *event.Arena, o *event.Object, change func(f *event.Field) (keep bool)) *event.Object {
	edited := a.Object(o.Len() + 1)
	var f event.Field
	for _, f = range o.Fields() {
		if change(&f) {
			edited.Set(a, f.Key, f.Value)
		}
	}
	return edited
}

// Rename gives a field another key in its place, which replaces any field with that key.
func Rename(a *event.Arena, o *event.Object, from, to string) {
	if _, found := o.Get(from); !found || from == to {
		return
	}
	*o = *Edit(a, o, func(f *event.Field) bool {
		keep := f.Key != to
		if f.Key == from {
			f.Key = to
		}
		return keep
	})
}

// Fits reports whether a key is the pattern, or starts with what comes before its final *.
func Fits(key, pattern string) bool {
	prefix, isPrefix := strings.CutSuffix(pattern, "*")
	return key == pattern || isPrefix && strings.HasPrefix(key, prefix)
}

// NumberText returns a number as Fluent Bit writes it: a float has a fraction, and up to 16 digits.
func NumberText(v event.Value) string {
	if v.Kind() != event.KindFloat {
		return v.Text()
	}
	return string(AppendFloat(nil, v.Float()))
}
