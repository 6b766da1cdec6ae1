package engine

import (
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/internal/monitor"
)

// flushTimer flushes one filter until the last stage that runs it ends.
type flushTimer struct {
	stages     atomic.Int32
	stop, done chan struct{}
}

func (p *Pipeline) startFlushing(n *Node) {
	n.flush = &flushTimer{stop: make(chan struct{}), done: make(chan struct{})}
	n.flush.stages.Store(int32(len(n.above)))
	p.employ(n.above[0], func(w *worker) bool {
		ticker := time.NewTicker(n.Flusher.FlushEvery())
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				if !w.flush(n, false) {
					return false
				}
			case <-n.flush.stop:
				return w.flush(n, true)
			}
		}
	}, func() { close(n.flush.done) })
}

// finishFlushing makes the final flushes that wait for no other stage. It goes from the top down,
// so that what one filter releases still reaches those below.
func (st *Stage) finishFlushing() {
	for _, n := range st.Nodes {
		if n.flush != nil && n.flush.stages.Add(-1) == 0 {
			close(n.flush.stop)
			<-n.flush.done
		}
	}
}

// flush reports false if the worker was relieved meanwhile.
func (w *worker) flush(n *Node, final bool) bool {
	if w.stage.Ordered {
		w.stage.turn.Lock()
	}
	w.arena.Reset()
	n.Counters.Busy.Start(monitor.Clock())
	out, tally := w.batch.RunFlush(w.pipeline.filtering, n.Flusher, n.Decorate, final)
	w.count(n, out, tally)
	w.forward(n, 0, out)
	now, employed := w.walk(n.Counters.Busy.Stop())
	return employed && w.finish(now)
}
