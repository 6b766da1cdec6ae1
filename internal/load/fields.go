package load

import (
	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
)

// FieldUse tells `check` which fields a component touches, so that it can warn about reading one
// that cannot exist. A component that declares nothing is taken to set any field.
type FieldUse struct {
	// Reads are the fields that it needs in order to do anything.
	Reads []Read
	// Sets are the fields that it can write, with everything below them. Tags, @timestamp and
	// @version need no mention.
	Sets []event.Path
	// Open says that it can also write fields whose names come from the event.
	Open bool
	// KeepsOriginal says that it stores an event's text in Original, and ClearsOriginal that it removes
	// or redacts that. Scrub is the first other field that it takes something out of.
	KeepsOriginal, ClearsOriginal bool
	Scrub                         *Read
}

// Read is a field that is read, and the place in the config that names it.
type Read struct {
	Field event.Path
	Pos   plugin.Pos
}

// Reads declares that the component reads fields, which the given option names.
func (env *Site) Reads(option string, fields ...event.Path) {
	for _, f := range fields {
		env.ReadsAt(env.Within(option, f.String()), f)
	}
}

// ReadsAt is Reads for fields that are named outside the options.
func (env *Site) ReadsAt(at plugin.Pos, fields ...event.Path) {
	for _, f := range fields {
		env.fields.Reads = append(env.fields.Reads, Read{f, at})
	}
}

// Sets declares fields that the component can write. Calling it, even with none, promises that
// there are no others. The zero Path stands for the top level, and so for any field.
func (env *Site) Sets(fields ...event.Path) {
	env.declared = true
	for _, f := range fields {
		if f.IsZero() {
			env.fields.Open = true
		} else {
			env.fields.Sets = append(env.fields.Sets, f)
			env.fields.KeepsOriginal = env.fields.KeepsOriginal || env.ECS() && f.Equal(Original())
		}
	}
}
