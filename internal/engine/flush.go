package engine

import (
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/internal/monitor"
	"github.com/sluice/sluice/internal/plugin"
)

// flushTimer flushes one filter until the last stage that runs it ends.
type flushTimer struct {
	stages     atomic.Int32
	stop, done chan struct{}
}

func (p *Pipeline) startFlushing(n *Node, f plugin.Flusher) {
	n.flush = &flushTimer{stop: make(chan struct{}), done: make(chan struct{})}
	n.flush.stages.Store(int32(len(n.above)))
	go func() {
		defer close(n.flush.done)
		w, ticker := p.newWorker(n.above[0]), time.NewTicker(f.FlushEvery())
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				w.flush(n, false)
			case <-n.flush.stop:
				w.flush(n, true)
				return
			}
		}
	}()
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

func (w *worker) flush(n *Node, final bool) {
	if w.stage.Ordered {
		w.stage.turn.Lock()
		defer w.stage.turn.Unlock()
	}
	w.arena.Reset()
	n.Counters.Busy.Start(monitor.Clock())
	out, tally := w.batch.RunFlush(w.pipeline.filtering, n.Plugin.(plugin.Flusher), n.Decorations, final)
	w.filtered(n, out, tally)
	if _, flight := w.handOver(w.walk(n.Counters.Busy.Stop())); flight != nil {
		flight.Go()
	}
}
