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

// way is the record of one line's events on their way through the pipelines.
type way struct {
	*Trial
	Result
	start time.Time
	// crossings are the events that wait to enter another pipeline.
	crossings []crossing
	hops      int
}

type crossing struct {
	to     place
	events []*event.Event
}

func (t *Trial) newWay(line string) *way {
	if !t.limits.keeps {
		t.held = 0
	}
	return &way{Trial: t, Result: Result{Line: line, Path: []string{}, Steps: []Step{}, Outputs: []Delivered{}}, start: time.Now()}
}

// walk takes events that were made at a vertex through its pipeline.
func (w *way) walk(from place, events []*event.Event) {
	if w.Quick {
		w.run(from, events)
		return
	}
	from.part.stepper.Walk(from.Node, events, w.observer(from))
}

// finish follows the events that have reached links, and returns the whole way.
func (w *way) finish() Result {
	for len(w.crossings) > 0 && w.Error == "" {
		next := w.crossings[0]
		w.crossings = w.crossings[1:]
		w.hops++
		if w.hops > w.limits.steps {
			w.Error = w.limitError(next.to)
			break
		}
		w.walk(next.to, next.events)
	}
	if w.config.Context.Err() != nil {
		w.Error = "the trial was cancelled"
	}
	if w.Quick {
		w.Route = w.route()
	}
	return w.Result
}

// arrive takes an event at an end of a pipeline, and returns the inputs to which a link sends it on.
func (w *way) arrive(end place, e *event.Event) (onward []place) {
	l := end.part.links[end.Node]
	for _, input := range l.inputs {
		i := slices.IndexFunc(w.crossings, func(c crossing) bool { return c.to == input })
		if i < 0 {
			i = len(w.crossings)
			w.crossings = append(w.crossings, crossing{to: input})
		}
		w.crossings[i].events = append(w.crossings[i].events, e.Copy(nil))
	}
	if l.isEnd() {
		d := Delivered{Pipeline: end.part.label, Vertex: end.ID, Event: e}
		if !w.Quick {
			d.JSON = e.AppendJSONWithMetadata(nil)
		}
		w.Outputs = append(w.Outputs, d)
	}
	return l.inputs
}

// observer records each step of a walk that started at from.
func (w *way) observer(from place) engine.Observer {
	return func(n *engine.Node, e *event.Event, work func() engine.Outcome) bool {
		at := place{from.part, n}
		if w.config.Context.Err() != nil {
			return false
		}
		if name := at.name(); !slices.Contains(w.Path, name) {
			w.Path = append(w.Path, name)
		}
		w.held += max(len(n.Vertex.Edges())-max(len(n.Vertex.Arms), 1), 0) * e.Size() // the copies of a fork
		within := len(w.Steps) < w.limits.steps && w.admits(e) && time.Since(w.start) <= w.limits.time
		if within {
			within = w.record(at, e, at == from && n.Kind() != plugin.KindOutput, work)
		}
		if !within {
			w.Error = w.limitError(at)
		}
		return within
	}
}

// changeBytes is what a Change takes besides its text.
const changeBytes = 96

// admits reports whether there is room to work on e. An event may hold its line twice over.
func (t *Trial) admits(e *event.Event) bool {
	return t.held <= t.limits.heldBytes && e.Size() <= 4*t.limits.eventBytes
}

func (t *Trial) limitError(at place) string {
	return fmt.Sprintf("the trial ends at %s: it is limited to %s", at.name(), t.limits)
}

// record has a vertex work on one event, and adds that step to the way. It reports false if the step ran
// into the trial's limits.
func (w *way) record(at place, e *event.Event, origin bool, work func() engine.Outcome) bool {
	n, step := at.Node, at.step()
	defer func() { w.Steps = append(w.Steps, step) }()
	decides := !origin && (n.Kind() == plugin.KindFilter || n.Kind() == plugin.KindPredicate)
	if !origin && !decides && len(n.Vertex.To) == 0 {
		for _, input := range w.arrive(at, e) {
			step.To = append(step.To, input.name())
		}
		w.held += (2 + len(step.To)) * e.Size()
		return true
	}
	var before *event.Event
	if decides || origin && w.hops > 0 {
		before = e.Clone(nil)
	}
	start := time.Now()
	o := work()
	if decides {
		step.Skipped, step.Withheld = n.Skipped, n.Skipped != "" && w.withholds
	}
	if decides && n.Skipped == "" {
		step.Time = time.Since(start)
	}
	step.Failed = o.Failed
	if w.exceeds(e, o) {
		return false
	}
	step.describe(at, e, o)
	if r := w.readers[at]; origin && r != nil && r.reading {
		step.Skipped = r.skipped
		step.noteUnread(e, w.Line)
	}
	if step.Failed && decides && o.Err == nil && n.Explain != nil {
		step.Misses = n.Explain(before)
	}
	if after := successor(e, o); origin || decides && after != nil {
		step.Changes = Diff(before, after)
	}
	for _, c := range step.Changes {
		w.held += changeBytes + len(c.Field) + len(c.Before) + len(c.After)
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
func (s *Step) describe(at place, e *event.Event, o engine.Outcome) {
	n := at.Node
	if o.Err != nil {
		s.Error = o.Err.Error()
	}
	for _, next := range o.To {
		s.To = append(s.To, Name(at.part.label, next.ID))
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
