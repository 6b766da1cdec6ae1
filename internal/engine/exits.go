package engine

import (
	"context"
	"slices"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/delivery"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/plugin"
)

// handOver gives the queues and outputs their events, in parts no larger than a batch. While a
// filter is paused, a part that is not full waits for more. The first attempt of one local output
// is left to the caller, for when it holds nothing else.
func (w *worker) handOver(now time.Duration) (last *Node, inline *delivery.Flight) {
	st, final := w.stage, len(w.paused) == 0
	grown := eventops.Allocated(&w.arena)
	w.charge(grown)
	var waiting []int
	for i := range w.exits.drain {
		n, events := w.pipeline.Nodes[i], w.inbox[i]
		n.Counters.Busy.Start(now)
		w.checkLoan(events)
		for size := st.partSize(n); len(events) > 0; {
			count, bytes := eventops.Cut(events, size, st.batchBytes, grown)
			if !final && count == len(events) && count < size {
				waiting = append(waiting, i)
				break
			}
			if inline != nil { // this part may have to wait for room, which must not delay that one
				inline.Go()
			}
			last, inline = n, w.give(n, events[:count], bytes)
			events = events[count:]
		}
		now = n.Counters.Busy.Stop()
		w.inbox[i] = slices.Delete(w.inbox[i], 0, len(w.inbox[i])-len(events))
	}
	for _, i := range waiting {
		w.exits.add(i)
	}
	if final {
		st.filtered.Add(int64(max(w.alive, 0)))
		w.alive = 0
	}
	w.release()
	return last, inline
}

// give hands one part to a queue or an output. It returns the flight of a local output unstarted.
func (w *worker) give(n *Node, events []*event.Event, bytes int) *delivery.Flight {
	if n.kind == plugin.KindQueue {
		w.alive -= len(events)
		_ = w.pipeline.enqueue(n, slices.Clone(events)) // it sets aside what it cannot queue
		return nil
	}
	return w.pipeline.reserve(n, events, bytes)
}

// enqueue pushes events to a queue, waiting for room. If the pipeline is abandoned first it sets
// them aside, and says so.
func (p *Pipeline) enqueue(n *Node, events []*event.Event) error {
	ctx := context.Background() // the workers empty a volatile queue even then
	if n.Stage.Durable != nil {
		ctx = p.working
	}
	err := n.push(ctx, events)
	if err != nil {
		p.setAside(n, events)
	}
	return err
}

func (n *Node) push(ctx context.Context, events []*event.Event) error {
	count := int64(len(events))
	err := n.Stage.Queue.Push(ctx, events)
	if err == nil {
		n.Counters.In.Add(count)
	}
	return err
}

// reserve waits for room at an output, and gives it the events. It returns the flight of a local
// output unstarted. If the pipeline is abandoned first, it sets the events aside.
func (p *Pipeline) reserve(n *Node, events []*event.Event, bytes int) *delivery.Flight {
	n.Counters.In.Add(int64(len(events)))
	n.sample([]*Node{n}, events)
	f, taken := n.Sender.Take(events, bytes)
	if !taken {
		n.givingUp.Lock()
		defer n.givingUp.Unlock()
		p.setAside(n, events)
	}
	return f
}
