package engine

import (
	"context"
	"slices"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/monitor"
	"github.com/sluice/sluice/plugin"
)

// Stepper takes events through a whole graph on one of the engine's own workers, and stops at each
// vertex for each event. It opens no input, queue or output: an event passes straight through a
// queue, and ends at an output. It belongs to one goroutine at a time.
type Stepper struct {
	// Graph has its implicit queues, and Nodes are its vertices in topological order.
	Graph *graph.Graph
	Nodes []*Node

	pipeline *Pipeline
	stage    *Stage
	worker   *worker
	// runner serves Run. It shares the forks of worker, and is never paused.
	runner  *worker
	started []*load.Instance
}

// Observer is called for each event at each vertex. It calls step, which does the vertex's work, and
// reports whether the walk is to go on.
type Observer func(n *Node, e *event.Event, step func() Outcome) bool

// Outcome is what a vertex did with one event.
type Outcome struct {
	// Out is the events that went on, by the arm with the index Arm, to the nodes To. Arm is -1 if
	// no arm of a predicate took the event.
	Out []*event.Event
	Arm int
	To  []*Node
	// Failed says that an event got a failure tag, and Err why, if the vertex said.
	Failed bool
	Err    error
	// Paused says that a filter has added more than the Stepper's room, and is not done yet.
	Paused bool
}

// NewStepper checks and builds the graph. A filter that the loader skips lets events pass, and a
// predicate takes its __ELSE__ arm. room is the bytes that a filter may add before it is paused.
// The result is nil if the graph is incomplete or any of the problems is an error.
func NewStepper(g *graph.Graph, loader *load.Loader, room int) (*Stepper, plugin.Problems) {
	var problems plugin.Problems
	p := assemble(g, loader, &problems, nil)
	if p == nil {
		return nil, problems
	}
	for _, n := range p.Nodes {
		if n.Skipped != "" {
			n.Abilities = load.Abilities{Filter: skipped{}, Predicate: skipped{}}
		}
	}
	s := &Stepper{Graph: p.Graph, Nodes: p.Nodes, pipeline: p, stage: &Stage{Ordered: true, batchBytes: room}}
	s.worker = p.newWorker(s.stage)
	s.runner = p.newWorker(&Stage{Ordered: true})
	s.runner.forks = s.worker.forks
	return s, problems
}

type skipped struct{}

func (skipped) Process(context.Context, *plugin.Batch) error { return nil }
func (skipped) Test(int, *event.Event) (bool, error)         { return false, nil }

// Start starts the filters. After it, even if it fails, the caller must call Close.
func (s *Stepper) Start() error {
	for _, in := range s.pipeline.startOrder(func(n *Node) bool { return n.kind != plugin.KindFilter }) {
		if in.Starter != nil {
			if err := in.Starter.Start(s.pipeline.stopping); err != nil {
				return describe(in, err)
			}
		}
		s.started = append(s.started, in)
	}
	return nil
}

// Cancel ends the wait of any filter, now and from now on. It may be called from any goroutine.
func (s *Stepper) Cancel() {
	s.pipeline.abandon()
	s.pipeline.cutOff()
}

// Close closes the filters.
func (s *Stepper) Close() error {
	s.Cancel()
	err := closeAll(s.started)
	s.started = nil
	return err
}

// Flush returns what a filter that holds events still has, as at the end of the input.
func (s *Stepper) Flush(n *Node) []*event.Event {
	out, _ := s.worker.batch.RunFlush(s.pipeline.filtering, n.Flusher, n.Decorate, true)
	return slices.Clone(out)
}

// Walk takes events that were made at a node, by an input or a flush, through the rest of the graph.
func (s *Stepper) Walk(from *Node, events []*event.Event, observe Observer) {
	s.worker.begin(from, events, observe)
	s.worker.post(from, events)
	s.finishWalk()
}

// Resume is Walk for events that have left a node already, by the arm with the given index.
func (s *Stepper) Resume(from *Node, arm int, events []*event.Event, observe Observer) {
	s.worker.begin(from, events, observe)
	s.worker.forward(from, arm, events)
	s.finishWalk()
}

// Run is Walk without the stops, and many times faster. It calls arrive with the events that reach
// each end of the graph. Several ends may share an event, so arrive must not change it.
func (s *Stepper) Run(from *Node, events []*event.Event, arrive func(end *Node, events []*event.Event)) {
	w := s.runner
	w.begin(from, events, nil)
	if from.kind == plugin.KindInput {
		decorate(from, events, w.noteFailure)
	}
	w.forward(from, 0, events)
	for queued := true; queued; {
		queued = false
		w.walk(monitor.Clock())
		for i := range w.exits.drain {
			n := s.Nodes[i]
			if len(n.Vertex.To) > 0 {
				w.forward(n, 0, w.inbox[i])
				queued = true
			} else {
				arrive(n, w.inbox[i])
			}
			w.empty(i)
		}
	}
}

func (w *worker) begin(from *Node, events []*event.Event, observe Observer) {
	w.observer, w.from = observe, from
	w.arena.Reset()
	eventops.Adopt(&w.arena, events)
}

func (s *Stepper) finishWalk() {
	w := s.worker
	if _, finished := w.walk(monitor.Clock()); !finished {
		s.worker = s.pipeline.newWorker(s.stage) // which holds none of the events that were left
		s.worker.forks = w.forks
	}
}

// observe is visit for a Stepper. It reports false if the observer ends the walk.
func (w *worker) observe(n *Node) bool {
	events := w.inbox[n.index]
	w.inbox[n.index] = nil
	for _, e := range events {
		if !w.observer(n, e, func() Outcome { return w.step(n, e) }) {
			return false
		}
	}
	return true
}

func (w *worker) step(n *Node, e *event.Event) Outcome {
	w.outcome = &Outcome{Arm: -1}
	one := []*event.Event{e}
	failed := n.Counters.Failed.Load()
	switch {
	case n != w.from && (n.kind == plugin.KindFilter || n.kind == plugin.KindPredicate):
		w.inbox[n.index] = one
		w.visit(n)
	case n.kind == plugin.KindInput:
		decorate(n, one, w.noteFailure)
		w.forward(n, 0, one)
	case n.kind != plugin.KindOutput:
		w.forward(n, 0, one)
	}
	w.outcome.Failed, w.outcome.Paused = n.Counters.Failed.Load() > failed, len(w.paused) > 0
	return *w.outcome
}

// noteFailure tells a Stepper why the vertex failed on its event.
func (w *worker) noteFailure(err error) {
	if w.outcome != nil {
		w.outcome.Err = err
	}
}
