package queue

import (
	"context"

	"github.com/sluice/sluice/event"
)

// Remote is a Durable queue whose store is a service that other processes share. Its backlog is
// theirs too, so no config can orphan it. The service can be down or refuse an event, so the queue
// has the pipeline's ways of ending events.
type Remote interface {
	Durable
	// Attach is called once, before the start.
	Attach(Exits)
}

// Exits are a pipeline's ways of ending events that a queue cannot store or hand on.
type Exits struct {
	// Working ends when the pipeline is abandoned.
	Working context.Context
	// DeadLetter stores and counts events, but does not release them. It fails only if ctx ends.
	DeadLetter func(ctx context.Context, events []*event.Event, reasons []error) error
	// SetAside takes the events that were pushed and not stored when Working ended, and releases
	// them. They are pushed again at the next start, unless their source repeats them.
	SetAside func(events []*event.Event)
}
