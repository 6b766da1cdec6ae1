package engine

import (
	"context"
	"errors"
	"sync"
	"time"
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

// spillPatience is how much longer a step may take on a slow disk.
const spillPatience = 20 * time.Second

// withinGrace waits for a step's result, and calls meanwhile now and then. It reports false if
// the time is up first. Time that is spent on writing a spill does not count, up to spillPatience.
func (p *Pipeline) withinGrace(result <-chan error, meanwhile func()) (bool, error) {
	poll := time.NewTicker(10 * time.Millisecond)
	defer poll.Stop()
	start, before := time.Now(), p.leftovers.writing.Total()
	spent := func() time.Duration {
		return time.Since(start) - min(p.leftovers.writing.Total()-before, spillPatience)
	}
	for ; spent() < p.grace(); meanwhile() {
		select {
		case err := <-result:
			return true, err
		case <-poll.C:
		}
	}
	return false, nil
}

// giveUp stops waiting for the outputs. The workers go on emptying the volatile queues, and what
// reaches an output is set aside. If that takes too long it gives up on the filters too, and each
// event is set aside where it is.
func (p *Pipeline) giveUp(drained <-chan error) error {
	p.abandon()
	for _, n := range p.Nodes {
		if n.Stage != nil && n.Stage.Durable != nil {
			n.Stage.Durable.Suspend(true)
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
	if done, err := p.withinGrace(drained, func() { p.relieve(false) }); done {
		return err
	}
	p.cutOff()
	cut := time.Now()
	done, err := p.withinGrace(drained, func() { p.relieve(time.Since(cut) > filterPatience) })
	if !done {
		p.leftovers.lost.Add(p.stranded())
	}
	return err
}

// filterPatience is how long a filter has to return once its context has ended.
const filterPatience = 500 * time.Millisecond

// stranded counts the events that are still in the volatile queues that the inputs feed.
func (p *Pipeline) stranded() (events int64) {
	for _, st := range p.Stages {
		if st.Durable == nil && len(st.Node.above) == 0 {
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
		closed <- errors.Join(closeAll(own), p.closeLeftovers(p.retiring.Load()))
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
