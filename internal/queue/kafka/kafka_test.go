package kafka

import (
	"context"
	"encoding/base64"
	"errors"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/private"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/wire/kafkaclient/kafkatest"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

const produce, consume = `"role": "produce"`, `"role": "consume"`

func TestASealedQueueEndsOnceItHasHandedOutWhatItProduced(t *testing.T) {
	t.Parallel()
	topic := kafkatest.Fake(t, 1)
	n := start(t, topic)
	for i := range 10 {
		n.push(numbered(i*100, i*100+100, 10))
	}
	n.Seal()
	events := n.take(math.MaxInt, 33) // none has ended, as when a filter holds them
	wantNumbers(t, numbersOf(events), 0, 1000)
	eventops.Release(events, nil)
	n.close()
	if got := topic.Committed("sluice-logs", 0); got != 10 {
		t.Errorf("10 pushes are committed as %d records", got)
	}
}

func TestASealedQueueWaitsForWhatAnotherNodeTook(t *testing.T) {
	t.Parallel()
	topic := kafkatest.Fake(t, 1)
	other := start(t, topic, consume)
	kafkatest.Until(t, "the assignment", func() bool { return other.logged.Has("assigned") })
	n := start(t, topic)
	n.store(numbered(0, 5, 0))
	n.Seal()
	events := other.take(5, 5)
	brief, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, err := n.Take(brief, nil, nil, 1); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatal(err)
	}
	eventops.Release(events, nil)
	wantNumbers(t, numbersOf(n.take(1, 1)), 0, 0)
}

func TestSuspendFinishesARecordAndLeavesTheRest(t *testing.T) {
	t.Parallel()
	topic := kafkatest.Fake(t, 1)
	n := start(t, topic)
	for i := range 3 {
		n.store(numbered(i*10, i*10+10, 0))
	}
	events := n.take(4, 4)
	n.Seal()
	n.Suspend(false)
	events = append(events, n.take(math.MaxInt, 4)...)
	wantNumbers(t, numbersOf(events), 0, 10)
	eventops.Release(events, nil)
	n.close()

	n = start(t, topic, consume)
	givenUp, later := n.take(10, 10), n.take(10, 10)
	eventops.Release(later, nil)
	eventops.Release(givenUp, errors.New("abandoned"))
	n.close()
	wantNumbers(t, numbersOf(start(t, topic, consume).take(20, 100)), 10, 30)
}

func TestAKeyStaysInOnePartitionAndInOrder(t *testing.T) {
	t.Parallel()
	topic := kafkatest.Fake(t, 4)
	n := start(t, topic, `"key": "%{host}"`)
	for i := range 10 {
		n.push(numbered(i*20, i*20+20, 0))
	}
	last := map[int]int{}
	for _, number := range numbersOf(n.take(200, 7)) {
		if number < last[number/2%5] {
			t.Fatalf("%d came after %d", number, last[number/2%5])
		}
		last[number/2%5] = number
	}
	topic.Client.AddConsumeTopics(topic.Name)
	homes, used := map[string]int32{}, map[int32]bool{}
	for records := 0; records < 100; {
		topic.Client.PollFetches(t.Context()).EachRecord(func(r *kgo.Record) {
			if home, ok := homes[string(r.Key)]; ok && home != r.Partition {
				t.Errorf("the key %s is in two partitions", r.Key)
			}
			homes[string(r.Key)], used[r.Partition], records = r.Partition, true, records+1
		})
	}
	if len(homes) != 5 || len(used) < 2 {
		t.Errorf("the keys are in %v", homes)
	}
}

func TestPushesBackUntilTheBrokersAcknowledge(t *testing.T) {
	t.Parallel()
	for _, failure := range []*kerr.Error{kerr.NotEnoughReplicas, kerr.TopicAuthorizationFailed} {
		topic := kafkatest.Fake(t, 1)
		fault := topic.Cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Err: failure, Count: -1, When: func(r kmsg.Request) bool {
			return r.(*kmsg.ProduceRequest).Acks == -1
		}})
		n := start(t, topic, `"buffer_bytes": 10000, "metadata_max_age_ms": 50`)
		first, second := n.push(numbered(0, 5, 1000)), n.push(numbered(5, 10, 1000))
		brief, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		if err := n.Push(brief, numbered(99, 100, 0)); !errors.Is(err, queue.ErrFull) || n.Base().Pressure.Blocked() == 0 {
			t.Errorf("a full queue gave %v", err)
		}
		cancel()
		kafkatest.Until(t, "a retry", func() bool { return fault.Hits() > 1 })
		if s := n.Stats(); len(first)+len(second) > 0 || s.Backlog != 10 || s.Oldest.IsZero() || !failure.Retriable && !errors.Is(s.Err, failure) {
			t.Errorf("%v: %+v", failure, s)
		}
		fault.Remove()
		n.stored(first)
		n.stored(second)
		n.Seal()
		wantNumbers(t, numbersOf(n.take(math.MaxInt, 100)), 0, 10)
		n.until("recovery", func(s queue.Stats) bool { return s.Err == nil })
	}
}

