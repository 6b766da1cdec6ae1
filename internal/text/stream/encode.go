package stream

import (
	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
)

// Encode returns a buffer of the whole batch, which the caller must release. An event that the
// codec refuses is rejected in r.
func Encode(c Encoder, events []*event.Event, r *plugin.Results) *Buffer {
	b := NewBuffer()
	for i, e := range events {
		b.Add(c, e, i, r)
	}
	return b
}
