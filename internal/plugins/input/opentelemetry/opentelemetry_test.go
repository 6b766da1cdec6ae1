package opentelemetry

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/httpclient"
	"github.com/sluice/sluice/internal/net/tlsconfig/tlstest"
	output "github.com/sluice/sluice/internal/plugins/output/opentelemetry"
	"github.com/sluice/sluice/internal/wire/otlp"
	"github.com/sluice/sluice/internal/wire/otlp/otlptest"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

// sink hands each part to a function, which acknowledges it or fails.
type sink func(context.Context, []*event.Event) error

func (s sink) Push(events []*event.Event) error { return s(context.Background(), events) }

func (s sink) Offer(ctx context.Context, events []*event.Event) error { return s(ctx, events) }

// collect acknowledges each part once it is in the channel.
func collect() (sink, chan []*event.Event) {
	parts := make(chan []*event.Event, 100)
	return func(_ context.Context, events []*event.Event) error {
		parts <- events
		plugintest.Ack(events, nil)
		return nil
	}, parts
}

func full(ctx context.Context, events []*event.Event) error {
	<-ctx.Done()
	plugintest.Ack(events, ctx.Err())
	return ctx.Err()
}

// serve runs the input until stop is called or the test ends.
func serve(t *testing.T, options string, to sink) (address string, stop func()) {
	l := plugintest.NewLoader(t, Spec())
	l.Host.Limits.EventBytes = 10_000
	in := plugintest.Start(t, l, `{"host":"127.0.0.1","port":0`+options+`}`).Plugin.(*input)
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		_ = in.Run(ctx, to)
	}()
	t.Cleanup(func() {
		cancel()
		<-done
	})
	return in.Addr().String(), cancel
}

func sender(t *testing.T, url, protocol, options string) *plugintest.Instance {
	return plugintest.Start(t, plugintest.NewLoader(t, output.Spec()), fmt.Sprintf(`{"endpoint":%q,"protocol":%q%s}`, url, protocol, options))
}

func post(t *testing.T, url, contentType, body string, header ...string) (status int, text string) {
	t.Helper()
	r, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(body))
	r.Header.Set("Content-Type", contentType)
	for i := 0; i < len(header); i += 2 {
		r.Header.Set(header[i], header[i+1])
	}
	r.Close = true
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(answer)
}

// everyField returns the events of otlptest.Request.
func everyField(t *testing.T, options string) []*event.Event {
	to, parts := collect()
	address, _ := serve(t, options, to)
	if status, answer := post(t, "http://"+address+"/v1/logs", "application/json; charset=utf-8", otlptest.Request); status != http.StatusOK || answer != "{}" {
		t.Fatal(status, answer)
	}
	return <-parts
}

func send(t *testing.T, out *plugintest.Instance, events []*event.Event) {
	t.Helper()
	if err := errors.Join(plugintest.Send(t.Context(), out, events)...); err != nil {
		t.Fatal(err)
	}
}

func wantEveryField(t *testing.T, events []*event.Event) {
	t.Helper()
	r := otlptest.NewReceiver(t)
	send(t, sender(t, r.URL, "http/protobuf", ""), events)
	if got := otlptest.JSON(r.Records()); !event.Equal(plugintest.Value(t, got), plugintest.Value(t, otlptest.Request)) {
		t.Errorf("the request became\n%s", got)
	}
}

var protocols = []string{"http/protobuf", "http/json", "grpc"}

