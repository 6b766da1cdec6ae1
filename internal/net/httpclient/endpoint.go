package httpclient

import (
	"bytes"
	"context"
	"maps"
	"net/http"
	"net/url"

	"github.com/klauspost/compress/gzip"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/plugin"
)

// EndpointOptions is embedded by an output that posts to one server's API.
type EndpointOptions struct {
	Headers     plugin.Map[string, event.Template] `opt:"headers" help:"More headers to send."`
	Compression bool                               `opt:"http_compression" help:"Packs the body with gzip."`
	Options
}

// Endpoint is a client for one URL. It makes the output that embeds it a plugin.Prober and an io.Closer.
type Endpoint struct {
	*Client
	// URL and Header may be changed until the first request.
	URL    *url.URL
	Header http.Header

	gzip bool
}

// Endpoint returns the client for the option url. Where that has no path, it gets the given one.
func (o EndpointOptions) Endpoint(env *plugin.Env, address, path string) *Endpoint {
	target, err := url.Parse(address)
	if err != nil || !usable(target) {
		env.Errorf(plugin.CodeInvalidOption, env.At("url"), "%v", errNotURL)
		target = new(url.URL)
	}
	if target.Path == "" || target.Path == "/" {
		target.Path = path
	}
	return &Endpoint{Client: o.New(env), URL: target, Header: StaticHeaders(env, o.Headers), gzip: o.Compression}
}

// Post sends a body, with more headers if extra has any.
func (e *Endpoint) Post(ctx context.Context, extra http.Header, body []byte) (*Response, error) {
	header := e.Header.Clone()
	maps.Copy(header, extra)
	if e.gzip {
		header.Set("Content-Encoding", "gzip")
		body = Gzip(new(bytes.Buffer), body, gzip.BestSpeed)
	}
	return e.Do(ctx, Request{Method: http.MethodPost, URL: e.URL.String(), Header: header, Body: body, Delivery: true})
}

// Probe implements plugin.Prober.
func (e *Endpoint) Probe(ctx context.Context) error { return e.Reach(ctx, e.URL.String()) }

// Blameless is Outcome for a response that says nothing against the events, so it never rejects them.
func (r *Response) Blameless() error {
	if r.OK() || r.Status == http.StatusRequestEntityTooLarge {
		return r.Outcome(false)
	}
	return r.Retry()
}
