//go:build services && unix

package e2e

import (
	"context"
	"crypto/rand"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

var shardEvents = flag.Int("shard.events", 30_000, "how many events TestAKilledKafkaClusterIsReplacedAndComesBack sends")

func kafkaShard(name, port, topic string) string {
	return fmt.Sprintf(`%s: {component: output-kafka, options: {bootstrap_servers: "127.0.0.1:%s", topic_id: %s, acks: all, codec: {plain: {format: "%%{message}"}}}}`, name, port, topic)
}

// shardTopic is a topic on one cluster, as the test sees it.
type shardTopic struct {
	t      *testing.T
	name   string
	client *kgo.Client
}

func newShardTopic(t *testing.T, port, name string) shardTopic {
	client, err := kgo.NewClient(kgo.SeedBrokers("127.0.0.1:"+port), kgo.MetadataMinAge(100*time.Millisecond))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	if _, err := kadm.NewClient(client).CreateTopic(t.Context(), 3, 1, nil, name); err != nil {
		t.Fatal(err)
	}
	return shardTopic{t, name, client}
}

func (s shardTopic) size() (size int) {
	s.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		ends, err := kadm.NewClient(s.client).ListEndOffsets(s.t.Context(), s.name)
		if err == nil && ends.Error() == nil {
			ends.Each(func(end kadm.ListedOffset) { size += int(end.Offset) })
			return size
		} else if time.Now().After(deadline) {
			s.t.Fatal(err, ends.Error())
		}
	}
}

func (s shardTopic) values() (values []string) {
	ctx, cancel := context.WithTimeout(s.t.Context(), time.Minute)
	defer cancel()
	s.client.AddConsumeTopics(s.name)
	for size := s.size(); len(values) < size; {
		fetches := s.client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			s.t.Fatal(err)
		}
		fetches.EachRecord(func(r *kgo.Record) { values = append(values, string(r.Value)) })
	}
	return values
}

func TestKafkaHTTPAndFileShardsWorkTogether(t *testing.T) {
	const total = 30_000
	topic, path := newShardTopic(t, "19092", "mixed-"+rand.Text()), filepath.Join(t.TempDir(), "out")
	url, posted := numberServer(t)
	output(t, numberedLines(0, total), "run", "-w", "2", "-e",
		shardedGraph("", kafkaShard("kafka", "19092", topic.name), httpShard("http", url, 1), fileShard("file", path, 1)))
	shards := [][]string{topic.values(), posted(), linesOf(path)}
	if duplicatesAmong(t, total, shards...) > 0 || min(len(shards[0]), len(shards[1]), len(shards[2])) == 0 {
		t.Errorf("the shards got %d, %d and %d events", len(shards[0]), len(shards[1]), len(shards[2]))
	}
}

// The cluster that is killed and the spare are the test's own, beside the one that all tests share.
func TestAKilledKafkaClusterIsReplacedAndComesBack(t *testing.T) {
	const eastPort, westPort, sparePort = "19192", "19092", "19292"
	state := t.TempDir()
	clusters := func(verb string, ports ...string) error {
		cmd := exec.Command("../scripts/services", strings.Fields(verb+" kafka:"+strings.Join(ports, " kafka:"))...)
		cmd.Env = append(os.Environ(), "SLUICE_SERVICES="+state)
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%w\n%s", err, out)
		}
		return nil
	}
	must := func(err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	}
	t.Cleanup(func() { must(clusters("stop", eastPort, sparePort)) })
	must(clusters("start", eastPort, sparePort))
	name := "failover-" + rand.Text()
	east, west, spare := newShardTopic(t, eastPort, name), newShardTopic(t, westPort, name), newShardTopic(t, sparePort, name)

	d := startDaemon(t, "run", "-w", "2", "-e",
		shardedGraph("active: 2", kafkaShard("east", eastPort, name), kafkaShard("west", westPort, name), kafkaShard("spare", sparePort, name)))
	sent, fifth := 0, *shardEvents/5
	send := func(n int) {
		_, err := io.WriteString(d.stdin, numberedLines(sent, sent+n))
		must(err)
		sent += n
	}
	send(fifth)
	d.until("the first events", func() bool { return east.size() > 0 && west.size() > 0 })
	if spare.size() > 0 {
		t.Fatalf("the spare was used before it was needed\n%s", d.log())
	}

	killed := make(chan error, 1)
	go func() { killed <- clusters("stop", eastPort) }()
	for ; len(killed) == 0 && sent < 3*fifth; time.Sleep(2 * time.Millisecond) {
		send(fifth / 100)
	}
	must(<-killed)
	send(fifth)
	trickleUntil := func(what string, holds func() bool) {
		d.until(what, func() bool {
			send(1)
			time.Sleep(20 * time.Millisecond)
			return holds()
		})
	}
	trickleUntil("the spare to take over", func() bool { return spare.size() > 0 })

	must(clusters("start", eastPort))
	trickleUntil("east to come back", func() bool { return strings.Contains(d.log(), "healthy again") })
	time.Sleep(200 * time.Millisecond) // for the last event that went to the spare
	eastBefore, spareBefore := east.size(), spare.size()
	send(max(*shardEvents-sent, fifth))
	must(d.stdin.Close())
	d.succeeds()
	if east.size() == eastBefore || spare.size() > spareBefore+10 {
		t.Errorf("after its return east got %d events, and the spare %d", east.size()-eastBefore, spare.size()-spareBefore)
	}
	duplicates := duplicatesAmong(t, sent, east.values(), west.values(), spare.values())
	t.Logf("of %d events east has %d, west %d and the spare %d; %d are duplicates\n%s", sent, east.size(), west.size(), spare.size(), duplicates, d.log())
}