func TestAbandonmentSetsAsideWhatIsNotProduced(t *testing.T) {
	t.Parallel()
	topic := kafkatest.Fake(t, 1)
	n := start(t, topic, produce)
	n.store(numbered(0, 5, 0))
	topic.Cluster.Close()
	first := n.push(numbered(5, 10, 0))
	n.until("the outage to show", func(s queue.Stats) bool { return s.Err != nil && n.Base().Pressure.Blocked() > 0 })
	second := n.push(numbered(10, 15, 0))
	n.abandon()
	if <-first == nil || <-second == nil {
		t.Error("events were acknowledged")
	}
	n.Drain(t.Context())
	wantNumbers(t, numbersOf(n.aside), 5, 15)
	if err := n.Push(t.Context(), numbered(0, 1, 0)); !errors.Is(err, queue.ErrFull) {
		t.Errorf("a later push gave %v", err)
	}
}

func TestAnEventThatIsTooLargeIsDeadLetteredAlone(t *testing.T) {
	t.Parallel()
	tooLargeAlone(t, kafkatest.Fake(t, 1), `"max_message_bytes": 20000`)
	topic := kafkatest.Fake(t, 1)
	if _, err := topic.Admin.AlterTopicConfigs(t.Context(), []kadm.AlterConfig{{Name: "max.message.bytes", Value: new("20000")}}, topic.Name); err != nil {
		t.Fatal(err)
	}
	tooLargeAlone(t, topic, `"metadata_max_age_ms": 50`)
}

func tooLargeAlone(t *testing.T, topic *kafkatest.Topic, options ...string) {
	n := start(t, topic, options...)
	first := n.push(slices.Concat(numbered(0, 40, 1000), numbered(40, 41, 30_000), numbered(41, 80, 1000)))
	second := n.push(slices.Concat(numbered(80, 81, 2<<20), numbered(81, 100, 10)))
	n.stored(first)
	n.stored(second)
	n.Seal()
	events := n.take(math.MaxInt, 100)
	wantNumbers(t, numbersOf(events), 0, 100, 40, 80)
	if got := slices.Sorted(slices.Values(numbersOf(n.dead))); !slices.Equal(got, []int{40, 80}) || !strings.Contains(n.reasons[0].Error(), "max_message_bytes") {
		t.Errorf("dead letters: %v, %v", got, n.reasons)
	}
	eventops.Release(events, nil)
	n.until("an empty queue", func(s queue.Stats) bool { return s.Backlog == 0 && s.Err == nil })
}

func TestUnreadableRecordsAreSetAsideWhole(t *testing.T) {
	t.Parallel()
	topic := kafkatest.Fake(t, 1)
	value := func(from, to int) string {
		return string((&packer{maxBytes: recordBytes}).pack(numbered(from, to, 0))[0].value)
	}
	good := value(0, 2)
	bad := []string{"a stranger's line", "", good[:len(good)-3], "SLQ\x02" + good[4:], "SLQ\x01\xff\xff\xff\xff" + good[8:]}
	topic.Write(0, slices.Concat([]string{good}, bad, []string{value(2, 4)})...)
	n := start(t, topic, consume)
	events := n.take(4, 100)
	wantNumbers(t, numbersOf(events), 0, 4)
	if got := n.Stats().Damaged; got != int64(len(bad)) || !errors.Is(n.reasons[3], private.ErrBinaryVersion) {
		t.Fatalf("%d are counted: %v", got, n.reasons)
	}
	for i, e := range n.dead {
		if got, _ := e.Text(event.MustPath("[kafka][value_base64]")); got != base64.StdEncoding.EncodeToString([]byte(bad[i])) {
			t.Errorf("record %d is kept as %q", i, got)
		}
	}
	eventops.Release(events, nil)
	kafkatest.Until(t, "the commit", func() bool { return topic.Committed("sluice-logs", 0) == 7 })
}

