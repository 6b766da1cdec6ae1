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
	// RetaggedField says whether the latest rewrite_tag gave the record its tag.
	RetaggedField = "[@metadata][retagged]"
)

var tagPath, timePath = event.MustPath(TagField), event.MustPath(TimeField)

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

// Pattern returns a regular expression without the slashes that Fluent Bit allows round it.
func Pattern(written string) string {
	end := strings.LastIndexByte(written, '/')
	if end <= 0 || written[0] != '/' || strings.Trim(written[end+1:], "imxo") != "" {
		return written
	}
	if flags := strings.ReplaceAll(written[end+1:], "o", ""); flags != "" {
		return "(?" + flags + ")" + written[1:end]
	}
	return written[1:end]
}

// AsTemplate returns a single record accessor, such as $user['id'] or $TAG, as an event.Template.
// Any other text is a template already.
func AsTemplate(accessor string) string {
	name, isAccessor := strings.CutPrefix(accessor, "$")
	switch {
	case !isAccessor:
		return accessor
	case name == "TAG":
		return "%{" + TagField + "}"
	}
	first, below, nested := strings.Cut(name, "[")
	if nested {
		below = "[" + strings.NewReplacer("'", "", `"`, "").Replace(below)
	}
	return "%{[" + first + "]" + below + "}"
}
