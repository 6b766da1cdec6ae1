package http

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/jsontemplate"
	"github.com/sluice/sluice/internal/lookup"
	"github.com/sluice/sluice/internal/net/httpclient"
	"github.com/sluice/sluice/plugin"
)

// requests are the compiled templates of a request.
type requests struct {
	url     *httpclient.URL
	headers httpclient.Headers
	// body is the option's text, or if it is a list or hash, the template of its JSON.
	body       event.Template
	structured bool
}

func newRequests(o *Options, env *plugin.Env) requests {
	r := requests{url: httpclient.NewURL(env, "url", o.URL), headers: httpclient.NewHeaders(env, "headers", o.Headers)}
	text := o.Body.Text()
	r.structured = o.Body.Kind() == event.KindObject || o.Body.Kind() == event.KindArray
	if r.structured {
		text = string(o.Body.AppendJSON(nil))
	}
	r.body = event.ParseTemplate(text)
	return r
}

// build returns e's request, and for a GET the key that it shares with its equals.
func (f *filter) build(e *event.Event) (key string, r httpclient.Request, err error) {
	r.Method = f.Verb
	if r.URL, err = f.address(e); err != nil {
		return "", r, err
	}
	if r.Header, err = f.headers.For(e); err != nil {
		return "", r, err
	}
	if r.Header["Content-Type"] == nil {
		r.Header.Set("Content-Type", "text/plain")
		if f.BodyFormat == "json" {
			r.Header.Set("Content-Type", "application/json")
		}
	}
	if r.Body, err = f.fillBody(e, r.Header.Get("Content-Type")); err != nil {
		return "", r, fmt.Errorf("body: %w", err)
	}
	if f.Verb != http.MethodGet {
		return "", r, nil
	}
	key = r.URL
	if !f.headers.IsStatic() || !f.body.IsStatic() {
		key = fmt.Sprintf("%q %q %q", r.URL, r.Header, r.Body)
	}
	return key, r, nil
}

func (f *filter) address(e *event.Event) (string, error) {
	address, err := f.url.Text(e)
	if err != nil || len(f.Query) == 0 {
		return address, err
	}
	address, _, _ = strings.Cut(address, "#")
	separator := "?"
	if strings.Contains(address, "?") {
		separator = "&"
	}
	for _, parameter := range f.Query {
		name, nameErr := parameter.Key.Text(e)
		for _, t := range parameter.Value {
			value, valueErr := t.Text(e)
			address += separator + url.QueryEscape(name) + "=" + url.QueryEscape(value)
			separator, err = "&", errors.Join(err, nameErr, valueErr)
		}
	}
	return address, err
}

// fillBody escapes each field's text as the body's type requires.
func (f *filter) fillBody(e *event.Event, contentType string) ([]byte, error) {
	media, _, _ := strings.Cut(strings.ToLower(contentType), ";")
	media = strings.TrimSpace(media)
	switch {
	case f.body.IsStatic() || lookup.IsOneField(f.body):
		return f.body.Append(nil, e)
	case f.structured || media == "application/json" || strings.HasSuffix(media, "+json"):
		return jsontemplate.Append(nil, f.body, e)
	case media == "application/x-www-form-urlencoded":
		return f.body.AppendEscaped(nil, e, func(dst []byte, text string) []byte { return append(dst, url.QueryEscape(text)...) })
	}
	return f.body.Append(nil, e)
}