func TestFields(t *testing.T) {
	const origin = `"resource":{"attributes":{"service.name":"shop"},"dropped_attributes_count":1,"schema_url":"https://opentelemetry.io/schemas/1.21.0"},
		"scope":{"name":"cart","version":"1.2","attributes":{"s":true},"dropped_attributes_count":2,"schema_url":"https://opentelemetry.io/schemas/1.22.0"}`
	plugintest.WantEvents(t, everyField(t, "")[:2],
		`{"@timestamp":"2023-11-14T22:13:20.123456789Z","observed_timestamp":"2023-11-14T22:13:21.000000001Z","message":"żółć \"quoted\"\n",
		"severity_number":17,"severity_text":"Error","dropped_attributes_count":3,"trace_flags":257,"event_name":"cart.failed",
		"trace_id":"5b8efff798038103d269b633813fc60c","span_id":"eee19b7ec3c1b174","attributes":{"least":-9223372036854775808,"zero":0,"whole":2.0,
		"nan":"NaN","no":false,"blank":"","none":null,"raw":{"@bytes":"AP8+"},"list":[1,null,[]],"map":{"a.b":{}}},`+origin+`}`,
		`{"@timestamp":"2023-11-14T22:13:22.000000002Z","observed_timestamp":"2023-11-14T22:13:22.000000002Z","body":{"message":"inner"},
		"@metadata":{"untimed":true},`+origin+`}`)
}

func TestRoundTrip(t *testing.T) {
	ca := tlstest.NewCA(t)
	cert := ca.Issue("server", "127.0.0.1")
	mutual := fmt.Sprintf(`,"ssl_certificate":%q,"ssl_key":%q,"ssl_certificate_authorities":[%q]`, cert.File, cert.KeyFile, ca.File)
	for _, protocol := range protocols {
		for _, c := range [][3]string{
			{"http://", "", `,"compression":"none"`},
			{"http://", `,"user":"u","password":"p"`, `,"compression":"zstd","user":"u","password":"p"`},
			{"https://", mutual + `,"ssl_enabled":true,"ssl_client_authentication":"required","token":"t"`, mutual + `,"headers":{"Authorization":"Bearer t"}`},
		} {
			t.Run(protocol, func(t *testing.T) {
				to, parts := collect()
				address, _ := serve(t, c[1], to)
				send(t, sender(t, c[0]+address, protocol, c[2]), everyField(t, ""))
				wantEveryField(t, <-parts)
			})
		}
	}
}

func TestALargeRequestComesInPartsWhoseEventsStayApart(t *testing.T) {
	to, parts := collect()
	address, _ := serve(t, "", to)
	objects := make([]string, 2500)
	for i := range objects {
		objects[i] = `{"host":"h","message":"` + strings.Repeat("x", 100) + `"}`
	}
	plugintest.Deliver(t, sender(t, "http://"+address, "grpc", `,"compression":"none"`), objects...)
	if len(parts) != 3 {
		t.Fatalf("%d parts", len(parts))
	}
	name := event.MustPath("[resource][attributes][host.name]")
	for range 3 {
		for _, e := range <-parts {
			if text, _ := e.Text(name); text != "h" || e.Set(name, event.String("changed")) != nil {
				t.Fatalf("the resource has %q", text)
			}
		}
	}
}

func TestOutcomes(t *testing.T) {
	taking, _ := collect()
	losing := func(_ context.Context, events []*event.Event) error {
		plugintest.Ack(events, errors.New("abandoned"))
		return nil
	}
	long := `{"message":"` + strings.Repeat("x", 20_000) + `"}`
	later := func(err error) bool {
		throttled, ok := errors.AsType[*plugin.ThrottledError](err)
		return ok && throttled.Wait == time.Second
	}
	rejected := func(err error) bool { return errors.As(err, new(*plugin.RejectedError)) }
	tooLarge := func(err error) bool { return errors.Is(err, plugin.ErrTooLarge) }
	for _, protocol := range protocols {
		for _, c := range []struct {
			options string
			to      sink
			events  []string
			is      func(error) bool
			mention string
		}{
			{`,"queue_timeout":0`, full, []string{`{}`}, later, "the queue is full"},
			{"", losing, []string{`{}`}, later, "not delivered"},
			{`,"max_content_length":5000`, taking, []string{long}, tooLarge, "max_content_length"},
			{"", taking, []string{long}, rejected, "log record 1: it is larger than limits.event_bytes"},
			{"", taking, []string{`{}`, long}, rejected, "rejected 1 of the 2 records"},
			{`,"token":"t"`, taking, []string{`{}`}, func(err error) bool { return !rejected(err) }, "credentials"},
		} {
			t.Run(protocol+" "+c.mention, func(t *testing.T) {
				address, _ := serve(t, c.options, c.to)
				err := plugintest.Send(t.Context(), sender(t, "http://"+address, protocol, ""), plugintest.Events(t, c.events...))[0]
				if !c.is(err) || !strings.Contains(fmt.Sprint(err), c.mention) {
					t.Errorf("%T %v", err, err)
				}
			})
		}
	}
}

