// Package delivery gets events to an output: it bounds the batches that are under way, retries
// with backoff, stores dead letters, and keeps the output's health. The output itself only ever
// makes one attempt.
//
// These words are used here and in package shard:
//
//   - A flight is one batch on its way to an output, over all its attempts.
//   - Room is the number of flights that an output may have at once.
//   - A passage is what an output that drives connections or other outputs is told of a flight.
//   - A line keeps flights in order although each has a goroutine. A turn is one flight's place in
//     it, which the flight passes on when the next may start.
//
// Invariant: each event given to a Sender has its share released exactly once, by the Sender
// after it is delivered or dead-lettered, or by whoever Abandon hands it to.
package delivery

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/delivery/tune"
	"github.com/sluice/sluice/internal/monitor"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/plugin"
)

// Config is what a Sender needs.
type Config struct {
	Output plugin.Output
	// Room is how many batches may be in flight, before the output's Policy multiplies it. With
	// 1, batches reach the output in the order that they were reserved.
	Room int
	// Ordered tells the output that a batch's events must arrive in order.
	Ordered  bool
	Counters *monitor.Vertex
	// Memory is charged for the batches in flight.
	Memory *budget.Account
	// Pressures are those of the queues above, which hear when the output is full or retrying.
	Pressures []*monitor.Pressure
	// DeadLetter takes the events that cannot be delivered, with a reason for each. It only reads
	// them. It returns an error only if ctx ended before they were stored.
	DeadLetter func(ctx context.Context, events []*event.Event, reasons []error) error
	Log        *slog.Logger
}

// Sender drives one output. It is safe for concurrent use.
type Sender struct {
	Config
	// Sending is the time spent in the output's attempts.
	Sending monitor.Stopwatch

	policy   plugin.Policy
	ctx      context.Context // ends on Abandon
	cancel   context.CancelFunc
	room     chan struct{}
	running  sync.WaitGroup
	health   health
	meter    tune.Meter
	spool    *Uploads // nil unless the output itself spools
	rejected notice.Limiter

	mu      sync.Mutex
	flights []*Flight // in the order that they were reserved
	line    Line
}

// Flight is one batch on its way to an output.
type Flight struct {
	sender *Sender
	// unresolved is written only under the Sender's lock, and is nil once Abandon has taken it.
	unresolved []*event.Event
	bytes      int // what Memory was charged
	attempts   int
	limit      int // the most events in one attempt
	troubled   bool
	passage    Passage // set only if the output's Policy has InFlight
}

// NewSender returns a sender that is ready for batches.
func NewSender(c Config) *Sender {
	s := &Sender{Config: c, policy: PolicyOf(c.Output), spool: NewUploads(c.Output, c.Log, nil)}
	s.room = make(chan struct{}, c.Room*max(s.policy.InFlight, 1))
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return s
}

// Local reports whether the first attempt is best made on the caller's goroutine.
func (s *Sender) Local() bool { return s.policy.Local }

// Health returns what the attempts so far say about the output, its uploads included.
func (s *Sender) Health() Health {
	if s.spool == nil {
		return s.health.get()
	}
	return s.health.get().with(s.spool.Health())
}

// Traffic returns how the output is being driven.
func (s *Sender) Traffic() monitor.Traffic { return s.meter.Traffic() }

// ReserveBytes waits for room and for memory, and returns a flight that holds a copy of the slice;
// the caller must then call Go or Run on it. After Abandon it returns nil, and the events stay the
// caller's.
func (s *Sender) ReserveBytes(events []*event.Event, bytes int) *Flight {
	if !s.awaitRoom(bytes) {
		return nil
	}
	f := &Flight{sender: s, unresolved: slices.Clone(events), bytes: bytes, limit: len(events)}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		s.Memory.Release(bytes)
		return nil
	}
	if s.policy.InFlight > 0 {
		f.passage = Passage{Room: s.Room, Notes: new(sync.Map)}
		if s.Room == 1 {
			f.passage.Turn = s.line.Join()
		}
	}
	s.flights = append(s.flights, f)
	s.running.Add(1)
	return f
}

// awaitRoom takes a place among the batches in flight, and charges bytes. It reports false if the
// sender is abandoned first.
func (s *Sender) awaitRoom(bytes int) bool {
	select {
	case s.room <- struct{}{}:
	default:
		s.trouble(1)
		defer s.trouble(-1)
		select {
		case s.room <- struct{}{}:
		case <-s.ctx.Done():
			return false
		}
	}
	if s.Memory.TryReserve(bytes) {
		return true
	}
	s.trouble(1)
	defer s.trouble(-1)
	return s.Memory.Reserve(s.ctx, bytes) == nil
}

func (s *Sender) trouble(delta int) {
	for _, p := range s.Pressures {
		p.Troubled(delta)
	}
}

// Go delivers the flight in the background.
func (f *Flight) Go() {
	go func() { f.retry(f.attempt()) }()
}

// Run makes the first attempt on this goroutine, and any others in the background.
func (f *Flight) Run() {
	if f.passage.Turn != nil { // waiting for it would hold up the only worker
		f.Go()
		return
	}
	f.passage.OnWorker = true
	wait, again := f.attempt()
	f.passage.OnWorker = false
	switch {
	case !again:
		f.land()
	case wait == 0:
		f.Go()
	default:
		go f.retry(wait, again)
	}
}

func (f *Flight) retry(wait time.Duration, again bool) {
	defer f.land()
	for ; again; wait, again = f.attempt() {
		if !f.troubled {
			f.troubled = true
			f.sender.trouble(1)
		}
		select {
		case <-time.After(wait):
		case <-f.sender.health.recovered():
		case <-f.sender.ctx.Done():
			return
		}
	}
}

func (f *Flight) land() {
	s := f.sender
	f.passage.Turn.Pass()
	if f.troubled {
		s.trouble(-1)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.Index(s.flights, f); i >= 0 { // or else Abandon has ended it
		s.flights = slices.Delete(s.flights, i, i+1)
		s.Memory.Release(f.bytes)
		s.running.Done()
	}
	<-s.room
}

// Wait returns once nothing is in flight. No ReserveBytes may run beside it.
func (s *Sender) Wait() { s.running.Wait() }

// Abandon cancels the attempts under way, and returns the events that are unresolved, oldest
// first, which the caller now owns. They may yet arrive, and a stuck attempt may still read them.
func (s *Sender) Abandon() []*event.Event {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cancel()
	var events []*event.Event
	for _, f := range s.flights {
		events, f.unresolved = append(events, f.unresolved...), nil
		s.Memory.Release(f.bytes)
	}
	s.running.Add(-len(s.flights))
	s.flights = nil
	return events
}
