package httpclient_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/net/httpclient"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

// holder is a plugin that only carries the client out of the loader.
type holder struct {
	plugin.Output
	client *httpclient.Client
}

var spec = plugin.DefineOutput("client", "", func(o httpclient.Options, env *plugin.Env) (plugin.Output, error) {
	return holder{client: o.New(env)}, nil
})

func client(t *testing.T, options string) *httpclient.Client {
	l := plugintest.NewLoader(t, spec)
	l.Host.Limits.DecompressedBytes = 1 << 10
	c := plugintest.Start(t, l, options).Plugin.(holder).client
	t.Cleanup(func() { c.Close() })
	return c
}

func serve(t *testing.T, handle http.HandlerFunc) string {
	s := httptest.NewServer(handle)
	t.Cleanup(s.Close)
	return s.URL
}

func fill(template, text string) (string, error) {
	e := event.New(nil, event.Unix(0, 0))
	e.Root().Set(nil, "f", event.String(text))
	e.Root().Set(nil, "base", event.String("http://b.test/v1"))
	return httpclient.NewURL(&plugin.Env{Problems: new(plugin.Problems), Site: new(load.Site)}, "url", event.ParseTemplate(template)).Text(e)
}

func TestFieldsStayTextInAURL(t *testing.T) {
	for _, c := range []struct{ template, text, want string }{
		{"http://a.test/%{f}/x", "a/b?c#d e", "http://a.test/a%2Fb%3Fc%23d%20e/x"},
		{"http://a.test/?q=%{f}&d=%{+yyyy/MM dd}", "1&admin=+", "http://a.test/?q=1%26admin%3D%2B&d=1970/01%2001"},
		{"http://a.test/%{f}/x", "..", ""},
		{"http://a.test/%{f}", "../x", ""},
		{"http://a.test/%{missing}", "", ""},
		{"%{f}", "https://c.test/a/b?c=d", "https://c.test/a/b?c=d"},
		{"%{base}/%{f}", "a/b", "http://b.test/v1/a%2Fb"},
		{"%{base}%{f}", "/a/b?c", "http://b.test/v1/a/b%3Fc"},
		{"http://%{f}/x", "c.test:8080", "http://c.test:8080/x"},
		{"http://%{f}.a.test/", "c.test/", "http://c.test%2F.a.test/"},
		{"http://a.test:%{f}/", "81", "http://a.test:81/"},
		{"http://a.test%{f}", "/a/b c", "http://a.test/a/b%20c"},
		{"http://a.test%{f}", "@c.test", "http://a.test%40c%2Etest"},
		{"http://a.test%{f}", ".c.test", "http://a.test%2Ec%2Etest"},
		{"http://u:%{f}@a.test/", "p@c.test/", "http://u:p%40c.test%2F@a.test/"},
	} {
		if got, err := fill(c.template, c.text); got != c.want || (err != nil) != (c.want == "") {
			t.Errorf("%s with %q: got %q, %v; want %q", c.template, c.text, got, err, c.want)
		}
	}
}

func FuzzURL(f *testing.F) {
	f.Add("a/../b?c#d\r\n")
	f.Add("%{{a}}%{")
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = fill(text, text)
		filled, err := fill("http://a.test/p/%{f}?q=%{f}", text)
		if err != nil {
			return
		}
		u, err := url.Parse(filled)
		if err != nil || u.Host != "a.test" || u.Path != "/p/"+text || strings.Count(u.EscapedPath(), "/") != 2 || len(u.Query()) != 1 || u.Query().Get("q") != text {
			t.Errorf("%q gave %q, %v", text, filled, err)
		}
	})
}

func kind(err error) string {
	_, rejected := errors.AsType[*plugin.RejectedError](err)
	switch throttled, ok := errors.AsType[*plugin.ThrottledError](err); {
	case err == nil:
		return "delivered"
	case rejected:
		return "rejected"
	case ok:
		return "wait " + throttled.Wait.String()
	case errors.Is(err, plugin.ErrTooLarge):
		return "halve"
	}
	return "retry"
}

