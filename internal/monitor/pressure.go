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
	blocked, full, awaited            timer
}

// Held is how long a queue's inputs have been kept waiting so far.
type Held struct {
	// Blocked is the time in which an input was held back, and Full the part of it in which the
	// queue had no room. Awaited is the time in which a sender waited for its acknowledgement, even
	// with workers to spare.
	Blocked, Full, Awaited time.Duration
	// IsFull says that the queue has no room just now.
	IsFull bool
}

// timer adds up the time in which a condition holds.
type timer struct {
	running bool
	total   time.Duration // less the start of the current stretch
}

func (t *timer) set(running bool) {
	if running && !t.running {
		t.total -= Clock()
	} else if t.running && !running {
		t.total += Clock()
	}
	t.running = running
}

func (t *timer) read() time.Duration {
	if t.running {
		return t.total + Clock()
	}
	return t.total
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
	full := p.waiting > 0 || p.refused
	p.full.set(full)
	p.awaited.set(p.withheld > 0)
	p.blocked.set(full || p.withheld > 0 && (p.idle == 0 || p.troubled > 0))
}

// Held returns the times so far, including stretches that are still going on.
func (p *Pressure) Held() Held {
	p.mu.Lock()
	defer p.mu.Unlock()
	return Held{Blocked: p.blocked.read(), Full: p.full.read(), Awaited: p.awaited.read(), IsFull: p.full.running}
}

// Blocked returns the time so far in which an input was held back.
func (p *Pressure) Blocked() time.Duration { return p.Held().Blocked }
