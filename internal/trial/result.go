package trial

import (
	"encoding/json"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/load"
)

// Result is the way that one line took.
type Result struct {
	Line string `json:"line"`
	// Path lists the vertices that it reached, each once, in order. Here and in Step.To, a vertex
	// of another pipeline than the trial's own is written "pipeline:vertex".
	Path []string `json:"path"`
	// Steps has one entry for each event at each vertex.
	Steps   []Step      `json:"steps"`
	Outputs []Delivered `json:"outputs"`
	// Error says why the walk ended early, or did not start.
	Error string `json:"error,omitempty"`
	// Route, in a Quick trial, is the same for two lines if their events passed the same filters.
	Route uint64 `json:"-"`
}

// Step is what one vertex did with one event.
type Step struct {
	// Pipeline is empty for the trial's own.
	Pipeline  string        `json:"pipeline,omitempty"`
	Vertex    string        `json:"vertex"`
	Component string        `json:"component"`
	Time      time.Duration `json:"nanos"`
	Changes   []Change      `json:"changes,omitempty"`
	// Arm is the index of the arm that a predicate took, and Condition its text.
	Arm       *int   `json:"arm,omitempty"`
	Condition string `json:"condition,omitempty"`
	// To is where the event went next.
	To []string `json:"to,omitempty"`
	// Emitted counts the further events that a filter made.
	Emitted int  `json:"emitted,omitempty"`
	Dropped bool `json:"dropped,omitempty"`
	// Failed says that the vertex tagged the event as a failure. Error is why, if it said.
	Failed bool   `json:"failed,omitempty"`
	Error  string `json:"error,omitempty"`
	// Skipped is why a filter or predicate did not run, or an input's own parsing.
	Skipped string `json:"skipped,omitempty"`
	// Withheld says that the filter was skipped only because the trial is not Live.
	Withheld bool `json:"withheld,omitempty"`
	// Misses says how far each pattern of a failed grok got.
	Misses []load.Miss `json:"misses,omitempty"`
}

// Change is one field that a vertex added (no Before), removed (no After) or changed.
type Change struct {
	Field  string          `json:"field"`
	Before json.RawMessage `json:"before,omitempty"`
	After  json.RawMessage `json:"after,omitempty"`
}

// Delivered is an event at an output.
type Delivered struct {
	Pipeline string `json:"pipeline,omitempty"`
	Vertex   string `json:"vertex"`
	// JSON is the event with its @metadata. A Quick trial leaves it out.
	JSON  json.RawMessage `json:"event"`
	Event *event.Event    `json:"-"`
}

// Name returns how a result spells a vertex of a pipeline, which is empty for the trial's own.
func Name(pipeline, vertex string) string {
	if pipeline == "" {
		return vertex
	}
	return pipeline + ":" + vertex
}

// Diff returns the changes from one event to another, down to single fields and with @metadata.
// A nil event is empty.
func Diff(before, after *event.Event) []Change {
	var roots, metadata [2]*event.Object
	for i, e := range []*event.Event{before, after} {
		if e != nil {
			roots[i], metadata[i] = e.Root(), e.Metadata()
		}
	}
	return diff(diff(nil, "", roots[0], roots[1]), "["+event.MetadataKey+"]", metadata[0], metadata[1])
}

func diff(changes []Change, prefix string, before, after *event.Object) []Change {
	for _, f := range after.Fields() {
		name := prefix + "[" + f.Key + "]"
		switch old, had := before.Get(f.Key); {
		case had && event.Equal(old, f.Value):
		case f.Value.Object().Len() > 0 && (!had || old.Object() != nil):
			changes = diff(changes, name, old.Object(), f.Value.Object())
		case had:
			changes = append(changes, Change{name, old.AppendJSON(nil), f.Value.AppendJSON(nil)})
		default:
			changes = append(changes, Change{Field: name, After: f.Value.AppendJSON(nil)})
		}
	}
	for _, f := range before.Fields() {
		if _, kept := after.Get(f.Key); !kept {
			changes = append(changes, Change{Field: prefix + "[" + f.Key + "]", Before: f.Value.AppendJSON(nil)})
		}
	}
	return changes
}
