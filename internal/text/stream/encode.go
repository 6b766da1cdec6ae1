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
		if i == sampleEvents-1 {
			b.expect(len(b.Bytes) / sampleEvents * len(events))
		}
	}
	return b
}

// expect makes room in a buffer that is far too small for about so many bytes. Growing by append would
// leave several times as many as garbage.
func (b *Buffer) expect(bytes int) {
	bytes = min(bytes, 2*headroom.Large)
	if cap(b.Bytes) < bytes/2 {
		b.Bytes = slices.Grow(b.Bytes, bytes)
	}
}
