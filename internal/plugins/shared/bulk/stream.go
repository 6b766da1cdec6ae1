package bulk

import "github.com/sluice/sluice/internal/event"

// Stream says which data stream an event goes to.
type Stream struct {
	// Parts are the type, dataset and namespace of the stream's name.
	Parts [3]string
	// AutoRouting lets the event's data_stream fields replace them.
	AutoRouting bool
	// Sync makes those fields agree with the name in the document that is sent.
	Sync bool
}

const streamKey = "data_stream"

var streamParts = [3]string{"type", "dataset", "namespace"}

// part returns one part of the name, and whether the event's own field says the same.
func (s *Stream) part(own *event.Object, i int) (text string, agrees bool) {
	v, _ := own.Get(streamParts[i])
	if v.IsNull() {
		return s.Parts[i], false
	}
	if s.AutoRouting {
		return v.Text(), true
	}
	return s.Parts[i], event.Equal(v, event.String(s.Parts[i]))
}

func (s *Stream) appendName(dst []byte, e *event.Event) []byte {
	own, _ := e.Root().Get(streamKey)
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
		if dst = dst[:len(dst)-1]; e.Root().Len() > 0 {
			dst = append(dst, ',')
		}
		dst = append(dst, `"`+streamKey+`":`...)
		separator := byte('{')
		for i, key := range streamParts {
			dst = append(event.AppendJSONString(append(dst, separator), key), ':')
			dst, separator = event.AppendJSONString(dst, s.Parts[i]), ','
		}
		return append(dst, "}}"...)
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
