//go:build unix

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

// postingConfig returns a config whose filter makes a POST, and the count of those made.
func postingConfig(t *testing.T) (string, *atomic.Int64) {
	calls := new(atomic.Int64)
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		calls.Add(1)
		_, _ = io.WriteString(w, "filed")
	}))
	t.Cleanup(service.Close)
	return fmt.Sprintf(`input { tcp { host => "127.0.0.1" port => %s } }
		filter { http { id => ticket url => %q verb => POST target_body => r } } output { stdout {} }`, sparePort(t), service.URL), calls
}

func TestTheTraceCommandCallsOutOnlyWhenLive(t *testing.T) {
	t.Parallel()
	config, calls := postingConfig(t)
	if out := output(t, "a\u009b\n", "trace", "-e", config); calls.Load() != 0 || !strings.Contains(out, "--live runs it") || strings.Contains(out, "\u009b") {
		t.Errorf("%d calls: %s", calls.Load(), out)
	}
	if out := output(t, "a\n", "trace", "--live", "-e", config); calls.Load() != 1 || !strings.Contains(out, "filed") {
		t.Errorf("%d calls: %s", calls.Load(), out)
	}
}

func TestADraftCannotExhaustTheProcess(t *testing.T) {
	t.Parallel()
	s := startSite(t, "run", "-e", "input { stdin {} }")
	for _, c := range [][2]string{
		{`mutate { gsub => [` + strings.Repeat(`message, ".", "aaaaaaaaaa", `, 12) + `a, b, c] }`, "256 KiB"},
		{`mutate { gsub => [` + strings.Repeat(`message, "(?:(?:ab|cd){200}){200}", "", `, 500) + `a, b, c] }`, "64 MiB"},
		{`useragent { source => message } grok { match => { message => "%{COMBINEDAPACHELOG}" } }`, `"Other"`},
	} {
		if _, tried := s.call("try", s.draft(`input { stdin {} } filter { `+c[0]+` } output { stdout {} }`, `"lines":["a"]`)); !strings.Contains(tried, c[1]) {
			t.Errorf("want %s: %.500s", c[1], tried)
		}
	}
}
