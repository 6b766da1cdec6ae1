package httppoller

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/graph"
	"github.com/sluice/sluice/internal/net/httpclient"
)

type request struct {
	httpclient.Request
	name string
	// shown is the request as events describe it, and shownURL its URL. Neither has a secret.
	shown    event.Value
	shownURL string
	// lastBytes is the size of the latest response.
	lastBytes int
}

func newRequest(name string, written event.Value) (request, error) {
	r := request{name: name, Request: httpclient.Request{Method: http.MethodGet, Header: http.Header{}}}
	spec := written.Detach().Object()
	if spec == nil {
		spec = new(event.Object)
		spec.Set(nil, "url", written)
	}
	get := func(key string) event.Value { v, _ := spec.Get(key); return v }
	known := []string{"url", "method", "headers", "body", "params", "query", "user", "password", "auth"}
	for _, f := range spec.Fields() {
		if !slices.Contains(known, f.Key) {
			return r, fmt.Errorf("%q is not supported; a request has %s", f.Key, strings.Join(known, ", "))
		}
	}
	u, err := url.Parse(get("url").Text())
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return r, errors.New("it needs a url that starts with http:// or https://")
	}
	r.shownURL, r.Method = shownURL(*u), strings.ToUpper(cmp.Or(get("method").Text(), r.Method))
	for _, f := range get("headers").Object().Fields() {
		if !httpguts.ValidHeaderFieldName(f.Key) {
			return r, fmt.Errorf("%q cannot be the name of a header", f.Key)
		}
		for _, value := range texts(f.Value) {
			r.Header.Add(f.Key, httpclient.HeaderValue(value))
		}
	}
	r.fill(u, get("body"), encodeForm(get("params")), encodeForm(get("query")))
	if err := r.authorize(spec); err != nil {
		return r, err
	}
	spec.Set(nil, "method", event.String(strings.ToLower(r.Method)))
	spec.Set(nil, "url", event.String(r.shownURL))
	for _, key := range []string{"headers", "params", "query", "body"} {
		maskSecrets(get(key).Object())
	}
	r.shown = spec.Value().Freeze()
	return r, nil
}

// mask is what url.URL.Redacted puts for a password.
const mask = "xxxxx"

// maskSecrets hides the values whose names suggest a secret.
func maskSecrets(o *event.Object) {
	for _, f := range o.Fields() {
		maskSecrets(f.Value.Object())
		if graph.SecretName(f.Key) {
			o.Set(nil, f.Key, event.String(mask))
		}
	}
}

// shownURL returns the URL without its password, and without the secrets in its query.
func shownURL(u url.URL) string {
	pairs := strings.Split(u.RawQuery, "&")
	for i, pair := range pairs {
		if name, _, valued := strings.Cut(pair, "="); valued && graph.SecretName(name) {
			pairs[i] = name + "=" + mask
		}
	}
	u.RawQuery = strings.Join(pairs, "&")
	return u.Redacted()
}

// fill sets the URL and the body. params are the body of a request that has one and was given none.
func (r *request) fill(u *url.URL, body event.Value, params, query string) {
	contentType := "text/plain; charset=UTF-8"
	r.Body = []byte(body.Text())
	if body.Kind() >= event.KindArray {
		r.Body, contentType = body.AppendJSON(nil), "application/json"
	}
	if body.IsNull() && slices.Contains([]string{http.MethodPost, http.MethodPut, http.MethodPatch}, r.Method) {
		r.Body, params, contentType = []byte(params), "", "application/x-www-form-urlencoded"
	}
	if len(r.Body) > 0 && r.Header.Get("Content-Type") == "" {
		r.Header.Set("Content-Type", contentType)
	}
	u.RawQuery = strings.Join(slices.DeleteFunc([]string{u.RawQuery, query, params}, func(s string) bool { return s == "" }), "&")
	r.URL = u.String()
}

// authorize moves the credentials from spec to the headers.
func (r *request) authorize(spec *event.Object) error {
	auth, _ := spec.Delete("auth")
	take := func(key string) event.Value {
		v, ok := spec.Delete(key)
		if !ok {
			v, _ = auth.Object().Get(key)
		}
		return v
	}
	user, password := take("user"), take("password")
	if user.IsNull() != password.IsNull() || user.IsNull() && !auth.IsNull() {
		return errors.New("user and password go together")
	}
	if !user.IsNull() {
		(&http.Request{Header: r.Header}).SetBasicAuth(user.Text(), password.Text())
	}
	return nil
}

func texts(v event.Value) (all []string) {
	if v.Kind() != event.KindArray {
		return []string{v.Text()}
	}
	for _, item := range v.Items() {
		all = append(all, item.Text())
	}
	return all
}

func encodeForm(fields event.Value) string {
	form := url.Values{}
	for _, f := range fields.Object().Fields() {
		form[f.Key] = texts(f.Value)
	}
	return form.Encode()
}
