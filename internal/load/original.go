package load

import (
	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
)

// Original is the field in which ECS keeps the text that an event was made from.
func Original() event.Path { return event.PathOf("event", "original") }

// Scrubs declares that the component takes something out of a field, or removes the field. Unless
// that is the original text, check warns if the text still reaches an output.
func (env *Site) Scrubs(at plugin.Pos, field event.Path) {
	switch {
	case field.IsZero():
	case Original().Inside(field):
		env.fields.ClearsOriginal = true
	case env.fields.Scrub == nil:
		env.fields.Scrub = &Read{field, at}
	}
}
