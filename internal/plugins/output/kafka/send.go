package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
)

// attempt is one call of Send.
type attempt struct {
	*output
	ctx     context.Context
	events  []*event.Event
	results *plugin.Results

	lanes   []*lane
	byPlace map[place]*lane
	// These two are nil unless writes are idempotent.
	producer *producer
	notes    *sync.Map
}

type place struct {
	topic     string
	partition int32
}

// lane is the batches that are still to be written to one partition, in order.
type lane struct {
	place
	leader  int32 // negative if it is to be looked up
	batches []*batch
	lookups int
	// err and answer are what came of sending the first batch.
	err    error
	answer *kmsg.ProduceResponseTopicPartition
}

func (a *attempt) laneAt(at place) *lane {
	l := a.byPlace[at]
	if l == nil {
		l = &lane{place: at, leader: -1}
		a.lanes, a.byPlace[at] = append(a.lanes, l), l
	}
	return l
}

func (a *attempt) lane(t *topic, partition int32) *lane {
	l := a.laneAt(place{t.name, partition})
	l.leader = t.leaders[partition]
	return l
}

// Send writes each record once, unless a broker answers that another one now leads its partition.
func (o *output) Send(ctx context.Context, events []*event.Event, r *plugin.Results) (err error) {
	if len(events) == 0 || ctx.Err() != nil {
		return ctx.Err()
	}
	a := &attempt{output: o, ctx: ctx, events: events, results: r, byPlace: map[place]*lane{}}
	var resumed []bool
	if o.acks < 0 {
		if a.producer, err = a.borrowProducer(); err != nil {
			return err
		}
		defer a.returnProducer()
		resumed = a.resumeDoubts()
	}
	a.encode(a.destinations(resumed))
	for len(a.lanes) > 0 {
		a.findLeaders()
		for _, l := range a.round() {
			a.settle(l)
		}
		a.lanes = slices.DeleteFunc(a.lanes, func(l *lane) bool { return len(l.batches) == 0 })
	}
	return nil
}

// findLeaders gives each lane a leader, or fails it.
func (a *attempt) findLeaders() {
	wanted, again := map[string]*lookup{}, false
	for _, l := range a.lanes {
		if l.leader < 0 {
			wanted[l.topic], again = new(lookup), again || l.lookups > 1
		}
	}
	if len(wanted) == 0 {
		return
	}
	if again {
		pause(a.ctx)
	}
	a.resolve(a.ctx, wanted)
	for _, l := range a.lanes {
		switch t := wanted[l.topic]; {
		case l.leader >= 0:
		case t.err != nil:
			a.fail(l, t.err)
		case int(l.partition) >= len(t.leaders) || t.leaders[l.partition] < 0:
			a.fail(l, l.describe(kerr.LeaderNotAvailable))
		default:
			l.leader = t.leaders[l.partition]
		}
	}
}

// round sends each leader one request with the first batch of as many lanes as fit, and returns them.
func (a *attempt) round() (sent []*lane) {
	loads, sizes := map[int32][]*lane{}, map[int32]int{}
	for _, l := range a.lanes {
		if len(l.batches) == 0 || sizes[l.leader] > 0 && sizes[l.leader]+len(l.batches[0].data) > a.MaxRequestSize {
			continue
		}
		b := l.batches[0]
		sizes[l.leader] += len(b.data)
		if p := a.producer; p != nil && !b.sealed {
			b.seal(a.compressor, p.id, p.epoch, p.sequences[l.place])
		} else if !b.sealed {
			b.seal(a.compressor, -1, -1, -1)
		}
		loads[l.leader], sent = append(loads[l.leader], l), append(sent, l)
	}
	var requests sync.WaitGroup
	for leader, lanes := range loads {
		if len(loads) == 1 {
			a.produce(leader, lanes)
		} else {
			requests.Go(func() { a.produce(leader, lanes) })
		}
	}
	requests.Wait()
	return sent
}

var errNoAnswer = errors.New("the broker's answer leaves it out")

