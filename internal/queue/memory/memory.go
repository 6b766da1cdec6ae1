// Package memory holds the two volatile queues: memory, which has a bounded backlog, and
// synchronous, which has none.
//
// Invariants: pushes form one list, oldest first. A push leaves the list when all its events have
// ended, in any order, so the head is always the oldest unacknowledged one. next is the first
// push that still has events to hand out. A push is admitted whole whenever the queue is below
// its limits, so one larger than the limits cannot wait for ever.
package memory

import (
	"container/list"
	"context"
	"io"
	"sync"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/plugin"
)

// Options are the options of queue-memory.
type Options struct {
	queue.Options
	MaxEvents int         `opt:"max_events" min:"1" help:"Inputs wait once this many events are waiting for a worker. Default: four batches for each worker."`
	MaxBytes  plugin.Size `opt:"max_bytes" default:"64mb" min:"1" help:"Inputs wait once the events waiting for a worker take this much memory."`
}

// Spec describes queue-memory.
func Spec() plugin.Spec {
	const doc = "Holds a bounded backlog in memory. A Logstash config gets one by default, and so does an input that points at anything but a queue. " +
		"An input acknowledges its events only once they have ended below, so a crash loses nothing that was acknowledged.\n"
	return queue.Define("memory", doc, func(o Options, _ *plugin.Env) (queue.Queue, error) { return elastic{newQueue(o, false)}, nil }).With(plugin.Pure)
}

// SynchronousSpec describes queue-synchronous.
func SynchronousSpec() plugin.Spec {
	const doc = "Hands events over with no backlog: a push waits until workers have taken it.\n"
	return queue.Define("synchronous", doc, func(o queue.Options, _ *plugin.Env) (queue.Queue, error) {
		return newQueue(Options{Options: o, MaxEvents: 1}, true), nil
	}).With(plugin.Pure)
}

const batchesPerWorker = 4

type memoryQueue struct {
	base        queue.Base
	maxEvents   int
	maxBytes    int
	synchronous bool

	mu             sync.Mutex
	room, work     sync.Cond
	pushes         list.List // of *push
	next           *list.Element
	waiting, bytes int // the events that no worker has taken
	idle           int // workers blocked in Take
	backlog, acked int64
	sealed         bool
}

type push struct {
	begun   bool               // some of its events have been taken
	events  []*event.Event     // not yet taken
	open    func(*event.Batch) // makes them, if this is a parcel
	waiting int                // how many they are
	bytes   int                // of those
	charged int                // until all have ended, since they share their buffers
	unacked int
	awaited bool
	at      time.Time
}

func newQueue(o Options, synchronous bool) *memoryQueue {
	q := &memoryQueue{maxEvents: o.MaxEvents, maxBytes: int(o.MaxBytes), synchronous: synchronous}
	q.base.Options = o.Options
	q.room.L, q.work.L = &q.mu, &q.mu
	return q
}

func (q *memoryQueue) Base() *queue.Base { return &q.base }

func (q *memoryQueue) capacity() int {
	if q.maxEvents > 0 {
		return q.maxEvents
	}
	return batchesPerWorker * max(q.base.Options.Workers*q.base.Options.BatchSize, 128)
}

func (q *memoryQueue) full() bool {
	if q.synchronous {
		return q.waiting > 0 || q.idle == 0
	}
	return q.waiting >= q.capacity() || q.bytes >= q.maxBytes
}

func (q *memoryQueue) Push(ctx context.Context, events []*event.Event) error {
	return q.admit(ctx, &push{events: events, waiting: len(events), bytes: eventops.Weigh(events), awaited: events[0].Awaited()})
}

