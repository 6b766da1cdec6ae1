//go:build services

package kafka

import (
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/wire/kafkaclient/kafkatest"
)

func TestRealRebalanceWithEventsInFlight(t *testing.T) {
	t.Parallel()
	rebalanceInFlight(t, kafkatest.Real(t, 2, nil))
}

func TestRealOutageLongerThanThePollInterval(t *testing.T) {
	t.Parallel()
	heldBack(t, kafkatest.Real(t, 1, nil), `"session_timeout_ms": 4000`, 5*time.Second)
}

func TestRealBrokerSideGroups(t *testing.T) {
	t.Parallel()
	topic := kafkatest.Real(t, 1, nil)
	topic.Write(0, "a", "b")
	eventops.Release(join(t, topic, `"group_protocol": "consumer"`).events(2), nil)
	wantCommit(t, topic, 0, 2)
}

func TestRealReadCommitted(t *testing.T) {
	t.Parallel()
	topic := kafkatest.Real(t, 1, nil)
	writer, err := kgo.NewClient(kgo.SeedBrokers(topic.Address), kgo.TransactionalID(topic.Name), kgo.DefaultProduceTopic(topic.Name))
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	for _, end := range []kgo.TransactionEndTry{kgo.TryAbort, kgo.TryCommit} {
		if err = writer.BeginTransaction(); err == nil {
			err = writer.ProduceSync(t.Context(), kgo.StringRecord(fmt.Sprint("committed: ", end))).FirstErr()
		}
		if err == nil {
			err = writer.EndTransaction(t.Context(), end)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	m := join(t, topic, `"isolation_level": "read_committed"`)
	eventops.Release(m.events(1), nil)
	wantCommit(t, topic, 0, 4) // past the markers too, or the group would never show a lag of 0
	wantMessages(t, m.Wait(0), "committed: true")
}

func TestRealOversizedBatches(t *testing.T) {
	t.Parallel()
	readsOversized(t, func() *kafkatest.Topic { return kafkatest.Real(t, 1, nil) })
}

func TestRealOversizedBatchOfAnAbortedTransaction(t *testing.T) {
	t.Parallel()
	topic := kafkatest.Real(t, 1, nil)
	writer, err := kgo.NewClient(kgo.SeedBrokers(topic.Address), kgo.TransactionalID(topic.Name), kgo.DefaultProduceTopic(topic.Name))
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	for i, end := range []kgo.TransactionEndTry{kgo.TryAbort, kgo.TryCommit} {
		err = errors.Join(writer.BeginTransaction(),
			writer.ProduceSync(t.Context(), kgo.StringRecord("small")).FirstErr(),
			writer.ProduceSync(t.Context(), kgo.StringRecord(strings.Repeat(strconv.Itoa(i), 500_000))).FirstErr(),
			writer.EndTransaction(t.Context(), end))
		if err != nil {
			t.Fatal(err)
		}
	}
	m := join(t, topic, `"isolation_level": "read_committed"`, smallLimit)
	eventops.Release(m.events(2), nil)
	wantCommit(t, topic, 0, 6)
	if events := m.Wait(0); outline(events) != `small 100kB["_toolong"]` || messages(events)[1][0] != '1' {
		t.Error(outline(events))
	}
}

func TestRealSASL(t *testing.T) {
	t.Parallel()
	topic := kafkatest.Real(t, 1, nil)
	topic.Write(0, "a")
	host, port, _ := net.SplitHostPort(topic.Address)
	n, _ := strconv.Atoi(port)
	login := func(password string) *member {
		return join(t, topic, fmt.Sprintf(`"bootstrap_servers": "%s:%d", "security_protocol": "SASL_PLAINTEXT", "sasl_mechanism": "SCRAM-SHA-256",
			"sasl_jaas_config": "ScramLoginModule required username=sluice password='%s';"`, host, n+2, password))
	}
	wantMessages(t, login("sluice-secret").events(1), "a")
	wrong := login("wrong")
	kafkatest.Until(t, "the refusal", func() bool { return strings.Contains(fmt.Sprint(wrong.Trouble()), "SASL_AUTHENTICATION_FAILED") })
}