func (a *attempt) produce(leader int32, lanes []*lane) {
	request := kmsg.NewPtrProduceRequest()
	request.Acks, request.TimeoutMillis = a.acks, int32(min(a.RequestTimeout.Milliseconds(), 1<<30))
	topics := map[string]int{}
	for _, l := range lanes {
		i, ok := topics[l.topic]
		if !ok {
			i, topics[l.topic] = len(request.Topics), len(request.Topics)
			request.Topics = append(request.Topics, kmsg.ProduceRequestTopic{Topic: l.topic})
		}
		t := &request.Topics[i]
		t.Partitions = append(t.Partitions, kmsg.ProduceRequestTopicPartition{Partition: l.partition, Records: l.batches[0].data})
	}
	response, err := await(a.ctx, func() (kmsg.Response, error) { return a.client.Broker(int(leader)).Request(a.ctx, request) })
	for _, l := range lanes {
		l.answer, l.err = nil, err
		if err == nil && a.acks != 0 {
			l.err = errNoAnswer
		}
	}
	if err != nil || a.acks == 0 {
		return
	}
	for _, t := range response.(*kmsg.ProduceResponse).Topics {
		for i, p := range t.Partitions {
			if l := a.byPlace[place{t.Topic, p.Partition}]; l != nil && l.leader == leader {
				l.answer, l.err = &t.Partitions[i], kerr.ErrorForCode(p.ErrorCode)
			}
		}
	}
}

func (l *lane) describe(err error) error {
	if l.answer != nil && l.answer.ErrorMessage != nil {
		err = fmt.Errorf("%w (%s)", err, *l.answer.ErrorMessage)
	}
	return fmt.Errorf("topic %s, partition %d: %w", l.topic, l.partition, err)
}

func isAny(err error, codes ...error) bool { return slices.Contains(codes, err) }

// settle acts on what came of a lane's first batch.
func (a *attempt) settle(l *lane) {
	b := l.batches[0]
	switch {
	case l.err == nil || errors.Is(l.err, kerr.DuplicateSequenceNumber):
		if a.producer != nil && !b.resumed {
			a.producer.advance(l.place, len(b.events))
		}
		l.batches = l.batches[1:]
		b.recycle()
	case isAny(l.err, kerr.NotLeaderForPartition, kerr.UnknownTopicOrPartition) && l.lookups < maxLookups:
		l.leader, l.lookups = -1, l.lookups+1
		a.forget(l.topic)
	case isAny(l.err, kerr.MessageTooLarge, kerr.RecordListTooLarge, kerr.InvalidRecord, kerr.InvalidTimestamp):
		// The broker wrote none of the batch. Those that it does not blame are sent again in halves.
		b.sealed = false
		a.fail(l, plugin.Divisible(l.describe(l.err)))
		for _, bad := range l.answer.ErrorRecords {
			if i := int(bad.RelativeOffset); i >= 0 && i < len(b.events) {
				l.answer.ErrorMessage = bad.ErrorMessage
				a.results.Set(b.events[i], plugin.Rejected(l.describe(l.err)))
			}
		}
	default:
		if a.producer != nil && isAny(l.err, kerr.OutOfOrderSequenceNumber, kerr.UnknownProducerID, kerr.InvalidProducerEpoch, kerr.InvalidProducerIDMapping) {
			b.sealed, a.producer.spent = false, true // these numbers will never be accepted
		}
		a.forget(l.topic)
		a.fail(l, a.classify(l.describe(l.err)))
	}
}

// fail gives up on a lane. A first batch that is sealed has been sent, and may have been written.
func (a *attempt) fail(l *lane, outcome error) {
	if b := l.batches[0]; b.sealed && a.producer != nil {
		a.producer.spent = a.producer.spent || !b.resumed
		a.noteDoubt(l.place, b)
	}
	for _, b := range l.batches {
		for _, i := range b.events {
			a.results.Set(i, outcome)
		}
	}
	l.batches = nil
}
