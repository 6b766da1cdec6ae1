package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/wire/otlp"
	"github.com/sluice/sluice/internal/wire/otlp/otlptest"
	"github.com/sluice/sluice/plugin/plugintest"
)

func postLogs(d *daemon, port, request string, status int) {
	d.t.Helper()
	d.dial(port).Close()
	response, err := http.Post("http://127.0.0.1:"+port+otlp.HTTPPath, otlp.TypeJSON, strings.NewReader(request))
	if err != nil || response.StatusCode != status {
		d.t.Fatal(response, err, d.log())
	}
	response.Body.Close()
}

func wantLogs(t *testing.T, got []otlp.Record, want string) {
	t.Helper()
	if text := otlptest.JSON(got); !event.Equal(plugintest.Value(t, text), plugintest.Value(t, want)) {
		t.Errorf("got:  %s\nwant: %s", text, want)
	}
}

func TestAcknowledgedLogRecordsSurviveAKillWhole(t *testing.T) {
	r, port := otlptest.NewReceiver(t), sparePort(t)
	r.Fail(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) })
	args := []string{"run", "--queue.type=persisted", "--path.data", t.TempDir(), "-e", fmt.Sprintf(
		`input { opentelemetry { host => "127.0.0.1" port => %s } } output { opentelemetry { endpoint => %q protocol => grpc } }`, port, r.URL)}
	d := startDaemon(t, args...)
	postLogs(d, port, otlptest.Request, http.StatusOK)
	d.kill()
	d = startDaemon(t, args...)
	d.dial(port).Close()
	r.Fail(nil)
	d.until("the records arrive", func() bool { return len(r.Records()) >= otlptest.RequestRecords })
	d.terminate()
	wantLogs(t, r.Records()[:otlptest.RequestRecords], otlptest.Request)
}

func TestFluentBitsOpenTelemetryPlugins(t *testing.T) {
	r, port := otlptest.NewReceiver(t), sparePort(t)
	config := writeFile(t, "fluent-bit.yaml", fmt.Sprintf(`pipeline:
  inputs:
    - name: opentelemetry
      listen: 127.0.0.1
      port: %s
      processors:
        logs:
          - name: opentelemetry_envelope
          - {name: content_modifier, context: otel_resource_attributes, action: upsert, key: service.name, value: shop}
          - {name: content_modifier, context: otel_scope_name, action: upsert, value: cart}
          - {name: content_modifier, context: otel_log_attributes, action: delete, key: secret}
          - {name: content_modifier, context: metadata, action: insert, key: SeverityText, value: INFO}
  outputs:
    - name: opentelemetry
      match: v1_logs
      port: %s
      grpc: on
      compress: gzip
      logs_body_key: ["$inner['text']", $log]
      logs_body_key_attributes: true
      logs_span_id_message_key: span
`, port, r.URL[strings.LastIndexByte(r.URL, ':')+1:]))
	pair := func(key, text string) string { return fmt.Sprintf(`{"key":%q,"value":{"stringValue":%q}}`, key, text) }
	object := func(pairs ...string) string { return `{"kvlistValue":{"values":[` + strings.Join(pairs, ",") + `]}}` }
	span, added := pair("span", "eee19b7ec3c1b174"), pair("SeverityText", "INFO")
	d := startDaemon(t, "--workdir="+filepath.Dir(config), "--config="+config, "--api.enabled=false")
	postLogs(d, port, `{"resourceLogs":[{"scopeLogs":[{"logRecords":[
		{"timeUnixNano":"1000000001","severityText":"WARN","eventName":"e","body":{"stringValue":"plain"},"attributes":[`+pair("secret", "x")+`,`+pair("a", "b")+`]},
		{"observedTimeUnixNano":"2","body":`+object(span, `{"key":"inner","value":`+object(pair("text", "deep"), pair("k", "v"))+`}`)+`},
		{"timeUnixNano":"3","body":`+object(pair("no", "key"))+`}]}]}]}`, http.StatusCreated)
	d.until("the records arrive", func() bool { return len(r.Records()) >= 3 })
	d.terminate()
	wantLogs(t, r.Records(), `{"resourceLogs":[{"resource":{"attributes":[`+pair("service.name", "shop")+`]},"scopeLogs":[{"scope":{"name":"cart"},"logRecords":[
		{"timeUnixNano":"1000000001","severityText":"WARN","eventName":"e","body":{"stringValue":"plain"},"attributes":[`+added+`,`+pair("a", "b")+`]},
		{"timeUnixNano":"2","observedTimeUnixNano":"2","severityText":"INFO","spanId":"eee19b7ec3c1b174","body":{"stringValue":"deep"},
			"attributes":[`+added+`,`+span+`,{"key":"inner","value":`+object(pair("k", "v"))+`}]},
		{"timeUnixNano":"3","severityText":"INFO","body":`+object(pair("no", "key"))+`,"attributes":[`+added+`]}]}]}]}`)
}
