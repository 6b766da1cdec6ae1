package opentelemetry

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/wire/otlp"
	"github.com/sluice/sluice/internal/wire/otlp/otlptest"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

func start(t *testing.T, options string) (*plugintest.Instance, *otlptest.Receiver) {
	r := otlptest.NewReceiver(t)
	return plugintest.Start(t, plugintest.NewLoader(t, Spec()), fmt.Sprintf(`{"endpoint":%q%s}`, r.URL, options)), r
}

func answer(status int, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(header); i += 2 {
			w.Header().Set(header[i], header[i+1])
		}
		w.WriteHeader(status)
	}
}

func TestContract(t *testing.T) {
	for protocol, compression := range map[string]string{"http/protobuf": "none", "http/json": "zstd", "grpc": "gzip"} {
		t.Run(protocol, func(t *testing.T) {
			plugintest.Output(t, func(t *testing.T) plugintest.Destination {
				out, r := start(t, fmt.Sprintf(`,"protocol":%q,"compression":%q`, protocol, compression))
				return plugintest.Destination{
					Output: out,
					Received: func() (messages []string) {
						for _, record := range r.Records() {
							messages = append(messages, record.Body.Text())
						}
						return messages
					},
					Break: func() func() {
						r.Fail(answer(503))
						return func() { r.Fail(nil) }
					},
				}
			})
		})
	}
}

// shown returns a record's fields that are set, as an object.
func shown(r otlp.Record) event.Value {
	o := new(event.Object)
	for key, v := range map[string]any{
		"time": r.Time, "observed": r.Observed, "number": r.SeverityNumber, "text": r.SeverityText, "flags": r.Flags, "trace": r.TraceID, "span": r.SpanID,
	} {
		if text := fmt.Sprint(v); text != "" && text != "0" {
			o.Set(nil, key, event.String(text))
		}
	}
	for key, v := range map[string]*event.Object{"attributes": r.Attributes, "resource": r.Resource, "scope": r.Scope} {
		if v != nil {
			o.Set(nil, key, v.Value())
		}
	}
	o.Set(nil, "body", r.Body)
	return o.Value()
}

func wantRecords(t *testing.T, r *otlptest.Receiver, want ...string) {
	t.Helper()
	got := r.Records()
	if len(got) != len(want) {
		t.Fatalf("%d records, not %d", len(got), len(want))
	}
	for i := range got {
		if !event.Equal(shown(got[i]), plugintest.Value(t, want[i])) {
			t.Errorf("record %d\n got: %s\nwant: %s", i, shown(got[i]).AppendJSON(nil), want[i])
		}
	}
}

func TestOrdinaryEvents(t *testing.T) {
	out, r := start(t, `,"resource_attributes":{"service.name":"%{[kubernetes][container][name]}"}`)
	const at = `"@timestamp":"2021-03-04T05:06:07.123456789Z"`
	plugintest.Deliver(t, out,
		`{`+at+`,"message":"hi","event":{"original":"hi"},"log":{"level":"Warning","file":{"path":"/a"}},"tags":["x"],"took":1.5,
			"trace":{"id":"5B8EFFF798038103D269B633813FC60C"},"host":{"name":"h"},
			"kubernetes":{"namespace":"n","pod":{"name":"p"},"container":{"name":"c"},"labels":{"app.kubernetes.io/name":"web"}}}`,
		`{`+at+`,"host":"other","body":{"a":1},"event":{"original":"raw"}}`,
		`{`+at+`,"body":"b","message":"m","resource":{"id":7},"scope":"read","trace_id":"xyz","severity_number":"high","attributes":{"a.b":1},"a":{"b":2}}`,
		`{"@timestamp":"1960-01-01T00:00:00Z","big":123456789012345678901234567890}`,
	)
	const when = `"time":"1614834367123456789"`
	wantRecords(t, r,
		`{`+when+`,"body":"hi","text":"Warning","number":"13","trace":"5b8efff798038103d269b633813fc60c",
			"attributes":{"log.level":"Warning","log.file.path":"/a","tags":["x"],"took":1.5,"trace.id":"5B8EFFF798038103D269B633813FC60C"},
			"resource":{"attributes":{"host.name":"h","k8s.namespace.name":"n","k8s.pod.name":"p","k8s.container.name":"c",
				"k8s.pod.label.app.kubernetes.io/name":"web","service.name":"c"}}}`,
		`{`+when+`,"body":{"a":1},"attributes":{"event.original":"raw"},"resource":{"attributes":{"host.name":"other"}}}`,
		`{`+when+`,"body":"m","attributes":{"body":"b","resource.id":7,"scope":"read","trace_id":"xyz","severity_number":"high","a.b":2}}`,
		`{"body":null,"attributes":{"@timestamp":"1960-01-01T00:00:00.000Z","big":"123456789012345678901234567890"}}`,
	)
}

func describe(err error) string {
	if throttled, ok := errors.AsType[*plugin.ThrottledError](err); ok {
		return "wait " + throttled.Wait.String()
	}
	_, rejected := errors.AsType[*plugin.RejectedError](err)
	switch {
	case err == nil:
		return "delivered"
	case errors.Is(err, plugin.ErrTooLarge):
		return "halved"
	case rejected:
		return "rejected"
	}
	return "retried"
}

