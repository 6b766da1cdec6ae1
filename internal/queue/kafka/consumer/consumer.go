// Package consumer is a member of a Kafka consumer group that commits only what has ended. The
// kafka input and the Kafka queue share it.
//
// Invariants:
//
//   - A Partition stands for one assignment. Once it is revoked it starts no span, and after the
//     revocation's own commit nothing of it is committed, so a late acknowledgement cannot move
//     another member's offset.
//   - Its offset passes a span only when that span and all before it have ended well.
//   - Heartbeats and rebalances do not depend on Poll. A caller that is held back for hours stays
//     in the group, and no more is fetched than one response from each broker.
//
// committing is locked before mu, and mu is never held across I/O.
package consumer

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/notice"
)

// Config says what to consume.
type Config struct {
	// Client has the options for reaching the cluster, fetching, and balancing the group.
	Client []kgo.Opt
	Group  string
	// Topics are consumed, unless Match is set. Then every topic that it accepts is, and new ones
	// are looked for every Rescan. It is called from one goroutine.
	Topics []string
	Match  func(topic string, internal bool) bool
	Rescan time.Duration
	// Reset is where to start without a usable offset: "earliest", "latest" or "none".
	Reset         string
	ReadCommitted bool
	// CommitInterval is the least time between two commits; 0 commits as soon as is sensible.
	CommitInterval time.Duration
	// FetchBytes and PartitionBytes are the most to ask of a broker and of a partition at once.
	FetchBytes, PartitionBytes int
	// Memory is charged for records until the poll after the one that gave them. Members is how
	// many consumers share it.
	Memory  *budget.Account
	Members int
	// DecompressedBytes is the most that is unpacked in one piece, and OnOversized says what becomes
	// of a larger batch. Where Read meets a record of more than RecordBytes, it may cut it.
	DecompressedBytes, RecordBytes int
	OnOversized                    Oversized
	Log                            *slog.Logger
}

// Consumer is one member of a group. Poll belongs to one goroutine; the rest is safe for
// concurrent use.
type Consumer struct {
	Config
	client  *kgo.Client
	memory  *memory
	large   *largeBatch   // Poll's: the batch whose records come next, if the client could not unpack it
	made    chan struct{} // closed once client is set, which may be after its first callback
	matched []string      // the watcher's: the topics that Match accepted
	// ctx ends all I/O, and background only the goroutines' waits.
	ctx, background context.Context
	cancel, retire  context.CancelFunc
	running         sync.WaitGroup
	dirty, suspect  chan struct{} // wake the committer, and the watcher
	urgent          chan struct{} // ends the committer's rest
	commitLogs      notice.Limiter
	fetchLogs       notice.Limiter
	committing      sync.Mutex

	mu         sync.Mutex
	settled    sync.Cond // a span of a revoked partition has ended
	partitions map[place]*Partition
	expired    int64
	skipped    int64
	reachErr   error
	groupErr   error
	fetchErrs  map[place]fetchFailure
}

type place struct {
	topic     string
	partition int32
}

// Run is consecutive records of one partition. It may hold the markers that end transactions,
// which are no messages (see kgo.RecordAttrs.IsControl) but have offsets to commit.
type Run struct {
	*Partition
	Records []*kgo.Record
	// Faults has an error that wraps ErrCut or ErrUnreadable for each record that is not whole.
	Faults map[*kgo.Record]error
}

