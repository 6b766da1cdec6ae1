package httpclient_test

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"

	"github.com/sluice/sluice/internal/net/httpclient"
)

func TestTheEnvironmentNamesTheProxyUnlessThePluginDoes(t *testing.T) {
	t.Setenv("HTTP_PROXY", "http://plain.test:1")
	t.Setenv("HTTPS_PROXY", "http://secure.test:2")
	t.Setenv("NO_PROXY", ".inside.test")
	own := &url.URL{Scheme: "http", Host: "own.test:3"}
	for _, c := range []struct {
		transport    httpclient.Transport
		target, want string
	}{
		{httpclient.Transport{}, "http://a.test", "http://plain.test:1"},
		{httpclient.Transport{}, "https://a.test", "http://secure.test:2"},
		{httpclient.Transport{}, "https://a.inside.test", "<nil>"},
		{httpclient.Transport{}, "http://127.0.0.1:9200", "<nil>"},
		{httpclient.Transport{Proxy: own}, "https://a.inside.test", "http://own.test:3"},
		{httpclient.Transport{IgnoreProxyVariables: true}, "https://a.test", "<nil>"},
	} {
		target, _ := url.Parse(c.target)
		got, err := c.transport.New().Proxy(&http.Request{URL: target})
		if err != nil || fmt.Sprint(got) != c.want {
			t.Errorf("%+v to %s: got %v, %v; want %s", c.transport, c.target, got, err, c.want)
		}
	}
}

func TestRequestsAndProbesGoToTheProxyOfTheEnvironment(t *testing.T) {
	t.Setenv("HTTP_PROXY", serve(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.RequestURI) }))
	t.Setenv("NO_PROXY", "other.invalid")
	const target = "http://a.invalid/x"
	c := client(t, `{}`)
	if r, err := c.Do(t.Context(), httpclient.Request{URL: target}); err != nil || string(r.Body) != target {
		t.Errorf("got %v, %v", r, err)
	}
	if err := c.Reach(t.Context(), target); err != nil {
		t.Error(err)
	}
}
