package engine

import (
	"slices"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/load"
)

// A filter can make a batch many times larger: one line may split into a million events. Once it
// has added a batch's worth of bytes it is paused, what it has finished goes on to the outputs, and
// then it resumes. A worker so holds a bounded amount, whatever the events become.

// pause is a filter that has events left.
type pause struct {
	node  *Node
	batch load.Runner
	// later holds, by node, the events on other branches that must not overtake the filter's.
	later map[int][]*event.Event
}

// park puts the current batch aside. done is what its filter has finished, and is to go on first.
func (w *worker) park(n *Node, done []*event.Event) {
	p := pause{node: n, batch: w.batch}
	w.batch.Detach()
	w.batch = w.newBatch()
	if w.stage.Ordered {
		p.later = map[int][]*event.Event{}
		w.holdBack(w.pending, done, p.later)
		w.holdBack(w.exits, done, p.later)
	}
	w.paused = append(w.paused, p)
}

// holdBack moves to later the events that wait for the nodes of set and come after all of done.
func (w *worker) holdBack(set nodeSet, done []*event.Event, later map[int][]*event.Event) {
	for _, i := range slices.Collect(set.drain) {
		inbox, first := w.inbox[i], 0
		for len(done) > 0 && first < len(inbox) && eventops.CompareOrder(inbox[first], done[len(done)-1]) <= 0 {
			first++
		}
		if first < len(inbox) {
			later[i] = slices.Clone(inbox[first:])
			w.inbox[i] = slices.Delete(inbox, first, len(inbox))
		}
		if first > 0 {
			set.add(i)
		}
	}
}

// unpark makes the latest paused batch the current one again, and returns its filter's node.
func (w *worker) unpark() *Node {
	last := len(w.paused) - 1
	p := w.paused[last]
	w.paused = slices.Delete(w.paused, last, last+1)
	w.batch = p.batch
	for i, events := range p.later {
		w.post(w.pipeline.Nodes[i], events)
	}
	return p.node
}