func TestOutcomes(t *testing.T) {
	at, c := serve(t, func(w http.ResponseWriter, r *http.Request) {
		status, _ := strconv.Atoi(r.URL.Path[1:])
		w.Header().Set("Retry-After", r.URL.RawQuery)
		w.Header().Set("Location", "/200")
		w.WriteHeader(status)
	}), client(t, `{}`)
	for path, want := range map[string]string{
		"204": "delivered delivered", "400": "rejected rejected", "401": "retry retry", "403": "retry rejected", "404": "retry rejected",
		"413": "halve halve", "429": "wait 0s wait 0s", "503?7": "wait 7s wait 7s", "503?-1": "retry retry", "500": "retry retry",
		"301": "rejected rejected", "307": "delivered delivered",
	} {
		r, err := c.Do(t.Context(), httpclient.Request{Method: http.MethodPost, URL: at + "/" + path, Body: []byte("x"), Delivery: true})
		if err != nil {
			t.Fatal(err)
		}
		if got := kind(r.Outcome(false)) + " " + kind(r.Outcome(true)); got != want {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
	if wait := httpclient.RetryAfter(http.Header{"Retry-After": {time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)}}); wait < 50*time.Minute {
		t.Errorf("a date an hour away gave %v", wait)
	}
}

func TestErrorsShowNoCredentials(t *testing.T) {
	at := serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, password, ok := r.BasicAuth()
		if r.Method == http.MethodDelete {
			panic(http.ErrAbortHandler)
		}
		http.Error(w, fmt.Sprint("denied ", ok, " ", password, " ", r.Header.Get("X-Api-Key"), " ", r.RequestURI), http.StatusUnauthorized)
	})
	request := httpclient.Request{URL: strings.Replace(at, "//", "//u:hunter1@", 1) + "/hunter2?token=hunter3", Header: http.Header{"X-Api-Key": {"hunter4"}}}
	r, err := client(t, `{}`).Do(t.Context(), request)
	if err != nil {
		t.Fatal(err)
	}
	request.Method = http.MethodDelete
	_, dropped := client(t, `{}`).Do(t.Context(), request)
	if text := fmt.Sprint(r.Err(), dropped); dropped == nil || strings.Contains(text, "hunter") || !strings.Contains(text, "401 Unauthorized: denied true") {
		t.Error(text)
	}
}

func TestProxyAuthenticationAndCookies(t *testing.T) {
	proxy := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Set-Cookie", "a=b")
		fmt.Fprint(w, r.RequestURI, "|", r.Header.Get("Proxy-Authorization"), "|", r.Header.Get("Authorization"), "|", r.Header.Get("Cookie"))
	})
	c := client(t, fmt.Sprintf(`{"proxy":{"url":%q,"user":"p","password":"q"},"user":"u","password":"v"}`, proxy))
	for _, cookie := range []string{"", "a=b"} {
		r, err := c.Do(t.Context(), httpclient.Request{URL: proxy + "/x"})
		if err != nil || string(r.Body) != proxy+"/x|Basic cDpx|Basic dTp2|"+cookie {
			t.Errorf("got %+v, %v", r, err)
		}
	}
}

func TestLimitsAndAutomaticRetries(t *testing.T) {
	var drops atomic.Int64
	at := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch _, _ = io.WriteString(w, strings.Repeat("x", len(r.URL.RawQuery))); r.URL.Path {
		case "/drop":
			drops.Add(1)
			panic(http.ErrAbortHandler)
		case "/stall":
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		}
	})
	if _, err := client(t, `{}`).Do(t.Context(), httpclient.Request{URL: at + "/?" + strings.Repeat("x", 1025)}); !errors.Is(err, httpclient.ErrResponseTooLarge) {
		t.Errorf("a large response: %v", err)
	}
	if _, err := client(t, `{"socket_timeout":0.1}`).Do(t.Context(), httpclient.Request{URL: at + "/stall"}); err == nil {
		t.Error("a stalled response gave no error")
	}
	for method, want := range map[string]int64{http.MethodPut: 3, http.MethodPost: 1} {
		if _, err := client(t, `{"automatic_retries":2}`).Do(t.Context(), httpclient.Request{Method: method, URL: at + "/drop"}); err == nil || drops.Swap(0) != want {
			t.Errorf("%s was not sent %d times: %v", method, want, err)
		}
	}
}
