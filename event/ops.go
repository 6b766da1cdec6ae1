package event

import "github.com/sluice/sluice/internal/private"

// ops holds the calls that only Sluice's engine may make, since each rests on its invariants.
type ops struct{}

var engine ops

// Private is for Sluice's own engine, which alone can make a Key.
func Private(private.Key) ops { return engine }

// MoveTo makes a the arena of an event that comes from another batch.
func (ops) MoveTo(e *Event, a *Arena) { e.arena = a }

// Allocated returns the bytes that the arena has taken since Reset.
func (ops) Allocated(a *Arena) int {
	if a == nil {
		return 0
	}
	return a.allocated
}

// NewBinaryDecoder returns a decoder that has no record yet.
func (ops) NewBinaryDecoder() *binaryDecoder { return new(binaryDecoder) }
