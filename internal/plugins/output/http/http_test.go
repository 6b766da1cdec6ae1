package http

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/sluice/sluice/internal/net/tlsconfig/tlstest"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

// server records what it accepts. A body that is a number is the status to answer with.
type server struct {
	*httptest.Server
	down     atomic.Bool
	mu       sync.Mutex
	bodies   []string
	requests []*http.Request
}

func newServer(t *testing.T) *server {
	s := new(server)
	s.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Content-Encoding") == "gzip" {
			r.Body, _ = gzip.NewReader(r.Body)
		}
		body, _ := io.ReadAll(r.Body)
		if s.down.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		if status, err := strconv.Atoi(string(body)); err == nil {
			w.WriteHeader(status)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.bodies, s.requests = append(s.bodies, string(body)), append(s.requests, r)
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *server) received() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.bodies)
}

func start(t *testing.T, path, options string) (*server, *plugintest.Instance) {
	s := newServer(t)
	s.Start()
	return s, plugintest.Start(t, plugintest.NewLoader(t, Spec()), fmt.Sprintf(`{"url":%q,"http_method":"post",%s}`, s.URL+path, options))
}

func TestContract(t *testing.T) {
	for _, options := range []string{`"format":"json"`, `"format":"json_batch","http_compression":true`} {
		plugintest.Output(t, func(t *testing.T) plugintest.Destination {
			s, out := start(t, "", options)
			return plugintest.Destination{
				Output: out,
				Received: func() (messages []string) {
					for _, body := range s.received() {
						for _, item := range plugintest.Value(t, "["+strings.Trim(body, "[]")+"]").Items() {
							message, _ := item.Object().Get("message")
							messages = append(messages, message.Text())
						}
					}
					return messages
				},
				Break: func() func() {
					s.down.Store(true)
					return func() { s.down.Store(false) }
				},
			}
		})
	}
}

func TestFormats(t *testing.T) {
	const stamp = `"@timestamp":"` + plugintest.Stamp + `","@version":"1"`
	for options, want := range map[string]string{
		`"format":"json"`: `application/json {"a":"x \"&*",` + stamp + `}`,
		`"format":"json_batch","mapping":{"b":["%{a}",{"c":1}]}`: `application/json [{"b":["x \"&*",{"c":"1"}]}]`,
		`"format":"form"`: `application/x-www-form-urlencoded a=x+%22%26*&%40timestamp=2021-03-04T05%3A06%3A07.089Z&%40version=1`,
		`"format":"form","mapping":["k k","%{no}"]`:                  `application/x-www-form-urlencoded k+k=%25%7Bno%7D`,
		`"format":"message","message":"<%{a}>"`:                      `text/plain <x "&*>`,
		`"format":"message","message":"","content_type":"text/html"`: `text/html `,
	} {
		s, out := start(t, "", options)
		plugintest.Deliver(t, out, `{"a":"x \"&*",`+stamp+`,"@metadata":{"m":1}}`)
		if body := s.received()[0]; s.requests[0].Header.Get("Content-Type")+" "+body != want {
			t.Errorf("%s: got %s %s", options, s.requests[0].Header.Get("Content-Type"), body)
		}
	}
}

func TestEventTextStaysTextInURLAndHeaders(t *testing.T) {
	s, out := start(t, "/i/%{a}?q=%{a}", `"headers":{"x-a":"%{a}","Host":"virtual"}`)
	outcomes := plugintest.Send(t.Context(), out, plugintest.Events(t, `{"a":"/&b\r\nX-B: 1"}`, `{"a":".."}`, `{}`))
	if got := kinds(outcomes); got != "ok dead dead" || len(s.received()) != 1 {
		t.Fatal(outcomes)
	}
	const escaped = "%2F%26b%0D%0AX-B%3A%201"
	if r := s.requests[0]; r.RequestURI != "/i/"+escaped+"?q="+escaped || r.Header.Get("X-A") != "/&b  X-B: 1" || r.Host != "virtual" {
		t.Errorf("got %s %s %v", r.Host, r.RequestURI, r.Header)
	}
}

