package redis

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/sluice/sluice/event"
)

// subscribe pushes the messages of one subscription, until it fails or ctx ends.
func (in *input) subscribe(ctx context.Context, push func([]*event.Event) error) error {
	messages := make(chan *redis.Message, min(in.BatchCount, 1024))
	var failure error
	go func() {
		defer close(messages)
		failure = in.client.Do(context.WithoutCancel(ctx), func(c redis.UniversalClient) error { return in.receive(ctx, c, messages) })
	}()
	var (
		b       event.Batch
		channel event.Value
		named   int // the events of b that have their channel
	)
	name := func(events []*event.Event) {
		for _, e := range events[named:] {
			_ = e.Set(in.channel, channel) // @metadata is always an object
		}
		named = len(events)
	}
	b.Drain = func(events []*event.Event) error {
		name(events)
		named = 0
		return push(events)
	}
	decoder := in.Codec.NewDecoder()
	for m := range messages {
		channel = event.String(m.Channel)
		decoder.Decode(&b, m.Payload)
		decoder.Flush(&b)
		name(b.Events)
		b.Decoded(len(m.Payload))
		in.memory.Release(len(m.Payload))
		if len(messages) == 0 || len(b.Events) >= in.BatchCount {
			_ = b.Finish() // a refusal ends ctx, and Run returns it
		}
	}
	return failure
}

// receive passes on messages, which it has charged. After a silence it asks whether the server is there.
func (in *input) receive(ctx context.Context, c redis.UniversalClient, messages chan<- *redis.Message) error {
	patient := context.WithoutCancel(ctx)
	subscription := c.Subscribe(patient)
	defer subscription.Close()
	subscribe := subscription.Subscribe
	if in.DataType == "pattern_channel" {
		subscribe = subscription.PSubscribe
	}
	if err := subscribe(ctx, in.Key); err != nil {
		return err
	}
	// The answer to this follows every message that was published before the stop.
	defer context.AfterFunc(ctx, func() { _ = subscription.Ping(patient, "stop") })()
	for awaitsAnswer := true; ; {
		reply, err := subscription.ReceiveTimeout(patient, cmp.Or(in.Timeout, 10*time.Second))
		if errors.Is(err, os.ErrDeadlineExceeded) && !awaitsAnswer {
			awaitsAnswer = true
			err = subscription.Ping(patient)
		} else {
			awaitsAnswer = false
		}
		if err != nil {
			return err
		}
		switch reply := reply.(type) {
		case *redis.Subscription:
			in.SetTrouble(nil)
		case *redis.Pong:
			if reply.Payload == "stop" {
				return nil
			}
		case *redis.Message:
			if in.memory.Reserve(ctx, len(reply.Payload)) != nil {
				in.memory.Charge(len(reply.Payload)) // a stop does not drop it
			}
			messages <- reply
		}
	}
}
