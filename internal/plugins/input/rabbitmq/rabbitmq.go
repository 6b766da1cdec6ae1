// Package rabbitmq is the input that consumes a RabbitMQ queue.
package rabbitmq

import (
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"math"
	"net"

	amqp091 "github.com/rabbitmq/amqp091-go"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/delivery/acks"
	"github.com/sluice/sluice/internal/net/dial"
	"github.com/sluice/sluice/internal/textview"
	"github.com/sluice/sluice/internal/wire/amqp"
	"github.com/sluice/sluice/plugin"
)

// Options are the input's options.
type Options struct {
	Queue         string                          `opt:"queue" help:"The queue. Without one, the broker makes up a name."`
	Durable       bool                            `opt:"durable" default:"false" help:"Whether the queue, and an exchange that is declared, survive a restart of the broker."`
	AutoDelete    bool                            `opt:"auto_delete" default:"false" help:"Whether the queue is deleted when its last consumer leaves."`
	Exclusive     bool                            `opt:"exclusive" default:"false" help:"Whether the queue belongs to this connection, and ends with it."`
	Passive       bool                            `opt:"passive" default:"false" help:"Use the queue only if it exists, however it was declared."`
	Arguments     plugin.Map[string, event.Value] `opt:"arguments" help:"The queue's arguments, such as x-queue-type."`
	Exchange      string                          `opt:"exchange" help:"An exchange to bind the queue to."`
	ExchangeType  string                          `opt:"exchange_type" help:"If set, the exchange is declared with this type."`
	Key           string                          `opt:"key" default:"logstash" help:"The routing key of the binding."`
	PrefetchCount int                             `opt:"prefetch_count" default:"256" min:"0" max:"65535" help:"The most messages that are unacknowledged at once; 0 is 65535."`
	Ack           bool                            `opt:"ack" default:"true" help:"Acknowledge a message only once its events are safe. Otherwise it is acknowledged as they enter the pipeline."`
	Metadata      string                          `opt:"metadata_enabled" default:"none" enum:"none,basic,extended,false,true" help:"basic (or true) keeps headers and properties in @metadata, and extended the payload too."`
	Codec         plugin.Codec                    `opt:"codec" default:"json" help:"How a message becomes events."`
	Threads       int                             `opt:"threads" default:"1" min:"1" max:"1024" help:"How many connections consume."`
	amqp.Connection
	SubscriptionRetry struct{} `opt:"subscription_retry_interval_seconds" ignored:"connect_retry_interval covers subscribing too"`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineInput("rabbitmq", doc, newInput) }

const maxBatch = 1024

type input struct {
	Options
	*dial.Keeper
	metadata metadata
	memory   *budget.Account
	// madeUp holds the names that the broker gave to the queues of lost connections.
	madeUp chan string
}

func newInput(o Options, env *plugin.Env) (plugin.Input, error) {
	amqp.CheckName(env, "queue", o.Queue)
	amqp.CheckName(env, "exchange", o.Exchange)
	amqp.CheckName(env, "key", o.Key)
	if o.Ack {
		env.Declare(plugin.AwaitsAcks)
	}
	o.PrefetchCount = cmp.Or(o.PrefetchCount, math.MaxUint16)
	return &input{
		Options: o, Keeper: &dial.Keeper{Dialer: o.Dialer(env), Log: env.Log, MaxWait: o.ConnectRetryInterval},
		metadata: newMetadata(o.Metadata, env), madeUp: make(chan string, o.Threads), memory: env.Memory(plugin.Reading),
	}, nil
}

func (in *input) Run(ctx context.Context, sink plugin.Sink) error {
	return in.Keep(ctx, sink, in.Threads, in.consume)
}

func (in *input) consume(ctx context.Context, c net.Conn, up func(), push func([]*event.Event) error) error {
	from := &prefetched{Conn: c, memory: in.memory}
	defer from.end()
	s, err := in.Open(from)
	if err != nil {
		return err
	}
	defer s.Goodbye() // the broker then queues again whatever was not acknowledged
	queue, err := in.declare(s)
	if err != nil {
		return fmt.Errorf("declaring the queue: %w", err)
	}
	if in.Queue == "" && !in.Exclusive && !in.AutoDelete {
		defer func() { in.madeUp <- queue }()
	}
	deliveries, err := in.subscribe(s, queue)
	if err != nil {
		return err
	}
	up()

	connected, lost := context.WithCancel(context.WithoutCancel(ctx))
	defer lost()
	go func(closed chan *amqp091.Error) {
		for range closed { // until the channel has ended
		}
		lost()
	}(s.NotifyClose(make(chan *amqp091.Error, 1)))
	replies := acks.New(connected, s.Goodbye)
	err = in.read(ctx, s, from, deliveries, replies, push)
	return s.Cause(cmp.Or(replies.Close(), err))
}

