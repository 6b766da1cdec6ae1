// Package kafka is the queue that keeps its events in a Kafka topic, where the members of a
// consumer group share them.
//
// Invariants:
//
//   - A pushed event is released once all replicas in sync have it, or it is dead-lettered, or the
//     pipeline has set it aside. Only the producer's goroutine does any of these.
//   - The group's offset passes a record only when all its events have ended below, or the record
//     is among the dead letters.
//   - The backlog and the rate are the whole group's, whatever this node's role.
//
// mu is never held across I/O, and is locked before the consumer's own.
package kafka

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/queue/kafka/consumer"
	"github.com/sluice/sluice/plugin"
)

const (
	// fetchBytes and partitionBytes bound one fetch from a broker and a partition, before it is unpacked.
	fetchBytes, partitionBytes = 2 << 20, 1 << 20
	// maxRecordBytes is the most that max_message_bytes can be.
	maxRecordBytes = 64 << 20
)

var errClosed = errors.New("the Kafka queue is not open")

type kafkaQueue struct {
	base    queue.Base
	opts    Options
	connect []kgo.Opt
	group   consumer.Config
	log     *slog.Logger
	exits   queue.Exits
	packer  packer
	memory  *budget.Account // charged with pendingBytes

	// ctx ends when the pipeline is abandoned or the queue is closed.
	ctx        context.Context
	cancel     context.CancelFunc
	running    sync.WaitGroup
	produced   chan struct{} // closed once the producer holds no events and will get no more
	damageLogs notice.Limiter

	mu             sync.Mutex
	room, writable sync.Cond // for Push, and the producer
	ready, wanted  sync.Cond // for Take, and the fetcher

	// mu guards the rest.
	consumer      *consumer.Consumer // nil in the role produce
	waiting       []push             // for the producer, oldest first
	sendingSince  time.Time          // when the oldest of what the producer holds was pushed
	pendingEvents int64              // pushed, and not released
	pendingBytes  int
	awaited       int  // those of pendingEvents whose senders wait
	withholding   bool // they are counted as pressure
	writeErr      error

	fetched []consumer.Run
	spare   []*event.Event // decoded and bound, but beyond the limit of the Take that did it
	damaged int64
	// written and taken give, by partition, the offset after the last record that this node
	// produced, and that it handed to a worker.
	written, taken map[int32]int64
	lag            lag

	open, sealed, suspended bool
}

// push is the records of one Push.
type push struct {
	records []record
	bytes   int
	at      time.Time
}

func newQueue(o Options, env *plugin.Env) *kafkaQueue {
	q := &kafkaQueue{
		opts: o, connect: append(o.Load(env), kgo.AllowAutoTopicCreation()), log: env.Log, produced: make(chan struct{}),
		packer: packer{key: o.Key, maxBytes: min(recordBytes, int(o.MaxMessageBytes)/2)}, written: map[int32]int64{}, taken: map[int32]int64{},
	}
	q.group = consumer.Config{
		Client: slices.Concat(q.connect, o.Opts(env), []kgo.Opt{
			kgo.Balancers(kgo.CooperativeStickyBalancer()), kgo.FetchMaxWait(500 * time.Millisecond),
		}),
		Group: o.GroupID, Topics: []string{o.Topic}, Reset: "earliest", Log: env.Log,
		FetchBytes: fetchBytes, PartitionBytes: partitionBytes, Memory: env.Memory(plugin.Reading),
		DecompressedBytes: env.Limits.DecompressedBytes, OnOversized: consumer.Read,
		RecordBytes: max(env.Limits.DecompressedBytes, maxRecordBytes), // a low limit must not cut a record of ours
	}
	q.memory = env.Memory(budget.Working)
	q.opts.BufferBytes = min(o.BufferBytes, plugin.Size(q.memory.Share()/2+1)) // the rest is for the outputs
	q.base.Options = o.Options
	q.room.L, q.writable.L, q.ready.L, q.wanted.L = &q.mu, &q.mu, &q.mu, &q.mu
	return q
}

func (q *kafkaQueue) Base() *queue.Base { return &q.base }

func (q *kafkaQueue) Attach(exits queue.Exits) { q.exits = exits }

