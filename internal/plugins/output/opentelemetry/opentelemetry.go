// Package opentelemetry is the output that sends events as OTLP logs.
package opentelemetry

import (
	"cmp"
	"context"
	_ "embed"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/headroom"
	"github.com/sluice/sluice/internal/net/httpauth"
	"github.com/sluice/sluice/internal/net/httpclient"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/internal/text/deflate"
	"github.com/sluice/sluice/internal/text/unpack"
	"github.com/sluice/sluice/internal/wire/otlp"
	"github.com/sluice/sluice/plugin"
)

// Options are the output's options.
type Options struct {
	Endpoint    string                             `opt:"endpoint,required" help:"The receiver's URL, such as http://collector:4318. An https URL means TLS."`
	Protocol    string                             `opt:"protocol" default:"http/protobuf" enum:"http/protobuf,http/json,grpc" help:"How logs are sent."`
	Path        string                             `opt:"path,advanced" help:"The whole path of requests. Default: the endpoint's path and /v1/logs, or gRPC's Export method."`
	Compression string                             `opt:"compression" default:"gzip" enum:"gzip,zstd,none" help:"How requests are packed."`
	Headers     plugin.Map[string, event.Template] `opt:"headers" help:"Headers to send, such as Authorization."`

	ResourceFields     []string                           `opt:"resource_fields" default:"host,service,cloud,container,kubernetes" help:"The top-level fields that become attributes of the resource, and not of the record."`
	ResourceAttributes plugin.Map[string, event.Template] `opt:"resource_attributes" help:"Further attributes of the resource, such as service.name. Their values may be templates."`

	PartialSuccess    string `opt:"partial_success" default:"dead_letter" enum:"dead_letter,warn" help:"What happens when the receiver rejects some records without saying which: all those of the request are dead-lettered, or it is only logged."`
	RetryServerErrors bool   `opt:"retry_server_errors,advanced" help:"Also retries what the specification calls final: HTTP 500 and its like, and gRPC's INTERNAL and UNKNOWN."`
	MaxRecords        int    `opt:"max_records,advanced" min:"1" help:"The most records in one request. Default: as many as tuning finds best."`
	RecordOptions
	httpauth.Schemes
	httpclient.Options
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineOutput("opentelemetry", doc, newOutput) }

// mapper fills in the record of an event. It serves one request, and the record until its next call.
type mapper interface {
	fill(r *otlp.Record, e *event.Event) error
}

type output struct {
	*httpclient.Client
	opts      Options
	url       string
	header    http.Header
	auth      httpauth.Auth
	pool      int // the most requests at once that the options allow, or 0
	newMapper func() mapper
	buffers   sync.Pool // of *[]byte
	log       *slog.Logger
	warnings  notice.Limiter
}

func newOutput(o Options, env *plugin.Env) (plugin.Output, error) {
	out := &output{Client: o.New(env), opts: o, url: o.url(env), header: o.header(env), log: env.Log}
	out.newMapper = out.opts.mapper(env)
	all, perRoute := o.Pool(env)
	out.pool = min(cmp.Or(all, perRoute), cmp.Or(perRoute, all))
	out.auth = o.Auth(env, out.Client)
	if o.Protocol == "grpc" {
		out.RequireHTTP2()
	}
	return out, nil
}

func (o Options) url(env *plugin.Env) string {
	u, err := url.Parse(o.Endpoint)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		env.Errorf(plugin.CodeInvalidOption, env.At("endpoint"), "the endpoint is not a URL such as http://collector:4318").
			Hintf("start it with https:// for TLS, or else with http://, also for gRPC")
		return ""
	}
	grpc := o.Protocol == "grpc"
	if u.Scheme == "http" && o.SSLEnabled != nil && *o.SSLEnabled {
		env.Errorf(plugin.CodeInvalidOption, env.At("endpoint"), "ssl_enabled is true, but the endpoint is not https").Hintf("start it with https://")
	}
	if grpc && u.Scheme == "http" && !o.Proxy.IsNull() && o.Proxy.Text() != "" {
		env.Errorf(plugin.CodeInvalidOption, env.At("proxy"), "gRPC without TLS cannot go through a proxy").Hintf("use an https endpoint, or HTTP")
	}
	if grpc && u.Port() == "4318" || !grpc && u.Port() == "4317" {
		env.Warnf(plugin.CodeSuspicious, env.At("endpoint"), "the protocol is %s, but a Collector has gRPC on port 4317 and HTTP on 4318", o.Protocol).
			Hintf("check protocol and the port")
	}
	base := strings.TrimSuffix(u.Path, "/")
	switch {
	case o.Path != "":
		u.Path, u.RawQuery = "", ""
		return u.String() + "/" + strings.TrimPrefix(o.Path, "/")
	case grpc:
		u.Path = base + otlp.GRPCPath
	default:
		u.Path = strings.TrimSuffix(base, otlp.HTTPPath) + otlp.HTTPPath
	}
	return u.String()
}