// Start joins the group in the background. The caller must call Close.
func Start(config Config) (*Consumer, error) {
	m, err := newMemory(config)
	if err != nil {
		return nil, fmt.Errorf("cannot make a Kafka client: %w", err)
	}
	c := &Consumer{
		Config: config, memory: m, urgent: make(chan struct{}, 1), made: make(chan struct{}), dirty: make(chan struct{}, 1), suspect: make(chan struct{}, 1),
		partitions: map[place]*Partition{}, fetchErrs: map[place]fetchFailure{},
	}
	c.settled.L = &c.mu
	c.ctx, c.cancel = context.WithCancel(context.Background())
	c.background, c.retire = context.WithCancel(c.ctx)
	reset := map[string]kgo.Offset{"earliest": kgo.NewOffset().AtStart(), "latest": kgo.NewOffset().AtEnd(), "none": kgo.NewOffset().AtCommitted()}[c.Reset]
	fetchBytes, partitionBytes := c.fetchSizes(1, firstGrowth)
	opts := append(slices.Clone(c.Client),
		kgo.FetchMaxBytes(fetchBytes), kgo.FetchMaxPartitionBytes(partitionBytes), kgo.WithDecompressor(m),
		kgo.WithContext(c.ctx), kgo.WithHooks(hooks{c}, m), kgo.ConsumerGroup(c.Group), kgo.ConsumeResetOffset(reset),
		kgo.DisableAutoCommit(), kgo.BlockRebalanceOnPoll(), kgo.KeepControlRecords(),
		kgo.OnPartitionsAssigned(c.assigned), kgo.AdjustFetchOffsetsFn(c.position), kgo.OnPartitionsRevoked(c.revoked), kgo.OnPartitionsLost(c.lost))
	if c.Match == nil {
		opts = append(opts, kgo.ConsumeTopics(c.Topics...))
	}
	if c.ReadCommitted {
		opts = append(opts, kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	}
	if c.client, err = kgo.NewClient(opts...); err != nil {
		c.cancel()
		return nil, fmt.Errorf("cannot make a Kafka client: %w", err)
	}
	close(c.made)
	c.running.Go(c.keepCommitting)
	c.running.Go(c.watch)
	return c, nil
}

// Poll waits for records, and returns at most limit; 0 is no limit. It returns none if ctx ends, or
// if all that came was an error, which Trouble then reports.
func (c *Consumer) Poll(ctx context.Context, limit int) (runs []Run) {
	c.settleMemory()
	if c.large != nil {
		return c.pollLarge(limit)
	}
	fetches := c.client.PollRecords(ctx, limit)
	var replaced []string
	fetches.EachPartition(func(f kgo.FetchTopicPartition) {
		at := place{f.Topic, f.Partition}
		if len(f.Records) > 0 {
			runs = append(runs, Run{Partition: c.received(at, &f.FetchPartition), Records: f.Records})
		}
		stuck, isStuck := errors.AsType[*packedError](f.Err)
		switch {
		case f.Err == nil, errors.Is(f.Err, errNoRoom), errors.Is(f.Err, ctx.Err()), errors.Is(f.Err, kgo.ErrClientClosed):
		case isStuck && c.large == nil:
			c.takeOver(ctx, at, f.LogStartOffset, stuck)
		case isStuck: // the client meets it again
		case errors.Is(f.Err, kerr.UnknownTopicID):
			replaced = append(replaced, f.Topic)
		default:
			c.fetchFailed(at, f.Err)
		}
	})
	c.client.AllowRebalance() // each record is now tied to the assignment that fetched it
	if replaced = slices.Compact(replaced); len(replaced) > 0 {
		// The client refuses a new topic of the same name until it has forgotten the old one.
		c.Log.Warn("Kafka topics were deleted; they are read again if they are made anew", "topics", replaced)
		c.drop(replaced)
		c.client.AddConsumeTopics(replaced...)
	}
	return runs
}

func (c *Consumer) received(at place, f *kgo.FetchPartition) *Partition {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.fetchErrs, at)
	p, first := c.partition(at), f.Records[0].Offset
	if p.next < 0 {
		p.advance(kgo.EpochOffset{Epoch: -1, Offset: first})
	} else if first > p.next && f.LogStartOffset > p.next { // any other gap is compaction or an aborted transaction
		c.expire(p, first)
	}
	p.next = f.Records[len(f.Records)-1].Offset + 1
	return p
}

// expire counts the records before the offset as deleted unread. It needs mu.
func (c *Consumer) expire(p *Partition, offset int64) {
	c.expired += offset - p.next
	c.Log.Error("Kafka deleted records before the group had read them; raise the topic's retention, or add consumers",
		"topic", p.topic, "partition", p.partition, "records", offset-p.next, "from_offset", p.next)
	p.next = offset
}

func (c *Consumer) fetchFailed(at place, err error) {
	if _, ok := errors.AsType[*kgo.ErrGroupSession](err); ok {
		return // the hook has heard of it
	}
	if _, ok := errors.AsType[*kgo.ErrDataLoss](err); ok {
		c.Log.Error("a Kafka broker has lost records; reading goes on", "error", err)
		return
	}
	failure := fetchFailure{err: fmt.Errorf("topic %s, partition %d: %w", at.topic, at.partition, err)}
	if at.partition < 0 || errors.Is(err, kerr.TopicAuthorizationFailed) {
		failure = fetchFailure{fmt.Errorf("topic %s: %w", at.topic, err), time.Now().Add(repeatsWithin)}
	}
	c.mu.Lock()
	c.fetchErrs[at] = failure
	c.mu.Unlock()
	if c.fetchLogs.Allow(1) > 0 {
		c.Log.Error("cannot read from Kafka", "error", failure.err)
	}
}

// Expired counts the records that Kafka deleted before this member could read them.
func (c *Consumer) Expired() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.expired
}

// Refresh looks for new partitions now.
func (c *Consumer) Refresh() { c.client.ForceMetadataRefresh() }

// How long Close waits for a cluster that seems well, and for one that does not.
const closeTimeout, troubledCloseTimeout = 5 * time.Second, 300 * time.Millisecond

// Close commits what has ended and leaves the group. No Poll may be under way. If the cluster does
// not answer, those records are read again later, so that is only logged.
func (c *Consumer) Close() {
	patience := closeTimeout
	if c.Trouble() != nil {
		patience = troubledCloseTimeout
	}
	defer time.AfterFunc(patience, c.cancel).Stop()
	c.retire()
	c.running.Wait()
	if err := c.commit(); err != nil {
		c.Log.Warn("cannot commit the last offsets, so some records will be read again", "error", err)
	}
	_ = c.client.LeaveGroupContext(c.ctx) // failing that, the session times out
	c.cancel()
	c.client.Close()
	c.memory.hold(0)
}
