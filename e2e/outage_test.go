package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
)

// endpoint is a destination for json_batch that counts the distinct events it has accepted.
type endpoint struct {
	*httptest.Server
	down     atomic.Bool
	attempts atomic.Int64
	mu       sync.Mutex
	seen     map[string]bool
}

// newEndpoint returns one that, while it is down, answers 503 or else hangs.
func newEndpoint(t *testing.T, down, hangs bool) *endpoint {
	e := &endpoint{seen: map[string]bool{}}
	e.down.Store(down)
	e.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if e.attempts.Add(1); err != nil || e.down.Load() {
			if hangs {
				<-r.Context().Done()
			}
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		var events []struct{ Message, Text string }
		if err := json.Unmarshal(body, &events); err != nil {
			t.Errorf("%v in %.200q", err, body)
		}
		e.mu.Lock()
		defer e.mu.Unlock()
		for _, event := range events {
			e.seen[event.Message+event.Text] = true
		}
	}))
	t.Cleanup(e.Close)
	return e
}

func (e *endpoint) count() int {
	e.mu.Lock()
	defer e.mu.Unlock()
	return len(e.seen)
}

func (e *endpoint) output() string {
	return fmt.Sprintf(`output { http { url => %q http_method => post format => json_batch socket_timeout => 0 request_timeout => 0 } }`, e.URL)
}

func TestAnOutputThatIsDownHoldsUpAnotherOnlyOnceItsQueueIsFull(t *testing.T) {
	t.Parallel()
	well, ill := newEndpoint(t, false, false), newEndpoint(t, true, false)
	r := startReceiver(t, "-f", writeFile(t, "graph.yaml", fmt.Sprintf(`graph:
  in: {component: input-http, options: {host: 127.0.0.1, port: 0, queue_timeout: 200ms}, to: [ill-queue, well-queue]}
  ill-queue: {component: queue-persisted, options: {max_bytes: 1mb}, to: [ill]}
  well-queue: {component: queue-persisted, options: {max_bytes: 1mb}, to: [well]}
  ill: {component: output-http, options: {url: %q, http_method: post, format: json_batch}}
  well: {component: output-http, options: {url: %q, http_method: post, format: json_batch}}
`, ill.URL, well.URL)))
	posts, status := 0, 0
	for ; posts < 5000; posts++ {
		if status = r.post(numberedPost(posts)); status != http.StatusOK {
			break
		}
	}
	if status != http.StatusTooManyRequests || posts < 20 {
		t.Fatalf("got %d after %d requests; want 429 once a megabyte is waiting", status, posts)
	}
	r.until("all that was acknowledged at the healthy output", func() bool { return well.count() == posts*eventsPerPost })
	ill.down.Store(false)
	r.until("a request to be taken again", func() bool { return r.post(numberedPost(posts)) == http.StatusOK })
	all := (posts + 1) * eventsPerPost
	r.until("everything at both outputs", func() bool { return well.count() == all && ill.count() == all })
	r.terminate()
}

func TestAStopWithABlockedOutputKeepsStdinForTheNextStart(t *testing.T) {
	for name, timeout := range map[string]string{"by the deadline": "200ms", "by a second signal": "1h"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const lines = 300 // few enough for one read, and more than the output has room for
			e := newEndpoint(t, true, true)
			args := []string{"run", "--api.enabled=false", "--path.data", t.TempDir(), "-w", "1", "-b", "50", "--pipeline.shutdown_timeout", timeout, "-e", "input { stdin {} } " + e.output()}
			var text strings.Builder
			for i := range lines {
				fmt.Fprintln(&text, "line", i)
			}
			d := startDaemon(t, args...)
			if _, err := io.WriteString(d.stdin, text.String()); err != nil {
				t.Fatal(err)
			}
			d.until("the output to block", func() bool { return e.attempts.Load() > 0 })
			if timeout == "1h" {
				d.signal(syscall.SIGTERM)
				d.logs(1, "stopping")
			}
			if d.terminate(); e.count() > 0 {
				t.Fatalf("%d events were delivered\n%s", e.count(), d.log())
			}

			e.down.Store(false)
			if output(t, "fresh\n", args...); e.count() != lines+1 {
				t.Errorf("the next run delivered %d events, want %d", e.count(), lines+1)
			}
			attempts := e.attempts.Load()
			if output(t, "", args...); e.attempts.Load() != attempts {
				t.Error("a third run sent the events again")
			}
		})
	}
}

func TestAStopWithABlockedOutputTellsAWaitingClientToSendAgain(t *testing.T) {
	t.Parallel()
	e := newEndpoint(t, true, true)
	r := startReceiver(t, "--pipeline.shutdown_timeout", "200ms", "-e", `input { http { host => "127.0.0.1" port => 0 } } `+e.output())
	status := make(chan int)
	go func() { status <- r.post(numberedPost(0)) }()
	r.until("the output to block", func() bool { return e.attempts.Load() > 0 })
	if r.terminate(); <-status != http.StatusServiceUnavailable {
		t.Errorf("the client did not get 503\n%s", r.log())
	}
}

func TestAnyFullQueueMakesTheHTTPInputRefuse(t *testing.T) {
	t.Parallel()
	for _, queues := range []string{"[free, held]", "[held, free]"} {
		port, out := sparePort(t), filepath.Join(t.TempDir(), "out")
		d := startDaemon(t, "--api.enabled=false", "-w", "1", "--pipeline.shutdown_timeout", "0.1", "-e", fmt.Sprintf(`graph:
  in: {component: input-http, options: {host: 127.0.0.1, port: %s, answer_when: queued, queue_timeout: 0.2}, to: %s}
  free: {component: queue-memory, to: [file]}
  held: {component: queue-memory, options: {max_events: 1, batch_size: 1}, to: [down]}
  file: {component: output-file, options: {path: %q, codec: {line: {format: "%%{message}"}}}}
  down: {component: output-http, options: {url: "http://127.0.0.1:%s", http_method: post}}`, port, queues, out, sparePort(t)))
		d.dial(port).Close()
		var taken []string
		for status := 0; status != http.StatusTooManyRequests; {
			text := fmt.Sprint(len(taken))
			if status = postText(port, text); status == http.StatusOK && len(taken) < 100 {
				taken = append(taken, text)
			} else if status != http.StatusTooManyRequests {
				t.Fatalf("%s: request %s got %d\n%s", queues, text, status, d.log())
			}
		}
		if d.terminate(); !slices.Equal(linesOf(out), taken) {
			t.Errorf("%s: took %q, and delivered %q", queues, taken, linesOf(out))
		}
	}
}