func TestOutcomes(t *testing.T) {
	const grpc, json = `,"protocol":"grpc"`, `,"protocol":"http/json"`
	body := func(status int, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			w.WriteHeader(status)
			_, _ = io.WriteString(w, body)
			if r.ProtoMajor == 2 {
				otlp.Status{}.SetIn(w.Header(), http.TrailerPrefix)
			}
		}
	}
	status := func(s otlp.Status) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { s.SetIn(w.Header(), "") }
	}
	partial := otlp.Result{Rejected: 1, Message: "too old"}.Append(nil)
	for i, c := range []struct {
		options       string
		fault         http.HandlerFunc
		want, mention string
	}{
		{"", body(400, string(otlp.Status{Code: 3, Message: "bad record"}.Append(nil))), "rejected", "Bad Request: bad record"},
		{json, body(400, `{"code":3,"message":"bad record"}`), "rejected", "Bad Request: bad record"},
		{"", answer(401), "retried", ""},
		{"", answer(301, "Location", "/moved"), "retried", ""},
		{"", answer(405), "retried", ""},
		{json, answer(415), "retried", ""},
		{"", body(400, "<title>400 The plain HTTP request was sent to HTTPS port</title>"), "retried", "HTTPS port"},
		{"", body(400, "Client sent an HTTP request to an HTTPS server.\n"), "retried", "HTTPS server"},
		{"", body(400, "entry too old"), "rejected", "too old"},
		{"", answer(413), "halved", ""},
		{"", answer(429, "Retry-After", "7"), "wait 7s", ""},
		{"", answer(500), "rejected", ""},
		{`,"retry_server_errors":true`, answer(500), "retried", ""},
		{"", answer(502), "retried", ""},
		{"", answer(503, "Retry-After", "2"), "wait 2s", ""},
		{"", body(200, "OK"), "delivered", ""},
		{"", body(200, string(partial)), "rejected", "1 of the 2 records"},
		{"", body(200, string(otlp.Result{Message: "deprecated"}.Append(nil))), "delivered", ""},
		{`,"partial_success":"warn"`, body(200, string(partial)), "delivered", ""},
		{json, body(200, `{"partialSuccess":{"rejectedLogRecords":"1","errorMessage":"too old"}}`), "rejected", "too old"},
		{json, body(200, `{"partialSuccess":{}}`), "delivered", ""},
		{grpc, body(200, string(otlp.Frame(partial, false))), "rejected", "too old"},
		{grpc, answer(200), "retried", "without a gRPC status"},
		{grpc, answer(503), "retried", ""},
		{grpc, status(otlp.Status{Code: otlp.Unavailable, Message: "100% busy"}), "retried", "UNAVAILABLE: 100% busy"},
		{grpc, status(otlp.Status{Code: otlp.Unavailable, Retry: true, Delay: 1500 * time.Millisecond}), "wait 1.5s", ""},
		{grpc, status(otlp.Status{Code: otlp.ResourceExhausted, Retry: true}), "wait 0s", ""},
		{grpc, status(otlp.Status{Code: otlp.ResourceExhausted}), "halved", ""},
		{grpc, status(otlp.Status{Code: otlp.InvalidArgument}), "rejected", ""},
		{grpc, status(otlp.Status{Code: otlp.Internal}), "rejected", ""},
		{grpc + `,"headers":{"Authorization":"Bearer s3cret"}`, status(otlp.Status{Code: otlp.Unauthenticated, Message: "bad s3cret"}), "retried", "bad <hidden>"},
	} {
		out, r := start(t, c.options)
		r.Fail(c.fault)
		for _, err := range plugintest.Send(t.Context(), out, plugintest.Events(t, `{}`, `{}`)) {
			if describe(err) != c.want || !strings.Contains(fmt.Sprint(err), c.mention) {
				t.Errorf("case %d: %s (%v), not %s (%s)", i, describe(err), err, c.want, c.mention)
			}
		}
	}
}

func TestARefusedTokenIsReplaced(t *testing.T) {
	var issued atomic.Int32
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token":"t%d","expires_in":3600}`, issued.Add(1))
	}))
	defer issuer.Close()
	out, r := start(t, `,"protocol":"grpc","oauth2_client_id":"i","oauth2_token_url":"`+issuer.URL+`"`)
	r.Fail(func(w http.ResponseWriter, request *http.Request) {
		if request.Header.Get("Authorization") == "Bearer t2" {
			otlptest.Succeed(w, request)
		} else {
			otlp.Status{Code: otlp.Unauthenticated}.SetIn(w.Header(), "")
		}
	})
	if err := plugintest.Send(t.Context(), out, plugintest.Events(t, `{}`))[0]; describe(err) != "retried" {
		t.Fatal(err)
	}
	plugintest.Deliver(t, out, `{}`)
}

func TestEndpoints(t *testing.T) {
	for options, want := range map[string]string{
		`"endpoint":"http://h:4318"`:                    "http://h:4318/v1/logs",
		`"endpoint":"https://h/otlp/"`:                  "https://h/otlp/v1/logs",
		`"endpoint":"https://h/otlp/v1/logs?k=v"`:       "https://h/otlp/v1/logs?k=v",
		`"endpoint":"https://h/x","path":"/logs?a=b"`:   "https://h/logs?a=b",
		`"endpoint":"http://h:4317/","protocol":"grpc"`: "http://h:4317" + otlp.GRPCPath,
	} {
		if got := plugintest.Start(t, plugintest.NewLoader(t, Spec()), "{"+options+"}").Plugin.(*output).url; got != want {
			t.Errorf("%s: %s, not %s", options, got, want)
		}
	}
	for options, mention := range map[string]string{
		`"endpoint":"h:4317"`:                                      "not a URL",
		`"endpoint":"http://h","ssl_enabled":true`:                 "not https",
		`"endpoint":"http://h","headers":{"a":"%{b}"}`:             "cannot be templates",
		`"endpoint":"http://h","protocol":"grpc","proxy":"p:3128"`: "through a proxy",
	} {
		plugintest.WantProblem(t, plugintest.Problems(t, plugintest.NewLoader(t, Spec()), "{"+options+"}"), plugin.CodeInvalidOption, mention)
	}
}
