//go:build services

package kafka_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/sluice/sluice/plugin/plugintest"
)

// The broker of `scripts/services start kafka`.
const broker, saslBroker = "127.0.0.1:19092", "127.0.0.1:19094"

func freshTopic(t *testing.T, partitions int32, configs map[string]*string) string {
	topic, admin := "output-"+rand.Text(), kadm.NewClient(connect(t, broker))
	if _, err := admin.CreateTopic(t.Context(), partitions, 1, configs, topic); err != nil {
		t.Fatal(err)
	}
	return topic
}

func TestContractOnARealBroker(t *testing.T) {
	plugintest.Output(t, func(t *testing.T) plugintest.Destination {
		topic := freshTopic(t, 3, nil)
		return plugintest.Destination{
			Output:   start(t, broker, topic, `,"acks":"all"`),
			Received: func() []string { return values(records(t, broker, topic)) },
		}
	})
}

func TestARealBrokerCreatesATopicAndReadsEveryCompression(t *testing.T) {
	topic, text := "output-"+rand.Text(), strings.Repeat("again ", 10_000)
	codecs := []string{"none", "gzip", "snappy", "lz4", "zstd"}
	for i, codec := range codecs {
		more := fmt.Sprintf(`,"compression_type":%q,"acks":%q,"message_headers":{"codec":%[1]q}`, codec, []string{"1", "all", "1", "all", "0"}[i])
		plugintest.Deliver(t, start(t, broker, topic, more), messages(text, text)...)
	}
	got := records(t, broker, topic)
	for tries := 0; len(got) < 2*len(codecs) && tries < 100; tries++ { // nothing waits for a write with acks 0
		time.Sleep(100 * time.Millisecond)
		got = records(t, broker, topic)
	}
	if len(got) != 2*len(codecs) {
		t.Fatalf("%d records", len(got))
	}
	for i, r := range got {
		codec := codecs[r.Attrs.CompressionType()]
		if string(r.Value) != text || codec != codecs[i/2] || string(r.Headers[0].Value) != codec || (r.ProducerID >= 0) != (i/2%2 == 1) {
			t.Errorf("record %d has %d bytes, %s and the producer %d", i, len(r.Value), codec, r.ProducerID)
		}
	}
}

func TestARealBrokerRefusesRecords(t *testing.T) {
	topic := freshTopic(t, 1, map[string]*string{"max.message.bytes": new("2000")})
	out := start(t, broker, topic, `,"acks":"all"`)
	wantOutcomes(t, plugintest.Send(t.Context(), out, plugintest.Events(t, messages("a", strings.Repeat("x", 3000))...)), "halve halve")
	plugintest.Deliver(t, out, messages("a")...)
	if got := values(records(t, broker, topic)); !slices.Equal(got, []string{"a"}) {
		t.Errorf("got %.20q", got)
	}
	needsKeys := freshTopic(t, 1, map[string]*string{"cleanup.policy": new("compact")})
	wantOutcomes(t, plugintest.Send(t.Context(), start(t, broker, needsKeys, ""), plugintest.Events(t, messages("a", "b")...)), "rejected rejected")
}

func TestSASLOnARealBroker(t *testing.T) {
	topic := freshTopic(t, 1, nil)
	for _, mechanism := range []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"} {
		for password, want := range map[string]error{"sluice-secret": nil, "wrong": kerr.SaslAuthenticationFailed} {
			out := start(t, saslBroker, topic, fmt.Sprintf(`,"security_protocol":"SASL_PLAINTEXT","sasl_mechanism":%q,
				"sasl_jaas_config":"a.LoginModule required username='sluice' password='%s';"`, mechanism, password))
			if err := plugintest.Send(t.Context(), out, plugintest.Events(t, `{}`))[0]; !errors.Is(err, want) {
				t.Errorf("%s with %s: %v", mechanism, password, err)
			}
		}
	}
}
