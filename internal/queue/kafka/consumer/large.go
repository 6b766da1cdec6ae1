package consumer

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Oversized says what becomes of a batch that unpacks to more than Config.DecompressedBytes.
type Oversized string

// Read unpacks the batch a record at a time. Halt reads no more of its partition, which is Trouble.
// Skip loses its records, and counts them.
const (
	Read Oversized = "read"
	Halt Oversized = "halt"
	Skip Oversized = "skip"
)

// takeOverTimeout bounds how long fetching one batch can hold up a rebalance.
const takeOverTimeout = 10 * time.Second

// takeOver fetches the batch at which the client is stuck, and moves the client past it. Poll then
// gives its records before any others. Rebalances must be blocked. After a failure the client meets
// the batch again.
func (c *Consumer) takeOver(ctx context.Context, at place, logStart int64, stuck *packedError) {
	c.mu.Lock()
	p := c.partition(at)
	if p.next >= 0 && logStart > p.next {
		c.expire(p, logStart)
	}
	from := max(p.next, logStart)
	c.mu.Unlock()
	b, err := c.fetchBatch(ctx, p, from)
	if err != nil {
		if ctx.Err() == nil {
			c.fetchFailed(at, fmt.Errorf("fetching the batch at offset %d: %w", from, err))
		}
		return
	}
	// The client may have passed batches that gave no records, so this need not be the same one.
	oversized := errors.Is(stuck.cause, kgo.ErrMaxDecompress) && bytes.HasSuffix(b.stored, stuck.packed)
	switch {
	case b.void:
	case oversized && c.OnOversized == Halt:
		c.client.PauseFetchPartitions(map[string][]int32{at.topic: {at.partition}})
		c.fetchFailed(at, fmt.Errorf("reading has stopped at offsets %d to %d, a batch that unpacks to more than limits.decompressed_bytes (%d); raise that setting",
			from, b.end-1, c.DecompressedBytes))
		return
	case oversized && c.OnOversized == Skip:
		c.mu.Lock()
		c.skipped += b.end - from
		c.mu.Unlock()
		c.Log.Error("skipping a batch of records that unpacks to more than limits.decompressed_bytes",
			"topic", at.topic, "partition", at.partition, "from_offset", from, "records", b.end-from)
	default:
		c.large = b
	}
	c.mu.Lock()
	p.next = b.end
	delete(c.fetchErrs, at)
	c.mu.Unlock()
	c.client.SetOffsets(map[string]map[int32]kgo.EpochOffset{at.topic: {at.partition: {Epoch: -1, Offset: b.end}}})
}

// fetchBatch returns the first batch that has records from the offset on, still packed.
func (c *Consumer) fetchBatch(ctx context.Context, p *Partition, from int64) (*largeBatch, error) {
	ctx, cancel := context.WithTimeout(ctx, takeOverTimeout)
	defer cancel()
	cluster, err := kadm.NewClient(c.client).Metadata(ctx, p.topic)
	if err != nil {
		return nil, err
	}
	topic := cluster.Topics[p.topic]
	wanted := kmsg.NewFetchRequestTopicPartition()
	wanted.Partition, wanted.FetchOffset, wanted.PartitionMaxBytes = p.partition, from, 1 // the first batch comes whole
	request := kmsg.NewPtrFetchRequest()
	request.Topics = []kmsg.FetchRequestTopic{{Topic: p.topic, TopicID: topic.ID, Partitions: []kmsg.FetchRequestTopicPartition{wanted}}}
	if c.ReadCommitted {
		request.IsolationLevel = 1
	}
	answer, err := request.RequestWith(ctx, c.client.Broker(int(topic.Partitions[p.partition].Leader)))
	if err != nil {
		return nil, err
	}
	if len(answer.Topics) != 1 || len(answer.Topics[0].Partitions) != 1 {
		return nil, errors.New("the broker's answer leaves the partition out")
	}
	got := answer.Topics[0].Partitions[0]
	if err := kerr.ErrorForCode(got.ErrorCode); err != nil {
		return nil, err
	}
	b, err := firstBatch(got.RecordBatches)
	if err != nil {
		return nil, err
	}
	b.Partition, b.next, b.recordBytes = p, from, max(c.RecordBytes, c.memory.batchBytes)
	aborted := slices.ContainsFunc(got.AbortedTransactions, func(a kmsg.FetchResponseTopicPartitionAbortedTransaction) bool {
		return b.header.Attributes&transactional != 0 && a.ProducerID == b.header.ProducerID && a.FirstOffset <= b.header.FirstOffset
	})
	b.void = aborted || b.header.Attributes&control != 0
	return b, nil
}

// firstBatch cuts the first batch from a fetch. Every format starts with an offset and a length,
// and has its version at the same place.
func firstBatch(fetched []byte) (*largeBatch, error) {
	const lengthAt, lengthEnd, versionAt = 8, 12, 16
	if len(fetched) <= versionAt {
		return nil, errors.New("the broker sent no batch")
	}
	size := lengthEnd + int64(binary.BigEndian.Uint32(fetched[lengthAt:]))
	if size > int64(len(fetched)) {
		return nil, errors.New("the broker sent only part of the batch")
	}
	b := &largeBatch{stored: fetched[:size], end: int64(binary.BigEndian.Uint64(fetched)) + 1}
	if fetched[versionAt] < 2 { // its offset is that of its last record
		return b, nil
	}
	err := b.header.ReadFrom(b.stored)
	b.end += int64(b.header.LastOffsetDelta)
	return b, err
}

// pollLarge returns the next records of the batch that was taken over.
func (c *Consumer) pollLarge(limit int) []Run {
	b := c.large
	if b.Revoked() {
		c.large = nil
		return nil
	}
	run, size := b.read(limit)
	c.memory.hold(c.unpolledBytes() + size)
	if b.next >= b.end {
		c.large = nil
	}
	if len(run.Records) == 0 {
		return nil
	}
	return []Run{run}
}

// Skipped counts the records that were lost to Skip.
func (c *Consumer) Skipped() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.skipped
}
