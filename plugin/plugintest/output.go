package plugintest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/delivery"
	"github.com/sluice/sluice/plugin"
)

// Send makes one attempt at each event, and returns the outcomes. Like the engine, it gives a call
// no more events than the output's Policy allows.
func Send(ctx context.Context, in *Instance, events []*event.Event) []error {
	output := in.Plugin.(plugin.Output)
	most := cmp.Or(delivery.PolicyOf(output).MaxEvents, len(events))
	var outcomes []error
	for {
		some := events[len(outcomes):min(len(outcomes)+most, len(events))]
		var r plugin.Results
		err := output.Send(ctx, some, &r)
		for i := range some {
			outcomes = append(outcomes, r.Outcome(i, err))
		}
		if len(outcomes) == len(events) {
			return outcomes
		}
	}
}

// Deliver sends an event for each JSON object, and fails the test unless all are delivered.
func Deliver(t testing.TB, in *Instance, objects ...string) {
	t.Helper()
	if err := errors.Join(Send(t.Context(), in, Events(t, objects...))...); err != nil {
		t.Errorf("not delivered: %v", err)
	}
}

// Messages returns the field message of each line of JSON, and fails the test on any other line.
func Messages(t testing.TB, lines string) []string {
	t.Helper()
	var messages []string
	for line := range strings.Lines(lines) {
		message, ok := Value(t, line).Object().Get("message")
		if !ok || !strings.HasSuffix(line, "\n") {
			t.Fatalf("not a whole line with a message: %.200q", line)
		}
		messages = append(messages, message.Text())
	}
	return messages
}

// Destination is an output, and the test's own view of where it sends.
type Destination struct {
	// Output is started, and configured so that it sends the field message.
	Output *Instance
	// Received returns the message of each event that has arrived, without the output's help. It
	// is nil only for an output that keeps nothing.
	Received func() []string
	// Break makes the destination fail, in a way that is no event's fault, until mend is called.
	// It is nil only for an output that cannot fail.
	Break func() (mend func())
	// Datagrams says that the protocol cannot carry an event of more than 64 KiB.
	Datagrams bool
}

// Output holds an output to the contract of plugin.Output. Every output's tests call it. open
// returns a new, empty destination for each subtest.
func Output(t *testing.T, open func(t *testing.T) Destination) {
	t.Helper()
	for _, c := range []struct {
		name  string
		check func(*outputTest)
	}{
		{"delivered events have arrived", (*outputTest).delivers},
		{"text stays text", (*outputTest).keepsText},
		{"concurrent attempts stay apart", (*outputTest).concurrent},
		{"an ended context claims no more than it did", (*outputTest).cancelled},
		{"a fault is reported for retry", (*outputTest).recovers},
		{"it works as a shard", (*outputTest).asShard},
	} {
		t.Run(c.name, func(t *testing.T) { c.check(&outputTest{t: t, Destination: open(t)}) })
	}
}

type outputTest struct {
	Destination
	t         *testing.T
	mu        sync.Mutex
	delivered []string
}

// attempt sends an event for each message, and returns those that are to be retried.
func (o *outputTest) attempt(ctx context.Context, messages ...string) (retry []string) {
	events, was := make([]*event.Event, len(messages)), make([]string, len(messages))
	for i, message := range messages {
		events[i] = event.New(nil, event.Time(stamp()))
		events[i].Root().Set(nil, "message", event.String(message))
		was[i] = JSON(events[i])
	}
	if len(events) > 0 {
		event.Bind(events, false, func(error) { o.t.Error("the output acknowledged events, which is the engine's job") })
	}
	outcomes := Send(ctx, o.Output, events)
	o.mu.Lock()
	defer o.mu.Unlock()
	for i, err := range outcomes {
		if JSON(events[i]) != was[i] {
			o.t.Errorf("the output changed an event to %.200s", JSON(events[i]))
		}
		if _, rejected := errors.AsType[*plugin.RejectedError](err); rejected {
			o.t.Errorf("a good event was rejected: %v", err)
		} else if err != nil {
			retry = append(retry, messages[i])
		} else {
			o.delivered = append(o.delivered, messages[i])
		}
	}
	return retry
}

func (o *outputTest) deliver(messages ...string) {
	if retry := o.attempt(o.t.Context(), messages...); len(retry) > 0 {
		o.t.Errorf("a healthy destination did not take %d of %d events", len(retry), len(messages))
	}
}

// wantArrived checks that the delivered events arrived, and no others. Those in doubt were
// reported as failed, and may have arrived all the same.
func (o *outputTest) wantArrived(inDoubt ...string) {
	o.t.Helper()
	if o.Received == nil {
		return
	}
	extra := map[string]int{}
	for _, message := range o.Received() {
		extra[message]++
	}
	for _, message := range o.delivered {
		extra[message]--
	}
	for message, n := range extra {
		if n < 0 || n > 1 || n == 1 && !slices.Contains(inDoubt, message) {
			o.t.Errorf("arrivals less deliveries is %d for %.80q", n, message)
		}
	}
}

func numbered(prefix string, n int) []string {
	messages := make([]string, n)
	for i := range messages {
		messages[i] = fmt.Sprintf("%s %d %s", prefix, i, strings.Repeat("x", i*37%500))
	}
	return messages
}

func (o *outputTest) delivers() {
	for _, n := range []int{0, 1, 300} {
		o.deliver(numbered(fmt.Sprint("of ", n), n)...)
		o.wantArrived()
	}
}

func (o *outputTest) keepsText() {
	words := 40_000
	if o.Datagrams {
		words = 1_500
	}
	o.deliver("", "two\nlines\r\n", `"},{"a":"\`, "../..", "%{message} %s", "nul\x00", "żółć 日本 🙂", strings.Repeat("long ", words))
	o.wantArrived()
}

func (o *outputTest) concurrent() {
	var senders sync.WaitGroup
	for sender := range 4 {
		senders.Go(func() {
			for batch := range 5 {
				o.deliver(numbered(fmt.Sprint(sender, "/", batch), 100)...)
			}
		})
	}
	senders.Wait()
	o.wantArrived()
}

func (o *outputTest) cancelled() {
	ctx, cancel := context.WithCancel(o.t.Context())
	cancel()
	retry := o.attempt(ctx, numbered("late", 10)...)
	o.wantArrived(retry...)
	o.deliver(retry...)
	o.wantArrived(retry...)
}

func (o *outputTest) recovers() {
	o.deliver("before")
	var retry []string
	if o.Break != nil {
		mend := o.Break()
		if retry = o.attempt(o.t.Context(), numbered("during", 20)...); len(retry) == 0 {
			o.t.Error("a broken destination took every event")
		}
		mend()
	}
	o.deliver(append(retry, "after")...)
	o.wantArrived(retry...)
}
