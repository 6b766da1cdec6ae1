package s3

import (
	"context"
	"sync"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/backoff"
	"github.com/sluice/sluice/internal/delivery/acks"
)

const (
	// maxAwaited bounds the objects or messages that have been read and are not done with.
	maxAwaited = 10_000
	// farewell is how long the sequels that are due at Close may take.
	farewell = 10 * time.Second
)

// sequels runs what follows once events have ended, which an acknowledgement must not wait for.
type sequels struct {
	// places has an item for each receipt, so that due never fills.
	places  chan struct{}
	due     chan *receipt
	closing chan struct{}
	abort   context.CancelFunc
	workers sync.WaitGroup
}

func (s *sequels) start(workers int) {
	var ctx context.Context
	ctx, s.abort = context.WithCancel(context.Background())
	s.places = make(chan struct{}, maxAwaited)
	s.due = make(chan *receipt, maxAwaited)
	s.closing = make(chan struct{})
	for range workers {
		s.workers.Go(func() {
			for r := s.next(); r != nil; r = s.next() {
				s.run(ctx, r)
			}
		})
	}
}

// run calls a sequel. One that has to be repeated waits without a worker, so that it holds up no other.
func (s *sequels) run(ctx context.Context, r *receipt) {
	if r.sequel(ctx, r.err) {
		<-s.places
		return
	}
	r.failures++
	time.AfterFunc(backoff.Delay(firstWait, longestWait, r.failures), func() { s.due <- r })
}

// next returns nil once the input is closing and nothing is due.
func (s *sequels) next() *receipt {
	select {
	case r := <-s.due:
		return r
	case <-s.closing:
	}
	select {
	case r := <-s.due:
		return r
	default:
		return nil
	}
}

// finish runs the sequels that are due, and no others.
func (s *sequels) finish() {
	if s.abort == nil {
		return
	}
	close(s.closing)
	overdue := time.AfterFunc(farewell, s.abort)
	s.workers.Wait()
	overdue.Stop()
	s.abort()
	s.abort = nil
}

// receipt counts the pushes of one object or message whose events have not ended.
type receipt struct {
	*acks.Group
	next func([]*event.Event) error
	// sequel gets the first error of the reading or of the events, and is repeated until it has
	// finished. The reader sets it before it calls Close.
	sequel   func(context.Context, error) (finished bool)
	failures int // of the sequel
	err      error
}

// begin returns a receipt, on which the reader calls Close when it has pushed all. It returns nil if ctx
// ends before there is room.
func (s *sequels) begin(ctx context.Context, push func([]*event.Event) error) *receipt {
	if ctx.Err() != nil {
		return nil
	}
	select {
	case s.places <- struct{}{}:
		r := &receipt{next: push}
		r.Group = acks.NewGroup(func(err error) {
			r.err = err
			s.due <- r
		})
		return r
	case <-ctx.Done():
		return nil
	}
}

func (r *receipt) push(events []*event.Event) error {
	event.Bind(events, true, r.Add())
	return r.next(events)
}
