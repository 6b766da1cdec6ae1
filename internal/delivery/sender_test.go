package delivery_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/delivery"
	"github.com/sluice/sluice/internal/delivery/tune"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/monitor"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

// scripted is an output whose outcomes are chosen by the attempt's number and the events' names.
type scripted struct {
	policy   plugin.Policy
	outcome  func(ctx context.Context, attempt int, names string, name byte) error
	attempts []string
	dead     []string
}

func name(e *event.Event) byte {
	s, _ := e.Text(event.MustPath("name"))
	return s[0]
}

func (o *scripted) Policy() plugin.Policy { return o.policy }

func (o *scripted) Send(ctx context.Context, events []*event.Event, r *plugin.Results) error {
	var names []byte
	for _, e := range events {
		names = append(names, name(e))
	}
	o.attempts = append(o.attempts, string(names))
	for i := range events {
		r.Set(i, o.outcome(ctx, len(o.attempts), string(names), names[i]))
	}
	return nil
}

// deliver sends one event for each letter, and returns the simulated time until all had ended.
func (o *scripted) deliver(t *testing.T, names string) (took time.Duration, health delivery.Health) {
	synctest.Test(t, func(t *testing.T) {
		var events []*event.Event
		for _, c := range names {
			events = append(events, plugintest.Events(t, fmt.Sprintf(`{"name":"%c"}`, c))...)
		}
		start, acked := time.Now(), false
		event.Bind(events, false, func(err error) { took, acked = time.Since(start), err == nil })
		s := delivery.NewSender(delivery.Config{Output: o, Settings: tune.Settings{InFlight: 1, BatchSize: 125, Ordered: true}, Counters: new(monitor.Vertex), Log: slog.New(slog.DiscardHandler),
			DeadLetter: func(_ context.Context, events []*event.Event, reasons []error) error {
				for i, e := range events {
					o.dead = append(o.dead, fmt.Sprintf("%c: %v", name(e), reasons[i]))
				}
				return nil
			}})
		s.Take(events, eventops.Weigh(events))
		if s.Wait(); !acked {
			t.Error("the events were not acknowledged")
		}
		health = s.Health()
	})
	return took, health
}

func (o *scripted) want(t *testing.T, attempts []string, dead ...string) {
	t.Helper()
	if !slices.Equal(o.attempts, attempts) || !slices.Equal(o.dead, dead) {
		t.Errorf("attempts %q and dead letters %q, want %q and %q", o.attempts, o.dead, attempts, dead)
	}
}

func TestOnlyUnresolvedEventsAreRetried(t *testing.T) {
	o := &scripted{outcome: func(_ context.Context, attempt int, _ string, name byte) error {
		switch {
		case name == 'b':
			return plugin.Rejected(errors.New("400"))
		case name == 'c' && attempt == 1:
			return plugin.Throttled(errors.New("429"), 7*time.Second)
		}
		return nil
	}}
	took, health := o.deliver(t, "abcd")
	if o.want(t, []string{"abcd", "c"}, "b: 400"); took != 7*time.Second || !health.FailingSince.IsZero() || health.Failures != 1 {
		t.Errorf("took %s with %+v", took, health)
	}
}

func TestATooLargeRequestIsHalved(t *testing.T) {
	o := &scripted{outcome: func(_ context.Context, _ int, names string, _ byte) error {
		if slices.Contains([]byte(names), 'X') {
			return plugin.ErrTooLarge
		}
		return nil
	}}
	took, health := o.deliver(t, "abXd")
	if o.want(t, []string{"abXd", "ab", "Xd", "X", "d"}, "X: too large for the destination"); took != 0 || health.Failures != 0 {
		t.Errorf("took %s with %+v", took, health)
	}
}

func TestRunningOutOfAttemptsDeadLetters(t *testing.T) {
	o := &scripted{
		policy:  plugin.Policy{MaxAttempts: 3, Timeout: time.Second},
		outcome: func(ctx context.Context, _ int, _ string, _ byte) error { <-ctx.Done(); return ctx.Err() },
	}
	o.deliver(t, "a")
	o.want(t, []string{"a", "a", "a"}, "a: gave up after 3 attempts: context deadline exceeded")
}

func TestEventsHalvedInTheLastAttemptStillRunOutOfAttempts(t *testing.T) {
	o := &scripted{policy: plugin.Policy{MaxAttempts: 1}, outcome: func(_ context.Context, attempt int, _ string, name byte) error {
		switch {
		case attempt == 1 && name != 'a':
			return plugin.ErrTooLarge
		case attempt < 5:
			return errors.New("down")
		}
		return nil
	}}
	o.deliver(t, "abc")
	o.want(t, []string{"abc", "bc"}, "a: gave up after 1 attempts: down", "b: gave up after 1 attempts: down", "c: gave up after 1 attempts: down")
}
