package kafka

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/wire/kafkaclient/kafkatest"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func TestDecorateEvents(t *testing.T) {
	t.Parallel()
	const properties = `"topic":"logs","consumer_group":"logs","partition":1,"offset":0,"key":"k","timestamp":1700000000123`
	for mode, metadata := range map[string]string{
		`"none"`:     `{"own":1}`,
		`false`:      `{"own":1}`,
		`true`:       `{"own":1,` + properties + `}`,
		`"basic"`:    `{"own":1,` + properties + `}`,
		`"extended"`: `{"own":1,` + properties + `,"headers":{"a":"last","[b]":""}}`,
	} {
		topic := kafkatest.Fake(t, 2)
		topic.WriteRecords(&kgo.Record{
			Partition: 1, Key: []byte("k"), Timestamp: time.UnixMilli(1700000000123),
			Value: []byte(`{"n":1,"@timestamp":"` + plugintest.Stamp + `","@metadata":{"kafka":{"own":1}}}`),
			Headers: []kgo.RecordHeader{
				{Key: "a", Value: []byte("first")}, {Key: "a", Value: []byte("last")}, {Key: "[b]", Value: []byte{}}, {Key: "null"}, {Key: "binary", Value: []byte{0xff}},
			},
		})
		plugintest.WantEvents(t, join(t, topic, `"codec": "json", "decorate_events": `+mode).events(1), `{"n":1,"@metadata":{"kafka":`+metadata+`}}`)
	}
}

func TestValues(t *testing.T) {
	t.Parallel()
	topic := kafkatest.Fake(t, 1)
	topic.WriteRecords(&kgo.Record{}, &kgo.Record{Value: []byte("two\nlines")}, &kgo.Record{Value: []byte("caf\xe9\xff \xe2\x82 \ufffd")})
	wantMessages(t, join(t, topic, ``).events(3), "", "two\nlines", "caf\ufffd\ufffd \ufffd \ufffd")
	raw := join(t, topic, `"group_id": "raw", "codec": {"plain": {"charset": "ISO-8859-1"}},
		"value_deserializer_class": "org.apache.kafka.common.serialization.ByteArrayDeserializer"`)
	if got := messages(raw.events(3))[2]; !strings.HasPrefix(got, "caféÿ") {
		t.Errorf("got %q", got)
	}
}

func TestARecordIsCommittedOnceAllItsEventsHaveEnded(t *testing.T) {
	t.Parallel()
	topic := kafkatest.Fake(t, 1)
	topic.Write(0, "", `{"message":"a"}`+"\n"+`{"message":"b"}`)
	events := join(t, topic, `"codec": "json_lines", "max_poll_records": 1`).events(2)
	wantMessages(t, events, "a", "b")
	eventops.Release(events[:1], nil)
	wantCommit(t, topic, 0, 1)
	eventops.Release(events[1:], nil)
	wantCommit(t, topic, 0, 2)
}

func TestMultilineHoldsBackOffsets(t *testing.T) {
	t.Parallel()
	topic := kafkatest.Fake(t, 2)
	topic.Write(0, "one", " more")
	topic.Write(1, "other")
	topic.Write(0, "two", "", " pending")
	const codec = `"codec": {"multiline": {"pattern": "^ ", "what": "previous"`
	m := join(t, topic, codec+`}}`)
	wantMessages(t, m.events(1), "one\n more")
	eventops.Release(m.events(1), nil)
	m.leave()
	wantCommit(t, topic, 0, 2)

	events := join(t, topic, codec+`, "auto_flush_interval": 0.05}}, "decorate_events": "basic"`).events(2)
	if got := slices.Sorted(slices.Values(messages(events))); !slices.Equal(got, []string{"other", "two\n pending"}) {
		t.Errorf("got %q", got)
	}
	eventops.Release(events, nil)
	wantCommit(t, topic, 0, 5)
	wantCommit(t, topic, 1, 1)
}

