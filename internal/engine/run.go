package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/sluice/sluice/plugin"
)

// Stop asks the inputs to stop. Run then drains, for at most pipeline.shutdown_timeout.
func (p *Pipeline) Stop() { p.stop() }

// Abandon is Stop without the drain: what no output has taken yet is set aside at once.
func (p *Pipeline) Abandon() {
	p.hurried.Store(true)
	p.abandon()
}

// Run moves events until the inputs end or are stopped, drains, and closes every component. It
// returns an error if an input failed, events were lost, or the inputs ended and a spool cannot be
// emptied. The end of input has no deadline.
func (p *Pipeline) Run() error {
	defer p.cutOff()
	defer p.abandon()
	context.AfterFunc(p.stopping, p.enforceDeadline)
	drained := make(chan error, 1)
	p.launch(drained)
	var err error
	select {
	case err = <-drained:
	case <-p.working.Done():
		err = p.giveUp(drained)
	}
	err = errors.Join(err, p.close())
	if lost := p.leftovers.lost.Load(); lost > 0 {
		err = errors.Join(err, fmt.Errorf("%d events were lost", lost))
	}
	return err
}

// launch starts every goroutine, and sends the errors of inputs and spools to drained once all have ended.
func (p *Pipeline) launch(drained chan<- error) {
	var running sync.WaitGroup
	failures := make([]error, len(p.Nodes))
	p.resendLeftovers()
	for _, n := range p.Nodes {
		if n.Flusher != nil {
			p.startFlushing(n)
		}
		if n.Sender != nil {
			n.Sender.StartUploads()
		}
		for _, st := range n.feeds() {
			st.producers.Add(1)
		}
	}
	for _, st := range p.Stages {
		st.producers.Add(1) // this one is released below
		st.running.Add(st.Workers)
		for range st.Workers {
			p.employ(st, (*worker).run, st.running.Done)
		}
		running.Go(func() { p.tend(st) })
	}
	for _, n := range p.Nodes {
		if n.kind == plugin.KindInput {
			running.Go(func() { failures[n.index] = p.runInput(n) })
		}
	}
	go func() {
		running.Wait()
		for _, n := range p.Nodes {
			if n.Sender != nil {
				running.Go(func() {
					n.Sender.Wait()
					failures[n.index] = describe(n.Instance, n.Sender.AwaitUploads(p.stopping))
				})
			}
		}
		running.Wait()
		for _, n := range slices.Backward(p.Nodes) {
			p.awaitPassedOn(n)
		}
		drained <- errors.Join(failures...)
	}()
}

// awaitPassedOn waits for the events that a durable queue is still storing, or that an output has
// passed to another pipeline. Until they have ended, their inputs and queues must stay open.
func (p *Pipeline) awaitPassedOn(n *Node) {
	if n.durable() {
		n.Stage.Durable.Drain(p.working)
	}
	for p.working.Err() == nil {
		if passed, ended := relayed(n.Instance); passed == ended {
			return
		}
		time.Sleep(5 * time.Millisecond)
	}
}

// feeds returns the stages that an input, or the workers of a queue, push to.
func (n *Node) feeds() (stages []*Stage) {
	var below []*Node
	if n.kind == plugin.KindInput {
		below = n.routes[0].targets
	} else if n.Stage != nil {
		below = n.Stage.Nodes
	}
	for _, m := range below {
		if m.Stage != nil {
			stages = append(stages, m.Stage)
		}
	}
	return stages
}

// finished tells the queues below an input or queue that it will push no more.
func (n *Node) finished() {
	for _, st := range n.feeds() {
		st.release()
	}
}

func (st *Stage) release() {
	if st.producers.Add(-1) == 0 {
		st.Queue.Seal()
		close(st.sealed)
	}
}

// tend sees a stage to its end. A remote queue that nothing in this process feeds is a source of its own,
// and runs until the pipeline stops.
func (p *Pipeline) tend(st *Stage) {
	if st.Remote != nil && st.unfed {
		<-p.stopping.Done()
	}
	p.leftovers.resending.Wait()
	st.release()
	<-st.sealed
	if st.Durable != nil {
		defer context.AfterFunc(p.stopping, func() { st.Durable.Suspend(p.retiring.Load()) })()
	}
	st.running.Wait()
	st.finishFlushing()
	st.Node.finished()
}
