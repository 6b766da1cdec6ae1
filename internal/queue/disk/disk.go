// Package disk is the queue that keeps its events in files: a log of numbered events, cut into
// segments, and a checkpoint. docs/formats.md gives the format.
//
// Invariants:
//
//   - Events are numbered as they are written, and checkpoint ≤ read ≤ synced. Those below synced
//     are durable. Only then are their acknowledgements released, and only then can Take see them.
//   - A segment holds the events from the number in its name up to that of the next segment.
//     Anything further in it is left over from a failed or unfinished write, and is never read.
//   - A segment is written by one process, and only until the first error. What failed goes to a
//     fresh segment, so no second fsync is ever trusted with it.
//   - Every event below the checkpoint has ended. The checkpoint only spares duplicates: the
//     segments alone are enough to lose nothing.
//   - Take may hand out the very events that were pushed, in place of reading them back, but only
//     once they are synced. Nothing else depends on whether it does.
//
// The committer goroutine owns the open segment; the sweeper goroutine owns the checkpoint, and
// removes segments; whoever holds readMu owns the cursor. readMu is locked before mu, and mu is
// never held across I/O.
package disk

import (
	"container/list"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"sync"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/store"
)

// bufferBytes bounds the pushes that wait in memory to be synced, by their uncompressed size.
const bufferBytes = 8 << 20

var errClosed = errors.New("the disk queue is not open")

type diskQueue struct {
	base       queue.Base
	opts       Options
	fs         store.FS
	root, dir  string
	pipelineID string
	log        *slog.Logger

	lock             io.Closer
	packer           *packer
	hurry, dirty     chan struct{} // wake the committer from its pause, and the sweeper
	closing          chan struct{}
	committed, swept chan struct{} // closed as each goroutine ends
	lost             error         // set before committed is closed

	readMu sync.Mutex
	cursor cursor
	fresh  fresh

	mu                    sync.Mutex
	room, writable, ready sync.Cond // for Push, the committer and Take

	// mu guards the rest.
	segments      []*segment // oldest first
	bytes         int64      // of the segments, and of what pending will add
	pending       []*push    // not yet synced, oldest first
	pendingEvents int64
	pendingBytes  int
	synced, read  uint64
	unreadSince   time.Time // when the event numbered read was pushed, if it is below synced
	taken         list.List // of *span: the batches that have not ended, oldest first
	givenUp       *span     // the oldest batch that ended in an error
	unacked       int64     // the events of taken, and of every batch that was given up
	acked         int64
	damaged       int64
	writeErr      error
	readErr       error

	open, sealed, suspended bool
}

// span is one batch that Take handed out.
type span struct {
	first  uint64
	events int64
	pushed time.Time
}

func newQueue(o Options, fs store.FS, root, pipelineID, id string, log *slog.Logger) *diskQueue {
	q := &diskQueue{
		opts: o, fs: fs, root: root, pipelineID: pipelineID, log: log,
		dir:   filepath.Join(root, store.Name(pipelineID), store.Name(id)),
		hurry: make(chan struct{}, 1), dirty: make(chan struct{}, 1),
		closing: make(chan struct{}), swept: make(chan struct{}), committed: make(chan struct{}),
		packer: newPacker(o.Compression),
	}
	q.base.Options, q.base.Root = o.Options, root
	q.room.L, q.writable.L, q.ready.L = &q.mu, &q.mu, &q.mu
	return q
}

func (q *diskQueue) Base() *queue.Base { return &q.base }

