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
	// Selects lets the engine pass over events that cannot take an arm. It returns a field, or the zero Path. While that field is missing, or is a string that is
	// not among the texts, the arm's condition is false and does not fail.
	Selects(arm int) (field event.Path, texts []string)
}

// ConditionalFailureTag marks an event on which a condition could not be decided.
const ConditionalFailureTag = "_conditionalfailure"

// DefinePredicate describes a predicate. Its constructor finds the conditions in the Arms of its Site's Vertex.
func DefinePredicate[O any](name, doc string, build func(O, *plugin.Env) (Predicate, error)) plugin.Spec {
	return plugin.Define(plugin.KindPredicate, name, doc, build).With(plugin.Pure)
}
