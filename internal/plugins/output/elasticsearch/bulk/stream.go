package bulk

import (
	"strings"

	"github.com/sluice/sluice/event"
)

// Stream says which data stream an event goes to.
type Stream struct {
	parts             [3]string
	autoRouting, sync bool
	// name is the stream of an event with no data_stream field, and member that field as JSON.
	name, member string
}

// NewStream returns the stream whose name has these parts: its type, dataset and namespace.
// autoRouting lets an event's data_stream fields replace them, and sync makes those fields agree
// with the name in the document that is sent.
func NewStream(parts [3]string, autoRouting, sync bool) *Stream {
	fields := new(event.Object)
	for i, key := range streamParts {
		fields.Set(nil, key, event.String(parts[i]))
	}
	member := fields.Value().AppendJSON([]byte(`"` + streamKey + `":`))
	return &Stream{parts: parts, autoRouting: autoRouting, sync: sync, name: strings.Join(parts[:], "-"), member: string(member)}
}

const streamKey = "data_stream"

var streamParts = [3]string{"type", "dataset", "namespace"}

// part returns one part of the name, and whether the event's own field says the same.
func (s *Stream) part(own *event.Object, i int) (text string, agrees bool) {
	v, _ := own.Get(streamParts[i])
	if v.IsNull() {
		return s.parts[i], false
	}
	if s.autoRouting {
		return v.Text(), true
	}
	return s.parts[i], event.Equal(v, event.String(s.parts[i]))
}

func (s *Stream) appendName(dst []byte, e *event.Event) []byte {
	own, exists := e.Root().Get(streamKey)
	if !exists {
		return append(dst, s.name...)
	}
	for i := range streamParts {
		text, _ := s.part(own.Object(), i)
		dst = append(append(dst, text...), '-')
	}
	return dst[:len(dst)-1]
}

// appendSynced appends the event's JSON with data_stream fields that agree with the stream's name.
func (s *Stream) appendSynced(dst []byte, e *event.Event) []byte {
	own, exists := e.Root().Get(streamKey)
	if !exists {
		dst = e.AppendJSON(dst)
		dst = dst[:len(dst)-1]
		if e.Root().Len() > 0 {
			dst = append(dst, ',')
		}
		return append(append(dst, s.member...), '}')
	}
	var synced *event.Object
	for i, key := range streamParts {
		if text, agrees := s.part(own.Object(), i); !agrees {
			if synced == nil {
				synced = shallowCopy(own.Object())
			}
			synced.Set(nil, key, event.String(text))
		}
	}
	if synced == nil {
		return e.AppendJSON(dst)
	}
	root := shallowCopy(e.Root())
	root.Set(nil, streamKey, synced.Value())
	return root.Value().AppendJSON(dst)
}

func shallowCopy(o *event.Object) *event.Object {
	c := (*event.Arena)(nil).Object(o.Len() + len(streamParts))
	if o != nil {
		for _, f := range o.Fields() {
			c.Set(nil, f.Key, f.Value)
		}
	}
	return c
}
