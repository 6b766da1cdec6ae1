package engine

import (
	"context"
	"sync"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/private"
	"github.com/sluice/sluice/internal/queue"
)

// source is a running input, and its plugin.Sink. It can outlive its pipeline: a reload holds its
// pushes back for a moment and then points them at the next one, so the input notices nothing.
type source struct {
	instance *load.Instance
	ctx      context.Context
	stop     context.CancelFunc
	start    sync.Once
	done     chan struct{}
	err      error // valid once done is closed

	mu      sync.Mutex
	changed sync.Cond
	to      sink
	state   sourceState
	pushing int
}

type sourceState int

const (
	detached sourceState = iota // pushes wait
	attached
	stranded // no pipeline will take it, so pushes are set aside
)

func newSource(in *load.Instance) *source {
	s := &source{instance: in, done: make(chan struct{})}
	s.ctx, s.stop = context.WithCancel(context.Background())
	s.changed.L = &s.mu
	return s
}

// runInput lets an input push to this pipeline, until it ends or goes on to the next.
func (p *Pipeline) runInput(n *Node) error {
	defer n.finished()
	s := n.source
	s.start.Do(func() {
		go func() {
			defer close(s.done)
			_, s.err = private.Guard(func() error { return s.instance.Input.Run(s.ctx, s) })
		}()
	})
	for _, st := range n.feeds() {
		st.refilling.Wait()
	}
	s.point(sink{p, n}, attached)
	select {
	case <-s.done:
	case <-p.stopping.Done():
		if n.bequeathed.Load() {
			s.detach()
			return nil
		}
		s.stop()
		<-s.done
	}
	if s.err == nil || p.working.Err() != nil {
		return nil
	}
	p.Stop()
	return describe(n.Instance, s.err)
}

// EndInput stops one input as if its source had ended, so the drain has no deadline.
func (n *Node) EndInput() { n.source.stop() }

func (s *source) point(to sink, state sourceState) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.to, s.state = to, state
	s.changed.Broadcast()
}

// detach returns once no push is under way.
func (s *source) detach() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.state = detached; s.pushing > 0; {
		s.changed.Wait()
	}
}

func (s *source) Push(events []*event.Event) error {
	return s.through(context.Background(), events, sink.Push)
}

func (s *source) Offer(ctx context.Context, events []*event.Event) error {
	return s.through(ctx, events, func(to sink, events []*event.Event) error { return to.Offer(ctx, events) })
}

func (s *source) through(ctx context.Context, events []*event.Event, push func(sink, []*event.Event) error) error {
	to, state := s.enter(ctx)
	defer s.pushed()
	switch state {
	case detached:
		eventops.Release(events, queue.ErrFull)
		return queue.ErrFull
	case stranded:
		to.setAside(events)
		return errAbandoned
	}
	return push(to, events)
}

// enter begins a push, which pushed ends. It waits while the source is detached.
func (s *source) enter(ctx context.Context) (sink, sourceState) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.state == detached && ctx.Err() == nil {
		queue.Wait(ctx, &s.changed)
	}
	s.pushing++
	return s.to, s.state
}

func (s *source) pushed() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pushing--; s.state == detached {
		s.changed.Broadcast()
	}
}
