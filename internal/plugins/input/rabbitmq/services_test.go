//go:build services

package rabbitmq

import (
	"errors"
	"fmt"
	"io"
	"testing"
	"time"

	amqp091 "github.com/rabbitmq/amqp091-go"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/net/linktest"
	"github.com/sluice/sluice/plugin/plugintest"
)

const broker = "127.0.0.1:15772"

// queue is a new queue, and the test's own channel to it.
type queue struct {
	*amqp091.Channel
	t             *testing.T
	name, options string
}

func newQueue(t *testing.T, messages int) queue {
	c, err := amqp091.Dial("amqp://guest:guest@" + broker)
	if err != nil {
		t.Fatalf("run scripts/services start rabbitmq: %v", err)
	}
	t.Cleanup(func() { c.Close() })
	q := queue{t: t, name: linktest.Fresh()}
	q.options = fmt.Sprintf(`, "queue": %q, "arguments": {"x-expires": 120000}`, q.name)
	if q.Channel, err = c.Channel(); err != nil {
		t.Fatal(err)
	}
	_, err = q.QueueDeclare(q.name, false, false, false, false, amqp091.Table{"x-expires": 120000})
	for n := range messages {
		err = errors.Join(err, q.Publish("", q.name, false, false, amqp091.Publishing{Body: fmt.Appendf(nil, `{"n": %d}`, n)}))
	}
	if err != nil {
		t.Fatal(err)
	}
	return q
}

func (q queue) wantState(ready, consumers int) {
	q.t.Helper()
	linktest.Eventually(q.t, fmt.Sprint(ready, " messages and ", consumers, " consumers"), func() bool {
		state, err := q.QueueDeclarePassive(q.name, false, false, false, false, nil)
		return err == nil && state.Messages == ready && state.Consumers == consumers
	})
}

const host = `"host": "` + broker + `"`

func TestOnlySafeMessagesAreAcknowledged(t *testing.T) {
	q, proxy := newQueue(t, 5), linktest.Proxy(t, broker)
	in := start(t, proxy.Options+q.options+`, "prefetch_count": 2`)
	sink, stop := plugintest.RunUntilStopped(t, in)
	first := linktest.Await(t, sink, 2)
	q.wantState(3, 1)
	if !first[0].Awaited() {
		t.Error("the broker's wait is not declared")
	}
	eventops.Release(first[:1], nil)
	held := linktest.Await(t, sink, 3)[1:]

	mend := proxy.Break() // as a crash would
	linktest.WantTrouble(t, in, "refused")
	q.wantState(4, 0)
	mend()
	eventops.Release(held, nil) // too late, and no acknowledgement on the next connection
	for n := 3; n < 6; n++ {
		eventops.Release(linktest.Await(t, sink, n+1)[n:n+1], nil)
	}
	last := linktest.Await(t, sink, 7)[6:]
	time.AfterFunc(50*time.Millisecond, func() { eventops.Release(last, nil) }) // a stop waits for it
	plugintest.WantEvents(t, stop(), `{"n":0}`, `{"n":1}`, `{"n":2}`, `{"n":1}`, `{"n":2}`, `{"n":3}`, `{"n":4}`)
	q.wantState(0, 0)
}

func TestEventsThatAreGivenUpComeAgain(t *testing.T) {
	q := newQueue(t, 1)
	sink, stop := plugintest.RunUntilStopped(t, start(t, host+q.options))
	eventops.Release(linktest.Await(t, sink, 1), io.ErrClosedPipe)
	eventops.Release(linktest.Await(t, sink, 2)[1:], nil)
	plugintest.WantEvents(t, stop(), `{"n":0}`, `{"n":0}`)
	q.wantState(0, 0)
}

func TestBindingAndMetadata(t *testing.T) {
	q := newQueue(t, 0)
	sink, stop := plugintest.RunUntilStopped(t, start(t, host+q.options+fmt.Sprintf(`, "exchange": "amq.topic", "exchange_type": "topic",
		"key": "%s.#", "metadata_enabled": "extended", "ack": false`, q.name)))
	q.wantState(0, 1)
	err := q.Publish("amq.topic", q.name+".a", false, false, amqp091.Publishing{Body: []byte(`{}`), Headers: amqp091.Table{"h": 1}, AppId: "app", Timestamp: time.Unix(5, 0)})
	if err != nil {
		t.Fatal(err)
	}
	linktest.Await(t, sink, 1)
	events := stop()
	events[0].Remove(event.MustPath("[@metadata][rabbitmq_properties][consumer-tag]"))
	plugintest.WantEvents(t, events, `{"@metadata": {"rabbitmq_headers": {"h": 1}, "rabbitmq_payload": "{}",
		"rabbitmq_properties": {"app-id": "app", "exchange": "amq.topic", "routing-key": "`+q.name+`.a", "timestamp": 5}}}`)
	q.wantState(0, 0)
}

func TestDeletedQueue(t *testing.T) {
	q := newQueue(t, 0)
	in := start(t, host+q.options+`, "passive": true`)
	_, stop := plugintest.RunUntilStopped(t, in)
	defer stop()
	q.wantState(0, 1)
	if _, err := q.QueueDelete(q.name, false, false, false); err != nil {
		t.Fatal(err)
	}
	linktest.WantTrouble(t, in, "NOT_FOUND")
}