func (o Options) header(env *plugin.Env) http.Header {
	header := httpclient.StaticHeaders(env, o.Headers)
	encoding := "Content-Encoding"
	switch o.Protocol {
	case "grpc":
		header.Set("Content-Type", otlp.TypeGRPC)
		header.Set("Te", "trailers")
		encoding = "Grpc-Encoding"
	case "http/json":
		header.Set("Content-Type", otlp.TypeJSON)
	default:
		header.Set("Content-Type", otlp.TypeProtobuf)
	}
	if o.Compression != "none" {
		header.Set(encoding, o.Compression)
	}
	return header
}

// Policy leaves the deadline to request_timeout.
func (out *output) Policy() plugin.Policy {
	return plugin.Policy{Timeout: -1, MaxInFlight: out.pool, MaxEvents: out.opts.MaxRecords}
}

// Probe implements plugin.Prober.
func (out *output) Probe(ctx context.Context) error { return out.Reach(ctx, out.url) }

func (out *output) Send(ctx context.Context, events []*event.Event, results *plugin.Results) error {
	body := out.encode(events, results)
	if body == nil {
		return nil
	}
	response, err := out.Do(ctx, httpclient.Request{Method: http.MethodPost, URL: out.url, Header: out.header, Body: body, Delivery: true, Sign: out.auth.Sign})
	if err != nil {
		return err
	}
	result, err := out.outcome(response)
	if err != nil {
		return err
	}
	out.settle(result, len(events), results)
	return nil
}

// maxPooled is the largest buffer that is kept for the next request.
const maxPooled = 8 << 20

// encode returns the request's body, or nil if no event could be encoded.
func (out *output) encode(events []*event.Event, results *plugin.Results) []byte {
	if len(events) == 0 {
		return nil
	}
	buffer, _ := out.buffers.Get().(*[]byte)
	if buffer == nil {
		buffer = new([]byte)
	}
	w := otlp.NewEncoder(headroom.Grow(*buffer, events[0]))
	m := out.newMapper()
	var record otlp.Record
	for i, e := range events {
		record = otlp.Record{}
		if err := m.fill(&record, e); err != nil {
			results.Set(i, plugin.Rejected(err))
			continue
		}
		w.Add(&record)
	}
	message := w.Finish()
	if len(message) == 0 {
		return nil
	}
	if cap(message) <= maxPooled {
		*buffer = message[:0]
		defer out.buffers.Put(buffer)
	}
	return out.wrap(message)
}

// wrap returns the body for a protobuf message, in memory of its own: the client may read a body
// even after the answer.
func (out *output) wrap(message []byte) []byte {
	body := message
	if out.opts.Protocol == "http/json" {
		body = otlp.AppendJSON(make([]byte, 0, 3*len(message)), otlp.RequestMessage, message)
	}
	switch out.opts.Compression {
	case "gzip":
		body = deflate.AppendGzip(make([]byte, 0, len(body)/4), body)
	case "zstd":
		body = unpack.AppendZstd(make([]byte, 0, len(body)/4), body)
	}
	packed := out.opts.Compression != "none"
	switch {
	case out.opts.Protocol == "grpc":
		return otlp.Frame(body, packed)
	case out.opts.Protocol == "http/protobuf" && !packed:
		return slices.Clone(body)
	}
	return body
}
