// Package http is the filter that adds the response of a web service to each event.
package http

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"mime"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/cache"
	"github.com/sluice/sluice/internal/lang/rubystr"
	"github.com/sluice/sluice/internal/lookup"
	"github.com/sluice/sluice/internal/net/httpclient"
	"github.com/sluice/sluice/internal/text/charset"
	"github.com/sluice/sluice/internal/textview"
	"github.com/sluice/sluice/plugin"
)

// Options are the filter's options.
type Options struct {
	URL                 event.Template                               `opt:"url,required" help:"The URL to request. The text of a field in it is escaped."`
	Verb                string                                       `opt:"verb" default:"GET" enum:"GET,HEAD,PATCH,DELETE,POST,PUT" help:"The request's method."`
	Headers             plugin.Map[string, event.Template]           `opt:"headers" help:"The request's headers. The values may be templates."`
	Query               plugin.Map[event.Template, []event.Template] `opt:"query" help:"Parameters to add to the URL. Names and values may be templates."`
	Body                event.Value                                  `opt:"body" type:"string, list or hash" help:"The request's body: a template, or a list or hash of them to send as JSON."`
	BodyFormat          string                                       `opt:"body_format" default:"text" enum:"text,json" help:"Decides the Content-Type, unless headers has one."`
	TargetBody          event.Path                                   `opt:"target_body" help:"The field that takes the response's body. With ECS it is required; otherwise the default is body."`
	TargetHeaders       event.Path                                   `opt:"target_headers" help:"The field that takes the response's headers: by default headers, or with ECS [@metadata][filter][http][response][headers]."`
	TagOnRequestFailure []string                                     `opt:"tag_on_request_failure" default:"_httprequestfailure" help:"Tags for an event whose request failed, or got a status other than 2xx."`
	TagOnJSONFailure    []string                                     `opt:"tag_on_json_failure" default:"_jsonparsefailure" help:"Tags for an event whose response claims to be JSON and is not."`
	httpclient.Options
	// These replace the client's own, whose defaults are for one request a worker.
	PoolMax         int `opt:"pool_max,advanced" default:"128" min:"1" help:"The most requests at once."`
	PoolMaxPerRoute int `opt:"pool_max_per_route" default:"64" min:"1" help:"The most requests at once to one host."`
}

//go:embed doc.md
var doc string

// Spec describes the plugin.
func Spec() plugin.Spec { return plugin.DefineFilter("http", doc, newFilter) }

type filter struct {
	Options
	*httpclient.Client
	requests
	limits    plugin.Limits
	allowance *cache.Allowance
	breakers  *cache.Cache[string, *lookup.Breaker] // by host, which events may choose
	mu        sync.Mutex                            // makes finding and adding a breaker one step
}

func newFilter(o Options, env *plugin.Env) (plugin.Filter, error) {
	if o.TargetBody.IsZero() {
		o.TargetBody = event.MustPath("body")
		if env.ECS() {
			env.Errorf(plugin.CodeMissingOption, env.At("target_body"), "with ECS, the http filter needs the option target_body").Hintf("name the field that takes the response")
		}
	}
	if o.TargetHeaders.IsZero() {
		o.TargetHeaders = event.MustPath(env.Pick("headers", "[@metadata][filter][http][response][headers]"))
	}
	env.Sets(o.TargetBody, o.TargetHeaders)
	o.Options.PoolMax, o.Options.PoolMaxPerRoute = o.PoolMax, o.PoolMaxPerRoute
	allowance := cache.NewAllowance(env)
	breakers := cache.New[string, *lookup.Breaker](256, allowance)
	return &filter{Options: o, Client: o.New(env), requests: newRequests(&o, env), limits: env.Limits, allowance: allowance, breakers: breakers}, nil
}

// Close closes the idle connections, and gives the breakers' memory back to the budget.
func (f *filter) Close() error { return errors.Join(f.Client.Close(), f.allowance.Close()) }

// reply is a response of status 2xx.
type reply struct {
	headers, body event.Value
	hasBody       bool
	malformed     error
}

func (f *filter) Process(ctx context.Context, b *plugin.Batch) error {
	each, distinct := lookup.Gather[reply](b.Peek(), f.build)
	limit := min(f.PoolMax, f.PoolMaxPerRoute)
	if b.Ordered() && f.Verb != http.MethodGet && f.Verb != http.MethodHead {
		limit = 1 // the server may act on them, so they arrive in order
	}
	lookup.Run(distinct, limit, func(r httpclient.Request) (reply, error) { return f.fetch(ctx, r) })
	lookup.Apply(b, each, f.TagOnRequestFailure, func(e *event.Event, r reply) error {
		err := e.Set(f.TargetHeaders, r.headers.Clone(b.Arena))
		if r.malformed != nil {
			b.Fail(e, r.malformed, f.TagOnJSONFailure...)
		} else if r.hasBody && err == nil {
			err = e.Set(f.TargetBody, r.body.Clone(b.Arena))
		}
		if err == nil {
			b.Matched(e)
		}
		return err
	})
	return nil
}

func (f *filter) fetch(ctx context.Context, request httpclient.Request) (r reply, err error) {
	host := httpclient.Redact(request.URL)
	breaker := f.breakerOf(host)
	var response *httpclient.Response
	if err := breaker.Do(func() (err error) {
		response, err = f.Do(ctx, request)
		return err
	}); err != nil {
		return r, err
	}
	if !response.OK() {
		return r, response.Err()
	}
	r.headers = headersValue(response.Header)
	r.hasBody = f.Verb != http.MethodHead && response.Status != http.StatusNoContent
	if r.hasBody {
		r.body, r.malformed = f.bodyValue(response)
	}
	return r, nil
}

func headersValue(header http.Header) event.Value {
	o := new(event.Object)
	for _, name := range slices.Sorted(maps.Keys(header)) {
		v := event.String(header[name][0])
		if len(header[name]) > 1 {
			v = event.Strings(header[name]...)
		}
		o.Set(nil, strings.ToLower(name), v)
	}
	return o.Value()
}

func (f *filter) bodyValue(response *httpclient.Response) (event.Value, error) {
	media, parameters, _ := mime.ParseMediaType(response.Header.Get("Content-Type")) // anything else is text
	text := textview.Of(response.Body)
	if c, known := charset.Find(parameters["charset"]); known && !c.IsUTF8() {
		text, _ = c.Decode(nil, text) // what cannot be read is marked in the text
	}
	text = rubystr.Strip(text)
	if media != "application/json" {
		return event.String(text), nil
	}
	if text == "" {
		return event.Null(), nil
	}
	v, err := f.limits.JSON(true).Parse(nil, strings.TrimPrefix(text, "\ufeff"))
	if err != nil {
		return v, fmt.Errorf("the response is not JSON: %w", err)
	}
	return v, nil
}

// breakerOf returns the one breaker that all requests to a host share.
func (f *filter) breakerOf(host string) *lookup.Breaker {
	f.mu.Lock()
	defer f.mu.Unlock()
	breaker, known := f.breakers.Get(host)
	if !known {
		breaker = new(lookup.Breaker)
		f.breakers.Put(host, breaker, len(host)+breakerBytes)
	}
	return breaker
}

// breakerBytes is about what a breaker takes, with the error that it remembers.
const breakerBytes = 256
