package stream

import (
	"slices"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/headroom"
	"github.com/sluice/sluice/plugin"
)

// sampleEvents is how many events tell the size of a batch.
const sampleEvents = 16

// Encode returns a buffer of the whole batch, which the caller must release. An event that the
// codec refuses is rejected in r.
func Encode(c Encoder, events []*event.Event, r *plugin.Results) *Buffer {
	b := NewBuffer()
	for i, e := range events {
		b.Add(c, e, i, r)
		if i == sampleEvents-1 { // growing by append would leave several times the size as garbage
			b.Bytes = slices.Grow(b.Bytes, min(len(b.Bytes)/sampleEvents*(len(events)-i), headroom.Large))
		}
	}
	return b
}
