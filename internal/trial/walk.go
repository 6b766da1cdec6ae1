package trial

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/engine"
	"github.com/sluice/sluice/plugin"
)

// walk takes events that were made at a vertex through the graph, and records their way.
func (t *Trial) walk(line string, from *engine.Node, events []*event.Event) Result {
	r := Result{Line: line, Path: []string{}, Steps: []Step{}, Outputs: []Delivered{}}
	if !t.limits.keeps {
		t.held = 0
	}
	start := time.Now()
	t.stepper.Walk(from, events, func(n *engine.Node, e *event.Event, work func() engine.Outcome) bool {
		if len(r.Path) == 0 || r.Path[len(r.Path)-1] != n.ID {
			r.Path = append(r.Path, n.ID)
		}
		t.held += max(len(n.Vertex.Edges())-max(len(n.Vertex.Arms), 1), 0) * e.Size() // the copies of a fork
		within := len(r.Steps) < t.limits.steps && t.admits(e) && time.Since(start) <= t.limits.time
		if within {
			within = t.record(&r, n, e, n == from, work)
		}
		if !within {
			r.Error = t.limitError(n)
		}
		return within
	})
	return r
}

// changeBytes is what a Change takes besides its text.
const changeBytes = 96

// admits reports whether there is room to work on e. An event may hold its line twice over.
func (t *Trial) admits(e *event.Event) bool {
	return t.held <= t.limits.heldBytes && e.Size() <= 4*t.limits.eventBytes
}

func (t *Trial) limitError(n *engine.Node) string {
	return fmt.Sprintf("the trial ends at %s: it is limited to %s", n.ID, t.limits)
}

// record has a vertex work on one event, and adds that step to r. It reports false if the step ran
// into the trial's limits.
func (t *Trial) record(r *Result, n *engine.Node, e *event.Event, origin bool, work func() engine.Outcome) bool {
	step := Step{Vertex: n.ID, Component: n.Vertex.Component}
	defer func() { r.Steps = append(r.Steps, step) }()
	decides := !origin && (n.Kind() == plugin.KindFilter || n.Kind() == plugin.KindPredicate)
	if !origin && !decides && len(n.Vertex.To) == 0 {
		r.Outputs = append(r.Outputs, Delivered{n.ID, e.AppendJSONWithMetadata(nil), e})
		t.held += 2 * e.Size()
		return true
	}
	var before *event.Event
	if decides {
		before = e.Clone(nil)
	}
	start := time.Now()
	o := work()
	if decides {
		step.Skipped, step.Withheld = n.Skipped, n.Skipped != "" && t.withholds
	}
	if decides && n.Skipped == "" {
		step.Time = time.Since(start)
	}
	step.Failed = o.Failed
	if t.exceeds(e, o) {
		return false
	}
	step.describe(n, e, o)
	if step.Failed && o.Err == nil && n.Explain != nil {
		step.Misses = n.Explain(before)
	}
	if after := successor(e, o); origin || decides && after != nil {
		step.Changes = Diff(before, after)
	}
	for _, c := range step.Changes {
		t.held += changeBytes + len(c.Field) + len(c.Before) + len(c.After)
	}
	return true
}

// exceeds counts the events that were made of e, and reports whether they are too much.
func (t *Trial) exceeds(e *event.Event, o engine.Outcome) bool {
	for _, made := range o.Out {
		if made != e {
			t.held += made.Size()
		}
	}
	_, tooLarge := errors.AsType[event.TooLarge](o.Err)
	return o.Paused || tooLarge && t.limits.keeps || slices.ContainsFunc(o.Out, func(e *event.Event) bool { return !t.admits(e) })
}

// successor returns the event to compare with e as it was: itself, or else the first in its place.
func successor(e *event.Event, o engine.Outcome) *event.Event {
	switch {
	case slices.Contains(o.Out, e):
		return e
	case len(o.Out) > 0:
		return o.Out[0]
	}
	return nil
}

// describe fills in where the event went.
func (s *Step) describe(n *engine.Node, e *event.Event, o engine.Outcome) {
	if o.Err != nil {
		s.Error = o.Err.Error()
	}
	for _, next := range o.To {
		s.To = append(s.To, next.ID)
	}
	s.Dropped = len(s.To) == 0
	if n.Kind() == plugin.KindPredicate && o.Arm >= 0 {
		s.Arm, s.Condition = &o.Arm, n.Vertex.Arms[o.Arm].Condition
	}
	if n.Kind() == plugin.KindFilter {
		s.Emitted = len(o.Out)
		if slices.Contains(o.Out, e) {
			s.Emitted--
		}
	}
}
