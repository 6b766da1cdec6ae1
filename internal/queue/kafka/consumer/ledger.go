package consumer

import (
	"container/list"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/sluice/sluice/internal/queue"
)

const (
	// commitInterval is the least time between two commits, whatever the config says. After a rest, one is made at once.
	commitInterval = 50 * time.Millisecond
	commitTimeout  = 10 * time.Second
)

// Partition is one assignment of a partition to this member.
type Partition struct {
	place
	consumer *Consumer

	// The consumer's mu guards the rest.
	next int64 // the offset after those polled; negative if it is not known yet
	// spans holds, oldest first, the offset that each open or failed span will allow. One that ends
	// gives its offset to the span before it, so the list is no longer than what is in flight.
	spans           list.List
	open            int
	ended           kgo.EpochOffset
	unsaved         bool
	revoked, failed bool
}

// partition needs mu.
func (c *Consumer) partition(at place) *Partition {
	if c.partitions[at] == nil {
		c.partitions[at] = &Partition{place: at, consumer: c, next: -1}
	}
	return c.partitions[at]
}

// Revoked reports whether the assignment is over. What it has not committed will be read again.
func (p *Partition) Revoked() bool {
	p.consumer.mu.Lock()
	defer p.consumer.mu.Unlock()
	return p.revoked
}

// After returns the offset that follows a record.
func After(r *kgo.Record) kgo.EpochOffset {
	return kgo.EpochOffset{Epoch: r.LeaderEpoch, Offset: r.Offset + 1}
}

// Begin starts a span: the records from the end of the last span up to, but without, the given
// offset. Call end once, when their events have ended; it does not block, and an error keeps the
// span from ever being committed. end is nil if the partition is revoked: discard the records.
func (p *Partition) Begin(upTo kgo.EpochOffset) (end func(error)) {
	p.consumer.mu.Lock()
	defer p.consumer.mu.Unlock()
	if p.revoked {
		return nil
	}
	p.open++
	span := p.spans.PushBack(upTo)
	return func(err error) { p.end(span, err) }
}

func (p *Partition) end(span *list.Element, err error) {
	c := p.consumer
	c.mu.Lock()
	defer c.mu.Unlock()
	if p.open--; p.revoked {
		c.settled.Broadcast()
	}
	switch {
	case err != nil:
		if !p.failed {
			c.Log.Warn("events were given up; they stay in Kafka until the next start or rebalance", "topic", p.topic, "partition", p.partition, "error", err)
		}
		p.failed = true
	case span.Prev() != nil:
		span.Prev().Value = span.Value
		p.spans.Remove(span)
	default:
		p.advance(p.spans.Remove(span).(kgo.EpochOffset))
	}
}

// advance needs mu.
func (p *Partition) advance(to kgo.EpochOffset) {
	p.ended, p.unsaved = to, true
	queue.Nudge(p.consumer.dirty)
}

func (c *Consumer) keepCommitting() {
	for {
		select {
		case <-c.dirty:
		case <-c.background.Done():
			return
		}
		rested := time.After(max(c.CommitInterval, commitInterval))
		if err := c.commit(); err != nil {
			queue.Nudge(c.dirty)
			rebalancing := errors.Is(err, kerr.RebalanceInProgress) || errors.Is(err, kerr.IllegalGeneration) || errors.Is(err, kerr.StaleMemberEpoch)
			if !rebalancing && c.background.Err() == nil && c.commitLogs.Allow(1) > 0 {
				c.Log.Warn("cannot commit offsets; trying again", "error", err)
			}
		}
		select {
		case <-rested:
		case <-c.urgent:
		case <-c.background.Done():
			return
		}
	}
}

func (c *Consumer) commit() error {
	c.committing.Lock()
	defer c.committing.Unlock()
	return c.commitLocked(c.client)
}

func (c *Consumer) commitLocked(client *kgo.Client) (failure error) {
	offsets := map[string]map[int32]kgo.EpochOffset{}
	var saving []*Partition
	c.mu.Lock()
	for _, p := range c.partitions {
		if p.unsaved {
			if offsets[p.topic] == nil {
				offsets[p.topic] = map[int32]kgo.EpochOffset{}
			}
			offsets[p.topic][p.partition], p.unsaved, saving = p.ended, false, append(saving, p)
		}
	}
	c.mu.Unlock()
	ctx, cancel := context.WithTimeout(c.ctx, commitTimeout)
	defer cancel()
	client.CommitOffsetsSync(ctx, offsets, func(_ *kgo.Client, _ *kmsg.OffsetCommitRequest, answer *kmsg.OffsetCommitResponse, err error) {
		if failure = err; err != nil {
			return
		}
		for _, t := range answer.Topics {
			for _, p := range t.Partitions {
				if err := kerr.ErrorForCode(p.ErrorCode); err != nil {
					failure = fmt.Errorf("topic %s, partition %d: %w", t.Topic, p.Partition, err)
				}
			}
		}
	})
	if failure != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		for _, p := range saving {
			p.unsaved = true
		}
	}
	return failure
}
