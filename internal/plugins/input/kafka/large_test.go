package kafka

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/load/loadtest"
	"github.com/sluice/sluice/internal/wire/kafkaclient"
	"github.com/sluice/sluice/internal/wire/kafkaclient/kafkatest"
	"github.com/sluice/sluice/plugin/plugintest"
)

// withBomb returns a topic whose partition 0 has five records, one beyond smallLimit, and "after".
func withBomb(t *testing.T) *kafkatest.Topic {
	topic := kafkatest.Fake(t, 2)
	topic.Write(0, numbers(0, 5)...)
	topic.Write(0, strings.Repeat("x", 500_000))
	topic.Write(0, "after")
	return topic
}

func smallLimit(l *plugintest.Loader) { l.Host.Limits.DecompressedBytes = 100_000 }

func TestAnOversizedBatchHaltsOnlyItsPartitionUntilTheLimitIsRaised(t *testing.T) {
	t.Parallel()
	topic := withBomb(t)
	m := join(t, topic, `"on_oversized_batch": "halt", "max_poll_records": 2`, smallLimit)
	wantMessages(t, m.events(5), numbers(0, 5)...)
	topic.Write(1, "other")
	events := m.events(6)
	wantMessages(t, events[5:], "other")
	kafkatest.Until(t, "trouble", func() bool { return m.Trouble() != nil })
	if trouble := fmt.Sprint(m.Trouble()); !strings.Contains(trouble, "partition 0: reading has stopped at offsets 5 to 5") || !strings.Contains(trouble, "limits.decompressed_bytes") {
		t.Errorf("the trouble is %s", trouble)
	}
	eventops.Release(events, nil)
	m.leave()
	wantCommit(t, topic, 0, 5)
	wantMessages(t, join(t, topic, ``).events(2), strings.Repeat("x", 500_000), "after")
}

func TestSkippingAnOversizedBatchLosesNothingElse(t *testing.T) {
	t.Parallel()
	for _, poll := range []string{"2", "5", "500"} {
		m := join(t, withBomb(t), `"on_oversized_batch": "skip", "max_poll_records": `+poll, smallLimit)
		wantMessages(t, m.events(6), append(numbers(0, 5), "after")...)
		if !m.log.Has("limits.decompressed_bytes") || m.Drops()["oversized"] != 1 || m.Trouble() != nil {
			t.Errorf("drops %v, trouble %v", m.Drops(), m.Trouble())
		}
	}
}

func packedBy(codec string) kgo.Opt {
	return kgo.ProducerBatchCompression(kafkaclient.Compression(codec))
}

// outline gives each event's message, with its tags. It shortens a long one to its length in kB.
func outline(events []*event.Event) string {
	texts := messages(events)
	for i, e := range events {
		if len(texts[i]) > 1000 {
			texts[i] = fmt.Sprintf("%dkB", (len(texts[i])+500)/1000)
		}
		if tags, found := e.Get(event.PathOf("tags")); found {
			texts[i] += string(tags.AppendJSON(nil))
		}
	}
	return strings.Join(texts, " ")
}

func TestAnOversizedBatchIsReadARecordAtATime(t *testing.T) {
	t.Parallel()
	readsOversized(t, func() *kafkatest.Topic { return kafkatest.Fake(t, 1) })
}

func readsOversized(t *testing.T, newTopic func() *kafkatest.Topic) {
	for _, codec := range []string{"gzip", "snappy", "lz4", "zstd"} {
		topic := newTopic()
		topic.Write(0, "before")
		topic.WriteBatch(0, []string{"a", strings.Repeat("x", 90_000), strings.Repeat("y", 500_000), "b"}, packedBy(codec))
		topic.Write(0, "after")
		m := join(t, topic, `"max_poll_records": 1, "decorate_events": "basic"`, smallLimit)
		events := m.events(6)
		if got := outline(events); got != `before a 90kB 100kB["_toolong"] b after` || m.Trouble() != nil {
			t.Errorf("%s: %s; trouble: %v", codec, got, m.Trouble())
		}
		if offset, _ := events[4].Get(event.MustPath("[@metadata][kafka][offset]")); offset.Text() != "4" {
			t.Errorf("%s: the offset is %s", codec, offset.Text())
		}
		eventops.Release(events[:3], nil)
		m.leave()
		wantCommit(t, topic, 0, 3)

		events = join(t, topic, ``, smallLimit).events(3)
		if got := outline(events); got != `100kB["_toolong"] b after` {
			t.Errorf("%s, from within the batch: %s", codec, got)
		}
		eventops.Release(events, nil)
		wantCommit(t, topic, 0, 6)
	}
}

