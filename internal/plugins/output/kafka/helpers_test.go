package kafka_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/internal/plugins/codec/json"
	"github.com/sluice/sluice/internal/plugins/codec/plain"
	"github.com/sluice/sluice/internal/plugins/output/kafka"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func loader(t *testing.T) *plugintest.Loader {
	return plugintest.NewLoader(t, kafka.Spec(), plain.Spec(), json.Spec())
}

// start returns an output that writes each event's message. more is further options, each after a comma.
func start(t *testing.T, brokers, topic, more string) *plugintest.Instance {
	t.Helper()
	return plugintest.Start(t, loader(t),
		fmt.Sprintf(`{"bootstrap_servers":%q,"topic_id":%q,"codec":{"plain":{"format":"%%{message}"}}%s}`, brokers, topic, more))
}

func connect(t *testing.T, brokers string, opts ...kgo.Opt) *kgo.Client {
	t.Helper()
	client, err := kgo.NewClient(append(opts, kgo.SeedBrokers(strings.Split(brokers, ",")...))...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return client
}

// records returns all that a topic holds.
func records(t *testing.T, brokers, topic string, opts ...kgo.Opt) (all []*kgo.Record) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	client := connect(t, brokers, append(opts, kgo.ConsumeTopics(topic), kgo.FetchMaxWait(10*time.Millisecond))...)
	defer client.Close()
	ends, err := kadm.NewClient(client).ListEndOffsets(ctx, topic)
	if err != nil {
		t.Fatal(err)
	}
	total := 0
	ends.Each(func(end kadm.ListedOffset) { total += int(max(end.Offset, 0)) })
	for len(all) < total {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil && !errors.Is(err, kerr.UnknownTopicOrPartition) {
			t.Fatal(err)
		}
		all = append(all, fetches.Records()...)
	}
	return all
}

func values(records []*kgo.Record) (values []string) {
	for _, r := range records {
		values = append(values, string(r.Value))
	}
	return values
}

func messages(texts ...string) (objects []string) {
	for _, text := range texts {
		objects = append(objects, fmt.Sprintf(`{"message":%q}`, text))
	}
	return objects
}

func wantOutcomes(t *testing.T, outcomes []error, want string) {
	t.Helper()
	var kinds []string
	for _, err := range outcomes {
		kind := "retry"
		if _, rejected := errors.AsType[*plugin.RejectedError](err); rejected {
			kind = "rejected"
		} else if errors.Is(err, plugin.ErrTooLarge) {
			kind = "halve"
		} else if err == nil {
			kind = "ok"
		}
		kinds = append(kinds, kind)
	}
	if got := strings.Join(kinds, " "); got != want {
		t.Errorf("got %s, want %s: %v", got, want, outcomes)
	}
}
