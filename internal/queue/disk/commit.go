package disk

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/sluice/sluice/internal/backoff"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/headroom"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/store"
)

const (
	// commitInterval is the least time from the start of one commit to that of the next, unless
	// the buffer is filling. A push to a queue at rest is committed at once.
	commitInterval = 2500 * time.Microsecond
	// writeBytes is how much is gathered for one write.
	writeBytes = 512 << 10

	minRetry, maxRetry = 10 * time.Millisecond, time.Second
	// lastAttempts is how often in a row a commit may fail once the queue is closing.
	lastAttempts = 3
)

// committer writes and syncs the pending pushes, a group at a time.
type committer struct {
	q       *diskQueue
	number  uint64   // of the newest segment
	segment *segment // the open one, or nil
	file    store.File
	buffer  []byte
	group   []*push
	// groupBytes bounds a group. It starts small after a failure, so that a disk with a little
	// room left still takes what it can.
	groupBytes int64
	failures   notice.Limiter
	warned     bool // of the failure that is going on
}

func (c *committer) run() {
	defer close(c.q.committed)
	defer c.closeSegment()
	retry, attempts := backoff.Retry{First: minRetry, Most: maxRetry}, 0
	for {
		first, closing := c.gather()
		if closing && len(c.group) == 0 {
			return
		}
		began := time.Now()
		size, err := c.write(first)
		if err == nil {
			retry.Reset()
			attempts = 0
			if behind := c.succeed(size); !behind {
				c.pause(commitInterval-time.Since(began), c.q.hurry)
			}
			continue
		}
		err = fmt.Errorf("cannot write to the disk queue: %w", err)
		if closing {
			attempts++
		}
		if lost := c.fail(err, attempts == lastAttempts); lost > 0 {
			c.q.lost = fmt.Errorf("%d events were lost: %w", lost, err)
		}
		retry.Wait(c.q.closing)
	}
}

func (c *committer) pause(d time.Duration, hurry <-chan struct{}) {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-hurry:
		case <-c.q.closing:
		}
	}
}

// gather waits for the next group, and returns the number of its first event. After a failure
// the group may be empty: beginning a segment then shows whether the disk works again.
func (c *committer) gather() (first uint64, closing bool) {
	q := c.q
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.pending) == 0 && q.writeErr == nil && q.open {
		q.writable.Wait()
	}
	room := q.opts.segmentBytes()
	if c.segment != nil {
		room -= c.segment.size
	}
	room, c.group = min(room, c.groupBytes), c.group[:0]
	for _, p := range q.pending {
		c.group = append(c.group, p)
		if room -= p.size(); room <= 0 {
			break
		}
	}
	return q.synced, !q.open
}

// write makes the group durable, and returns the new size of the open segment.
func (c *committer) write(seq uint64) (size int64, err error) {
	buffer, fresh := c.buffer[:0], c.segment == nil
	if fresh {
		if err := c.openSegment(seq); err != nil {
			return 0, err
		}
		buffer = store.AppendFrame(buffer, c.segment.salt, store.Frame{Version: formatVersion, Kind: kindStart, Seq: seq, Time: time.Now().UnixNano()})
	}
	size = c.segment.size
	flush := func() error {
		_, err := c.file.WriteAt(buffer, size)
		size, buffer = size+int64(len(buffer)), buffer[:0]
		return err
	}
	for _, p := range c.group {
		start := 0
		for _, f := range p.frames {
			if len(buffer) >= writeBytes {
				if err := flush(); err != nil {
					return 0, err
				}
			}
			payload := p.payloads[start:f.end]
			buffer = store.AppendHeader(buffer, c.segment.salt, store.Frame{
				Version: formatVersion, Kind: f.kind, Seq: seq, Count: uint32(f.events), Time: p.at.UnixNano(), Payload: payload,
			})
			seq, start = seq+uint64(f.events), f.end
			if len(payload) < headroom.Large {
				buffer = append(buffer, payload...)
				continue
			}
			if err := flush(); err != nil {
				return 0, err
			}
			if _, err := c.file.WriteAt(payload, size); err != nil { // not copied
				return 0, err
			}
			size += int64(len(payload))
		}
		p.end = size + int64(len(buffer))
	}
	if cap(buffer) <= maxKeptBytes {
		c.buffer = buffer
	}
	if err = flush(); err == nil {
		err = c.file.Sync()
	}
	if err == nil && fresh {
		err = c.q.fs.SyncDir(c.q.dir)
	}
	return size, err
}

