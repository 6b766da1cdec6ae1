// Package record makes events of decoded objects, and of what could not be decoded.
package record

import (
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
)

// Add adds the event that has the fields at target, or at the top if that is the zero Path. It
// takes ownership of them. A target that cannot hold an object leaves them at the top, with a tag.
func Add(b *event.Batch, target event.Path, fields *event.Object) *event.Event {
	if target.IsZero() {
		return b.FromObject(fields)
	}
	e := b.New()
	if e.Set(target, fields.Value()) != nil {
		b.Events = b.Events[:len(b.Events)-1]
		e = b.FromObject(fields)
		e.Tag(plugin.InputFailureTag)
	}
	return e
}

// Fail adds a tagged event whose message is the text, in which what is not UTF-8 becomes U+FFFD.
func Fail(b *event.Batch, text, tag string) *event.Event {
	e := b.New()
	e.Root().Set(&b.Arena, "message", event.String(strings.ToValidUTF8(text, "\uFFFD")))
	e.Tag(tag)
	return e
}