func (q *memoryQueue) admit(ctx context.Context, p *push) error {
	count := p.waiting
	p.unacked, p.charged = count, p.bytes
	if err := q.base.Reserve(ctx, p.charged); err != nil {
		return err
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if !q.base.HoldBack(ctx, &q.room, q.full) {
		q.base.Memory.Release(p.charged)
		return queue.ErrFull
	}
	p.at = time.Now()
	element := q.pushes.PushBack(p)
	eventops.Watch(p.events, func(n int, _ error) { q.ended(element, n) })
	if q.next == nil {
		q.next = element
	}
	q.waiting, q.bytes, q.backlog = q.waiting+count, q.bytes+p.bytes, q.backlog+int64(count)
	if p.awaited {
		q.base.Pressure.Withheld(count)
	}
	q.work.Signal()
	if q.synchronous {
		// A worker that is on its way is no back-pressure, but a wait for the next one is.
		for p.waiting == count && ctx.Err() == nil {
			queue.Wait(ctx, &q.room)
		}
		q.base.HoldBack(ctx, &q.room, func() bool { return p.waiting > 0 })
	}
	return nil
}

func (q *memoryQueue) AwaitRoom(ctx context.Context) error {
	if err := q.base.Reserve(ctx, 0); err != nil {
		return err
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if !q.base.HoldBack(ctx, &q.room, q.full) {
		return queue.ErrFull
	}
	return nil
}

func (q *memoryQueue) Take(ctx context.Context, a *event.Arena, dst []*event.Event, limit int) ([]*event.Event, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for before := len(dst); len(dst) == before; { // a parcel may give no event
		if err := q.awaitWork(ctx); err != nil {
			return dst, err
		}
		most := q.base.Stretch(limit, q.bytes/q.waiting, q.waiting/(q.idle+1))
		if q.nextIsParcel() {
			dst = q.takeParcels(a, dst, most)
		} else {
			dst = q.takeEvents(dst, most)
		}
	}
	return dst, nil
}

func (q *memoryQueue) awaitWork(ctx context.Context) error {
	for q.next == nil {
		if q.sealed {
			return io.EOF
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		q.idle++
		q.room.Broadcast()
		q.base.AwaitWork(ctx, &q.work)
		q.idle--
	}
	return nil
}

func (q *memoryQueue) takeEvents(dst []*event.Event, limit int) []*event.Event {
	// Events of one push share memory, and so do those of one batch. If each batch ended one push and
	// began the next, the newest event would keep all the earlier ones from being collected.
	continues := q.next.Value.(*push).begun
	for taken := 0; q.next != nil && limit > 0 && taken < q.base.BatchLimit(); {
		p := q.next.Value.(*push)
		if p.open != nil {
			break
		}
		each := max(p.bytes/len(p.events), 1)
		n := min(limit, len(p.events), (q.base.BatchLimit()-taken)/each+1)
		if continues && !p.begun && n < len(p.events) {
			break
		}
		p.begun = true
		bytes := p.bytes * n / len(p.events)
		dst = append(dst, p.events[:n]...)
		p.events, p.waiting, p.bytes = p.events[n:], p.waiting-n, p.bytes-bytes
		q.waiting, q.bytes, limit, taken = q.waiting-n, q.bytes-bytes, limit-n, taken+bytes
		if len(p.events) == 0 {
			p.events, q.next = nil, q.next.Next()
		}
	}
	q.taken()
	return dst
}

// taken wakes whoever can go on after a worker has taken its batch.
func (q *memoryQueue) taken() {
	if q.next != nil {
		q.work.Signal()
	}
	if q.synchronous || !q.full() {
		q.room.Broadcast()
	}
}

func (q *memoryQueue) ended(element *list.Element, n int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	p := element.Value.(*push)
	q.backlog, q.acked = q.backlog-int64(n), q.acked+int64(n)
	p.unacked -= n
	q.settle(element)
	if p.awaited {
		q.base.Pressure.Withheld(-n)
	}
}

// settle removes a push if all its events have ended.
func (q *memoryQueue) settle(element *list.Element) {
	if p := element.Value.(*push); p.unacked == 0 {
		q.pushes.Remove(element)
		q.base.Memory.Release(p.charged)
	}
}

func (q *memoryQueue) Seal() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.sealed = true
	q.work.Broadcast()
}

func (q *memoryQueue) Stats() queue.Stats {
	q.mu.Lock()
	defer q.mu.Unlock()
	s := queue.Stats{Backlog: q.backlog, Acked: q.acked, Bytes: int64(q.bytes), MaxBytes: int64(q.maxBytes)}
	if !q.synchronous {
		s.MaxEvents = int64(q.capacity())
	}
	if oldest := q.pushes.Front(); oldest != nil {
		s.Oldest = oldest.Value.(*push).at
	}
	return s
}
