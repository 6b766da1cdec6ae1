package engine

import (
	"context"
	"errors"
	"io"
	"math/bits"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/monitor"
	"github.com/sluice/sluice/internal/private"
	"github.com/sluice/sluice/plugin"
)

// worker walks batches through a stage. All but `inside` belongs to its goroutine.
type worker struct {
	pipeline *Pipeline
	stage    *Stage
	arena    event.Arena
	batch    load.Runner

	inbox   [][]*event.Event // by node: the events that wait for it
	forks   []plugin.Filter  // by node
	pending nodeSet          // the filters and predicates that have events waiting
	exits   nodeSet          // the queues and outputs that have
	router  router
	alive   int // the events of this batch, plus those made, less those that filters took

	paused  []pause // the latest last
	loan    *loan   // nil unless the memory of this batch may be reused
	charged int     // what the stage's account holds for this worker

	// from and waiting are the events of this batch that are yet to enter, one by one.
	from    *Node
	waiting []*event.Event

	// observer and outcome are set only for a Stepper.
	observer Observer
	outcome  *Outcome

	// inside is the vertex whose plugin the worker is in. A stop that clears it has relieved the
	// worker, which must then touch nothing more; replace starts the next one.
	inside  atomic.Pointer[Node]
	replace func()
}

// leave reports, after a call of a plugin, whether the worker is still employed.
func (w *worker) leave() bool { return w.inside.Swap(nil) != nil }

// nodeSet has a bit for each node.
type nodeSet []uint64

func (s nodeSet) add(i int) { s[i/64] |= 1 << (i % 64) }

// drain removes and yields the members in rising order, those added meanwhile included.
func (s nodeSet) drain(yield func(int) bool) {
	for word := range s {
		for s[word] != 0 {
			bit := bits.TrailingZeros64(s[word])
			s[word] &^= 1 << bit
			if !yield(word*64 + bit) {
				return
			}
		}
	}
}

func (p *Pipeline) newWorker(st *Stage) *worker {
	n := len(p.Nodes)
	w := &worker{
		pipeline: p, stage: st, inbox: make([][]*event.Event, n), forks: make([]plugin.Filter, n),
		pending: make(nodeSet, n/64+1), exits: make(nodeSet, n/64+1), router: p.newRouter(),
	}
	w.batch = w.newBatch()
	return w
}

func (w *worker) newBatch() load.Runner {
	return load.NewRunner(&w.arena, w.stage.Ordered, w.stage.batchBytes)
}

// charge counts memory that the worker holds until it has handed its events over.
func (w *worker) charge(bytes int) {
	if bytes > 0 {
		w.stage.memory.Charge(bytes)
		w.charged += bytes
	}
}

func (w *worker) release() {
	if w.charged > 0 {
		w.stage.memory.Release(w.charged)
		w.charged = 0
	}
}

// takeRetry is the pause after a queue failed to read its store.
const takeRetry = time.Second

// sweepSize is the batch once the filters are given up. Each costs a sync of the spill, and there
// is little time left.
const sweepSize = 1 << 14

// overdrawnSize is the batch while the budget is overdrawn. Every stage may always have one batch,
// so with very many pipelines those must be small.
const overdrawnSize = 8

// run works until the queue ends. It is a job.
func (w *worker) run() bool {
	st := w.stage
	st.behind.Wait()
	var events []*event.Event
	for {
		clear(events)
		w.arena.Reset()
		limit := st.BatchSize
		if w.pipeline.filtering.Err() != nil {
			limit = max(limit, sweepSize)
		} else if st.memory.Overdrawn() {
			limit = min(limit, overdrawnSize)
		}
		_ = st.memory.Reserve(w.pipeline.working, 0) // an abandoned pipeline only sets events aside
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
			continue
		}
		if st.Durable != nil { // a volatile queue's own charge lasts until the events end
			w.charge(eventops.Weigh(events))
		}
		st.Node.Counters.Out.Add(int64(len(events)))
		began := monitor.Clock()
		w.openLoan(events)
		if !w.process(entry{node: st.Node, past: true}, events) {
			return false
		}
		st.pace(len(events), monitor.Clock()-began)
		w.closeLoan()
	}
}

