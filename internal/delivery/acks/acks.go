// Package acks answers a sender in order, as the events that it sent become safe.
package acks

import (
	"context"

	"github.com/sluice/sluice/event"
)

// window bounds the steps that wait; a sender that is further ahead is held back.
const window = 256

// Queue runs each reply once all the events before it are safe. Its methods belong to one
// goroutine, which must call Close.
type Queue struct {
	steps  chan func()
	hangUp func()
	gone   <-chan struct{}
	done   chan struct{}
	err    error
}

// New returns an empty queue. It gives up, and calls hangUp, when events are given up, a reply
// fails, or ctx ends. No reply runs after that.
func New(ctx context.Context, hangUp func()) *Queue {
	q := &Queue{steps: make(chan func(), window), hangUp: hangUp, gone: ctx.Done(), done: make(chan struct{})}
	go func() {
		defer close(q.done)
		for step := range q.steps {
			step()
		}
	}()
	return q
}

// Await binds the events, and makes later replies wait for them. Call it before pushing them.
func (q *Queue) Await(events []*event.Event) {
	ended := make(chan error, 1)
	event.BindAwaited(events, func(err error) { ended <- err })
	q.Then(func() error {
		select {
		case err := <-ended:
			return err
		case <-q.gone:
			return context.Canceled
		}
	})
}

// Then queues a reply.
func (q *Queue) Then(reply func() error) {
	q.steps <- func() {
		if q.err != nil {
			return
		}
		if q.err = reply(); q.err != nil {
			q.hangUp()
		}
	}
}

// Finally queues a step that runs even if the queue has given up, and is told why it has.
func (q *Queue) Finally(step func(error)) { q.steps <- func() { step(q.err) } }

// Close waits for what is queued, and returns why the queue gave up, if it did.
func (q *Queue) Close() error {
	close(q.steps)
	<-q.done
	return q.err
}
