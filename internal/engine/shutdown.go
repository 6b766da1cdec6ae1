package engine

import (
	"context"
	"errors"
	"sync"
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

// grace bounds each of the steps that follow the deadline: filtering what is in memory, setting
// the rest aside, and closing the components. A reload can afford more than a process that is
// about to be killed, until a signal makes it one.
func (p *Pipeline) grace() time.Duration {
	if p.retiring.Load() && !p.hurried.Load() {
		return 30 * time.Second
	}
	return 1500 * time.Millisecond
}

// withinGrace waits for a step's result, and calls meanwhile now and then. It reports false if
// the time is up first.
func (p *Pipeline) withinGrace(result <-chan error, meanwhile func()) (bool, error) {
	poll := time.NewTicker(10 * time.Millisecond)
	defer poll.Stop()
	for start := time.Now(); time.Since(start) < p.grace(); meanwhile() {
		select {
		case err := <-result:
			return true, err
		case <-poll.C:
		}
	}
	return false, nil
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
			n.givingUp.Lock()
			if events := n.Sender.Abandon(); len(events) > 0 {
				p.log.Warn("giving up on an output that has not taken its events", "vertex", n.ID, "error", n.Sender.Health().LastError)
				p.setAside(n, events)
			}
			n.givingUp.Unlock()
		}
	}
	if done, err := p.withinGrace(drained, p.replaceStuckWorkers); done {
		return err
	}
	done, err := p.withinGrace(p.sweep(drained), p.replaceStuckWorkers)
	if !done {
		p.leftovers.lost.Add(p.stranded())
	}
	return err
}

// sweep gives up on the filters too. What the queues still hold is set aside as it is, by one more
// worker each, since the others may be stuck. It passes on the result of drained after that.
func (p *Pipeline) sweep(drained <-chan error) <-chan error {
	p.cutOff()
	var sweepers sync.WaitGroup
	for _, st := range p.Stages {
		sweepers.Go(func() { p.newWorker(st).run() })
	}
	swept := make(chan error, 1)
	go func() {
		sweepers.Wait()
		swept <- <-drained
	}()
	return swept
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

// finishUploads empties the spools of the outputs, as far as their destinations allow.
func (p *Pipeline) finishUploads(ctx context.Context) {
	var finishing sync.WaitGroup
	for _, n := range p.Nodes {
		if n.Sender != nil {
			finishing.Go(func() { n.Sender.FinishUploads(ctx) })
		}
	}
	finishing.Wait()
}

// close closes the components. Once the pipeline is abandoned, it does not wait long for them.
func (p *Pipeline) close() error {
	p.mu.Lock()
	p.closing = true
	p.mu.Unlock()
	closed, own := make(chan error, 1), p.startOrder(func(n *Node) bool { return n.bequeathed.Load() })
	uploading, cancel := context.WithCancel(context.Background())
	defer cancel()
	go func() {
		p.finishUploads(uploading)
		closed <- errors.Join(closeAll(own), p.leftovers.close())
	}()
	select {
	case err := <-closed:
		return err
	case <-p.working.Done():
	}
	defer time.AfterFunc(p.grace()/2, cancel).Stop() // the other half is for closing
	done, err := p.withinGrace(closed, func() {})
	if !done {
		p.log.Warn("a component did not close in time")
	}
	return err
}
