package kafka

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/backoff"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/wire/kafkaclient"
)

const (
	minRetry, maxRetry = 50 * time.Millisecond, 2 * time.Second
	// silence is how long the brokers may take over a round before health says so.
	silence = 5 * time.Second
)

// producer writes what is pushed, a round at a time. A round is all that was waiting, so rounds
// grow under load, and nothing newer is sent until it has ended, which keeps each key in order.
type producer struct {
	*kafkaQueue
	client    *kgo.Client // nil until it is needed
	largeLogs notice.Limiter
}

func (p *producer) run() {
	defer p.disconnect()
	defer close(p.produced)
	var unsent []record
	for p.ctx.Err() == nil {
		round := p.gather()
		if len(round) == 0 {
			break
		}
		unsent = p.deliver(round)
	}
	p.mu.Lock()
	for _, waiting := range p.waiting {
		unsent = append(unsent, waiting.records...)
	}
	p.pend(unsent, -1)
	p.open, p.waiting, p.sendingSince = false, nil, time.Time{}
	p.room.Broadcast()
	p.ready.Broadcast()
	p.mu.Unlock()
	var events []*event.Event
	for _, r := range unsent {
		events = append(events, r.events...)
	}
	if len(events) > 0 {
		p.log.Warn("giving up on Kafka, which has not taken these events", "events", len(events))
		p.exits.SetAside(events)
	}
}

// gather waits for the next round, and returns none if there will be none. It leaves half of the
// buffer to fill meanwhile.
func (p *producer) gather() (round []record) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.sendingSince = (time.Time{}); len(p.waiting) == 0; queue.Wait(p.ctx, &p.writable) {
		if p.sealed || p.ctx.Err() != nil {
			return nil
		}
	}
	p.sendingSince = p.waiting[0].at
	n := 0
	for bytes := 0; n < len(p.waiting) && bytes <= int(p.opts.BufferBytes)/2; n++ {
		round, bytes = append(round, p.waiting[n].records...), bytes+p.waiting[n].bytes
	}
	p.waiting = slices.Delete(p.waiting, 0, n)
	return round
}

// deliver tries until every record has ended. It returns those that have not if the queue is
// abandoned first.
func (p *producer) deliver(records []record) (unsent []record) {
	retry := backoff.Retry{First: minRetry, Most: maxRetry}
	for p.ctx.Err() == nil {
		var err error
		if records, err = p.attempt(records); err == nil || p.ctx.Err() != nil {
			p.report(nil)
			return records
		}
		if tooLarge(err) {
			return p.divide(records, err)
		}
		p.report(fmt.Errorf("cannot write to the topic %s: %w", p.opts.Topic, err))
		p.disconnect() // a client does not get over every failure, such as a topic that was made anew
		retry.Wait(p.ctx.Done())
	}
	return records
}

func tooLarge(err error) bool {
	return errors.Is(err, kerr.MessageTooLarge) || errors.Is(err, kerr.RecordListTooLarge)
}

// divide finds the events that are too large. A broker refuses a whole batch, and the client then
// fails all that it had for that partition, so most of the records are innocent.
func (p *producer) divide(records []record, reason error) (unsent []record) {
	p.report(nil)
	if r := records[0]; len(records) == 1 && len(r.events) == 1 {
		return p.deadLetter(r, reason)
	} else if len(records) == 1 {
		half := len(r.events) / 2
		halves := p.packer.appendRecords(p.packer.appendRecords(nil, r.events[:half], r.key), r.events[half:], r.key)
		p.mu.Lock()
		p.pend(halves, 1)
		p.pend(records, -1)
		p.mu.Unlock()
		records = halves
	}
	half := len(records) / 2
	return slices.Concat(p.deliver(records[:half]), p.deliver(records[half:]))
}

func (p *producer) deadLetter(r record, reason error) (unsent []record) {
	reason = fmt.Errorf("the event takes %d bytes, more than max_message_bytes or the max.message.bytes of the topic %s allows: %w",
		len(r.key)+len(r.value), p.opts.Topic, reason)
	if p.exits.DeadLetter(p.ctx, r.events, []error{reason}) != nil {
		return []record{r}
	}
	if count := p.largeLogs.Allow(1); count > 0 {
		p.log.Warn("events are too large for Kafka, and are dead-lettered", "events", count, "error", reason)
	}
	p.release([]record{r})
	return nil
}

// attempt releases the records that the brokers acknowledge, and returns the others with the first
// of their errors. The client itself retries, without duplicates, while brokers are down.
func (p *producer) attempt(records []record) (failed []record, err error) {
	if err := p.dial(); err != nil {
		return records, err
	}
	var answered sync.WaitGroup
	answered.Add(len(records))
	sent, failures := make([]kgo.Record, len(records)), make([]error, len(records))
	for i, r := range records {
		sent[i].Key, sent[i].Value = r.key, r.value
		p.client.Produce(context.Background(), &sent[i], func(_ *kgo.Record, err error) {
			failures[i] = err
			answered.Done()
		})
	}
	if p.flush() != nil {
		p.disconnect() // which fails what is left
	}
	answered.Wait()

	stored := make([]record, 0, len(records))
	p.mu.Lock()
	for i, r := range records {
		if failures[i] == nil {
			stored, p.written[sent[i].Partition] = append(stored, r), sent[i].Offset+1
			p.lag.sample(len(r.events))
		} else if failed = append(failed, r); err == nil {
			err = failures[i]
		}
	}
	p.mu.Unlock()
	p.release(stored)
	return failed, err
}

func (p *producer) flush() error {
	ctx, cancel := context.WithTimeout(p.ctx, silence)
	defer cancel()
	if err := p.client.Flush(ctx); err == nil || p.ctx.Err() != nil {
		return err
	}
	p.report(fmt.Errorf("the brokers have not acknowledged a write to the topic %s for over %s", p.opts.Topic, silence))
	return p.client.Flush(p.ctx)
}

func (p *producer) release(records []record) {
	p.mu.Lock()
	p.pend(records, -1)
	p.room.Broadcast()
	p.mu.Unlock()
	for _, r := range records {
		eventops.Release(r.events, nil)
	}
}

func (p *producer) report(err error) {
	p.mu.Lock()
	was := p.writeErr
	p.writeErr = err
	p.weigh()
	p.mu.Unlock()
	if err != nil && was == nil {
		p.log.Error("Kafka takes no events; they are held and retried", "error", err)
	} else if err == nil && was != nil && p.ctx.Err() == nil {
		p.log.Info("Kafka takes events again")
	}
}

func (p *producer) dial() (err error) {
	if p.client != nil {
		return nil
	}
	codec := kafkaclient.Compression(p.opts.Compression)
	p.client, err = kgo.NewClient(append(slices.Clone(p.connect),
		kgo.DefaultProduceTopic(p.opts.Topic), kgo.RequiredAcks(kgo.AllISRAcks()), kgo.ProducerBatchCompression(codec),
		kgo.ProducerBatchMaxBytes(int32(p.opts.MaxMessageBytes)), kgo.ManualFlushing(), kgo.MaxBufferedRecords(math.MaxInt32),
		kgo.RecordPartitioner(kgo.UniformBytesPartitioner(recordBytes/2, false, true, nil)))...)
	return err
}

func (p *producer) disconnect() {
	if p.client != nil {
		p.client.Close()
		p.client = nil
	}
}
