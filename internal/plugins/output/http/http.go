// Package http is the output that sends events in HTTP requests.
package http

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/net/http/httpguts"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/headroom"
	"github.com/sluice/sluice/internal/net/httpauth"
	"github.com/sluice/sluice/internal/net/httpclient"
	"github.com/sluice/sluice/internal/parallel"
	"github.com/sluice/sluice/internal/private"
	"github.com/sluice/sluice/plugin"
)

// Options are the output's options.
type Options struct {
	URL            event.Template                     `opt:"url,required" help:"Where to send. A field's text is escaped for the part of the URL that it stands in."`
	Method         string                             `opt:"http_method,required" enum:"put,post,patch,delete,get,head" help:"The request's method."`
	Format         string                             `opt:"format" default:"json" enum:"json,json_batch,ndjson,encoded,form,message" help:"The body: an event as JSON; a batch as a JSON array, as lines of JSON, or as the encoder writes it; an event as a form; or the option message."`
	Message        event.Template                     `opt:"message" help:"The body, for the format message."`
	Mapping        *plugin.Map[string, event.Value]   `opt:"mapping" help:"What to send in place of the event: names and templates, nested at will."`
	KeepTypes      bool                               `opt:"keep_types" help:"In mapping, a template that is one field keeps its type, and numbers and booleans stay so. Otherwise every value is text."`
	Envelope       event.Value                        `opt:"envelope" type:"string or hash" help:"What goes round a batch, with %{events} in its place."`
	Encoder        plugin.Codec                       `opt:"encoder,advanced" help:"The codec that writes each event, for the format encoded."`
	Separator      string                             `opt:"separator,advanced" help:"What goes between two events, for the format encoded."`
	BodyField      event.Path                         `opt:"body_field,advanced" help:"The field that is the body, in place of message. An event without it is dead-lettered."`
	HeadersField   event.Path                         `opt:"headers_field,advanced" help:"A hash in the event with more headers."`
	Headers        plugin.Map[string, event.Template] `opt:"headers" help:"Headers to send. Their values may be templates."`
	ContentType    event.Template                     `opt:"content_type" help:"The content type. Default: the format's own."`
	Compression    bool                               `opt:"http_compression" help:"Packs the body."`
	Packing        string                             `opt:"compression_format,advanced" default:"gzip" enum:"gzip,zstd,snappy" help:"How http_compression packs it."`
	RetryFailed    bool                               `opt:"retry_failed" default:"true" help:"With false, an event is dead-lettered when its first attempt fails."`
	RetryableCodes []int                              `opt:"retryable_codes" min:"100" max:"599" help:"The statuses that are retried; any other failure is dead-lettered. Default: 401, 407, 408, 429, 5xx, and 403 and 404 unless the event chose the URL."`
	IgnorableCodes []int                              `opt:"ignorable_codes" min:"100" max:"599" help:"Statuses that count as delivered."`
	httpauth.Schemes
	httpclient.Options
}

// batches reports whether a request holds many events.
func (o Options) batches() bool {
	return o.Format == "json_batch" || o.Format == "ndjson" || o.Format == "encoded"
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineOutput("http", doc, newOutput) }

type output struct {
	*httpclient.Client
	opts        Options
	body        format
	frame       frame
	auth        httpauth.Auth
	url         *httpclient.URL
	headers     httpclient.Headers
	codesListed bool
	pool        int          // the most requests at once that the options allow, or 0
	eventBytes  atomic.Int32 // in the latest batch
}

func newOutput(o Options, env *plugin.Env) (plugin.Output, error) {
	out := &output{Client: o.New(env), opts: o, body: newFormat(o, env), url: httpclient.NewURL(env, "url", o.URL), codesListed: env.IsSet("retryable_codes")}
	out.frame = newFrame(o, env)
	out.auth = o.Auth(env, out.Client)
	out.opts.Method = strings.ToUpper(o.Method)
	all, perRoute := o.Pool(env)
	out.pool = all
	if perRoute > 0 && !out.url.EventChoosesHost() {
		out.pool = min(cmp.Or(all, perRoute), perRoute)
	}
	contentType := event.ParseTemplate(cmp.Or(o.ContentType.String(), out.body.contentType()))
	for _, h := range o.Headers {
		if strings.EqualFold(h.Key, "Content-Type") && h.Value.String() != contentType.String() {
			env.Warnf(plugin.CodeIgnored, env.Within("headers", h.Key), "as in Logstash, this header is replaced by %s", contentType).Hintf("set the option content_type")
		}
	}
	headers := append(slices.Clone(o.Headers), plugin.Pair[string, event.Template]{Key: "Content-Type", Value: contentType})
	if o.Compression {
		headers = append(headers, plugin.Pair[string, event.Template]{Key: "Content-Encoding", Value: event.ParseTemplate(o.Packing)})
	}
	out.headers = httpclient.NewHeaders(env, "headers", headers)
	if o.Format == "json_batch" && !o.URL.IsStatic() {
		env.Errorf(plugin.CodeInvalidOption, env.At("url"), "the format json_batch sends many events to one URL, which cannot be a template").Hintf("use the format ndjson or json")
	}
	if o.Format == "json_batch" && !out.headers.IsStatic() {
		env.Warnf(plugin.CodeSuspicious, env.At("headers"), "with the format json_batch, headers are sent as written and not filled in").Hintf("use the format ndjson or json")
	}
	if o.batches() && !o.HeadersField.IsZero() {
		env.Errorf(plugin.CodeInvalidOption, env.At("headers_field"), "headers_field needs a format with a request for each event")
	}
	return out, nil
}

