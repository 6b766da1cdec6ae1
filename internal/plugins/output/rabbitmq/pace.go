package rabbitmq

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/sluice/sluice/plugin"
)

var errRefused = errors.New("the broker did not take the message; a queue may be full")

const (
	shortestPause, usualPause, longestPause = 100 * time.Millisecond, time.Second, 30 * time.Second
	// After a refusal, one more message may await its confirmation for each confirmedPerStep that
	// were taken since. That is about the most messages that are delivered for each repeat.
	confirmedPerStep = 8
	// trusted is how many messages must be taken in a row before whole batches go again.
	trusted = 10_000
)

// pace keeps a queue that refuses messages from flooding the exchange's other queues. The broker
// refuses a message if any of its queues does, without saying which, and the others keep their
// copy. So after a refusal nothing is published for a pause, then one message alone, and then more
// at a time for as long as they are taken. It is safe for concurrent use.
type pace struct {
	turn chan struct{} // a lock that can be awaited under a context; held for a round while wary

	mu        sync.Mutex
	wary      bool
	confirmed int // since the last refusal
	pause     time.Duration
	until     time.Time
}

func newPace() *pace { return &pace{turn: make(chan struct{}, 1)} }

// round calls publish with how many of the waiting messages may go now. publish returns how many
// the broker took, and whether it refused any. The error is the outcome of those that still wait.
func (p *pace) round(ctx context.Context, waiting int, publish func(n int) (confirmed int, refused bool)) error {
	p.mu.Lock()
	wary := p.wary
	p.mu.Unlock()
	if wary {
		select {
		case p.turn <- struct{}{}:
			defer func() { <-p.turn }()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	n, err := p.allowed(waiting)
	if err != nil {
		return err
	}
	return p.record(publish(n))
}

func (p *pace) allowed(waiting int) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.wary {
		return waiting, nil
	}
	if wait := time.Until(p.until); wait > 0 {
		return 0, plugin.Throttled(errRefused, wait)
	}
	return min(waiting, 1+p.confirmed/confirmedPerStep), nil
}

func (p *pace) record(confirmed int, refused bool) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !refused {
		p.confirmed = min(p.confirmed+confirmed, trusted)
		p.wary = p.wary && p.confirmed < trusted
		return nil
	}
	if wait := time.Until(p.until); wait > 0 { // this round began before the pause did
		return plugin.Throttled(errRefused, wait)
	}
	switch taken := p.confirmed + confirmed; {
	case !p.wary:
		p.pause = usualPause
	case taken == 0: // the queue is not being read
		p.pause = min(2*p.pause, longestPause)
	case taken < confirmedPerStep: // it is read, but slowly
		p.pause = min(2*p.pause, usualPause)
	default:
		p.pause = max(min(p.pause, usualPause)/2, shortestPause)
	}
	p.wary, p.confirmed, p.until = true, 0, time.Now().Add(p.pause)
	return plugin.Throttled(errRefused, p.pause)
}
