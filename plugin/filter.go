package plugin

import (
	"context"
	"time"
)

// Filter changes, drops or multiplies events. One filter serves all the workers of its vertex at
// once, unless it is a Forker.
type Filter interface {
	// Process edits the batch in place and keeps no reference to it. A bad event goes to b.Fail.
	// If Process panics, the event that it was on is tagged _filterfailure and Process is called
	// again with the rest. If it returns an error, all that it had not finished are so tagged.
	//
	// ctx ends when a stop can wait no longer. A filter that is waiting then fails the event that it
	// is on, unchanged; that one and the rest come to it again at the next start.
	Process(ctx context.Context, b *Batch) error
}

// Forker is a filter with scratch state. Each worker calls Fork once, possibly at the same time
// as others, and uses only the result; the forks share whatever the original compiled.
type Forker interface {
	Fork() Filter
}

// Flusher is a filter that makes or releases events as time passes. It has the trait Holds.
type Flusher interface {
	// FlushEvery returns the time between calls of Flush.
	FlushEvery() time.Duration
	// Flush may Emit into b, which is empty. After the final call, nothing may still be held.
	Flush(ctx context.Context, b *Batch, final bool)
}

// FilterFailureTag marks an event on which a filter failed in a way that it has no tag for.
const FilterFailureTag = "_filterfailure"
