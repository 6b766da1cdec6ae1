package consumer

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"
)

// oversized deals with a batch that is beyond DecompressedBytes, at which the client has stopped
// fetching the partition. polled are the records that came with the news.
func (c *Consumer) oversized(at place, batch *kgo.ErrDecompressTooLarge, polled []*kgo.Record) {
	resume := func(from kgo.EpochOffset) {
		c.client.SetOffsets(map[string]map[int32]kgo.EpochOffset{at.topic: {at.partition: from}})
	}
	switch {
	case !c.SkipOversized:
		c.fetchFailed(at, fmt.Errorf("reading has stopped at offsets %d to %d, a batch that unpacks to more than limits.decompressed_bytes (%d); raise that setting",
			batch.Offset, batch.NextOffset-1, c.DecompressedBytes))
	case len(polled) > 0: // more may lie between these and the batch, so it is skipped only when it comes first
		resume(After(polled[len(polled)-1]))
	default:
		records := batch.NextOffset - batch.Offset
		c.mu.Lock()
		c.skipped += records
		c.mu.Unlock()
		c.Log.Error("skipping a batch of records that unpacks to more than limits.decompressed_bytes",
			"topic", at.topic, "partition", at.partition, "from_offset", batch.Offset, "records", records)
		resume(kgo.EpochOffset{Epoch: batch.Epoch, Offset: batch.NextOffset})
	}
}

// Skipped counts the records that were lost to SkipOversized.
func (c *Consumer) Skipped() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.skipped
}
