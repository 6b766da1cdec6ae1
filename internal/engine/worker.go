package engine

import (
	"context"
	"errors"
	"io"
	"math/bits"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/internal/delivery"
	"github.com/sluice/sluice/internal/event"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/monitor"
	"github.com/sluice/sluice/internal/plugin"
)

// worker walks batches through a stage. All but `sending` belongs to its goroutine.
type worker struct {
	pipeline *Pipeline
	stage    *Stage
	arena    event.Arena
	batch    plugin.Batch

	inbox   [][]*event.Event // by node: the events that wait for it
	forks   []plugin.Filter  // by node
	pending nodeSet          // the filters and predicates that have events waiting
	exits   nodeSet          // the queues and outputs that have
	census  census
	arms    [][]*event.Event
	alive   int // the events of this batch, plus those made, less those that filters took

	// sending is set while the worker is inside an output and holds no other events. A shutdown that
	// clears it has put another worker in its place.
	sending atomic.Bool
}

// nodeSet has a bit for each node.
type nodeSet []uint64

func (s nodeSet) add(i int) { s[i/64] |= 1 << (i % 64) }

// drain removes and yields the members in rising order, those added meanwhile included.
func (s nodeSet) drain(yield func(int) bool) {
	for word := range s {
		for s[word] != 0 {
			bit := bits.TrailingZeros64(s[word])
			if s[word] &^= 1 << bit; !yield(word*64 + bit) {
				return
			}
		}
	}
}

func (p *Pipeline) newWorker(st *Stage) *worker {
	n := len(p.Nodes)
	w := &worker{
		pipeline: p, stage: st, inbox: make([][]*event.Event, n), forks: make([]plugin.Filter, n),
		pending: make(nodeSet, n/64+1), exits: make(nodeSet, n/64+1),
	}
	w.batch = plugin.Batch{Arena: &w.arena, Ordered: st.Ordered}
	return w
}

// takeRetry is the pause after a queue failed to read its store.
const takeRetry = time.Second

// sweepSize is the batch once the filters are given up. Each costs a sync of the spill, and there
// is little time left.
const sweepSize = 1 << 14

// run works until the queue ends. It reports false if the worker was replaced instead.
func (w *worker) run() bool {
	st := w.stage
	var events []*event.Event
	for {
		clear(events)
		w.arena.Reset()
		limit := st.BatchSize
		if w.pipeline.filtering.Err() != nil {
			limit = max(limit, sweepSize)
		}
		var err error
		events, err = st.Queue.Take(context.Background(), &w.arena, events[:0], limit)
		if errors.Is(err, io.EOF) {
			return true
		}
		if err != nil {
			if st.Node.failures.Allow(1) > 0 {
				w.pipeline.log.Error("cannot read the queue; trying again", "vertex", st.Node.ID, "error", err)
			}
			time.Sleep(takeRetry)
			continue
		}
		if w.pipeline.filtering.Err() != nil {
			w.pipeline.setAside(st.Node, events)
		} else if !w.process(events) {
			return false
		}
	}
}

// process runs one batch. It reports false if the worker was replaced meanwhile.
func (w *worker) process(events []*event.Event) bool {
	st := w.stage
	if st.Ordered {
		st.turn.Lock()
	}
	now := monitor.Clock()
	st.Busy.Start(now)
	defer st.Busy.Stop()
	event.Adopt(&w.arena, events)
	st.Node.Counters.Out.Add(int64(len(events)))
	w.alive = len(events)
	step := len(events)
	if st.oneByOne {
		step = 1
	}
	for i := 0; i < len(events); i += step {
		w.forward(st.Node, 0, events[i:i+step])
		now = w.walk(now)
	}
	last, flight := w.handOver(now)
	if st.Ordered {
		st.turn.Unlock()
	}
	if flight == nil {
		return true
	}
	last.Counters.Busy.Start(monitor.Clock())
	defer last.Counters.Busy.Stop()
	w.sending.Store(true)
	flight.Run()
	return w.sending.Swap(false)
}

// walk runs the filters and predicates that have events waiting. It takes and returns the clock.
func (w *worker) walk(now time.Duration) time.Duration {
	for i := range w.pending.drain {
		n, events := w.pipeline.Nodes[i], w.inbox[i]
		n.Counters.In.Add(int64(len(events)))
		n.Counters.Busy.Start(now)
		if n.kind == graph.Filter {
			out, tally := w.batch.Run(w.pipeline.filtering, w.filter(n), n.Decorations, events)
			w.alive -= len(events)
			w.filtered(n, out, tally)
		} else {
			w.split(n, events)
		}
		now = n.Counters.Busy.Stop()
		w.empty(i)
	}
	return now
}

func (w *worker) empty(i int) {
	clear(w.inbox[i])
	w.inbox[i] = w.inbox[i][:0]
}

func (w *worker) filter(n *Node) plugin.Filter {
	if w.forks[n.index] == nil {
		if f, ok := n.Plugin.(plugin.Forker); ok {
			w.forks[n.index] = f.Fork()
		} else {
			w.forks[n.index] = n.Plugin.(plugin.Filter)
		}
	}
	return w.forks[n.index]
}

func (w *worker) filtered(n *Node, out []*event.Event, t plugin.Tally) {
	c := &n.Counters
	w.alive += len(out)
	c.Out.Add(int64(len(out)))
	c.Matched.Add(int64(t.Matched))
	if t.Failed+t.Dropped > 0 {
		c.Failed.Add(int64(t.Failed))
		c.Dropped.Add(int64(t.Dropped))
	}
	if t.Err != nil {
		if count := n.failures.Allow(max(t.Failed, 1)); count > 0 {
			w.pipeline.log.Warn("a filter failed on events, which go on with its failure tag",
				"vertex", n.ID, "at", n.Vertex.Pos.String(), "events", count, "error", t.Err)
		}
	}
	w.forward(n, 0, out)
}

// handOver gives the queues and outputs their events. The first attempt of one local output is
// left to the caller, for when it holds nothing else.
func (w *worker) handOver(now time.Duration) (last *Node, inline *delivery.Flight) {
	for i := range w.exits.drain {
		n, events := w.pipeline.Nodes[i], w.inbox[i]
		if inline != nil { // this one may have to wait for room, which must not delay that one
			inline.Go()
			inline = nil
		}
		n.Counters.Busy.Start(now)
		if n.kind == graph.Queue {
			w.alive -= len(events)
			_ = w.pipeline.enqueue(n, append([]*event.Event(nil), events...)) // it sets aside what it cannot queue
		} else if f := w.pipeline.reserve(n, events); f != nil && n.Sender.Local() {
			last, inline = n, f
		} else if f != nil {
			f.Go()
		}
		now = n.Counters.Busy.Stop()
		w.empty(i)
	}
	w.stage.filtered.Add(int64(max(w.alive, 0)))
	w.alive = 0
	return last, inline
}
