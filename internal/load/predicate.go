package load

import (
	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
)

// Predicate chooses each event's way. It only reads events, and is safe for concurrent use.
type Predicate interface {
	// Test reports whether the condition of the given arm holds. It is not called for __ELSE__.
	// After an error the condition is false, and the engine tags the event and logs the line.
	Test(arm int, e *event.Event) (bool, error)
}

// Outline is what is known about a condition before it is tested. The zero Outline says nothing.
type Outline struct {
	// Unless Field is zero, the condition is false, and does not fail, while that field is missing,
	// or is a string or an integer whose text is not among Texts.
	Field event.Path
	Texts []string
	// Unless Needs is zero, the condition is false, and does not fail, while that field is missing.
	Needs event.Path
	// Sole, unless it is zero, is the only field on which the result depends.
	Sole event.Path
	// Quick, unless it is nil, is the whole test. It takes next to no time, and cannot fail.
	Quick func(*event.Event) (bool, error)
}

// ConditionalFailureTag marks an event on which a condition could not be decided.
const ConditionalFailureTag = "_conditionalfailure"

// DefinePredicate describes a predicate. Its constructor finds the conditions in the Arms of its Site's Vertex.
func DefinePredicate[O any](name, doc string, build func(O, *plugin.Env) (Predicate, error)) plugin.Spec {
	return plugin.Define(plugin.KindPredicate, name, doc, build).With(plugin.Pure)
}