func TestTopicsPatternMatchesWholeNamesAndFindsNewTopics(t *testing.T) {
	t.Parallel()
	topic := kafkatest.Fake(t, 1, kfake.AllowAutoTopicCreation())
	create := func(name string) {
		if err := topic.Cluster.CreateTopic(name, 1, nil); err != nil {
			t.Fatal(err)
		}
		topic.WriteRecords(&kgo.Record{Topic: name, Value: []byte(name)})
	}
	topic.Write(0, "listed in topics")
	for _, name := range []string{"my-app-a", "app-debug", "app-a"} {
		create(name)
	}
	m := join(t, topic, `"topics_pattern": "app-(?!debug).*"`)
	eventops.Release(m.events(1), nil)
	if err := topic.Cluster.DeleteTopic("app-a"); err != nil {
		t.Fatal(err)
	}
	create("app-b")
	wantMessages(t, m.events(2), "app-a", "app-b")
	if topic.Cluster.TopicInfo("app-a") != nil {
		t.Error("the deleted topic came back")
	}
}

func TestThreadsShareThePartitions(t *testing.T) {
	t.Parallel()
	for _, strategy := range []string{"range", "round_robin", "sticky", "org.apache.kafka.clients.consumer.CooperativeStickyAssignor"} {
		topic := kafkatest.Fake(t, 2)
		m := join(t, topic, `"consumer_threads": 2, "group_instance_id": "node", "partition_assignment_strategy": "`+strategy+`"`)
		kafkatest.Until(t, "two members", func() bool { return len(topic.Members(topic.Name)) == 2 })
		topic.Write(0, "a")
		topic.Write(1, "b")
		m.events(2)
		groups, err := topic.Admin.DescribeGroups(t.Context(), topic.Name)
		if err != nil {
			t.Fatal(err)
		}
		var names []string
		for _, member := range groups[topic.Name].Members {
			names = append(names, member.ClientID+" "+*member.InstanceID)
		}
		want := map[string]string{"range": "range", "round_robin": "roundrobin", "sticky": "sticky"}[strategy]
		if want == "" {
			want = "cooperative-sticky"
		}
		if slices.Sort(names); groups[topic.Name].Protocol != want || !slices.Equal(names, []string{"logstash-0 node-0", "logstash-1 node-1"}) {
			t.Errorf("%s: the group uses %s, and has %q", strategy, groups[topic.Name].Protocol, names)
		}
	}
}

func TestOptionProblems(t *testing.T) {
	for _, c := range []struct {
		options string
		code    plugin.Code
		text    string
	}{
		{`{"topics": []}`, plugin.CodeInvalidOption, "no topic"},
		{`{"topics": ["a,b"]}`, plugin.CodeInvalidOption, "not a topic's name"},
		{`{"topics_pattern": "a)(b"}`, plugin.CodeInvalidOption, "topics_pattern"},
		{`{"group_id": ""}`, plugin.CodeInvalidOption, "group_id"},
		{`{"heartbeat_interval_ms": 10000}`, plugin.CodeInvalidOption, "less than session_timeout_ms"},
		{`{"partition_assignment_strategy": "com.example.Mine"}`, plugin.CodeUnsupported, "com.example.Mine"},
		{`{"schema_registry_url": "localhost:8081"}`, plugin.CodeInvalidOption, "schema_registry_url"},
		{`{"poll_timeout_ms": 100}`, plugin.CodeIgnored, "poll_timeout_ms"},
		{`{"group_protocol": "consumer", "session_timeout_ms": 20000}`, plugin.CodeIgnored, "session_timeout_ms"},
	} {
		plugintest.WantProblem(t, plugintest.Problems(t, loader(t), c.options), c.code, c.text)
	}
}

// What passes the check must also start.
func TestExtremeOptionsStart(t *testing.T) {
	t.Parallel()
	topic := kafkatest.Fake(t, 1)
	topic.Write(0, "a")
	join(t, topic, `"fetch_max_bytes": 2147483647, "max_partition_fetch_bytes": 2147483647, "max_poll_interval_ms": 2147483647, "fetch_max_wait_ms": 0`).events(1)
	join(t, topic, `"group_id": "small", "fetch_max_bytes": 0, "max_poll_interval_ms": 0, "check_crcs": false, "exclude_internal_topics": "false"`).events(1)
}
