package kafka

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/plugins/codec/json"
	"github.com/sluice/sluice/internal/plugins/codec/jsonlines"
	"github.com/sluice/sluice/internal/plugins/codec/multiline"
	"github.com/sluice/sluice/internal/plugins/codec/plain"
	"github.com/sluice/sluice/internal/wire/kafkaclient/kafkatest"
	"github.com/sluice/sluice/plugin/plugintest"
)

func loader(t testing.TB) *plugintest.Loader {
	return plugintest.NewLoader(t, Spec(), plain.Spec(), json.Spec(), jsonlines.Spec(), multiline.Spec())
}

// member is a running input whose group has the topic's name. The test acknowledges its events.
type member struct {
	*input
	*plugintest.Sink
	t    *testing.T
	log  kafkatest.Log
	gate sync.RWMutex // pushes wait while it is locked
	stop func()
}

func join(t *testing.T, topic *kafkatest.Topic, options string, adjust ...func(*plugintest.Loader)) *member {
	t.Helper()
	m, l := &member{t: t}, loader(t)
	l.Host.Log = slog.New(slog.NewTextHandler(&m.log, nil))
	for _, f := range adjust {
		f(l)
	}
	all := plugintest.Value(t, fmt.Sprintf(`{"bootstrap_servers": %q, "topics": [%q], "group_id": %[2]q, "auto_offset_reset": "earliest",
		"heartbeat_interval_ms": 50, "fetch_max_wait_ms": 20, "retry_backoff_ms": 10, "metadata_max_age_ms": 200}`, topic.Address, topic.Name))
	for _, f := range plugintest.Value(t, "{"+options+"}").Object().Fields() {
		all.Object().Set(nil, f.Key, f.Value)
	}
	in := plugintest.Start(t, l, string(all.AppendJSON(nil)))
	m.input, m.Sink = in.Plugin.(*input), plugintest.NewSink(in)
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error, 1)
	go func() { done <- m.Run(ctx, m) }()
	m.stop = sync.OnceFunc(func() {
		if cancel(); <-done != nil {
			t.Error("the input failed")
		}
	})
	t.Cleanup(m.stop)
	return m
}

func (m *member) Push(events []*event.Event) error {
	m.gate.RLock()
	defer m.gate.RUnlock()
	return m.Sink.Push(events)
}

func (m *member) leave() {
	m.stop()
	if err := m.Close(); err != nil {
		m.t.Error(err)
	}
}

func (m *member) events(n int) []*event.Event {
	m.t.Helper()
	kafkatest.Until(m.t, fmt.Sprint(n, " events"), func() bool { return len(m.Wait(0)) >= n })
	return m.Wait(n)
}

func messages(events []*event.Event) (texts []string) {
	for _, e := range events {
		text, _ := e.Text(event.PathOf("message"))
		texts = append(texts, text)
	}
	return texts
}

func wantMessages(t *testing.T, events []*event.Event, want ...string) {
	t.Helper()
	if got := messages(events); !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
}

func wantCommit(t *testing.T, topic *kafkatest.Topic, partition int32, offset int64) {
	t.Helper()
	kafkatest.Until(t, fmt.Sprint("offset ", offset), func() bool { return topic.Committed(topic.Name, partition) == offset })
}

func numbers(from, to int) (texts []string) {
	for i := from; i < to; i++ {
		texts = append(texts, strconv.Itoa(i))
	}
	return texts
}
