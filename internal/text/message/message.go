// Package message is the text form of an event, which the plain and line codecs share.
package message

import (
	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/plugin"
)

// Text converts between events and their text. It is safe for concurrent use.
type Text struct {
	format *event.Template
	ecs    bool
}

// New returns the conversion for a codec, and declares its fields. format may be nil.
func New(format *event.Template, env *plugin.Env) Text {
	env.Sets(event.PathOf("message"))
	if env.ECS() {
		env.Sets(load.Original())
	}
	return Text{format, env.ECS()}
}

// Add adds to b the event whose message is text.
func (t Text) Add(b *event.Batch, text string) {
	a, v := &b.Arena, event.String(text)
	root := b.New().Root()
	root.Set(a, "message", v)
	if t.ecs {
		o := a.Object(1)
		o.Set(a, "original", v)
		root.Set(a, "event", o.Value())
	}
}

// Append appends e by the format. Without one it writes the time, host and message, as Logstash's
// Event#to_s does.
func (t Text) Append(dst []byte, e *event.Event) ([]byte, error) {
	if t.format != nil {
		return t.format.Append(dst, e)
	}
	if stamp, ok := e.Timestamp(); ok {
		dst = append(event.AppendTime(dst, stamp), ' ')
	}
	return appendField(append(appendField(dst, e, "host"), ' '), e, "message"), nil
}

func appendField(dst []byte, e *event.Event, key string) []byte {
	if v, _ := e.Root().Get(key); !v.IsNull() {
		return v.AppendJavaText(dst)
	}
	return append(append(append(dst, "%{"...), key...), '}')
}

// OriginalKeeper is a decoder that leaves out [event][original] unless its input asks for it.
type OriginalKeeper interface {
	// KeepOriginal makes every event that lacks the field get the text that it was made from.
	KeepOriginal()
}