// Start locks the queue's folder, and recovers what it holds.
func (q *diskQueue) Start(context.Context) error {
	if err := refuseLogstashPages(q.fs, q.root, q.pipelineID); err != nil {
		return err
	}
	lock, err := store.Acquire(q.fs, q.dir)
	if errors.Is(err, store.ErrLocked) {
		return fmt.Errorf("the disk queue %w; stop that one, or give each its own path.data or path.queue", err)
	} else if err != nil {
		return fmt.Errorf("cannot open the disk queue: %w", err)
	}
	_ = q.fs.SyncDir(q.dir) // a killed process may have left a removal unsynced; the first commit syncs again
	found, err := survey(q.fs, q.dir)
	if err != nil {
		return errors.Join(fmt.Errorf("cannot open the disk queue: %w", err), lock.Close())
	}
	q.readMu.Lock()
	defer q.readMu.Unlock()
	q.mendTail(found)
	q.fresh.account = q.base.Memory
	c := &committer{q: q, groupBytes: bufferBytes}
	q.mu.Lock()
	q.lock, q.open = lock, true
	q.segments, q.read, q.synced, q.unreadSince = found.segments, found.read, found.end, time.Now()
	for _, s := range q.segments {
		q.bytes, c.number = q.bytes+s.size, s.number
	}
	q.mu.Unlock()
	q.cursor = cursor{q: q, next: found.read}
	q.advance(nil, q.cursor.load())
	if backlog := found.end - found.read; backlog > 0 {
		q.log.Info("the disk queue holds events from an earlier run", "events", backlog, "path", q.dir)
	}
	// The checkpoint takes its space before any segment can fill the disk.
	s := &sweeper{q: q}
	s.sweep()
	go c.run()
	go s.run()
	return nil
}

// Close syncs what was pushed, saves the checkpoint and unlocks the folder. It is an error if
// events that nothing will send again could not be stored.
func (q *diskQueue) Close() error {
	q.mu.Lock()
	wasOpen := q.open
	q.open, q.suspended = false, true
	q.room.Broadcast()
	q.writable.Broadcast()
	q.ready.Broadcast()
	q.mu.Unlock()
	if !wasOpen {
		return nil
	}
	q.readMu.Lock()
	q.cursor.rest()
	q.cursor.held = nil
	q.packer.closeReader()
	q.readMu.Unlock()
	close(q.closing)
	<-q.swept
	q.fresh.drop()
	return errors.Join(q.lost, q.lock.Close())
}

// full reports whether the disk or a limit holds inputs back.
func (q *diskQueue) full() bool {
	o := &q.opts
	return q.writeErr != nil || o.MaxBytes > 0 && q.bytes >= int64(o.MaxBytes) ||
		o.MaxEvents > 0 && int64(q.synced-q.read)+q.pendingEvents >= int64(o.MaxEvents)
}

// Push admits a push whole whenever the queue is below its limits, so one larger than the limits
// cannot wait for ever.
func (q *diskQueue) Push(ctx context.Context, events []*event.Event) error {
	p := q.packer.pack(events)
	if err := q.base.Reserve(ctx, p.memory()); err != nil {
		p.recycle()
		return err
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if err := q.awaitRoom(ctx); err != nil {
		q.base.Memory.Release(p.memory())
		p.recycle()
		return err
	}
	if !q.fresh.wants(p, q.synced-q.read+uint64(q.pendingEvents)) {
		q.base.Memory.Release(p.eventBytes())
		p.events = nil
	}
	p.at = time.Now()
	q.pending = append(q.pending, p)
	q.pendingEvents, q.pendingBytes, q.bytes = q.pendingEvents+int64(len(events)), q.pendingBytes+p.rawSize, q.bytes+p.size()
	q.writable.Signal()
	if q.pendingBytes >= bufferBytes/2 {
		queue.Nudge(q.hurry)
	}
	return nil
}

func (q *diskQueue) AwaitRoom(ctx context.Context) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.awaitRoom(ctx)
}

func (q *diskQueue) awaitRoom(ctx context.Context) error {
	waiting := 0
	count := func(n int) {
		if n != waiting {
			q.base.Pressure.Waiting(n - waiting)
			waiting = n
		}
	}
	defer count(0)
	for q.open {
		switch {
		case !q.full() && q.pendingBytes < bufferBytes:
			return nil
		case ctx.Err() != nil:
			return queue.ErrFull
		case q.full():
			count(1)
		default: // a wait for an fsync is not back-pressure
			count(0)
		}
		queue.Wait(ctx, &q.room)
	}
	return errClosed
}

// Take returns the disk's error if it cannot read; nothing is skipped, and it may be called again.
func (q *diskQueue) Take(ctx context.Context, a *event.Arena, dst []*event.Event, limit int) ([]*event.Event, error) {
	for before := len(dst); len(dst) == before; {
		err := q.awaitEvents(ctx)
		if err == nil {
			dst, err = q.readBatch(a, dst, limit)
		}
		if err != nil {
			return dst, err
		}
	}
	return dst, nil
}

