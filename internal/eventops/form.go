package eventops

import "github.com/sluice/sluice/event"

// Form stores parts of a text in a fixed list of fields. Once it has them all, it is safe for
// concurrent use.
type Form interface {
	Add(field event.Path, part int, convert func(string) event.Value)
	Fill(e *event.Event, text string, bounds []int32, from int) int
}

// NewForm returns a form that has no fields yet.
func NewForm() Form { return ops.NewForm() }