func TestAnEdgeNodeSeesTheGroupsLag(t *testing.T) {
	t.Parallel()
	edgeSeesLag(t, kafkatest.Fake(t, 3))
}

func edgeSeesLag(t *testing.T, topic *kafkatest.Topic) {
	edge, began := start(t, topic, produce), time.Now()
	for i := range 20 {
		edge.store(numbered(i*50, i*50+50, 300))
	}
	edge.until("the backlog", func(s queue.Stats) bool { return s.Backlog == 1000 && !s.Oldest.Before(began) && s.Acked == 0 })
	worker := start(t, topic, consume)
	events := worker.take(1000, 125)
	worker.until("the worker's backlog", func(s queue.Stats) bool { return s.Backlog == 1000 })
	eventops.Release(events, nil)
	edge.until("an empty queue", func(s queue.Stats) bool { return s.Backlog == 0 && s.Oldest.IsZero() && s.Acked == 1000 })
	edge.Seal()
	if _, err := edge.Take(t.Context(), nil, nil, 1); !errors.Is(err, io.EOF) {
		t.Error(err)
	}
}

func TestRetentionThatOvertakesTheGroupIsCounted(t *testing.T) {
	t.Parallel()
	overtaken(t, kafkatest.Fake(t, 1))
}

func overtaken(t *testing.T, topic *kafkatest.Topic) {
	edge, worker := start(t, topic, produce), start(t, topic, consume)
	edge.store(numbered(0, 1, 0))
	eventops.Release(worker.take(1, 1), nil)
	worker.close()
	for i := 1; i < 10; i++ {
		edge.store(numbered(i, i+1, 0))
	}
	edge.until("the backlog", func(s queue.Stats) bool { return s.Backlog == 9 })
	var cut kadm.Offsets
	cut.AddOffset(topic.Name, 0, 7, -1)
	if _, err := topic.Admin.DeleteRecords(t.Context(), cut); err != nil {
		t.Fatal(err)
	}
	edge.until("the loss", func(s queue.Stats) bool { return s.Expired == 6 && s.Backlog == 3 && edge.logged.Has("records=6") })
	worker = start(t, topic, consume)
	wantNumbers(t, numbersOf(worker.take(3, 3)), 7, 10)
	if got := worker.Stats().Expired; got != 6 || !worker.logged.Has("records=6") {
		t.Errorf("the worker counts %d", got)
	}
}

func TestAgeFollowsTheCommitsInBoundedMemory(t *testing.T) {
	var l lag
	at := func(second int64) time.Time { return time.Unix(1_700_000_000+second, 0) }
	for second := range int64(50) {
		l.update([]reading{{0, 0, -1, 10 * (second + 1)}}, at(second))
	}
	if l.update([]reading{{0, 0, 205, 500}}, at(50)); !l.oldest.Equal(at(20)) || l.events() != 295 || l.acked != 205 {
		t.Errorf("%v, %d, %v", l.oldest, l.events(), l.acked)
	}
	for second := int64(51); second < 5000; second++ {
		l.update([]reading{{0, 0, 205, 10 * second}}, at(second))
	}
	if marks := len(l.partitions[0].marks); marks > maxMarks || !l.oldest.Equal(at(20)) {
		t.Errorf("%d marks, from %v", marks, l.oldest)
	}
}

func TestOptionProblems(t *testing.T) {
	for _, c := range []struct {
		options string
		code    plugin.Code
		text    string
	}{
		{`{}`, plugin.CodeMissingOption, "topic"},
		{`{"topic": "a b"}`, plugin.CodeInvalidOption, "not a topic's name"},
		{`{"topic": "a", "key": "host"}`, plugin.CodeSuspicious, "%{[host][name]}"},
		{`{"topic": "a", "key": "%{host}", "role": "consume"}`, plugin.CodeIgnored, "key"},
		{`{"topic": "a", "lag_interval": 0}`, plugin.CodeInvalidOption, "lag_interval"},
		{`{"topic": "a", "max_message_bytes": "1kb"}`, "", ""},
		{`{"topic": "a", "max_message_bytes": "1gb"}`, plugin.CodeInvalidOption, "max_message_bytes"},
	} {
		if problems := plugintest.Problems(t, plugintest.NewLoader(t, Spec()), c.options); c.code != "" {
			plugintest.WantProblem(t, problems, c.code, c.text)
		} else if len(problems) > 0 {
			t.Error(problems)
		}
	}
}