func (q *diskQueue) awaitEvents(ctx context.Context) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	for !q.suspended {
		if q.read < q.synced {
			return nil
		}
		if q.sealed && len(q.pending) == 0 {
			break
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		q.base.AwaitWork(ctx, &q.ready)
	}
	return io.EOF
}

// readBatch may find nothing, if another worker came first or the events were damaged.
func (q *diskQueue) readBatch(a *event.Arena, dst []*event.Event, limit int) ([]*event.Event, error) {
	q.readMu.Lock()
	defer q.readMu.Unlock()
	q.mu.Lock()
	suspended, waiting := q.suspended, q.synced-q.read
	q.mu.Unlock()
	if suspended {
		return dst, io.EOF
	}
	before := len(dst)
	limit = q.base.Stretch(limit, q.cursor.eventBytes+eventOverhead, int(waiting)/max(q.base.Options.Workers, 1))
	dst, batch, err := q.cursor.take(a, dst, limit)
	element := q.advance(batch, err)
	if batch == nil {
		return dst, err
	}
	event.Bind(dst[before:], true, func(err error) { q.ended(element, err) })
	return dst, nil
}

// advance publishes the cursor's place, and the batch that it has just passed, if there is one.
func (q *diskQueue) advance(batch *span, err error) (element *list.Element) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if batch != nil {
		element, q.unacked = q.taken.PushBack(batch), q.unacked+batch.events
	} else if q.read != q.cursor.next {
		queue.Nudge(q.dirty)
	}
	q.read, q.readErr = q.cursor.next, err
	if q.cursor.left > 0 {
		q.unreadSince = time.Unix(0, q.cursor.pushed)
	}
	if q.read < q.synced {
		q.ready.Signal()
	} else if q.sealed {
		q.ready.Broadcast()
	}
	if q.opts.MaxEvents > 0 && !q.full() {
		q.room.Broadcast()
	}
	return element
}

func (q *diskQueue) ended(element *list.Element, err error) {
	q.mu.Lock()
	batch, first := q.taken.Remove(element).(*span), q.givenUp == nil
	if err == nil {
		q.unacked, q.acked = q.unacked-batch.events, q.acked+batch.events
		queue.Nudge(q.dirty)
	} else if first || batch.first < q.givenUp.first {
		q.givenUp = batch
	}
	quiet := q.suspended
	q.mu.Unlock()
	if err != nil && first && !quiet {
		q.log.Warn("events were given up; they stay in the disk queue until the next start", "error", err)
	}
}

// oldest returns the first event that has not ended: its number, and when it was pushed, which is
// zero if there is none.
func (q *diskQueue) oldest() (uint64, time.Time) {
	batch := q.givenUp
	if front := q.taken.Front(); front != nil && (batch == nil || front.Value.(*span).first < batch.first) {
		batch = front.Value.(*span)
	}
	switch {
	case batch != nil:
		return batch.first, batch.pushed
	case q.read < q.synced:
		return q.read, q.unreadSince
	case len(q.pending) > 0:
		return q.read, q.pending[0].at
	}
	return q.read, time.Time{}
}

func (q *diskQueue) Seal() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.sealed = true
	q.ready.Broadcast()
	queue.Nudge(q.hurry)
}

// Drain does not wait for a disk that fails: Close makes the last attempts.
func (q *diskQueue) Drain(ctx context.Context) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.pending) > 0 && q.writeErr == nil && ctx.Err() == nil {
		queue.Wait(ctx, &q.room)
	}
}

func (q *diskQueue) Suspend(force bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if force || !q.opts.Drain {
		q.suspended = true
		q.ready.Broadcast()
	}
}

func (q *diskQueue) Stats() queue.Stats {
	free, _ := q.fs.Free(q.dir) // it is 0 before the folder exists
	q.mu.Lock()
	defer q.mu.Unlock()
	_, oldest := q.oldest()
	return queue.Stats{
		Backlog: q.pendingEvents + int64(q.synced-q.read) + q.unacked, Oldest: oldest, Acked: q.acked,
		Bytes: q.bytes, MaxBytes: int64(q.opts.MaxBytes), MaxEvents: int64(q.opts.MaxEvents),
		Path: q.dir, FreeBytes: free, SegmentBytes: q.opts.segmentBytes(),
		Damaged: q.damaged, Err: errors.Join(q.writeErr, q.readErr),
	}
}
