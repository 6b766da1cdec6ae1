package engine

import (
	"errors"
	"time"

	"github.com/sluice/sluice/internal/queue"
)

// enforceDeadline abandons a pipeline that has been stopping for too long. One that is retiring
// does not wait for an output that is stuck, since its successor may be the fix.
func (p *Pipeline) enforceDeadline() {
	defer p.abandon()
	deadline, poll := time.After(p.Settings.ShutdownTimeout), time.NewTicker(100*time.Millisecond)
	defer poll.Stop()
	for stuck := p.stuckDetector(); !p.retiring.Load() || !stuck(); {
		select {
		case <-poll.C:
		case <-deadline:
			return
		case <-p.working.Done():
			return
		}
	}
}

// grace bounds each of the two steps that follow the deadline: setting aside what is in memory,
// and closing the components. A reload can afford more than a process that is about to be killed.
func (p *Pipeline) grace() time.Duration {
	if p.retiring.Load() {
		return time.Minute
	}
	return 2 * time.Second
}

// giveUp stops waiting for the outputs. The workers go on emptying the volatile queues, and what
// reaches an output is set aside.
func (p *Pipeline) giveUp(drained <-chan error) error {
	p.abandon()
	for _, n := range p.Nodes {
		if d, ok := n.Plugin.(queue.Durable); ok {
			d.Suspend(true)
		}
		if n.Sender != nil {
			if events := n.Sender.Abandon(); len(events) > 0 {
				p.log.Warn("giving up on an output that has not taken its events", "vertex", n.ID, "error", n.Sender.Health().LastError)
				p.setAside(n, events)
			}
		}
	}
	poll, deadline := time.NewTicker(10*time.Millisecond), time.After(p.grace())
	defer poll.Stop()
	for {
		select {
		case err := <-drained:
			return err
		case <-poll.C:
			p.replaceStuckWorkers()
		case <-deadline:
			p.leftovers.lost.Add(p.stranded())
			return nil
		}
	}
}

// replaceStuckWorkers leaves behind the workers that are inside an output that ignores its
// deadline, such as a write to a full pipe.
func (p *Pipeline) replaceStuckWorkers() {
	for _, st := range p.Stages {
		for slot, w := range st.workers {
			if w.sending.Swap(false) {
				p.startWorker(st, slot)
			}
		}
	}
}

// stranded counts the events that are still in the volatile queues that the inputs feed.
func (p *Pipeline) stranded() (events int64) {
	for _, st := range p.Stages {
		if _, durable := st.Queue.(queue.Durable); !durable && len(st.Node.above) == 0 {
			events += st.Queue.Stats().Backlog
		}
	}
	return events
}

// close closes the components. Once the pipeline is abandoned, it does not wait long for them.
func (p *Pipeline) close() error {
	p.mu.Lock()
	p.closing = true
	p.mu.Unlock()
	closed, own := make(chan error, 1), p.startOrder(func(n *Node) bool { return n.bequeathed.Load() })
	go func() { closed <- errors.Join(closeAll(own), p.leftovers.close()) }()
	select {
	case err := <-closed:
		return err
	case <-p.working.Done():
	}
	select {
	case err := <-closed:
		return err
	case <-time.After(p.grace()):
		p.log.Warn("a component did not close in time")
		return nil
	}
}