// declare returns the name of the queue.
func (in *input) declare(s *amqp.Session) (string, error) {
	name, declare := in.Queue, s.QueueDeclare
	select {
	case name = <-in.madeUp: // it may hold messages; if it is gone, the next attempt makes another
		declare = s.QueueDeclarePassive
	default:
		if in.Passive {
			declare = s.QueueDeclarePassive
		}
	}
	arguments := amqp091.Table{}
	for _, argument := range in.Arguments {
		arguments[argument.Key] = amqp.Field(argument.Value)
	}
	queue, err := declare(name, in.Durable, in.AutoDelete, in.Exclusive, false, arguments)
	return queue.Name, err
}

func (in *input) subscribe(s *amqp.Session, queue string) (<-chan amqp091.Delivery, error) {
	if in.Exchange != "" {
		if in.ExchangeType != "" {
			if err := s.Declare(in.Exchange, in.ExchangeType, in.Durable); err != nil {
				return nil, err
			}
		}
		if err := s.QueueBind(queue, in.Key, in.Exchange, false, nil); err != nil {
			return nil, fmt.Errorf("binding the queue: %w", err)
		}
	}
	if err := s.Qos(in.PrefetchCount, 0, false); err != nil {
		return nil, err
	}
	// Never with automatic acknowledgement, under which the broker sends without bound.
	return s.Consume(queue, "sluice-"+rand.Text(), false, false, false, false, nil)
}

var errCancelled = errors.New("the broker ended the subscription; the queue may have been deleted")

// read pushes the deliveries in batches, and queues one acknowledgement for each batch.
func (in *input) read(ctx context.Context, s *amqp.Session, from *prefetched, deliveries <-chan amqp091.Delivery, replies *acks.Queue, push func([]*event.Event) error) error {
	arrived := relay(ctx, deliveries, min(max(in.PrefetchCount/2, 1), maxBatch)) // half, so that two batches overlap
	defer arrived.stop()
	r := &reader{input: in, decoder: in.Codec.NewDecoder()}
	r.batch.Drain = func(events []*event.Event) error {
		r.describe(events)
		r.described = 0
		if in.Ack {
			replies.Await(events)
		}
		return from.pushing(func() error { return push(events) })
	}
	for first := range arrived.deliveries {
		bytes := r.decode(&first)
		for range min(len(arrived.deliveries), cap(arrived.deliveries)-1) {
			next := <-arrived.deliveries
			bytes += r.decode(&next)
		}
		if err := r.batch.Finish(); err != nil {
			return err
		}
		if len(arrived.deliveries) == 0 {
			bytes = math.MaxInt // the protocol's own bytes go too
		}
		from.release(bytes)
		last := r.current.DeliveryTag
		r.current = nil
		replies.Then(func() error { return s.Ack(last, true) })
	}
	if ctx.Err() != nil {
		return nil
	}
	return errCancelled
}

// reader makes the events of one connection.
type reader struct {
	*input
	decoder plugin.Decoder
	batch   event.Batch
	current *amqp091.Delivery
	// described counts the events of the batch that have their metadata.
	described int
}

// decode adds the events of a message, and returns about how many bytes it took on the wire.
func (r *reader) decode(m *amqp091.Delivery) int {
	const framing = 256
	r.current = m
	r.decoder.Decode(&r.batch, textview.Of(m.Body))
	r.decoder.Flush(&r.batch)
	r.describe(r.batch.Events)
	r.batch.Decoded(len(m.Body))
	return len(m.Body) + framing
}

func (r *reader) describe(events []*event.Event) {
	r.metadata.add(events[r.described:], r.current)
	r.described = len(events)
}

// buffered is deliveries that can be counted. The library hands them over one at a time, so that
// asking it for more without waiting would seldom find any.
type buffered struct {
	deliveries chan amqp091.Delivery
	stop       func()
}

// relay buffers up to n deliveries, until they or ctx end.
func relay(ctx context.Context, from <-chan amqp091.Delivery, n int) buffered {
	ctx, stop := context.WithCancel(ctx)
	to := make(chan amqp091.Delivery, n)
	go func() {
		defer close(to)
		for {
			select {
			case m, open := <-from:
				if !open {
					return
				}
				to <- m
			case <-ctx.Done():
				return
			}
		}
	}()
	return buffered{to, func() {
		stop()
		for range to { // draining lets the goroutine end
		}
	}}
}
