package kafka

import (
	"errors"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/wire/kafkaclient/kafkatest"
	"github.com/sluice/sluice/plugin"
)

func TestRebalanceCommitsOnlyTheAcknowledgedPrefix(t *testing.T) {
	t.Parallel()
	rebalanceInFlight(t, kafkatest.Fake(t, 2))
}

// rebalanceInFlight has record 3 of both partitions in flight while a second member takes one.
func rebalanceInFlight(t *testing.T, topic *kafkatest.Topic) {
	const options = `"max_poll_records": 1, "partition_assignment_strategy": "cooperative_sticky", "decorate_events": "basic"`
	topic.Write(0, numbers(0, 6)...)
	topic.Write(1, numbers(0, 6)...)
	first := join(t, topic, options)
	var inFlight []*event.Event
	for _, e := range slices.Backward(first.events(12)) {
		if messages([]*event.Event{e})[0] == "3" {
			inFlight = append(inFlight, e)
		} else {
			eventops.Release([]*event.Event{e}, nil)
		}
	}
	second := join(t, topic, options)
	repeated := second.events(3)
	wantMessages(t, repeated, "3", "4", "5")
	moved := int32(0)
	if v, _ := repeated[0].Get(event.MustPath("[@metadata][kafka][partition]")); v.Text() == "1" {
		moved = 1
	}
	wantCommit(t, topic, 1-moved, 3)

	eventops.Release(inFlight, nil)
	wantCommit(t, topic, 1-moved, 6)
	if got := topic.Committed(topic.Name, moved); got != 3 {
		t.Errorf("a late acknowledgement moved another member's offset to %d", got)
	}
	eventops.Release(repeated, nil)
	wantCommit(t, topic, moved, 6)
}

func TestRebalanceWaitsBrieflyForEventsInFlight(t *testing.T) {
	t.Parallel()
	topic := kafkatest.Fake(t, 1)
	topic.Write(0, "a", "b")
	first := join(t, topic, ``)
	inFlight := first.events(2)
	second := join(t, topic, ``)
	kafkatest.Until(t, "the rebalance", func() bool { return topic.Cluster.GroupInfo(topic.Name).State != "Stable" })
	time.Sleep(200 * time.Millisecond) // for the first member to hear of it
	eventops.Release(inFlight, nil)
	topic.Write(0, "c")
	all := func() []*event.Event { return slices.Concat(first.Wait(0), second.Wait(0)) }
	kafkatest.Until(t, "a new event", func() bool { return len(all()) > 2 })
	wantMessages(t, all(), "a", "b", "c")
}

func TestStaysInTheGroupWhileHeldBack(t *testing.T) {
	t.Parallel()
	heldBack(t, kafkatest.Fake(t, 1), `"session_timeout_ms": 1000`, 1500*time.Millisecond)
}

func heldBack(t *testing.T, topic *kafkatest.Topic, session string, outage time.Duration) {
	m := join(t, topic, session+`, "max_poll_interval_ms": 500, "max_poll_records": 10`)
	topic.Write(0, "0")
	m.events(1)
	before := topic.Members(topic.Name)
	m.gate.Lock()
	topic.Write(0, numbers(1, 100)...)
	time.Sleep(outage)
	after := topic.Members(topic.Name)
	m.gate.Unlock()
	if len(before) != 1 || !slices.Equal(before, after) {
		t.Errorf("the members were %q, and are %q", before, after)
	}
	wantMessages(t, m.events(100), numbers(0, 100)...)
	eventops.Release(m.events(100), nil)
	wantCommit(t, topic, 0, 100)
}

func TestCloseCommitsWhatEndedAndNotWhatWasGivenUp(t *testing.T) {
	t.Parallel()
	topic := kafkatest.Fake(t, 1)
	topic.Write(0, numbers(0, 5)...)
	m := join(t, topic, `"max_poll_records": 1`)
	events := m.events(5)
	m.stop()
	eventops.Release(events[3:], nil)
	eventops.Release(events[2:3], errors.New("abandoned"))
	eventops.Release(events[:2], nil)
	m.leave()
	if got := topic.Committed(topic.Name, 0); got != 2 || !events[0].Replayable() {
		t.Errorf("committed %d", got)
	}
	wantMessages(t, join(t, topic, ``).events(3), "2", "3", "4")
}

