//go:build services

package rabbitmq

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	amqp091 "github.com/rabbitmq/amqp091-go"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/linktest"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

const broker = "127.0.0.1:15772"

func channel(t *testing.T) *amqp091.Channel {
	c, err := amqp091.Dial("amqp://guest:guest@" + broker)
	if err != nil {
		t.Fatalf("run scripts/services start rabbitmq: %v", err)
	}
	t.Cleanup(func() { c.Close() })
	ch, err := c.Channel()
	if err != nil {
		t.Fatal(err)
	}
	return ch
}

// bind makes a fanout exchange with one queue. It returns the options that name the exchange, and
// a function that returns all that the queue has had.
func bind(t *testing.T, arguments amqp091.Table) (options string, taken func() []amqp091.Delivery) {
	ch := channel(t)
	name := linktest.Fresh()
	_, err := ch.QueueDeclare(name, false, false, true, false, arguments)
	if err := errors.Join(err, ch.ExchangeDeclare(name, "fanout", false, false, false, false, nil), ch.QueueBind(name, "", name, false, nil)); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = ch.ExchangeDelete(name, false, false) })
	var all []amqp091.Delivery
	return fmt.Sprintf(`, "exchange": %q, "exchange_type": "fanout", "durable": false`, name), func() []amqp091.Delivery {
		for {
			d, ok, err := ch.Get(name, true)
			if err != nil {
				t.Fatal(err)
			} else if !ok {
				return all
			}
			all = append(all, d)
		}
	}
}

const host = `"host": "` + broker + `"`

func TestContract(t *testing.T) {
	plugintest.Output(t, func(t *testing.T) plugintest.Destination {
		exchange, taken := bind(t, nil)
		proxy := linktest.Proxy(t, broker)
		return plugintest.Destination{Output: start(t, proxy.Options+exchange), Break: proxy.Break, Received: func() (messages []string) {
			for _, d := range taken() {
				messages = append(messages, plugintest.Messages(t, string(d.Body)+"\n")...)
			}
			return messages
		}}
	})
}

func TestKeysAndProperties(t *testing.T) {
	exchange, taken := bind(t, nil)
	out := start(t, host+exchange+`, "key": "a.%{k}", "message_properties": {"priority": "%{p}", "content_type": "text/x", "headers": {"n": 1}}`)
	got := plugintest.Send(t.Context(), out, plugintest.Events(t, `{"k": "`+strings.Repeat("k", 254)+`"}`, `{"k": "b\n#", "p": 7}`))
	if !linktest.IsRejected(got[0]) || got[1] != nil {
		t.Fatalf("outcomes: %v", got)
	}
	all := taken()
	if d := all[0]; len(all) != 1 || d.RoutingKey != "a.b\n#" || d.Priority != 7 || d.ContentType != "text/x" || d.Headers["n"] != int64(1) || d.DeliveryMode != 2 {
		t.Errorf("got %+v", all)
	}
}

func TestOnlyConfirmedEventsAreDelivered(t *testing.T) {
	exchange, taken := bind(t, amqp091.Table{"x-max-length": 1, "x-overflow": "reject-publish"})
	got := plugintest.Send(t.Context(), start(t, host+exchange), plugintest.Events(t, `{}`, `{}`))
	if got[0] != nil || !errors.Is(got[1], errRefused) || len(taken()) != 1 {
		t.Errorf("outcomes: %v", got)
	}
}

func TestAFullQueueDoesNotFloodTheOthers(t *testing.T) {
	const total, room = 300, 50
	exchange, taken := bind(t, nil)
	ch, name := channel(t), strings.Split(exchange, `"`)[3]
	_, err := ch.QueueDeclare(name+"-full", false, false, true, false, amqp091.Table{"x-max-length": room, "x-overflow": "reject-publish"})
	if err := errors.Join(err, ch.QueueBind(name+"-full", "", name, false, nil)); err != nil {
		t.Fatal(err)
	}
	var waiting []*event.Event
	for n := range total {
		waiting = append(waiting, plugintest.Events(t, fmt.Sprintf(`{"n": %d}`, n))...)
	}
	out := start(t, host+exchange)
	attempt := func() {
		var again []*event.Event
		for i, err := range plugintest.Send(t.Context(), out, waiting) {
			if err != nil {
				again = append(again, waiting[i])
			}
		}
		waiting = again
	}
	linktest.Eventually(t, "a try after the first refusal", func() bool {
		attempt()
		return len(taken()) > total
	})
	if n := len(taken()); n > total+3 {
		t.Fatalf("while one queue is full, the other got %d messages for %d events", n, total)
	}
	drained := map[string]bool{}
	linktest.Eventually(t, "the full queue to have had every event", func() bool {
		for d, ok, _ := ch.Get(name+"-full", true); ok; d, ok, _ = ch.Get(name+"-full", true) {
			drained[string(d.Body)] = true
		}
		attempt()
		return len(drained) == total
	})
	if n := len(taken()); n > 2*total {
		t.Errorf("in all, the other queue got %d messages for %d events", n, total)
	}
}

func TestAnEventThatNoQueueIsBoundForIsRejected(t *testing.T) {
	ch, name := channel(t), linktest.Fresh()
	if _, err := ch.QueueDeclare(name, false, false, true, false, nil); err != nil {
		t.Fatal(err)
	}
	options := host + `, "exchange": "", "exchange_type": "direct", "key": "%{k}"`
	events := plugintest.Events(t, `{"k": "nowhere"}`, `{"k": "`+name+`"}`, `{"k": "nowhere"}`)
	if got := plugintest.Send(t.Context(), start(t, options), events); !linktest.IsRejected(got[0]) || got[1] != nil || !linktest.IsRejected(got[2]) {
		t.Errorf("outcomes: %v", got)
	}
	plugintest.Deliver(t, start(t, options+`, "mandatory": false`), `{"k": "nowhere"}`)
}

func TestRefusals(t *testing.T) {
	exchange, _ := bind(t, nil)
	linktest.WantRetry(t, start(t, host+exchange+`, "password": "wrong"`), "403")
	linktest.WantRetry(t, start(t, host+strings.Replace(exchange, "fanout", "topic", 1)), "inequivalent arg")

	out := start(t, host+exchange+`, "message_properties": {"user_id": "%{u}"}`)
	if got := plugintest.Send(t.Context(), out, plugintest.Events(t, `{"u": "other"}`)); !errors.Is(got[0], plugin.ErrTooLarge) {
		t.Errorf("an event that closes the channel is not searched for: %v", got)
	}
	plugintest.Deliver(t, out, `{"u": "guest"}`)
}
