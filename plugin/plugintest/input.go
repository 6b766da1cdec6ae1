package plugintest

import (
	"context"
	"slices"
	"sync"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
)

// Sink collects what an input pushes, after applying its common options and Annotate as the
// engine does. It acknowledges nothing: the test does, with Ack.
type Sink struct {
	instance *Instance
	mu       sync.Mutex
	events   []*event.Event
	failure  error
	pushed   chan struct{} // closed and replaced at each push
}

// NewSink returns the sink for an input.
func NewSink(in *Instance) *Sink { return &Sink{instance: in, pushed: make(chan struct{})} }

// Push implements plugin.Sink.
func (s *Sink) Push(events []*event.Event) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failure != nil {
		Ack(events, s.failure)
		return s.failure
	}
	if s.instance.decorate != nil {
		for _, e := range events {
			if err := s.instance.decorate(e); err != nil {
				return err
			}
		}
	}
	if a, ok := s.instance.Plugin.(plugin.Annotator); ok {
		a.Annotate(events)
	}
	s.events = append(s.events, events...)
	close(s.pushed)
	s.pushed = make(chan struct{})
	return nil
}

// Offer implements plugin.Sink. There is always room.
func (s *Sink) Offer(_ context.Context, events []*event.Event) error { return s.Push(events) }

// Fail makes every later push fail with err, as when the pipeline is abandoned.
func (s *Sink) Fail(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failure = err
}

// Wait returns the events so far, once there are at least n.
func (s *Sink) Wait(n int) []*event.Event {
	for {
		s.mu.Lock()
		events, pushed := slices.Clip(s.events), s.pushed
		s.mu.Unlock()
		if len(events) >= n {
			return events
		}
		<-pushed
	}
}

// RunInput runs an input to its end, and returns its events. Those that
// took their time from the clock get Stamp.
func RunInput(t testing.TB, l *Loader, options string) []*event.Event {
	t.Helper()
	in, since := Start(t, l, options), event.Now()
	sink := NewSink(in)
	if err := in.Plugin.(plugin.Input).Run(t.Context(), sink); err != nil {
		t.Fatalf("run: %v", err)
	}
	return Restamp(sink.Wait(0), since)
}

// RunUntilStopped runs an input in the background. stop cancels it, and returns all its events
// as RunInput does.
func RunUntilStopped(t testing.TB, in *Instance) (sink *Sink, stop func() []*event.Event) {
	ctx, cancel := context.WithCancel(t.Context())
	sink, since, done := NewSink(in), event.Now(), make(chan error, 1)
	go func() { done <- in.Plugin.(plugin.Input).Run(ctx, sink) }()
	return sink, func() []*event.Event {
		t.Helper()
		cancel()
		if err := <-done; err != nil {
			t.Errorf("run: %v", err)
		}
		return Restamp(sink.Wait(0), since)
	}
}

// Restamp gives Stamp to the events whose time is between since and now, and returns them all.
func Restamp(events []*event.Event, since event.Value) []*event.Event {
	from, _ := since.Time()
	to, _ := event.Now().Time()
	for _, e := range events {
		if at, ok := e.Timestamp(); ok && !at.Before(from) && !at.After(to) {
			e.Root().Set(nil, event.TimestampKey, event.Time(stamp()))
		}
	}
	return events
}
