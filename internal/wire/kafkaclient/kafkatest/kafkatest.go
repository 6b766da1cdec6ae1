// Package kafkatest gives tests a topic, on a fake cluster or on the real broker that
// scripts/services starts.
package kafkatest

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Topic is a fresh topic, and a client that puts each record in the partition that it names.
type Topic struct {
	Name, Address string
	Client        *kgo.Client
	Admin         *kadm.Client
	// Cluster is nil on the real broker.
	Cluster *kfake.Cluster

	t testing.TB
}

// Fake returns a topic on a fake cluster of one broker.
func Fake(t testing.TB, partitions int32, opts ...kfake.Opt) *Topic {
	t.Helper()
	cluster, err := kfake.NewCluster(append([]kfake.Opt{kfake.NumBrokers(1), kfake.GroupMinSessionTimeout(time.Millisecond), kfake.SeedTopics(partitions, "logs")}, opts...)...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Close)
	topic := connect(t, "logs", cluster.ListenAddrs()[0])
	topic.Cluster = cluster
	return topic
}

// Real returns a topic on the real broker, with the given settings. SLUICE_KAFKA_PORT names
// another instance than the usual one.
func Real(t testing.TB, partitions int32, settings map[string]*string) *Topic {
	t.Helper()
	topic := connect(t, "sluice-"+rand.Text(), "127.0.0.1:"+cmp.Or(os.Getenv("SLUICE_KAFKA_PORT"), "19092"))
	if _, err := topic.Admin.CreateTopic(t.Context(), partitions, 1, settings, topic.Name); err != nil {
		t.Fatalf("%v; run scripts/services start kafka", err)
	}
	return topic
}

func connect(t testing.TB, name, address string) *Topic {
	client, err := kgo.NewClient(kgo.SeedBrokers(address), kgo.DefaultProduceTopic(name), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerLinger(0), kgo.MetadataMinAge(10*time.Millisecond), kgo.UnknownTopicRetries(100))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return &Topic{Name: name, Address: address, Client: client, Admin: kadm.NewClient(client), t: t}
}

// Write appends a record to the partition for each value.
func (k *Topic) Write(partition int32, values ...string) {
	k.t.Helper()
	records := make([]*kgo.Record, len(values))
	for i, value := range values {
		records[i] = &kgo.Record{Partition: partition, Value: []byte(value)}
	}
	k.WriteRecords(records...)
}

// WriteRecords appends the records.
func (k *Topic) WriteRecords(records ...*kgo.Record) {
	k.t.Helper()
	if err := k.Client.ProduceSync(k.t.Context(), records...).FirstErr(); err != nil {
		k.t.Fatal(err)
	}
}

// WriteBatch appends the values to the partition as one batch, made by a client with these options.
func (k *Topic) WriteBatch(partition int32, values []string, opts ...kgo.Opt) {
	k.t.Helper()
	client, err := kgo.NewClient(append(opts, kgo.SeedBrokers(k.Address), kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ManualFlushing(),
		kgo.ProducerBatchMaxBytes(64<<20), kgo.MaxBufferedRecords(len(values)), kgo.MetadataMinAge(10*time.Millisecond))...)
	if err != nil {
		k.t.Fatal(err)
	}
	defer client.Close()
	written := kgo.AbortingFirstErrPromise(client)
	for _, value := range values {
		client.Produce(k.t.Context(), &kgo.Record{Topic: k.Name, Partition: partition, Value: []byte(value)}, written.Promise())
	}
	if err := errors.Join(client.Flush(k.t.Context()), written.Err()); err != nil {
		k.t.Fatal(err)
	}
}

// Damaged is an option of WriteBatch for a batch that claims to be gzip and is not. Only a fake takes it.
func Damaged() kgo.Opt { return kgo.WithCompressor(damager{}) }

type damager struct{}

func (damager) Compress(*bytes.Buffer, []byte, ...kgo.CompressFlag) ([]byte, kgo.CompressionCodecType) {
	return []byte("junk"), kgo.CodecGzip
}

// Committed returns a group's offset in a partition, or -1 if it has none.
func (k *Topic) Committed(group string, partition int32) int64 {
	offsets, _ := k.Admin.FetchOffsets(k.t.Context(), group) // a group that is not there yet has none
	if offset, ok := offsets.Lookup(k.Name, partition); ok {
		return offset.At
	}
	return -1
}

// Members returns the ids of a group's members, or none while it is rebalancing.
func (k *Topic) Members(group string) (ids []string) {
	groups, _ := k.Admin.DescribeGroups(k.t.Context(), group) // likewise
	if groups[group].State == "Stable" {
		for _, m := range groups[group].Members {
			ids = append(ids, m.MemberID)
		}
	}
	return ids
}

// Until waits for a condition, and fails the test if that takes half a minute.
func Until(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// Log is a writer that a test can search while it is written to.
type Log struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *Log) Write(data []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(data)
}

// Has reports whether the text has been logged.
func (l *Log) Has(text string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.Contains(l.text.String(), text)
}