// Start makes the clients, which connect in the background.
func (q *kafkaQueue) Start(context.Context) (err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.ctx, q.cancel = context.WithCancel(q.exits.Working)
	m, err := q.newMeter()
	if err == nil && q.opts.Role != "produce" {
		q.consumer, err = consumer.Start(q.group)
	}
	if err != nil {
		q.cancel() // which ends the meter's client
		return err
	}
	q.open = true
	q.running.Go(m.run)
	q.running.Go((&producer{kafkaQueue: q}).run)
	if q.consumer != nil {
		q.running.Go(q.fetch)
	}
	return nil
}

// Push admits a push whole whenever the buffer is below its limit, so a larger one cannot wait for
// ever.
func (q *kafkaQueue) Push(ctx context.Context, events []*event.Event) error {
	p := push{records: q.packer.pack(events)}
	for _, r := range p.records {
		p.bytes += r.size()
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if err := q.awaitRoom(ctx); err != nil {
		return err
	}
	p.at = time.Now()
	q.waiting = append(q.waiting, p)
	q.pend(p.records, 1)
	q.writable.Signal()
	return nil
}

func (q *kafkaQueue) AwaitRoom(ctx context.Context) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.awaitRoom(ctx)
}

func (q *kafkaQueue) awaitRoom(ctx context.Context) error {
	full := func() bool { return q.open && q.pendingBytes >= int(q.opts.BufferBytes) }
	if !q.base.HoldBack(ctx, &q.room, full) {
		return queue.ErrFull
	}
	if !q.open {
		return errors.Join(queue.ErrFull, errClosed)
	}
	return nil
}

// pend counts records into the buffer, or with a negative sign out of it. It needs mu.
func (q *kafkaQueue) pend(records []record, sign int) {
	bytes := 0
	for _, r := range records {
		q.pendingEvents += int64(sign * len(r.events))
		bytes += r.size()
		for _, e := range r.events {
			if e.Awaited() {
				q.awaited += sign
			}
		}
	}
	q.pendingBytes += sign * bytes
	if sign > 0 {
		q.memory.Charge(bytes)
	} else {
		q.memory.Release(bytes)
	}
	q.weigh()
}

// weigh counts senders that wait on brokers that are failing as held back, even if the buffer has
// room. It needs mu.
func (q *kafkaQueue) weigh() {
	was := q.withholding
	if q.withholding = q.awaited > 0 && (q.writeErr != nil || q.lag.err != nil); q.withholding && !was {
		q.base.Pressure.Waiting(1)
	} else if was && !q.withholding {
		q.base.Pressure.Waiting(-1)
	}
}

func (q *kafkaQueue) Seal() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.sealed = true
	q.writable.Signal()
	q.ready.Broadcast()
}

// Suspend leaves the backlog to the other nodes, or to the next start.
func (q *kafkaQueue) Suspend(bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.suspended = true
	q.ready.Broadcast()
}

// Drain comes before the inputs close, so that their last checkpoints cover all that they pushed.
// When the pipeline is abandoned the producer sets its events aside at once, and that too is awaited.
func (q *kafkaQueue) Drain(context.Context) { <-q.produced }

// Close commits what has ended, and leaves the group.
func (q *kafkaQueue) Close() error {
	q.cancel()
	q.Suspend(true)
	q.running.Wait()
	if q.consumer != nil {
		q.consumer.Close()
	}
	return nil
}

func (q *kafkaQueue) Stats() queue.Stats {
	q.mu.Lock()
	defer q.mu.Unlock()
	s := queue.Stats{
		Backlog: q.pendingEvents + q.lag.events(), Oldest: q.lag.oldest, Acked: int64(q.lag.acked),
		Damaged: q.damaged, Expired: q.lag.expired, Err: cmp.Or(q.lag.err, q.writeErr),
	}
	if s.Oldest = cmp.Or(s.Oldest, q.sendingSince); s.Oldest.IsZero() && len(q.waiting) > 0 {
		s.Oldest = q.waiting[0].at
	}
	if q.consumer != nil {
		s.Expired = q.consumer.Expired()
	}
	return s
}

// Trouble says why the workers get no events.
func (q *kafkaQueue) Trouble() error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.consumer == nil {
		return nil
	}
	return q.consumer.Trouble()
}