func kinds(outcomes []error) string {
	var all []string
	for _, err := range outcomes {
		switch _, rejected := errors.AsType[*plugin.RejectedError](err); {
		case err == nil:
			all = append(all, "ok")
		case rejected:
			all = append(all, "dead")
		default:
			all = append(all, "retry")
		}
	}
	return strings.Join(all, " ")
}

const statusBody = `"format":"message","message":"%{s}"`

func TestRetryOptionsClassify(t *testing.T) {
	for _, c := range []struct{ path, options, want string }{
		{"", ``, "dead retry retry dead dead retry"},
		{"/%{s}", ``, "dead retry dead dead dead retry"},
		{"", `,"retryable_codes":[409],"ignorable_codes":[400]`, "ok dead dead retry dead dead"},
	} {
		_, out := start(t, c.path, statusBody+c.options)
		var outcomes []error
		for _, status := range []string{"400", "401", "404", "409", "413", "503"} {
			outcomes = append(outcomes, plugintest.Send(t.Context(), out, plugintest.Events(t, `{"s":`+status+`}`))...)
		}
		if got := kinds(outcomes); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
	_, out := start(t, "", statusBody+`,"retry_failed":false,"pool_max":1`)
	if got := kinds(plugintest.Send(t.Context(), out, plugintest.Events(t, `{"s":503}`, `{"s":200}`))); got != "retry ok" || out.Plugin.(plugin.Policied).Policy().MaxAttempts != 1 {
		t.Errorf("without retries, each event must get exactly one request; got %s", got)
	}
}

func TestAnOrderedBatchIsSentInOrderUpToItsFirstFailure(t *testing.T) {
	s, out := start(t, "", statusBody)
	var objects, want []string
	for i := range 50 {
		want = append(want, fmt.Sprint("event ", i))
	}
	want = append(want, "400", "500")
	for _, body := range append(want, "unsent") {
		objects = append(objects, fmt.Sprintf(`{"s":%q}`, body))
	}
	results, outcomes := plugin.Results{Ordered: true}, make([]error, len(objects))
	rest := out.Plugin.(plugin.Output).Send(t.Context(), plugintest.Events(t, objects...), &results)
	for i := range outcomes {
		outcomes[i] = results.Outcome(i, rest)
	}
	if !slices.Equal(s.received(), want) || kinds(outcomes[49:]) != "ok dead retry retry" {
		t.Errorf("got %q and %s", s.received(), kinds(outcomes))
	}
}

func TestMutualTLSToAURLFromTheEvent(t *testing.T) {
	ca, s := tlstest.NewCA(t), newServer(t)
	s.TLS = ca.Server(true)
	s.StartTLS()
	out := plugintest.Start(t, plugintest.NewLoader(t, Spec()), fmt.Sprintf(
		`{"url":"%%{to}","http_method":"put","keystore":%q,"keystore_password":"secret","cacert":%q}`, ca.Issue("c").JKS("secret"), ca.File))
	if got := kinds(plugintest.Send(t.Context(), out, plugintest.Events(t, `{"to":"`+s.URL+`/a?b"}`, `{"to":"nonsense"}`))); got != "ok dead" || len(s.received()) != 1 {
		t.Error(got)
	}
}

func TestProblems(t *testing.T) {
	for options, want := range map[string]string{
		`"url":"a.test/x"`: "must start with http://", `"url":"http://a.test/%{a}","format":"json_batch"`: "cannot be a template",
		`"url":"http://a.test","headers":{"a b":"c"}`: "name of a header", `"url":"http://a.test","proxy":{"hots":"x"}`: "no hots",
	} {
		plugintest.WantProblem(t, plugintest.Problems(t, plugintest.NewLoader(t, Spec()), `{"http_method":"post",`+options+`}`), plugin.CodeInvalidOption, want)
	}
}
