package delivery

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/delivery/tune"
)

// gathering is the events that wait for a flight to an output that is not local. They leave at once
// while there is room, and otherwise collect until there is, so a flight is larger than a worker's
// batch only when the output is busy. The Sender's lock guards it.
type gathering struct {
	events []*event.Event
	bytes  int
	// wanted is the bytes of the batch that a worker waits, on space, to add. It is 0 if none waits.
	wanted  int
	space   sync.Cond
	blocked bool // the events have no room, which the Sender's Pressures have heard

	free    int           // the room at the start
	resting int           // the flights that wait to be retried
	latency time.Duration // a moving average over the flights that needed no retry
	left    time.Time     // when the last flight left
	busyTo  time.Time     // until when workers are taken to have more events
	timer   *time.Timer

	eventBytes atomic.Int64 // a moving average, which tuners read without the lock
}

// maxFlightBytes bounds what is gathered, where the memory budget would allow more.
const maxFlightBytes = 8 << 20

// memory is the tuners' view of the budget. An output may have half of what the others leave, so
// that one whose destination hangs starves no other.
func (s *Sender) memory() tune.Memory {
	return tune.Memory{InFlight: s.Account.Available() / 2, Request: s.flightBytes, Event: int(max(s.gathering.eventBytes.Load(), 1))}
}

// gather adds events whose memory is reserved. It reports false if the sender is abandoned first.
func (s *Sender) gather(events []*event.Event, bytes int) bool {
	g := &s.gathering
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.ctx.Err() == nil && !s.fits(bytes) {
		g.wanted = max(bytes, 1)
		s.depart()
		if !s.fits(bytes) {
			g.space.Wait()
			g.busyTo = time.Now().Add(2 * g.latency)
		}
		g.wanted = 0
	}
	if s.ctx.Err() != nil {
		return false
	}
	if len(g.events) == 0 {
		s.running.Add(1)
	}
	g.events, g.bytes = append(g.events, events...), g.bytes+bytes
	s.depart()
	return true
}

// fits reports whether a batch of that many bytes may join the events that wait.
func (s *Sender) fits(bytes int) bool {
	g := &s.gathering
	_, size := s.driver.Limits()
	return len(g.events) == 0 || len(g.events) < size && g.bytes+bytes <= s.flightBytes
}

// depart starts as many flights as there are events and room for.
func (s *Sender) depart() {
	g := &s.gathering
	blocked := false
	for len(g.events) > 0 {
		room, size := s.driver.Limits()
		blocked = !s.hasRoom(room)
		if blocked {
			break
		}
		if g.wanted > 0 && s.fits(g.wanted) { // the size has risen, and the worker will come back here
			g.left = time.Now()
			g.space.Signal()
			break
		}
		now := time.Now()
		if wait := s.patience(now); wait > 0 && len(g.events) < size && g.wanted == 0 {
			s.departAfter(wait)
			break
		}
		g.left = now
		s.launch(min(size, len(g.events))).Go()
	}
	if blocked && !g.blocked {
		s.trouble(1)
	} else if g.blocked && !blocked {
		s.trouble(-1)
	}
	g.blocked = blocked
}

// spareRoom is the least number of flights that may rest without taking room from others.
const spareRoom = 4

func (s *Sender) hasRoom(room int) bool {
	if s.Ordered {
		return len(s.flights) < room
	}
	return len(s.flights)-min(s.gathering.resting, max(room, spareRoom)) < room
}

// patience returns how long a flight that is not full should wait for more events. The first few
// never wait, unless workers have just been held up. The others are spread over the time of a
// request, or small flights would take all the room at once and keep it from large ones.
func (s *Sender) patience(now time.Time) time.Duration {
	g := &s.gathering
	active := len(s.flights) - g.resting
	if active == 0 || s.Ordered && active < g.free || active < g.free && now.After(g.busyTo) {
		return 0
	}
	return g.left.Add(min(max(g.latency/8, 2*time.Millisecond), 100*time.Millisecond)).Sub(now)
}

func (s *Sender) departAfter(wait time.Duration) {
	g := &s.gathering
	if g.timer != nil {
		g.timer.Reset(wait)
		return
	}
	g.timer = time.AfterFunc(wait, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.depart()
	})
}

// launch makes a flight of the first n events.
func (s *Sender) launch(n int) *Flight {
	g := &s.gathering
	bytes := int(int64(g.bytes) * int64(n) / int64(len(g.events)))
	usual, each := g.eventBytes.Load(), int64(bytes/n)
	if usual > 0 {
		each = usual + (each-usual)/4
	}
	g.eventBytes.Store(each)
	f := s.newFlight(g.events[:n:n], bytes)
	f.began = g.left
	g.events, g.bytes = g.events[n:], g.bytes-bytes
	if len(g.events) == 0 {
		g.events = nil
		s.running.Done()
	} else if len(g.events) < n { // so that the rest do not keep the flight's events alive
		g.events = slices.Clone(g.events)
	}
	g.space.Signal()
	return f
}

// landed gives a flight's room to the events that wait.
func (s *Sender) landed(f *Flight) {
	g := &s.gathering
	if f.attempts == 0 {
		took := time.Since(f.began)
		g.latency = cmp.Or(g.latency, took)
		g.latency += (took - g.latency) / 4
	}
	s.depart()
}

// countResting counts flights that start (1) or end (-1) their wait for a retry.
func (s *Sender) countResting(delta int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.gathering.resting += delta
	s.depart()
}

// abandonGathering returns the events that wait, and lets the workers go.
func (s *Sender) abandonGathering() []*event.Event {
	g := &s.gathering
	events := g.events
	if len(events) > 0 {
		s.Account.Release(g.bytes)
		s.running.Done()
	}
	g.events, g.bytes = nil, 0
	s.depart()
	g.space.Signal()
	return events
}
