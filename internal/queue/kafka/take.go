package kafka

import (
	"context"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/queue/kafka/consumer"
)

// fetch polls whenever the workers have claimed all of the last poll. The client has fetched the
// next by then.
func (q *kafkaQueue) fetch() {
	for q.ctx.Err() == nil {
		runs := q.consumer.Poll(q.ctx, 0)
		q.mu.Lock()
		q.fetched = runs
		for q.ready.Broadcast(); len(q.fetched) > 0 && q.ctx.Err() == nil; {
			queue.Wait(q.ctx, &q.wanted)
		}
		q.mu.Unlock()
	}
}

// claim is records of one partition that one worker is to decode.
type claim struct {
	records []*kgo.Record
	faults  map[*kgo.Record]error
	end     func(error)
}

// Take decodes on the worker's own core. The queue is empty once the group has had all that this
// node produced; what other nodes produce meanwhile does not keep it open.
func (q *kafkaQueue) Take(ctx context.Context, a *event.Arena, dst []*event.Event, limit int) ([]*event.Event, error) {
	before := len(dst)
	for len(dst) == before {
		var claims []claim
		var err error
		if dst, claims, err = q.await(ctx, dst, limit); err != nil {
			return dst, err
		}
		for _, c := range claims {
			dst = q.decode(a, dst, c)
		}
	}
	if len(dst)-before > limit {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.spare = append(q.spare, dst[before+limit:]...)
		clear(dst[before+limit:])
		dst = dst[:before+limit]
		q.ready.Signal()
	}
	return dst, nil
}

// await appends spare events, or else claims records. A record that is begun is finished even when
// the queue is suspended, since all of it would otherwise come again.
func (q *kafkaQueue) await(ctx context.Context, dst []*event.Event, limit int) ([]*event.Event, []claim, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for {
		if n := min(len(q.spare), limit); n > 0 {
			dst = append(dst, q.spare[:n]...)
			clear(q.spare[:n])
			q.spare = q.spare[n:]
			return dst, nil, nil
		}
		if q.suspended || q.drained() {
			q.ready.Broadcast()
			return dst, nil, io.EOF
		}
		if claims := q.claim(limit); len(claims) > 0 {
			return dst, claims, nil
		}
		if err := ctx.Err(); err != nil {
			return dst, nil, err
		}
		q.base.AwaitWork(ctx, &q.ready)
	}
}

// drained needs mu. A record that this node has taken counts before it is committed, because a
// filter may hold its events until the workers end.
func (q *kafkaQueue) drained() bool {
	if q.open || !q.sealed {
		return false
	}
	for partition, written := range q.written {
		if q.consumer != nil && max(q.taken[partition], q.lag.position(partition)) < written {
			return false
		}
	}
	return true
}

// claim takes whole records: as many as the limit has room for, or else one. It needs mu.
func (q *kafkaQueue) claim(limit int) (claims []claim) {
	for room := limit; len(q.fetched) > 0; {
		run, n, before := &q.fetched[0], 0, room
		for ; n < len(run.Records) && room > 0; n++ {
			events, _ := count(run.Records[n].Value) // decoding reports the error
			if events > room && room < limit {
				break
			}
			room -= max(events, 1)
			if events > 0 {
				q.lag.sample(events)
			}
		}
		if n == 0 {
			return claims
		}
		last := run.Records[n-1]
		if end := run.Begin(consumer.After(last)); end != nil {
			claims, q.taken[last.Partition] = append(claims, claim{run.Records[:n], run.Faults, end}), last.Offset+1
		} else {
			room, n = before, len(run.Records) // its new owner reads them
		}
		if run.Records = run.Records[n:]; len(run.Records) == 0 {
			*run, q.fetched = consumer.Run{}, q.fetched[1:]
		}
	}
	q.wanted.Signal()
	return claims
}

func (q *kafkaQueue) decode(a *event.Arena, dst []*event.Event, c claim) []*event.Event {
	first := len(dst)
	for _, r := range c.records {
		if r.Attrs.IsControl() {
			continue
		}
		err := c.faults[r]
		if err == nil {
			dst, err = unpack(a, dst, r.Value)
		}
		if err != nil {
			if err = q.setAside(r, err); err != nil {
				c.end(err)
				return slices.Delete(dst, first, len(dst))
			}
		}
	}
	if len(dst) == first {
		c.end(nil)
	} else {
		event.Bind(dst[first:], true, c.end)
	}
	return dst
}

// setAside makes a dead letter of a record that cannot be read, with all its bytes.
func (q *kafkaQueue) setAside(r *kgo.Record, cause error) error {
	e := event.New(nil, event.Now())
	if utf8.Valid(r.Value) {
		e.Root().Set(nil, "message", event.String(string(r.Value)))
	}
	e.Root().Set(nil, "kafka", consumer.Describe(r))
	reason := fmt.Errorf("topic %s, partition %d, offset %d: %w", r.Topic, r.Partition, r.Offset, cause)
	if err := q.exits.DeadLetter(q.ctx, []*event.Event{e}, []error{reason}); err != nil {
		return err
	}
	q.mu.Lock()
	q.damaged++
	q.mu.Unlock()
	if count := q.damageLogs.Allow(1); count > 0 {
		q.log.Error("records cannot be read, and are dead-lettered", "records", count, "error", reason)
	}
	return nil
}
