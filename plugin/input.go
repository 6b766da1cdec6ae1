package plugin

import (
	"context"

	"github.com/sluice/sluice/event"
)

// Input is a source of events.
type Input interface {
	// Run pushes events until the source ends or ctx is cancelled, and then returns nil, having
	// pushed all that it read. The workers run on until it has returned, so it may wait for
	// acknowledgements. An error stops the pipeline, once the rest has drained.
	Run(ctx context.Context, sink Sink) error
}

// Sink takes an input's events, applies type, tags and add_field, and queues them. It is safe for
// concurrent use. To learn when events are safe, event.Bind or event.BindAwaited them first.
type Sink interface {
	// Push waits for room, and takes ownership of the slice and its events. It fails only when the
	// pipeline is being abandoned; their acknowledgement has then been told, and Run should return.
	Push(events []*event.Event) error
	// Offer is Push that gives up when ctx ends; a ctx that has ended already does not wait. After
	// an error none of the events is queued, and their acknowledgement gets the same error.
	Offer(ctx context.Context, events []*event.Event) error
}

// InputFailureTag marks an event to which an input's add_field or tags could not be applied, or
// that an input could not make as it should.
const InputFailureTag = "_inputfailure"

// Annotator is an input that adds fields after type, tags and add_field have been applied, as
// some of Logstash's do with host. The Sink calls it on each slice that is pushed.
type Annotator interface {
	Annotate(events []*event.Event)
}
