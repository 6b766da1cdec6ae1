package engine

import (
	"slices"
	"sync"

	"github.com/sluice/sluice/plugin"
)

// crew is the workers of a pipeline. A stop can take a worker's job and events from it while it is
// inside a plugin that does not return, and give the job to a new one.
type crew struct {
	mu      sync.Mutex
	workers []*worker
}

// job is what a worker does. It reports false if the worker was relieved, and is then begun again
// by another.
type job func(*worker) bool

// employ runs the job on a new worker of the stage, and calls done once it has been finished.
func (p *Pipeline) employ(st *Stage, j job, done func()) {
	w := p.newWorker(st)
	w.replace = func() { p.employ(st, j, done) }
	p.crew.mu.Lock()
	defer p.crew.mu.Unlock()
	p.crew.workers = append(p.crew.workers, w)
	go func() {
		if j(w) {
			done()
		}
	}()
}

// relieve replaces the workers that are inside an output, such as a write to a full pipe. With
// filters, it also replaces those that are inside a filter or predicate.
func (p *Pipeline) relieve(filters bool) {
	p.crew.mu.Lock()
	workers := slices.Clone(p.crew.workers)
	p.crew.mu.Unlock()
	for _, w := range workers {
		n := w.inside.Load()
		if n == nil || n.kind != plugin.KindOutput && !filters || !w.inside.CompareAndSwap(n, nil) {
			continue
		}
		if n.kind != plugin.KindOutput {
			p.log.Warn("a filter does not return, so its events are taken from it", "vertex", n.ID)
			w.surrender(n)
		}
		w.replace()
	}
}

// surrender sets aside every event of a worker that is stuck inside n, each for the vertex that it
// was to go to next. It runs on the goroutine that relieved the worker, which now owns its state.
func (w *worker) surrender(n *Node) {
	p := w.pipeline
	unfinished := w.inbox[n.index]
	w.inbox[n.index] = nil
	if n.kind == plugin.KindFilter {
		done, rest := w.batch.Seize()
		heir := p.newWorker(w.stage) // with an arena that the filter cannot touch
		heir.inbox = w.inbox
		heir.forward(n, 0, done)
		unfinished = rest
	}
	for i, events := range w.inbox {
		p.setAside(p.Nodes[i], events)
	}
	p.setAside(n, unfinished)
	for _, paused := range slices.Backward(w.paused) {
		p.setAside(paused.node, paused.batch.Unfinished())
		for i, events := range paused.later {
			p.setAside(p.Nodes[i], events)
		}
	}
	p.setAside(w.from, w.waiting)
	w.release()
	if w.stage.Ordered {
		w.stage.turn.Unlock()
	}
}
