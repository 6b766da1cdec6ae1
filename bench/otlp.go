//go:build unix

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/httpclient"
	"github.com/sluice/sluice/internal/wire/otlp"
	"github.com/sluice/sluice/internal/wire/otlp/otlptest"
)

const (
	// An SDK's batch has 512 records. The senders go round otlpRequests different requests.
	otlpBatch, otlpRequests, otlpSenders = 512, 64, 8

	otlpConfig = `input { opentelemetry { host => "127.0.0.1" port => %d } }
output { opentelemetry { endpoint => %q protocol => %q compression => %q } }`
	// Without its queue the Collector answers once the records are delivered, as Sluice does.
	collectorConfig = `receivers: {otlp: {protocols: {%[1]s: {endpoint: "127.0.0.1:%[2]d"}}}}
exporters: {otlp_%[1]s: {endpoint: %[3]q, compression: %[4]s, tls: {insecure: true}, sending_queue: {enabled: false}, timeout: 60s%[5]s}}
service: {pipelines: {logs: {receivers: [otlp], exporters: [otlp_%[1]s]}}}`
)

// otlpCase is how records travel, both in and out.
type otlpCase struct{ protocol, compression string }

// otlp times OTLP in to OTLP out, beside the Collector. Both programs compress with gzip by default.
func (b *bench) otlp() error {
	messages, err := b.otlpMessages()
	if err != nil {
		return err
	}
	for _, c := range []otlpCase{{"grpc", "gzip"}, {"http/protobuf", "gzip"}, {"http/json", "gzip"}, {"grpc", "none"}, {"http/protobuf", "none"}} {
		var bodies [][]byte
		for _, message := range messages {
			bodies = append(bodies, c.body(message))
		}
		contenders := []contender{{"Sluice", func() (sample, error) { return b.relay(c, bodies, b.otlpSluice) }}}
		if b.otelcol != "" {
			contenders = append(contenders, contender{"Collector", func() (sample, error) { return b.relay(c, bodies, b.otlpCollector) }})
		}
		if _, err := b.table(fmt.Sprintf("OTLP, %s, compression %s", c.protocol, c.compression), contenders...); err != nil {
			return err
		}
	}
	return nil
}

// otlpMessages makes requests whose records have a line of the log, a severity, a trace and four
// attributes, and whose resource is a pod.
func (b *bench) otlpMessages() (messages [][]byte, err error) {
	var lines []string
	err = eachLine(b.input, func(line []byte) bool {
		lines = append(lines, string(line))
		return len(lines) < otlpBatch*otlpRequests
	})
	if err != nil {
		return nil, err
	}
	object := func(format string, args ...any) *event.Object {
		v, _ := new(event.JSONDecoder).Parse(nil, fmt.Sprintf(format, args...)) // the formats below are valid
		return v.Object()
	}
	for request := range otlpRequests {
		resource := object(`{"attributes":{"service.name":"shop","service.version":"1.4.2","host.name":"node-%d","k8s.namespace.name":"prod",
			"k8s.pod.name":"shop-7d9c5b-%d","k8s.container.name":"web"}}`, request%8, request)
		scope := object(`{"name":"access","version":"2.0"}`)
		w := otlp.NewEncoder(nil)
		for n := request * otlpBatch; n < (request+1)*otlpBatch; n++ {
			at, id := uint64(1_700_000_000_000_000_000+n*50_123), uint64(n+1)*0x9E3779B97F4A7C15
			w.Add(&otlp.Record{
				Time: at, Observed: at + 1000, SeverityNumber: 9, SeverityText: "INFO", Body: event.String(lines[n%len(lines)]),
				TraceID: fmt.Sprintf("%016x%016x", id, id*id), SpanID: fmt.Sprintf("%016x", id*31), Flags: 1, Resource: resource, Scope: scope,
				Attributes: object(`{"http.request.method":"GET","http.response.status_code":200,"duration":%d.5,"thread.name":"worker-%d"}`, n%900, n%16),
			})
		}
		messages = append(messages, w.Finish())
	}
	return messages, nil
}

