package consumer

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/internal/queue"
)

// revokeGrace is how long a rebalance waits for events in flight, which spares their duplicates.
// An output that is down must not hold up the whole group.
const revokeGrace = 2 * time.Second

// atEnd is the client's offset for a partition that starts at its end.
const atEnd = -1

func (c *Consumer) assigned(_ context.Context, _ *kgo.Client, partitions map[string][]int32) {
	c.mu.Lock()
	c.groupErr = nil
	c.mu.Unlock()
	if len(partitions) > 0 {
		c.Log.Info("the Kafka group assigned partitions", "group", c.Group, "partitions", partitions)
	}
}

// position notes where each new partition starts. If that is its end, the end is looked up and
// committed: otherwise a restart before the first commit would skip what had arrived meanwhile.
func (c *Consumer) position(ctx context.Context, offsets map[string]map[int32]kgo.Offset) (map[string]map[int32]kgo.Offset, error) {
	var ends kadm.ListedOffsets
	fresh := map[string]bool{}
	for topic, partitions := range offsets {
		for _, offset := range partitions {
			if offset.EpochOffset().Offset == atEnd {
				fresh[topic] = true
			}
		}
	}
	if len(fresh) > 0 {
		<-c.made
		admin := kadm.NewClient(c.client)
		list := admin.ListEndOffsets
		if c.ReadCommitted {
			list = admin.ListCommittedOffsets
		}
		ends, _ = list(ctx, slices.Collect(maps.Keys(fresh))...) // without it, the first record gives the place
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for topic, partitions := range offsets {
		for number, offset := range partitions {
			p := c.partition(place{topic, number})
			p.next = offset.EpochOffset().Offset
			if end, ok := ends.Lookup(topic, number); ok && p.next == atEnd && end.Err == nil && end.Offset >= 0 && ctx.Err() == nil {
				p.next, partitions[number] = end.Offset, kgo.NewOffset().At(end.Offset)
				p.advance(kgo.EpochOffset{Epoch: -1, Offset: end.Offset})
				queue.Nudge(c.urgent)
			}
		}
	}
	return offsets, nil
}

// revoked commits as much as it can of the partitions before another member gets them.
func (c *Consumer) revoked(_ context.Context, client *kgo.Client, partitions map[string][]int32) {
	leaving := c.revoke(partitions)
	if len(leaving) == 0 {
		return
	}
	grace, cancel := context.WithTimeout(c.background, revokeGrace)
	defer cancel()
	c.mu.Lock()
	for grace.Err() == nil && slices.ContainsFunc(leaving, func(p *Partition) bool { return p.open > 0 }) {
		queue.Wait(grace, &c.settled)
	}
	c.mu.Unlock()

	c.committing.Lock()
	defer c.committing.Unlock()
	if err := c.commitLocked(client); err != nil && c.background.Err() == nil {
		c.Log.Warn("cannot commit before a rebalance, so some records will be read again", "error", err)
	}
	c.forget(leaving)
}

func (c *Consumer) lost(_ context.Context, _ *kgo.Client, partitions map[string][]int32) {
	leaving := c.revoke(partitions)
	c.committing.Lock() // so that no commit of theirs is sent under the next membership
	defer c.committing.Unlock()
	c.forget(leaving)
}

func (c *Consumer) revoke(partitions map[string][]int32) (leaving []*Partition) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for topic, numbers := range partitions {
		for _, number := range numbers {
			if p := c.partitions[place{topic, number}]; p != nil {
				p.revoked, leaving = true, append(leaving, p)
			}
		}
	}
	return leaving
}

func (c *Consumer) forget(partitions []*Partition) {
	<-c.made
	for _, p := range partitions { // so that one which was halted is reported again if it comes back
		c.client.ResumeFetchPartitions(map[string][]int32{p.topic: {p.partition}})
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range partitions {
		delete(c.partitions, p.place)
		delete(c.fetchErrs, p.place)
	}
}