// Policy leaves the deadline to request_timeout, since one attempt can be many requests.
func (out *output) Policy() plugin.Policy {
	p := plugin.Policy{Timeout: -1, PerEvent: !out.opts.batches(), MaxInFlight: out.pool}
	if !out.opts.RetryFailed {
		p.MaxAttempts = 1
	}
	return p
}

// Probe implements plugin.Prober.
func (out *output) Probe(ctx context.Context) error {
	if out.url.EventChoosesHost() {
		return errors.ErrUnsupported
	}
	origin := originPattern().FindString(out.opts.URL.Prefix())
	if origin == "" {
		return errors.ErrUnsupported
	}
	return out.Reach(ctx, origin)
}

var originPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^https?://[^/?#]+`) })

func (out *output) Send(ctx context.Context, events []*event.Event, r *plugin.Results) error {
	if out.opts.batches() {
		return out.sendBatches(ctx, events, r)
	}
	outcomes := make([]error, len(events))
	limit := min(out.opts.PoolMax, out.opts.PoolMaxPerRoute)
	parallel.Each(out.plan(events, outcomes), limit, func(l lane) { out.sendLane(ctx, l, events, outcomes) })
	for i, err := range outcomes {
		if err != nil {
			r.Set(i, err)
		}
	}
	return nil
}

// lane is the indexes of the events for one URL, which are sent one after the other. An attempt has
// several events only where order is kept.
type lane struct {
	url    string
	events []int
}

func (out *output) plan(events []*event.Event, outcomes []error) []lane {
	var lanes []lane
	byURL := map[string]int{}
	for i, e := range events {
		url, err := out.url.Text(e)
		if err != nil {
			outcomes[i] = plugin.Rejected(err)
			continue
		}
		n, seen := byURL[url]
		if !seen {
			n = len(lanes)
			byURL[url], lanes = n, append(lanes, lane{url: url})
		}
		lanes[n].events = append(lanes[n].events, i)
	}
	return lanes
}

// sendLane gives up at the first failure that is to be retried: the rest would overtake that event,
// or wait for the same timeout. Without retries, each event gets its one request.
func (out *output) sendLane(ctx context.Context, l lane, events []*event.Event, outcomes []error) {
	var failure error
	for _, i := range l.events {
		if failure != nil {
			outcomes[i] = failure
			continue
		}
		panicked, err := private.Guard(func() error { return out.sendOne(ctx, l.url, events[i]) })
		if panicked || errors.Is(err, plugin.ErrTooLarge) {
			err = plugin.Rejected(err)
		}
		outcomes[i] = err
		if _, rejected := errors.AsType[*plugin.RejectedError](err); out.opts.RetryFailed && !rejected {
			failure = err
		}
	}
}

func (out *output) sendOne(ctx context.Context, url string, e *event.Event) error {
	header, err := out.headers.For(e)
	if err != nil {
		return plugin.Rejected(err)
	}
	if err := out.addEventHeaders(header, e); err != nil {
		return plugin.Rejected(err)
	}
	body, err := out.body.append(headroom.Grow(make([]byte, 0, 1024), e), e)
	if err != nil {
		return plugin.Rejected(err)
	}
	return out.request(ctx, url, header, body)
}

func (out *output) addEventHeaders(header http.Header, e *event.Event) error {
	if out.opts.HeadersField.IsZero() {
		return nil
	}
	hash, _ := e.Get(out.opts.HeadersField)
	if hash.Kind() != event.KindObject {
		return fmt.Errorf("the headers_field %s holds no hash", out.opts.HeadersField)
	}
	for _, f := range hash.Object().Fields() {
		if !httpguts.ValidHeaderFieldName(f.Key) {
			return fmt.Errorf("%.100q cannot be the name of a header", f.Key)
		}
		header.Set(f.Key, httpclient.HeaderValue(f.Value.Text()))
	}
	return nil
}

func (out *output) request(ctx context.Context, url string, header http.Header, body []byte) error {
	if out.opts.Compression {
		body = pack(out.opts.Packing, body)
	}
	response, err := out.Do(ctx, httpclient.Request{Method: out.opts.Method, URL: url, Header: header, Body: body, Delivery: true, StatusOnly: true, Sign: out.auth.Sign})
	if err == nil {
		if response.Status == http.StatusUnauthorized {
			out.auth.Refused()
		}
		return out.outcome(response)
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok && lookup.IsNotFound && out.url.EventChoosesHost() {
		return plugin.Rejected(err) // or one event with a made-up host would hold up the rest for ever
	}
	return err
}

func (out *output) outcome(r *httpclient.Response) error {
	switch {
	case r.OK() || slices.Contains(out.opts.IgnorableCodes, r.Status):
		return nil
	case slices.Contains(out.opts.RetryableCodes, r.Status):
		return r.Retry()
	case out.codesListed && r.Status != http.StatusRequestEntityTooLarge:
		return plugin.Rejected(r.Err())
	}
	return r.Outcome(out.url.EventChooses())
}
