//go:build unix

package e2e

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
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

func TestASlowTraceHoldsUpNoOtherAndCanBeCancelled(t *testing.T) {
	t.Parallel()
	called, hungUp := make(chan struct{}), make(chan struct{})
	service := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		close(called)
		<-r.Context().Done()
		close(hungUp)
	}))
	t.Cleanup(service.Close)
	s := startSite(t, "run", "-e", fmt.Sprintf(`input { stdin {} }
		filter { http { url => %q target_body => r request_timeout => 3600 socket_timeout => 3600 } } output { stdout {} }`, service.URL))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	slow, _ := http.NewRequestWithContext(ctx, http.MethodPost, s.url+"/ui/api/trace", strings.NewReader(`{"lines":["a"],"live":true}`))
	slow.Header.Set("Content-Type", "application/json")
	answered := make(chan error, 1)
	go func() {
		response, err := http.DefaultClient.Do(slow)
		if err == nil {
			_ = response.Body.Close()
			err = errors.New(response.Status)
		}
		answered <- err
	}()
	select {
	case <-called:
	case err := <-answered:
		t.Fatal("the slow trace ended:", err)
	}
	if status, traced := s.call("trace", `{"lines":["b"]}`); status != http.StatusOK {
		t.Error(traced)
	}
	cancel()
	select {
	case <-hungUp:
	case <-time.After(time.Minute):
		t.Error("the cancelled trace still waits for its filter")
	}
}
