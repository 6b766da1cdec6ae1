package plugin

import "strings"

// Traits say what a plugin is like, so that the engine and the tools can treat it rightly without
// knowing its name. Give them with Spec.With, or with Site.Declare where they depend on an option.
// The loader refuses a trait that is not for the plugin's kind.
type Traits uint

const (
	// Pure marks a filter or codec that uses nothing but its events and its options. The editor may
	// try it on a draft. It counts only in the Spec.
	Pure Traits = 1 << iota
	// ReadOnly marks a filter that reads the world, such as the clock or a name server, but changes
	// nothing there and sends no credentials. A trace runs only these and the pure ones, unless the
	// user asks for more. It counts only in the Spec.
	ReadOnly
	// Holds marks a filter that keeps or makes events as time passes. It must be a Flusher, and so
	// cannot be a Forker.
	Holds
	// NeedsOrder marks a filter whose results depend on the order of events. The queues above it
	// have one worker, unless the config asks for more.
	NeedsOrder
	// SharesState marks a filter whose state other vertices may use too. In an ordered pipeline with
	// more than one of them, events go through the filters one at a time.
	SharesState
	// Finite marks an input that can end by itself, and reads nothing but what the process was
	// given. It counts only in the Spec.
	Finite
	// Local marks an input that takes nothing from other programs, such as a timer.
	Local
	// AwaitsAcks marks an input whose senders wait until their events are safe.
	AwaitsAcks
	// Forgets marks a filter, codec or output that keeps no part of an event once its call has returned,
	// not even a string, unless it has copied it. Where all below a queue forget, the memory of one
	// batch is reused for another.
	Forgets
)

var traitNames = [...]string{"Pure", "ReadOnly", "Holds", "NeedsOrder", "SharesState", "Finite", "Local", "AwaitsAcks", "Forgets"}

// Has reports whether t has any of the given traits.
func (t Traits) Has(some Traits) bool { return t&some != 0 }

// String joins the names of the traits with "|".
func (t Traits) String() string {
	var names []string
	for i, name := range traitNames {
		if t.Has(1 << i) {
			names = append(names, name)
		}
	}
	return strings.Join(names, "|")
}
