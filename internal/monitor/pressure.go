package monitor

import (
	"sync"
	"time"
)

// Pressure measures the wall time in which at least one of a queue's inputs is held back by what
// lies below it: it waits for room, was refused for lack of it, or withholds a sender's
// acknowledgement while every worker is busy or an output is full or retrying. The methods that
// take a delta count things starting (positive) and ending (negative).
type Pressure struct {
	mu                                sync.Mutex
	waiting, withheld, idle, troubled int
	refused                           bool
	blocked                           bool
	total                             time.Duration // less the start of the current stretch
}

// Waiting counts pushes that wait for room. Waiting for an encoder or an fsync is not that.
func (p *Pressure) Waiting(delta int) { p.add(&p.waiting, delta) }

// Withheld counts events in the queue, or below it, whose senders wait for them.
func (p *Pressure) Withheld(delta int) { p.add(&p.withheld, delta) }

// Idle counts workers that wait because the queue is empty.
func (p *Pressure) Idle(delta int) { p.add(&p.idle, delta) }

// Troubled counts what makes an output below the queue full or retrying.
func (p *Pressure) Troubled(delta int) { p.add(&p.troubled, delta) }

// Refused records whether the latest offer was turned away. A refusal holds the input back until
// a push succeeds or a worker runs out of events.
func (p *Pressure) Refused(refused bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.refused = refused
	p.settle()
}

func (p *Pressure) add(counter *int, delta int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	*counter += delta
	if counter == &p.idle && delta > 0 {
		p.refused = false
	}
	p.settle()
}

func (p *Pressure) settle() {
	blocked := p.waiting > 0 || p.refused || p.withheld > 0 && (p.idle == 0 || p.troubled > 0)
	if blocked && !p.blocked {
		p.total -= Clock()
	} else if p.blocked && !blocked {
		p.total += Clock()
	}
	p.blocked = blocked
}

// Blocked returns the time so far, including a stretch that is still going on.
func (p *Pressure) Blocked() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.blocked {
		return p.total + Clock()
	}
	return p.total
}