// process runs one batch from an entry. It reports false if the worker was relieved meanwhile.
func (w *worker) process(at entry, events []*event.Event) bool {
	st := w.stage
	if st.Ordered {
		st.turn.Lock()
	}
	now := monitor.Clock()
	st.Busy.Start(now)
	defer st.Busy.Stop()
	eventops.Adopt(&w.arena, events)
	w.alive = len(events)
	w.router.lookForTaps(w.pipeline.deciders)
	step := len(events)
	if st.oneByOne && at.node == st.Node {
		step = 1
	}
	for w.from = at.node; len(events) > 0; events = w.waiting {
		w.waiting = events[step:]
		if at.past {
			w.forward(at.node, 0, events[:step])
		} else {
			w.post(at.node, events[:step])
		}
		clear(events[:step]) // so that those that end early do not live as long as the batch
		var employed bool
		if now, employed = w.walk(now); !employed {
			return false
		}
	}
	return w.finish(now)
}

// finish hands over the last events of a batch, and lets the next one in. It reports false if the
// worker was relieved meanwhile.
func (w *worker) finish(now time.Duration) bool {
	last, flight := w.handOver(now)
	if w.stage.Ordered {
		w.stage.turn.Unlock()
	}
	if flight == nil {
		return true
	}
	last.Counters.Busy.Start(monitor.Clock())
	defer last.Counters.Busy.Stop()
	w.inside.Store(last)
	flight.Run()
	return w.leave()
}

// walk runs the filters and predicates until no events wait for any. It takes and returns the
// clock, and reports false if the worker was relieved meanwhile.
func (w *worker) walk(now time.Duration) (_ time.Duration, employed bool) {
	for {
		for i := range w.pending.drain {
			n := w.pipeline.Nodes[i]
			if !n.Traits.Has(plugin.Pure) { // it may wait for long, and the counts should not
				w.router.settle(w.pipeline.Nodes)
			}
			n.Counters.Busy.Start(now)
			if w.observer == nil {
				employed = w.visit(n)
			} else {
				employed = w.observe(n)
			}
			now = n.Counters.Busy.Stop()
			if !employed {
				return now, false
			}
		}
		w.router.settle(w.pipeline.Nodes)
		if len(w.paused) == 0 {
			return now, true
		}
		if _, flight := w.handOver(now); flight != nil {
			flight.Go()
		}
		w.arena.Reset()
		n := w.unpark()
		n.Counters.Busy.Start(monitor.Clock())
		w.inside.Store(n)
		out, tally := w.batch.Resume()
		employed = w.filtered(n, out, tally)
		now = n.Counters.Busy.Stop()
		if !employed {
			return now, false
		}
	}
}

// visit runs a filter or predicate on the events that wait for it.
func (w *worker) visit(n *Node) (employed bool) {
	events := w.inbox[n.index]
	n.Counters.In.Add(int64(len(events)))
	if n.kind == plugin.KindPredicate {
		employed = w.split(n, events)
	} else {
		if n.Counters.CountsBytes {
			n.Counters.Bytes.Add(eventops.PackedSize(events))
		}
		filter := w.filter(n)
		w.alive -= len(events)
		w.inside.Store(n)
		out, tally := w.batch.Run(w.pipeline.filtering, filter, n.Decorate, events)
		employed = w.filtered(n, out, tally)
	}
	if employed {
		w.empty(n.index)
	}
	return employed
}

func (w *worker) empty(i int) {
	clear(w.inbox[i])
	w.inbox[i] = w.inbox[i][:0]
}

func (w *worker) filter(n *Node) plugin.Filter {
	if w.forks[n.index] == nil {
		w.forks[n.index] = n.NewFilter()
	}
	return w.forks[n.index]
}

// filtered follows a call of a filter, and sends on what that has finished.
func (w *worker) filtered(n *Node, out []*event.Event, t private.Tally) (employed bool) {
	if !w.leave() {
		return false
	}
	w.count(n, out, t)
	if w.batch.Paused() && w.pipeline.filtering.Err() != nil {
		w.pipeline.setAside(n, w.batch.Unfinished())
	} else if w.batch.Paused() {
		w.park(n, out)
	}
	w.forward(n, 0, out)
	return true
}

func (w *worker) count(n *Node, out []*event.Event, t private.Tally) {
	c := &n.Counters
	w.alive += len(out)
	c.Out.Add(int64(len(out)))
	c.Matched.Add(int64(t.Matched))
	if t.Failed+t.Dropped > 0 {
		c.Failed.Add(int64(t.Failed))
		c.Dropped.Add(int64(t.Dropped))
		c.DroppedBytes.Add(int64(t.Dropped) * c.Bytes.Load() / max(c.In.Load(), 1)) // at their mean size
	}
	if t.Err != nil {
		w.noteFailure(t.Err)
		if count := n.failures.Allow(max(t.Failed, 1)); count > 0 {
			w.pipeline.log.Warn("a filter failed on events, which go on with its failure tag",
				"vertex", n.ID, "at", n.Vertex.Pos.String(), "events", count, "error", t.Err)
		}
	}
}
