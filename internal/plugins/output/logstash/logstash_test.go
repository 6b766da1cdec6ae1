package logstash

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/sluice/sluice/internal/net/linktest"
	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

// fake is a receiver that checks what Logstash's would.
type fake struct {
	address string
	refusal atomic.Int64
	mu      sync.Mutex
	lines   strings.Builder
}

func newFake(t *testing.T) *fake {
	f := new(fake)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if status := f.refusal.Load(); status != 0 {
			w.WriteHeader(int(status))
			return
		}
		user, password, _ := r.BasicAuth()
		body, err := gzip.NewReader(r.Body)
		if err != nil || user+password != "edgesecret" || r.Header.Get("Content-Type") != "application/x-ndjson" || r.Header.Get("Content-Encoding") != "gzip" {
			t.Errorf("got %v with %v", err, r.Header)
			return
		}
		lines, _ := io.ReadAll(body)
		f.mu.Lock()
		defer f.mu.Unlock()
		f.lines.Write(lines)
	}))
	t.Cleanup(server.Close)
	f.address = server.Listener.Addr().String()
	return f
}

func (f *fake) messages(t *testing.T) []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return plugintest.Messages(t, f.lines.String())
}

func start(t *testing.T, hosts ...string) *plugintest.Instance {
	return plugintest.Start(t, plugintest.NewLoader(t, Spec()),
		fmt.Sprintf(`{"hosts":["%s"],"ssl_enabled":false,"username":"edge","password":"secret"}`, strings.Join(hosts, `","`)))
}

func TestContract(t *testing.T) {
	plugintest.Output(t, func(t *testing.T) plugintest.Destination {
		f := newFake(t)
		return plugintest.Destination{
			Output:   start(t, f.address),
			Received: func() []string { return f.messages(t) },
			Break: func() func() {
				f.refusal.Store(http.StatusUnauthorized)
				return func() { f.refusal.Store(0) }
			},
		}
	})
}

func TestAHostThatFailsIsRoutedRound(t *testing.T) {
	bad, good := newFake(t), newFake(t)
	bad.refusal.Store(http.StatusBadRequest)
	out := start(t, bad.address, good.address)
	for range 4 {
		linktest.Eventually(t, "a delivery", func() bool {
			return plugintest.Send(t.Context(), out, plugintest.Events(t, `{"message":"a"}`))[0] == nil
		})
	}
	if got := good.messages(t); len(got) != 4 {
		t.Errorf("got %q", got)
	}
}

func TestProblems(t *testing.T) {
	for options, code := range map[string]plugin.Code{
		`"hosts":"https://a"`: plugin.CodeInvalidOption, `"hosts":"a","password":"p"`: plugin.CodeMissingOption,
		`"hosts":"a","username":"u"`: plugin.CodeMissingOption, `"hosts":"a","codec":"json"`: plugin.CodeUnsupported,
	} {
		plugintest.WantProblem(t, plugintest.Problems(t, plugintest.NewLoader(t, Spec()), "{"+options+"}"), code, "")
	}
}