func (c otlpCase) body(message []byte) []byte {
	if c.protocol == "http/json" {
		message = otlp.AppendJSON(nil, otlp.RequestMessage, message)
	}
	if c.compression == "gzip" {
		message = httpclient.Gzip(new(bytes.Buffer), message, 6)
	}
	if c.protocol == "grpc" {
		message = otlp.Frame(message, c.compression == "gzip")
	}
	return message
}

func (b *bench) otlpSluice(c otlpCase, port int, to string) (*exec.Cmd, error) {
	config := b.path("otlp.conf")
	return b.command(config), os.WriteFile(config, fmt.Appendf(nil, otlpConfig, port, to, c.protocol, c.compression), 0o644)
}

func (b *bench) otlpCollector(c otlpCase, port int, to string) (*exec.Cmd, error) {
	transport, _, _ := strings.Cut(c.protocol, "/")
	encoding := ""
	if c.protocol == "http/json" {
		encoding = ", encoding: json"
	}
	config := b.path("otelcol.yaml")
	return exec.Command(b.otelcol, "--config", config), os.WriteFile(config, fmt.Appendf(nil, collectorConfig, transport, port, to, c.compression, encoding), 0o644)
}

// relay sends b.lines records through a program, and checks that as many come out.
func (b *bench) relay(c otlpCase, bodies [][]byte, program func(otlpCase, int, string) (*exec.Cmd, error)) (sample, error) {
	var arrived atomic.Int64
	receiver := otlptest.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		records, _ := otlptest.Read(r) // a failure shows in the count
		arrived.Add(int64(len(records)))
		otlptest.Succeed(w, r)
	}))
	defer receiver.Close()
	address, err := freeAddress()
	if err = errors.Join(err, b.clean()); err != nil {
		return sample{}, err
	}
	cmd, err := program(c, address.Port, receiver.URL)
	if err != nil {
		return sample{}, err
	}
	requests := (b.lines + otlpBatch - 1) / otlpBatch
	s, err := b.execute(cmd, requests*otlpBatch, func() (time.Time, error) { return c.sendAll(address, bodies, requests) })
	if got := int(arrived.Load()); err == nil && got != s.events {
		err = fmt.Errorf("%d records arrived, not %d", got, s.events)
	}
	return s, err
}

// sendAll returns when the last request was answered.
func (c otlpCase) sendAll(address *net.TCPAddr, bodies [][]byte, requests int) (time.Time, error) {
	client := httpclient.New(httpclient.Settings{RequestTimeout: time.Minute})
	defer client.Close()
	path, contentType, encoding := otlp.HTTPPath, otlp.TypeProtobuf, "Content-Encoding"
	switch c.protocol {
	case "grpc":
		client.RequireHTTP2()
		path, contentType, encoding = otlp.GRPCPath, otlp.TypeGRPC, "Grpc-Encoding"
	case "http/json":
		contentType = otlp.TypeJSON
	}
	url, header := "http://"+address.String()+path, http.Header{"Content-Type": {contentType}}
	if c.compression == "gzip" {
		header.Set(encoding, "gzip")
	}
	ctx := context.Background()
	for since := time.Now(); client.Reach(ctx, url) != nil && time.Since(since) < 10*time.Second; {
		time.Sleep(5 * time.Millisecond)
	}
	failures := make([]error, otlpSenders)
	var senders sync.WaitGroup
	for sender := range otlpSenders {
		senders.Go(func() {
			for n := sender; n < requests && failures[sender] == nil; n += otlpSenders {
				_, failures[sender] = client.Do(ctx, httpclient.Request{Method: http.MethodPost, URL: url, Header: header, Body: bodies[n%len(bodies)]})
			}
		})
	}
	senders.Wait()
	return time.Now(), errors.Join(failures...)
}
