package trial

import (
	"errors"
	"fmt"
	"slices"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/plugin"
)

// Tapped is an event of a running pipeline, as it left the vertex From.
type Tapped struct {
	From string `json:"from"`
	// To picks the arm that it took, if From is a predicate.
	To string `json:"to"`
	// Record holds the event, as eventops.AppendBinary writes it.
	Record []byte `json:"record"`
}

// Retrace returns the way of a tapped event from its vertex on. That vertex does not work on it again.
func (t *Trial) Retrace(tapped Tapped) Result {
	own := t.parts[0]
	at := place{own, own.nodes[tapped.From]}
	if at.Node == nil {
		return Result{Error: fmt.Sprintf("the pipeline has no vertex %q", tapped.From)}
	}
	if len(tapped.Record) > 2*t.limits.eventBytes {
		return Result{Error: t.limitError(at)}
	}
	e, err := firstEvent(tapped.Record)
	if err != nil {
		return Result{Error: "cannot read the tapped event: " + err.Error()}
	}
	line, _ := e.Text(event.PathOf("message"))
	w, events := t.newWay(line), []*event.Event{e}
	if at.Kind() == plugin.KindOutput {
		w.walk(at, events)
		return w.finish()
	}
	step, edges, arm := at.step(), at.Vertex.To, 0
	if arms := at.Vertex.Arms; len(arms) > 0 {
		arm = slices.IndexFunc(arms, func(a graph.Arm) bool {
			return slices.ContainsFunc(a.To, func(edge graph.Ref) bool { return edge.ID == tapped.To })
		})
		if arm < 0 {
			return Result{Error: fmt.Sprintf("there is no edge from %q to %q", at.ID, tapped.To)}
		}
		edges, step.Arm, step.Condition = arms[arm].To, &arm, arms[arm].Condition
	}
	for _, edge := range edges {
		step.To = append(step.To, edge.ID)
	}
	step.Changes = Diff(nil, e)
	if at.Kind() == plugin.KindInput {
		step.noteUnread(e, line)
	}
	w.Path, w.Steps = append(w.Path, at.ID), append(w.Steps, step)
	own.stepper.Resume(at.Node, arm, events, w.observer(at))
	return w.finish()
}

func firstEvent(record []byte) (*event.Event, error) {
	decoder := eventops.NewBinaryDecoder()
	if err := decoder.Reset(record); err != nil {
		return nil, err
	}
	if !decoder.More() {
		return nil, errors.New("the record is empty")
	}
	return decoder.Next(nil)
}