func TestAStopLetsAWaitingRequestFinish(t *testing.T) {
	for _, protocol := range protocols {
		t.Run(protocol, func(t *testing.T) {
			parts := make(chan []*event.Event)
			address, stop := serve(t, "", func(_ context.Context, events []*event.Event) error {
				parts <- events
				return nil
			})
			out, outcome := sender(t, "http://"+address, protocol, ""), make(chan error, 1)
			go func() { outcome <- plugintest.Send(t.Context(), out, plugintest.Events(t, `{}`))[0] }()
			events := <-parts
			stop()
			for out.Plugin.(plugin.Prober).Probe(t.Context()) == nil {
				time.Sleep(5 * time.Millisecond)
			}
			if len(outcome) > 0 {
				t.Fatal("the answer came before the events were safe")
			}
			plugintest.Ack(events, nil)
			if err := <-outcome; err != nil {
				t.Error(err)
			}
		})
	}
}

func TestBadRequests(t *testing.T) {
	to, parts := collect()
	address, _ := serve(t, `,"max_content_length":5000`, to)
	bomb := string(httpclient.Gzip(new(bytes.Buffer), make([]byte, 1<<20), 9))
	for _, c := range []struct {
		path, contentType, encoding, body string
		status                            int
		mention                           string
	}{
		{"/v1/metrics", otlp.TypeProtobuf, "", "x", 404, "Sluice takes only logs; send metrics elsewhere"},
		{"/v1/traces", otlp.TypeJSON, "", "{}", 404, `{"code":12,"message":"Sluice takes only logs; send traces elsewhere"}`},
		{"/", otlp.TypeJSON, "", "{}", 404, "send logs to /v1/logs"},
		{"/v1/logs", "text/plain", "", "hi", 415, "must be application/x-protobuf or application/json"},
		{"/v1/logs", otlp.TypeJSON, "br", "x", 415, "use gzip or zstd"},
		{"/v1/logs", otlp.TypeJSON, "gzip", "{}", 400, "decompressing"},
		{"/v1/logs", otlp.TypeProtobuf, "gzip", bomb, 413, "max_content_length"},
		{"/v1/logs", otlp.TypeProtobuf, "", strings.Repeat("x", 6000), 413, "max_content_length"},
		{"/v1/logs", otlp.TypeProtobuf, "", otlptest.Request, 400, "not an OTLP logs request"},
		{"/v1/logs", otlp.TypeJSON, "", `{"resourceSpans":[]}`, 400, "no resourceLogs"},
		{"/v1/logs", otlp.TypeJSON, "", "{}", 200, "{}"},
		{"/v1/logs", otlp.TypeProtobuf, "", "", 200, ""},
	} {
		status, answer := post(t, "http://"+address+c.path, c.contentType, c.body, "Content-Encoding", c.encoding)
		if status != c.status || !strings.Contains(answer, c.mention) || len(parts) > 0 {
			t.Errorf("%s %s: %d %q, with %d parts taken", c.path, c.mention, status, answer, len(parts))
		}
	}
	traces := sender(t, "http://"+address, "grpc", `,"path":"/opentelemetry.proto.collector.trace.v1.TraceService/Export"`)
	if err := plugintest.Send(t.Context(), traces, plugintest.Events(t, `{}`))[0]; !strings.Contains(fmt.Sprint(err), "UNIMPLEMENTED: Sluice takes only logs; send traces") {
		t.Error(err)
	}
}
