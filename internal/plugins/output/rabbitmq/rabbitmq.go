// Package rabbitmq is the output that publishes events to a RabbitMQ exchange.
package rabbitmq

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"

	amqp091 "github.com/rabbitmq/amqp091-go"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/headroom"
	"github.com/sluice/sluice/internal/net/dial"
	"github.com/sluice/sluice/internal/wire/amqp"
	"github.com/sluice/sluice/plugin"
)

// Options are the output's options.
type Options struct {
	Exchange          string                          `opt:"exchange,required" help:"The exchange to publish to. It is declared if it does not exist."`
	ExchangeType      string                          `opt:"exchange_type,required" enum:"fanout,direct,topic,headers,x-consistent-hash,x-modulus-hash" help:"The exchange's type."`
	Key               event.Template                  `opt:"key" default:"logstash" help:"The routing key."`
	Durable           bool                            `opt:"durable" default:"true" help:"Whether the exchange survives a restart of the broker."`
	Persistent        bool                            `opt:"persistent" default:"true" help:"Whether durable queues write the messages to disk."`
	Mandatory         bool                            `opt:"mandatory" default:"true" help:"Dead-letter an event that no queue is bound for. Otherwise the broker discards it, as with Logstash."`
	MessageProperties plugin.Map[string, event.Value] `opt:"message_properties" help:"Properties of each message, such as content_type, priority or headers. Text outside headers may be a template."`
	Codec             plugin.Codec                    `opt:"codec" default:"json" help:"How each event is written."`
	amqp.Connection
	Passive   struct{} `opt:"passive" ignored:"as in Logstash, it applies only to the input's queue"`
	Arguments struct{} `opt:"arguments" ignored:"as in Logstash, they apply only to the input's queue"`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineOutput("rabbitmq", doc, newOutput) }

const maxConnections = 4

type output struct {
	Options
	*dial.Pool[*publisher]
	properties properties
	pace       *pace
}

func newOutput(o Options, env *plugin.Env) (plugin.Output, error) {
	env.Sets()
	amqp.CheckName(env, "exchange", o.Exchange)
	amqp.CheckName(env, "key", o.Key.Prefix())
	out := &output{Options: o, properties: newProperties(o, env), pace: newPace()}
	out.Pool = dial.NewPool(o.Dialer(env), maxConnections, out.open)
	out.Goodbye = (*publisher).Goodbye
	return out, nil
}

func (o *output) Policy() plugin.Policy {
	return plugin.Policy{MaxBackoff: o.ConnectRetryInterval, MaxInFlight: maxConnections}
}

func (o *output) Send(ctx context.Context, events []*event.Event, r *plugin.Results) error {
	if len(events) == 0 {
		return nil
	}
	var held error // the outcome of the events that were not published, or refused
	err := o.Do(ctx, func(p *publisher) (broken error) {
		for next := 0; next < len(events) && held == nil && broken == nil; {
			held = o.pace.round(ctx, len(events)-next, func(n int) (confirmed int, refused bool) {
				sent, err := o.publish(p, events[:next+n], next, r)
				next += n
				confirmed, refused, broken = o.settle(p, sent, err, r)
				return confirmed, refused
			})
		}
		return broken
	})
	return cmp.Or(err, held)
}

// message is an event that was written to the broker.
type message struct {
	index   int
	key     string
	confirm *amqp091.DeferredConfirmation
}

// settle waits for the broker's answers, and sets the outcome of each message that it confirms. err
// is why publishing ended early, if it did.
func (o *output) settle(p *publisher, sent []message, err error, r *plugin.Results) (confirmed int, refused bool, broken error) {
	var taken []message
	for _, m := range sent {
		switch {
		case err != nil && !m.confirm.Acked():
		case m.confirm.Wait(): // ends when the channel does
			taken = append(taken, m)
		case p.IsClosed():
			err = amqp091.ErrClosed
		default:
			refused = true
		}
	}
	unrouted := p.unrouted()
	for _, m := range taken {
		if unrouted[m.key] {
			r.Set(m.index, plugin.Rejected(fmt.Errorf("no queue is bound to the exchange %q for the routing key %q", o.Exchange, m.key)))
		} else {
			r.Set(m.index, nil)
		}
	}
	if err != nil {
		err = o.explain(p, err)
	}
	return len(taken), refused, err
}

// publish writes the events from the index first on, and returns those that it wrote.
func (o *output) publish(p *publisher, events []*event.Event, first int, r *plugin.Results) (sent []message, err error) {
	p.conn.cork()
	defer func() { err = errors.Join(err, p.conn.uncork()) }()
	sent = make([]message, 0, len(events)-first)
	var key, body []byte
	if len(events) == 1 {
		body = headroom.Grow(nil, events[0])
	}
	for i := first; i < len(events); i++ {
		e := events[i]
		publishing, err := o.properties.of(e)
		if err == nil {
			key, err = o.Key.Append(key[:0], e)
		}
		if err == nil && len(key) > amqp.MaxName {
			err = fmt.Errorf("the routing key has %d bytes, and RabbitMQ takes at most %d", len(key), amqp.MaxName)
		}
		if err == nil {
			body, err = o.Codec.Encode(body[:0], e)
		}
		if err != nil {
			r.Set(i, plugin.Rejected(err))
			continue
		}
		publishing.Body = body
		m := message{index: i, key: string(key)}
		if m.confirm, err = p.PublishWithDeferredConfirm(o.Exchange, m.key, o.Mandatory, false, publishing); err != nil {
			return sent, err
		}
		sent = append(sent, m)
	}
	return sent, nil
}

// explain says why an attempt ended early. The broker closes the channel over a message that it
// will never take, without saying which: halving the batch finds it.
func (o *output) explain(p *publisher, err error) error {
	err = p.Cause(err)
	if cause, ok := errors.AsType[*amqp091.Error](err); ok && cause.Code == amqp091.PreconditionFailed &&
		(strings.Contains(cause.Reason, "message size") || len(o.properties.templated) > 0) {
		return plugin.Divisible(cause)
	}
	if b := p.blocked.Load(); b != nil && b.Active {
		return fmt.Errorf("the broker blocks publishers: %s", b.Reason)
	}
	return err
}