func (c *committer) openSegment(first uint64) error {
	q := c.q
	c.number++
	c.segment = &segment{number: c.number, first: first, end: first, salt: rand.Uint32(), open: true}
	q.mu.Lock()
	q.segments = append(q.segments, c.segment)
	q.mu.Unlock()
	file, err := q.fs.Create(c.segment.path(q.dir))
	if err == nil {
		c.file = file
	}
	return err
}

func (c *committer) closeSegment() {
	if c.file != nil {
		c.file.Close() // all that counts was synced
	}
	if c.segment != nil {
		c.q.mu.Lock()
		c.segment.open = false
		c.q.mu.Unlock()
		queue.Nudge(c.q.dirty)
	}
	c.segment, c.file = nil, nil
}

// succeed acknowledges the synced group, and hands it to the workers. It reports whether the group
// was cut short, so that more is overdue.
func (c *committer) succeed(size int64) (behind bool) {
	q, s := c.q, c.segment
	for _, p := range c.group { // before a worker can bind the events again
		p.shares.Release(nil)
	}
	q.mu.Lock()
	if len(c.group) > 0 && q.read == q.synced {
		q.unreadSince = c.group[0].at
	}
	for _, p := range c.group {
		q.unpend(p)
		q.fresh.offer(p, q.synced)
		q.synced += uint64(p.count)
	}
	q.pending = slices.Delete(q.pending, 0, len(c.group))
	grown := size - s.size
	q.bytes, q.writeErr, s.size, s.end = q.bytes+grown, nil, size, q.synced
	q.ready.Signal()
	q.room.Broadcast()
	q.mu.Unlock()

	for _, p := range c.group {
		p.recycle()
	}
	clear(c.group)
	filled := size >= q.opts.segmentBytes()
	if filled {
		c.closeSegment()
	}
	if c.warned {
		c.warned = false
		q.log.Info("the disk queue takes events again", "path", q.dir)
	}
	behind = filled || grown >= c.groupBytes
	c.groupBytes = min(max(c.groupBytes, 2*grown), bufferBytes)
	return behind
}

// unpend takes a push out of the counts of what is pending.
func (q *diskQueue) unpend(p *push) {
	q.pendingEvents, q.pendingBytes, q.bytes = q.pendingEvents-int64(p.count), q.pendingBytes-p.rawSize, q.bytes-p.size()
	q.base.Memory.Release(p.memory())
}

// fail abandons the open segment. Senders that wait are told at once, and send their events again.
// All other events stay pending, unless this was the last attempt: they are then set aside. It
// returns how many could not be, and will not be sent again.
func (c *committer) fail(err error, last bool) (lost int) {
	q := c.q
	if c.file != nil {
		_ = c.file.Truncate(c.segment.size) // only to free the space: the next segment's name overrules the rest
	}
	c.closeSegment()
	c.groupBytes = 0
	clear(c.group)
	if c.failures.Allow(1) > 0 {
		c.warned = true
		q.log.Error("the disk queue holds its inputs back until it can write again", "error", err)
	}

	var failed []*push
	q.mu.Lock()
	q.writeErr = err
	q.pending = slices.DeleteFunc(q.pending, func(p *push) bool {
		if p.awaited || last {
			q.unpend(p)
			failed = append(failed, p)
		}
		return p.awaited || last
	})
	q.room.Broadcast() // a wait for an fsync has become back-pressure
	q.ready.Broadcast()
	q.mu.Unlock()

	for _, p := range failed {
		if p.awaited {
			p.shares.Release(err)
			p.recycle()
			continue
		}
		events := p.restore()
		if q.base.SetAside != nil {
			q.base.SetAside(events)
			continue
		}
		for _, e := range events {
			if !e.Replayable() {
				lost++
			}
		}
		eventops.Release(events, err)
		p.recycle()
	}
	return lost
}