func TestOversizedBatchesInManyPartitionsAllGetThrough(t *testing.T) {
	t.Parallel()
	topic := kafkatest.Fake(t, 4)
	for i := range int32(8) {
		topic.WriteBatch(i%4, slices.Repeat([]string{strings.Repeat("x", 50_000)}, 3))
	}
	eventops.Release(join(t, topic, `"max_poll_records": 2`, smallLimit).events(24), nil)
	for partition := range int32(4) {
		wantCommit(t, topic, partition, 6)
	}
}

func TestABatchThatCannotBeUnpackedBecomesATaggedEvent(t *testing.T) {
	t.Parallel()
	for _, codec := range []string{`"plain"`, `{"multiline": {"pattern": "^ ", "what": "previous"}}`} {
		topic := kafkatest.Fake(t, 1)
		topic.Write(0, "before")
		topic.WriteBatch(0, []string{"a", "b"}, kafkatest.Damaged())
		topic.Write(0, "after", "last")
		events := join(t, topic, `"decorate_events": "basic", "codec": `+codec).events(3)[:3]
		const want = `before the batch cannot be unpacked, at offsets 1 to 2: unexpected EOF["_kafkaunreadable"] after`
		if got := outline(events); got != want {
			t.Errorf("%s: %s", codec, got)
		}
		text, _ := events[1].Text(event.MustPath("[kafka][value_base64]"))
		if stored, _ := base64.StdEncoding.DecodeString(text); !strings.HasSuffix(string(stored), "junk") {
			t.Errorf("the event holds %q", stored)
		}
	}
}

func TestARecordThatIsTooLongOrTooDeepIsTaggedAndCommitted(t *testing.T) {
	t.Parallel()
	topic := kafkatest.Fake(t, 1)
	topic.Write(0, strings.Repeat("x", 50_000), strings.Repeat("[", 1000)+strings.Repeat("]", 1000), `{"message":"after"}`)
	events := join(t, topic, `"codec": "json"`, func(l *plugintest.Loader) { l.Host.Limits.EventBytes = 10_000 }).events(3)
	if !events[0].HasTag("_toolong") || !events[1].HasTag("_jsonparsefailure") || outline(events[2:]) != "after" {
		t.Error(outline(events))
	}
	eventops.Release(events, nil)
	wantCommit(t, topic, 0, 3)
}

// The backlog is 40 MB, and packs so well that all of it fits in one fetch.
func TestWhatIsFetchedStaysWithinTheBudget(t *testing.T) {
	t.Parallel()
	topic := kafkatest.Fake(t, 4)
	for i := range int32(80) {
		topic.WriteBatch(i%4, slices.Repeat([]string{strings.Repeat("x", 100_000)}, 5), packedBy("zstd"))
	}
	b := budget.New(16 << 20)
	m := join(t, topic, ``, func(l *plugintest.Loader) { loadtest.Of(l).Host.Budget = b })
	eventops.Release(m.events(400), nil)
	for partition := range int32(4) {
		wantCommit(t, topic, partition, 100)
	}
	if err := m.Trouble(); err != nil {
		t.Error(err)
	}
	m.leave()
	report := b.Report()
	if peak := report.Holdings[0].Peak; peak < 500_000 || peak > report.Shares[budget.Reading].Limit || report.Held != 0 {
		t.Errorf("%+v", report)
	}
}

func TestALargeArrayEntersInPartsThatHoldTheOffsetBack(t *testing.T) {
	t.Parallel()
	const items = 5000
	topic := kafkatest.Fake(t, 1)
	topic.Write(0, `{"message":"before"}`, "["+strings.Repeat(`{"message":"x"},`, items-1)+`{"message":"x"}]`)
	m := join(t, topic, `"codec": "json", "decorate_events": "basic"`)
	events := m.events(1 + items)
	for i, e := range events {
		if offset, _ := e.Get(event.MustPath("[@metadata][kafka][offset]")); offset.Text() != fmt.Sprint(min(i, 1)) {
			t.Fatalf("event %d has the offset %q", i, offset.Text())
		}
	}
	eventops.Release(events[:items], nil)
	wantCommit(t, topic, 0, 1) // only a part that ends inside the array can move it here
	eventops.Release(events[items:], nil)
	wantCommit(t, topic, 0, 2)
}
