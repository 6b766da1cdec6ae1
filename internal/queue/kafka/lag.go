package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/sluice/sluice/internal/notice"
)

const (
	readingTimeout = 10 * time.Second
	// maxMarks bounds a partition's history. Past it, every other mark goes.
	maxMarks = 128
	// sampleRecords is how many recent records the mean number of events in one is taken over.
	sampleRecords = 1024
)

// lag is how far the group is behind. Kafka counts records, so events are estimated from the records
// that this node has lately written or read.
type lag struct {
	partitions map[int32]*partitionLag
	records    int64
	oldest     time.Time
	acked      float64
	expired    int64
	// err is why the topic could not be reached at the last reading.
	err error

	samples   int
	perRecord float64
}

type partitionLag struct {
	// position is the first offset that is neither committed nor deleted.
	position int64
	// marks say when the end of the partition was first seen at an offset beyond position.
	marks []mark
}

type mark struct {
	end int64
	at  time.Time
}

// reading is one partition's offsets. committed is negative if the group has none.
type reading struct {
	partition             int32
	start, committed, end int64
}

func (l *lag) sample(events int) {
	l.samples = min(l.samples+1, sampleRecords)
	l.perRecord += (float64(events) - l.perRecord) / float64(l.samples)
}

func (l *lag) events() int64 { return int64(math.Round(float64(l.records) * max(l.perRecord, 1))) }

func (l *lag) position(partition int32) int64 {
	if p := l.partitions[partition]; p != nil {
		return p.position
	}
	return 0
}

// update takes new readings, and returns how many records were deleted unread since the last.
func (l *lag) update(readings []reading, now time.Time) (expired int64) {
	if l.partitions == nil {
		l.partitions = map[int32]*partitionLag{}
	}
	l.records, l.oldest = 0, time.Time{}
	for _, r := range readings {
		p, position := l.partitions[r.partition], min(max(r.committed, r.start), r.end)
		if p == nil || position < p.position { // or the group was rewound, or the topic made anew
			p = &partitionLag{position: position}
			l.partitions[r.partition] = p
		}
		l.acked += float64(max(min(r.committed, position)-p.position, 0)) * max(l.perRecord, 1)
		expired += max(r.start-max(r.committed, p.position), 0)
		p.position, p.marks = position, slices.DeleteFunc(p.marks, func(m mark) bool { return m.end <= position })
		if position == r.end {
			p.marks = nil
			continue
		}
		if len(p.marks) == 0 || p.marks[len(p.marks)-1].end < r.end {
			p.marks = append(thin(p.marks), mark{r.end, now})
		}
		if l.records += r.end - position; l.oldest.IsZero() || p.marks[0].at.Before(l.oldest) {
			l.oldest = p.marks[0].at
		}
	}
	l.expired += expired
	return expired
}

// thin merges neighbours, to the earlier time, once there are too many.
func thin(marks []mark) []mark {
	if len(marks) < maxMarks {
		return marks
	}
	for i := range maxMarks / 2 {
		marks[i] = mark{marks[2*i+1].end, marks[2*i].at}
	}
	return marks[:maxMarks/2]
}

// meter keeps the lag up to date. It has a client of its own, whose questions wait behind no write.
type meter struct {
	*kafkaQueue
	client     *kgo.Client
	partitions int
	logs       notice.Limiter
}

func (q *kafkaQueue) newMeter() (*meter, error) {
	client, err := kgo.NewClient(append(slices.Clone(q.connect), kgo.WithContext(q.ctx), kgo.RequestRetries(len(q.opts.Seeds())+1))...)
	return &meter{kafkaQueue: q, client: client}, err
}

func (m *meter) run() {
	defer m.client.Close()
	for m.ctx.Err() == nil {
		m.measure()
		select {
		case <-time.After(m.opts.LagInterval):
		case <-m.ctx.Done():
		}
	}
}

func (m *meter) measure() {
	ctx, cancel := context.WithTimeout(m.ctx, readingTimeout)
	defer cancel()
	unreachable := m.findTopic(ctx)
	var readings []reading
	err := unreachable
	if err == nil {
		readings, err = m.read(ctx)
	}
	if m.ctx.Err() != nil {
		return
	}
	var expired int64
	m.mu.Lock()
	if m.lag.err = unreachable; err == nil {
		expired = m.lag.update(readings, time.Now())
	}
	if m.weigh(); m.sealed {
		m.ready.Broadcast()
	}
	m.mu.Unlock()
	if err != nil && m.logs.Allow(1) > 0 {
		m.log.Warn("cannot measure the group's lag", "group", m.opts.GroupID, "error", err)
	}
	if expired > 0 && m.consumer == nil { // a consumer knows better, since it may have fetched them
		m.log.Error("Kafka deleted records before the group had committed them; raise the topic's retention, or add workers", "topic", m.opts.Topic, "records", expired)
	}
}

// findTopic also has a missing topic created, if the brokers allow that.
func (m *meter) findTopic(ctx context.Context) error {
	request := kmsg.NewPtrMetadataRequest()
	request.Topics, request.AllowAutoTopicCreation = []kmsg.MetadataRequestTopic{{Topic: &m.opts.Topic}}, true
	answer, err := request.RequestWith(ctx, m.client)
	if err != nil {
		return fmt.Errorf("cannot reach Kafka: %w", err)
	}
	for _, t := range answer.Topics {
		if err := kerr.ErrorForCode(t.ErrorCode); err != nil {
			return fmt.Errorf("topic %s: %w", m.opts.Topic, err)
		}
		if len(t.Partitions) != m.partitions && m.consumer != nil {
			m.consumer.Refresh()
		}
		m.partitions = len(t.Partitions)
	}
	return nil
}

// read asks for the starts first and the ends last, so that offsets that move meanwhile show
// neither a loss nor a negative lag.
func (m *meter) read(ctx context.Context) (readings []reading, err error) {
	admin, topic := kadm.NewClient(m.client), m.opts.Topic
	starts, err := admin.ListStartOffsets(ctx, topic)
	if err != nil {
		return nil, err
	}
	commits, err := admin.FetchOffsets(ctx, m.opts.GroupID)
	if err != nil && !errors.Is(err, kerr.GroupIDNotFound) {
		return nil, err
	}
	ends, err := admin.ListEndOffsets(ctx, topic)
	if err = cmp.Or(err, starts.Error(), commits.Error(), ends.Error()); err != nil {
		return nil, err
	}
	for partition, start := range starts[topic] {
		r := reading{partition, start.Offset, -1, ends[topic][partition].Offset}
		if commit, ok := commits.Lookup(topic, partition); ok {
			r.committed = commit.At
		}
		readings = append(readings, r)
	}
	return readings, nil
}
