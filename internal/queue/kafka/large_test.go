package kafka

import (
	"strings"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/wire/kafkaclient/kafkatest"
)

func TestABatchThatCannotBeUnpackedIsDeadLettered(t *testing.T) {
	t.Parallel()
	topic := kafkatest.Fake(t, 1)
	topic.WriteBatch(0, []string{"a", "b"}, kafkatest.Damaged())
	n := start(t, topic)
	n.store(numbered(0, 2, 0))
	events := n.take(2, 2)
	wantNumbers(t, numbersOf(events), 0, 2)
	eventops.Release(events, nil)
	kafkatest.Until(t, "the commit", func() bool { return topic.Committed("sluice-"+topic.Name, 0) == 3 })
	if len(n.reasons) != 1 || !strings.Contains(n.reasons[0].Error(), "cannot be unpacked, at offsets 0 to 1") {
		t.Error(n.reasons)
	}
}

func TestAnEventLargerThanTheAllowanceComesWholeAndIsCharged(t *testing.T) {
	t.Parallel()
	const size = 17 << 20
	n := start(t, kafkatest.Fake(t, 1), `"max_message_bytes": 33554432, "compression_type": "zstd"`)
	e := event.New(nil, event.Now())
	e.Root().Set(nil, "message", event.String(strings.Repeat("x", size)))
	n.store([]*event.Event{e})
	if text, _ := n.take(1, 1)[0].Text(event.PathOf("message")); len(text) != size {
		t.Errorf("the message has %d bytes", len(text))
	}
	peaks := map[budget.Use]int64{}
	for _, h := range n.budget.Report().Holdings {
		peaks[h.Use] = h.Peak
	}
	if peaks[budget.Reading] < size || peaks[budget.Working] < size {
		t.Error(peaks)
	}
}
