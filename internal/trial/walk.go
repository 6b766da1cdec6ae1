package trial

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/private"
	"github.com/sluice/sluice/plugin"
)

// walk takes events that were made at a vertex through the graph, in the engine's order.
func (t *Trial) walk(line string, from *node, events []*event.Event) Result {
	r := Result{Line: line, Path: []string{}, Steps: []Step{}, Outputs: []Delivered{}}
	t.batch.Memory().Reset()
	eventops.Adopt(t.batch.Memory(), events)
	from.inbox = events
	start := time.Now()
	if !t.limits.keeps {
		t.held = 0
	}
	for _, n := range t.nodes {
		events, n.inbox = n.inbox, nil
		if len(events) == 0 || r.Error != "" {
			continue
		}
		slices.SortStableFunc(events, eventops.CompareOrder)
		r.Path = append(r.Path, n.ID)
		for _, e := range events {
			if len(r.Steps) >= t.limits.steps || !t.admits(e) || time.Since(start) > t.limits.time {
				r.Error = t.limitError(n)
				break
			}
			step := Step{Vertex: n.ID, Component: n.Vertex.Component}
			switch kind := n.Spec.Kind; {
			case n == from:
				t.originate(n, e, &step)
			case kind == plugin.KindFilter:
				if !t.filter(n, e, &step) {
					r.Error = t.limitError(n)
				}
			case kind == plugin.KindPredicate:
				t.choose(n, e, &step)
			case kind == plugin.KindOutput || len(n.Vertex.To) == 0:
				r.Outputs = append(r.Outputs, Delivered{n.ID, e.AppendJSONWithMetadata(nil), e})
				t.held += 2 * e.Size()
			default:
				t.forward(n.Vertex.To, e, &step)
			}
			for _, c := range step.Changes {
				t.held += changeBytes + len(c.Field) + len(c.Before) + len(c.After)
			}
			if r.Steps = append(r.Steps, step); r.Error != "" {
				break
			}
		}
	}
	return r
}

// changeBytes is what a Change takes besides its text.
const changeBytes = 96

// admits reports whether there is room to work on e. An event may hold its line twice over.
func (t *Trial) admits(e *event.Event) bool {
	return t.held <= t.limits.heldBytes && e.Size() <= 4*t.limits.eventBytes
}

func (t *Trial) limitError(n *node) string {
	return fmt.Sprintf("the trial ends at %s: it is limited to %s", n.ID, t.limits)
}

func (t *Trial) forward(to []graph.Ref, e *event.Event, step *Step) {
	step.To, step.Dropped = nil, len(to) == 0
	for i, edge := range to {
		next, own := t.byID[edge.ID], e
		if i < len(to)-1 {
			if t.held += e.Size(); t.held > t.limits.heldBytes {
				continue // the walk ends at its next step
			}
			own = e.Clone(t.batch.Memory())
		}
		next.inbox, step.To = append(next.inbox, own), append(step.To, edge.ID)
	}
}

func (t *Trial) originate(n *node, e *event.Event, step *Step) {
	if n.Spec.Kind == plugin.KindInput && n.Decorations != nil {
		step.fail(e, n.Decorations.Apply(e), plugin.InputFailureTag)
	}
	if a, ok := n.Plugin.(plugin.Annotator); ok && n.Skipped == "" {
		a.Annotate([]*event.Event{e})
	}
	step.Changes = Diff(nil, e)
	t.forward(n.Vertex.To, e, step)
}

func (s *Step) fail(e *event.Event, err error, tag string) {
	if err != nil {
		s.Failed, s.Error = true, err.Error()
		e.Tag(tag)
	}
}

// filter reports false if the filter ran into the trial's limits.
func (t *Trial) filter(n *node, e *event.Event, step *Step) bool {
	if n.Skipped != "" {
		step.Skipped, step.Withheld = n.Skipped, t.withholds
		t.forward(n.Vertex.To, e, step)
		return true
	}
	before, start := e.Clone(nil), time.Now()
	out, tally := t.batch.Run(t.ctx, n.filter, n.Decorate, []*event.Event{e})
	step.Time, step.Failed, step.Emitted = time.Since(start), tally.Failed > 0, len(out)
	if tally.Err != nil {
		step.Error = tally.Err.Error()
	}
	for _, made := range out {
		if made != e {
			t.held += made.Size()
		}
	}
	_, tooLarge := errors.AsType[event.TooLarge](tally.Err)
	if t.batch.Paused() || tooLarge && t.limits.keeps || slices.ContainsFunc(out, func(e *event.Event) bool { return !t.admits(e) }) {
		step.Error = ""
		return false
	}
	if n.Explain != nil && step.Failed && tally.Err == nil {
		step.Misses = n.Explain(before)
	}
	if slices.Contains(out, e) {
		step.Emitted--
		step.Changes = Diff(before, e)
	} else if len(out) > 0 {
		step.Changes = Diff(before, out[0])
	}
	step.Dropped = len(out) == 0
	for _, e := range out {
		t.forward(n.Vertex.To, e, step)
	}
	return true
}

func (t *Trial) choose(n *node, e *event.Event, step *Step) {
	step.Skipped, step.Dropped = n.Skipped, true
	before, start := e.Clone(nil), time.Now()
	for i, arm := range n.Vertex.Arms {
		holds := arm.Condition == graph.Else
		if !holds && n.Skipped == "" {
			_, err := private.Guard(func() (err error) {
				holds, err = n.Plugin.(load.Predicate).Test(i, e)
				return err
			})
			step.fail(e, err, load.ConditionalFailureTag)
			holds = holds && err == nil
		}
		if holds {
			step.Arm, step.Condition = &i, arm.Condition
			break
		}
	}
	step.Time, step.Changes = time.Since(start), Diff(before, e)
	if step.Arm != nil {
		t.forward(n.Vertex.Arms[*step.Arm].To, e, step)
	}
}
