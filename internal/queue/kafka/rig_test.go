package kafka

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/load/loadtest"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/wire/kafkaclient/kafkatest"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

// node is a started queue, with a pipeline's exits.
type node struct {
	*kafkaQueue
	t       *testing.T
	logged  kafkatest.Log
	abandon context.CancelFunc
	budget  *budget.Budget

	exitsMu     sync.Mutex
	dead, aside []*event.Event
	reasons     []error
}

func start(t *testing.T, topic *kafkatest.Topic, options ...string) *node {
	t.Helper()
	n, l := &node{t: t, budget: budget.New(128 << 20)}, plugintest.NewLoader(t, Spec())
	loadtest.Of(l).Host.Budget = n.budget
	l.Host.Log = slog.New(slog.NewTextHandler(&n.logged, nil))
	options = append(options, fmt.Sprintf(`"bootstrap_servers": %q, "topic": %q, "heartbeat_interval_ms": 50, "lag_interval": 0.02, "retry_backoff_ms": 10`, topic.Address, topic.Name))
	var problems plugin.Problems
	in := loadtest.Of(l).Load(loadtest.Vertex(t, Spec(), "{"+strings.Join(options, ",")+"}"), &problems)
	if in == nil {
		t.Fatal(problems)
	}
	n.kafkaQueue = in.Plugin.(queue.Remote).(*kafkaQueue)
	working, abandon := context.WithCancel(context.Background())
	n.abandon = abandon
	n.Attach(queue.Exits{
		Working: working,
		DeadLetter: func(_ context.Context, events []*event.Event, reasons []error) error {
			n.exitsMu.Lock()
			defer n.exitsMu.Unlock()
			n.dead, n.reasons = append(n.dead, events...), append(n.reasons, reasons...)
			return nil
		},
		SetAside: func(events []*event.Event) {
			n.aside = append(n.aside, events...)
			eventops.Release(events, errors.New("set aside"))
		},
	})
	if err := n.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(n.close)
	return n
}

func (n *node) close() {
	if err := n.Close(); err != nil {
		n.t.Error(err)
	}
	if report := n.budget.Report(); report.Held != 0 {
		n.t.Errorf("memory is still charged: %+v", report)
	}
}

// push returns where the outcome of the events will come.
func (n *node) push(events []*event.Event) <-chan error {
	n.t.Helper()
	done := make(chan error, 1)
	event.BindAwaited(events, func(err error) { done <- err })
	if err := n.Push(n.t.Context(), events); err != nil {
		n.t.Fatal(err)
	}
	return done
}

func (n *node) store(events []*event.Event) {
	n.t.Helper()
	n.stored(n.push(events))
}

func (n *node) stored(done <-chan error) {
	n.t.Helper()
	kafkatest.Until(n.t, "the acknowledgement", func() bool { return len(done) > 0 })
	if err := <-done; err != nil {
		n.t.Fatal(err)
	}
}

// take takes up to total events, limit at a time, and fewer only if the queue ends.
func (n *node) take(total, limit int) (events []*event.Event) {
	n.t.Helper()
	ctx, cancel := context.WithTimeout(n.t.Context(), 30*time.Second)
	defer cancel()
	for len(events) < total {
		batch, err := n.Take(ctx, new(event.Arena), nil, limit)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil || len(batch) == 0 || len(batch) > limit {
			n.t.Fatalf("after %d events, took %d: %v", len(events), len(batch), err)
		}
		events = append(events, batch...)
	}
	return events
}

func (n *node) until(what string, holds func(queue.Stats) bool) {
	n.t.Helper()
	kafkatest.Until(n.t, what, func() bool { return holds(n.Stats()) })
}

func numbered(from, to, padding int) (events []*event.Event) {
	for i := from; i < to; i++ {
		e := event.New(nil, event.Now())
		e.Root().Set(nil, "n", event.Int(int64(i)))
		e.Root().Set(nil, "host", event.Int(int64(i/2%5)))
		e.Root().Set(nil, "padding", event.String(noise(i, padding)))
		events = append(events, e)
	}
	return events
}

// noise is text that neither repeats nor compresses.
func noise(seed, size int) string {
	text, state := make([]byte, size), uint32(seed)
	for i := range text {
		state = state*1664525 + 1013904223
		text[i] = '!' + byte(state>>24)%90
	}
	return string(text)
}

func numbersOf(events []*event.Event) (numbers []int) {
	for _, e := range events {
		n, _ := e.Root().Get("n")
		numbers = append(numbers, int(event.ToFloat(n.Text())))
	}
	return numbers
}

func wantNumbers(t *testing.T, got []int, from, to int, except ...int) {
	t.Helper()
	var want []int
	for n := from; n < to; n++ {
		if !slices.Contains(except, n) {
			want = append(want, n)
		}
	}
	if !slices.Equal(got, want) {
		t.Fatalf("got %d events, want %d: %v", len(got), len(want), got[:min(len(got), 50)])
	}
}
