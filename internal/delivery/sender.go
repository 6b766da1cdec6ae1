// Package delivery gets events to an output: it gathers them into batches, bounds those that are
// under way, retries with backoff, stores dead letters, and keeps the output's health. The output
// itself only ever makes one attempt. Package tune chooses the bounds.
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
	// Forgets says that the output has that trait, so the slice of one call may serve another.
	Forgets bool
	// Retries holds the attempts and waits that the user has written.
	Retries plugin.Policy
	// Settings are what tuning starts from. If they are Ordered, events reach the output in the order
	// that they were taken. The Sender fills in their Memory.
	tune.Settings
	Counters *monitor.Vertex
	// Account is charged for the events that the Sender holds.
	Account *budget.Account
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

	driver      *Driver
	policy      *plugin.Policy
	flightBytes int
	ctx         context.Context // ends on Abandon
	cancel      context.CancelFunc
	// room has a place for each flight of a local output. For any other it has one place, which the
	// worker holds that is adding to the gathering.
	room     chan struct{}
	running  sync.WaitGroup // counts the flights, and the gathering while it has events
	health   health
	uploads  []*Uploads
	rejected notice.Limiter
	lists    sync.Pool // of the slices of local flights

	mu        sync.Mutex
	flights   []*Flight // oldest first
	gathering gathering
	line      Line
}

// Flight is one batch on its way to an output.
type Flight struct {
	sender *Sender
	// unresolved is written only under the Sender's lock, and is nil once Abandon has taken it.
	unresolved []*event.Event
	list       *[]*event.Event // from the Sender's lists, if it is local
	bytes      int             // what the Account was charged
	began      time.Time
	attempts   int
	// failures counts those of each unresolved event, since a flight may go in parts. It is nil unless
	// attempts are limited.
	failures []int
	limit    int  // the most events in one attempt
	regrows  bool // halving has found the event at fault, so limit may rise
	troubled bool
	passage  Passage // set only if the output's Policy has InFlight
}

// NewSender returns a sender that is ready for batches.
func NewSender(c Config) *Sender {
	s := &Sender{Config: c, driver: NewDriver(c.Output, c.Retries), uploads: UploadsOf(c.Output)}
	s.policy, s.flightBytes = &s.driver.Policy, min(c.Account.Share()/8, maxFlightBytes)
	s.Memory = s.memory
	s.driver.Tune(s.Settings)
	room, _ := s.driver.Limits()
	s.gathering.free, s.gathering.space.L = room, &s.mu
	if !s.Local() {
		room = 1
	}
	s.room = make(chan struct{}, room)
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return s
}

// Local reports whether the first attempt is best made on the caller's goroutine.
func (s *Sender) Local() bool { return s.policy.Local }

// Health returns what the attempts so far say about the output, its uploads included.
func (s *Sender) Health() Health {
	h := s.health.get()
	if _, sharded := s.Output.(Tunable); sharded { // a shard's uploads count against that shard alone
		return h
	}
	for _, u := range s.uploads {
		h = h.with(u.Health())
	}
	return h
}

// Traffic returns how the output is being driven.
func (s *Sender) Traffic() monitor.Traffic { return s.driver.Traffic() }

// Take waits for room and for memory, and takes the events, but not their slice. For a local output
// it returns their flight, on which the caller must call Go or Run. After Abandon it reports false,
// and the events stay the caller's.
func (s *Sender) Take(events []*event.Event, bytes int) (local *Flight, taken bool) {
	if !s.awaitRoom(bytes) {
		return nil, false
	}
	if s.Local() {
		local = s.board(events, bytes)
		taken = local != nil
	} else {
		taken = s.gather(events, bytes)
		<-s.room
	}
	if !taken {
		s.Account.Release(bytes)
	}
	return local, taken
}

// board returns a flight of a local output, or nil after Abandon.
func (s *Sender) board(events []*event.Event, bytes int) *Flight {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return nil
	}
	list, _ := s.lists.Get().(*[]*event.Event)
	if list == nil {
		list = new([]*event.Event)
	}
	*list = append((*list)[:0], events...)
	f := s.newFlight(slices.Clip(*list), bytes)
	f.list = list
	return f
}

func (s *Sender) newFlight(events []*event.Event, bytes int) *Flight {
	f := &Flight{sender: s, unresolved: events, bytes: bytes, limit: len(events)}
	if s.policy.MaxAttempts > 0 {
		f.failures = make([]int, len(events))
	}
	if s.policy.InFlight > 0 {
		f.passage = Passage{Notes: new(sync.Map)}
		if s.Ordered {
			f.passage.Turn = s.line.Join()
		}
	}
	s.flights = append(s.flights, f)
	s.running.Add(1)
	return f
}

// awaitRoom takes a place in the room, and charges bytes. It reports false if the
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
	if s.Account.TryReserve(bytes) {
		return true
	}
	s.trouble(1)
	defer s.trouble(-1)
	return s.Account.Reserve(s.ctx, bytes) == nil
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
	if !again && f.sender.Forgets && f.sender.ctx.Err() == nil {
		clear(*f.list)
		f.sender.lists.Put(f.list)
	}
}

func (f *Flight) retry(wait time.Duration, again bool) {
	defer f.land()
	for ; again; wait, again = f.attempt() {
		if !f.troubled {
			f.troubled = true
			f.sender.trouble(1)
		}
		if !f.rest(wait) {
			return
		}
	}
}

// rest waits until the next attempt is due. It reports false if the sender is abandoned first.
func (f *Flight) rest(wait time.Duration) bool {
	s := f.sender
	s.countResting(1)
	defer s.countResting(-1)
	select {
	case <-time.After(wait):
	case <-s.health.recovered():
	case <-s.ctx.Done():
		return false
	}
	return true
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
		s.Account.Release(f.bytes)
		s.running.Done()
	}
	if s.Local() {
		<-s.room
	} else {
		s.landed(f)
	}
}

// Wait returns once every event that was taken has ended. No Take may run beside it.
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
		s.Account.Release(f.bytes)
	}
	s.running.Add(-len(s.flights))
	s.flights = nil
	return append(events, s.abandonGathering()...)
}
