//go:build services

package opentelemetry

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/tlsconfig/tlstest"
	"github.com/sluice/sluice/internal/wire/otlp/otlptest"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

// relay starts the real Collector, which takes a protocol and passes logs and traces on in the same
// one, and answers once its own request is answered. It returns the Collector's address.
func relay(t *testing.T, protocol, to, receiverOptions, exporterOptions string) string {
	address := otlptest.FreeAddress(t)
	receiver, exporter := "grpc", "otlp_grpc"
	if protocol != "grpc" {
		receiver, exporter = "http", "otlp_http"
		exporterOptions += ", encoding: " + strings.TrimSuffix(strings.TrimPrefix(protocol, "http/"), "buf")
	}
	otlptest.StartCollector(t, fmt.Sprintf(`
receivers: {otlp: {protocols: {%[1]s: {endpoint: %[2]q %[3]s}}}}
exporters: {%[4]s: {endpoint: %[5]q, sending_queue: {enabled: false}, timeout: 60s %[6]s}}
service:
  pipelines:
    logs: {receivers: [otlp], exporters: [%[4]s]}
    traces: {receivers: [otlp], exporters: [%[4]s]}
`, receiver, address, receiverOptions, exporter, to, exporterOptions), address)
	return address
}

const plain = ", tls: {insecure: true}"

func TestEveryFieldSurvivesTheCollector(t *testing.T) {
	ca := tlstest.NewCA(t)
	cert := ca.Issue("server", "127.0.0.1")
	ours := fmt.Sprintf(`,"ssl_certificate":%q,"ssl_key":%q,"ssl_certificate_authorities":[%q]`, cert.File, cert.KeyFile, ca.File)
	theirs := fmt.Sprintf(", tls: {cert_file: %q, key_file: %q, ca_file: %q}", cert.File, cert.KeyFile, ca.File)
	for _, protocol := range protocols {
		for _, c := range []struct{ name, scheme, output, receiver, exporter, input string }{
			{"plain", "http://", `,"compression":"none"`, "", plain + ", compression: none", ""},
			{"zstd", "http://", `,"compression":"zstd"`, "", plain + ", compression: zstd", ""},
			{"gzip and TLS", "https://", ours, theirs, theirs, ours + `,"ssl_enabled":true,"ssl_client_authentication":"required"`},
		} {
			t.Run(protocol+" "+c.name, func(t *testing.T) {
				to, parts := collect()
				address, _ := serve(t, c.input, to)
				collector := relay(t, protocol, c.scheme+address, c.receiver, c.exporter)
				send(t, sender(t, c.scheme+collector, protocol, c.output), everyField(t, ""))
				wantEveryField(t, <-parts)
			})
		}
	}
}

func TestTheCollectorSendsAgainAfterPushBack(t *testing.T) {
	for _, protocol := range protocols {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			to, parts := collect()
			var offers atomic.Int32
			address, _ := serve(t, `,"queue_timeout":0`, func(ctx context.Context, events []*event.Event) error {
				if offers.Add(1) == 1 {
					return full(ctx, events)
				}
				return to(ctx, events)
			})
			collector := relay(t, protocol, "http://"+address, "", plain+", retry_on_failure: {initial_interval: 10ms}")
			send(t, sender(t, "http://"+collector, protocol, `,"socket_timeout":60`), everyField(t, ""))
			wantEveryField(t, <-parts)
		})
	}
}

func TestTheCollectorsRefusals(t *testing.T) {
	address, _ := serve(t, `,"queue_timeout":0`, full)
	const once = plain + ", retry_on_failure: {enabled: false}"
	grpc := relay(t, "grpc", "http://"+address, ", max_recv_msg_size_mib: 1", once)
	http := relay(t, "http/protobuf", "http://"+address, "", once)
	for protocol, collector := range map[string]string{"grpc": grpc, "http/protobuf": http} {
		out := sender(t, "http://"+collector, protocol, "")
		err := plugintest.Send(t.Context(), out, plugintest.Events(t, `{}`))[0]
		if !errors.As(err, new(*plugin.ThrottledError)) || !strings.Contains(err.Error(), "the queue is full") {
			t.Errorf("%s: push-back became %T %v", protocol, err, err)
		}
		err = plugintest.Send(t.Context(), out, plugintest.Events(t, `{"message":"`+strings.Repeat("x", 2<<20)+`"}`))[0]
		if protocol == "grpc" && !errors.Is(err, plugin.ErrTooLarge) || protocol != "grpc" && !errors.As(err, new(*plugin.RejectedError)) {
			t.Errorf("%s: a large record gave %T %v", protocol, err, err)
		}
	}
	const span = `{"resourceSpans":[{"scopeSpans":[{"spans":[{"name":"x"}]}]}]}`
	if _, answer := post(t, "http://"+http+"/v1/traces", "application/json", span); !strings.Contains(answer, "Sluice takes only logs") {
		t.Errorf("traces gave %s", answer)
	}
}
