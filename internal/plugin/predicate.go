package plugin

import "github.com/sluice/sluice/internal/event"

// Predicate chooses each event's way. It only reads events, and is safe for concurrent use.
type Predicate interface {
	// Test reports whether the condition of the given arm holds. It is not called for __ELSE__.
	// After an error the condition is false, and the engine tags the event and logs the line.
	Test(arm int, e *event.Event) (bool, error)
}

// ConditionalFailureTag marks an event on which a condition could not be decided.
const ConditionalFailureTag = "_conditionalfailure"
