//go:build services

package kafka

import (
	"testing"

	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/queue"
	"github.com/sluice/sluice/internal/wire/kafkaclient/kafkatest"
)

func TestRealBrokerRefusesALargeEvent(t *testing.T) {
	t.Parallel()
	tooLargeAlone(t, kafkatest.Real(t, 1, map[string]*string{"max.message.bytes": new("20000")}))
}

func TestRealLag(t *testing.T) {
	t.Parallel()
	edgeSeesLag(t, kafkatest.Real(t, 3, nil))
}

func TestRealRetention(t *testing.T) {
	t.Parallel()
	overtaken(t, kafkatest.Real(t, 1, nil))
}

func TestRealTopicMadeAnew(t *testing.T) {
	t.Parallel()
	topic := kafkatest.Real(t, 1, nil)
	n := start(t, topic)
	for i := range 3 {
		n.store(numbered(i, i+1, 0))
	}
	eventops.Release(n.take(3, 3), nil)
	n.until("an empty queue", func(s queue.Stats) bool { return s.Backlog == 0 })
	if _, err := topic.Admin.DeleteTopic(t.Context(), topic.Name); err != nil {
		t.Fatal(err)
	}
	kafkatest.Until(t, "the deletion to show", func() bool { return n.logged.Has("were deleted") })
	n.store(numbered(3, 5, 0))
	wantNumbers(t, numbersOf(n.take(2, 2)), 3, 5)
}
