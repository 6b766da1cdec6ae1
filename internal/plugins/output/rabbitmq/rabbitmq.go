// Package rabbitmq is the output that publishes events to a RabbitMQ exchange.
package rabbitmq

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync/atomic"

	amqp091 "github.com/rabbitmq/amqp091-go"

	"github.com/sluice/sluice/internal/event"
	"github.com/sluice/sluice/internal/lang/sprintf"
	"github.com/sluice/sluice/internal/plugin"
	"github.com/sluice/sluice/internal/plugins/shared/amqp"
	"github.com/sluice/sluice/internal/plugins/shared/link"
)

// Options are the output's options.
type Options struct {
	Exchange          string                          `opt:"exchange,required" help:"The exchange to publish to. It is declared if it does not exist."`
	ExchangeType      string                          `opt:"exchange_type,required" enum:"fanout,direct,topic,headers,x-consistent-hash,x-modulus-hash" help:"The exchange's type."`
	Key               sprintf.Template                `opt:"key" default:"logstash" help:"The routing key."`
	Durable           bool                            `opt:"durable" default:"true" help:"Whether the exchange survives a restart of the broker."`
	Persistent        bool                            `opt:"persistent" default:"true" help:"Whether durable queues write the messages to disk."`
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
	*link.Pool[*publisher]
	properties properties
}

func newOutput(o Options, env *plugin.Env) (plugin.Output, error) {
	env.Sets()
	amqp.CheckName(env, "exchange", o.Exchange)
	amqp.CheckName(env, "key", o.Key.Prefix())
	out := &output{Options: o, properties: newProperties(o, env)}
	out.Pool = link.NewPool(o.Dialer(env), maxConnections, out.open)
	out.Goodbye = (*publisher).Goodbye
	return out, nil
}

func (o *output) Policy() plugin.Policy { return plugin.Policy{MaxBackoff: o.ConnectRetryInterval} }

// publisher is a channel in confirm mode.
type publisher struct {
	*amqp.Session
	conn    *corked
	blocked atomic.Pointer[amqp091.Blocking]
}

func (o *output) open(c net.Conn) (_ *publisher, err error) {
	p := &publisher{conn: &corked{Conn: c}}
	if p.Session, err = o.Open(p.conn); err != nil {
		return nil, err
	}
	blockings := p.Connection.NotifyBlocked(make(chan amqp091.Blocking, 1))
	go func() {
		for b := range blockings { // until the connection ends
			p.blocked.Store(&b)
		}
	}()
	if err := p.Declare(o.Exchange, o.ExchangeType, o.Durable); err != nil {
		return nil, err
	}
	return p, p.Confirm(false)
}

var errRefused = errors.New("the broker did not take the message; a queue may be full")

func (o *output) Send(ctx context.Context, events []*event.Event, r *plugin.Results) error {
	if len(events) == 0 {
		return nil
	}
	return o.Do(ctx, func(p *publisher) error {
		confirms, err := o.publish(p, events, r)
		for i, confirm := range confirms {
			switch {
			case confirm == nil:
			case err != nil && !confirm.Acked():
			case confirm.Wait(): // ends when the channel does
				r.Set(i, nil)
			case p.IsClosed():
				err = amqp091.ErrClosed
			default:
				r.Set(i, errRefused)
			}
		}
		if err != nil {
			return o.explain(p, err)
		}
		return nil
	})
}

// publish writes the events, and returns the confirmation to await for each that it wrote.
func (o *output) publish(p *publisher, events []*event.Event, r *plugin.Results) (confirms []*amqp091.DeferredConfirmation, err error) {
	p.conn.cork()
	defer func() { err = errors.Join(err, p.conn.uncork()) }()
	confirms = make([]*amqp091.DeferredConfirmation, len(events))
	var key, body []byte
	for i, e := range events {
		message, err := o.properties.of(e)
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
		message.Body = body
		if confirms[i], err = p.PublishWithDeferredConfirm(o.Exchange, string(key), false, false, message); err != nil {
			return confirms, err
		}
	}
	return confirms, nil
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