func TestStartingAtTheEndLosesNothingToAnEarlyRestart(t *testing.T) {
	t.Parallel()
	topic := kafkatest.Fake(t, 1)
	topic.Write(0, "old")
	m := join(t, topic, `"auto_offset_reset": "latest"`)
	wantCommit(t, topic, 0, 1)
	m.leave()
	topic.Write(0, "while down")
	wantMessages(t, join(t, topic, `"auto_offset_reset": "latest"`).events(1), "while down")
}

func TestCommitsKeepTheirInterval(t *testing.T) {
	t.Parallel()
	topic := kafkatest.Fake(t, 1)
	m := join(t, topic, `"auto_commit_interval_ms": 3600000`)
	topic.Write(0, "a")
	m.events(1)
	wantCommit(t, topic, 0, 0) // the starting point, after which the interval runs
	eventops.Release(m.events(1), nil)
	time.Sleep(300 * time.Millisecond) // for a commit that must not come
	if got := topic.Committed(topic.Name, 0); got != 0 {
		t.Errorf("committed %d within the interval", got)
	}
	m.leave()
	wantCommit(t, topic, 0, 1)

	topic.Write(0, "b")
	eventops.Release(join(t, topic, `"auto_commit_interval_ms": 3600000, "enable_auto_commit": "false"`).events(1), nil)
	wantCommit(t, topic, 0, 2)
}

func TestAFailedCommitIsRepeated(t *testing.T) {
	t.Parallel()
	topic := kafkatest.Fake(t, 1)
	topic.Cluster.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.OffsetCommit}, Err: kerr.UnknownServerError, Count: 4})
	topic.Write(0, "a")
	eventops.Release(join(t, topic, ``).events(1), nil)
	wantCommit(t, topic, 0, 1)
}

func TestABrokerThatIsDownIsTroubleUntilItIsUp(t *testing.T) {
	t.Parallel()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := l.Addr().(*net.TCPAddr)
	l.Close()
	m := join(t, &kafkatest.Topic{Name: "logs", Address: address.String()}, ``)
	var troubled plugin.Troubled = m.input
	kafkatest.Until(t, "trouble", func() bool { err = troubled.Trouble(); return err != nil })
	if !strings.Contains(err.Error(), address.String()) {
		t.Errorf("it does not name the broker: %v", err)
	}
	topic := kafkatest.Fake(t, 1, kfake.Ports(address.Port))
	topic.Write(0, "a")
	m.events(1)
	kafkatest.Until(t, "recovery", func() bool { return troubled.Trouble() == nil })
	topic.Cluster.Close()
	kafkatest.Until(t, "trouble again", func() bool { return troubled.Trouble() != nil })
}

func TestRefusalsAreTrouble(t *testing.T) {
	t.Parallel()
	for want, fault := range map[string]kfake.Fault{
		"GROUP_AUTHORIZATION_FAILED": {Keys: []kmsg.Key{kmsg.JoinGroup}, Err: kerr.GroupAuthorizationFailed, Count: -1},
		"TOPIC_AUTHORIZATION_FAILED": {Keys: []kmsg.Key{kmsg.Fetch}, Err: kerr.TopicAuthorizationFailed, Count: -1},
	} {
		topic := kafkatest.Fake(t, 1)
		refusal, m := topic.Cluster.Fault(fault), join(t, topic, ``)
		kafkatest.Until(t, want, func() bool { err := m.Trouble(); return err != nil && strings.Contains(err.Error(), want) })
		refusal.Remove()
		topic.Write(0, "a")
		m.events(1)
		if err := m.Trouble(); err != nil {
			t.Error(err)
		}
	}
}

func TestNoOffsetAndNoResetIsTrouble(t *testing.T) {
	t.Parallel()
	topic := kafkatest.Fake(t, 1)
	topic.Write(0, "a")
	m := join(t, topic, `"auto_offset_reset": "none"`)
	kafkatest.Until(t, "trouble", func() bool { return m.Trouble() != nil })
	wantMessages(t, m.Wait(0))
}
