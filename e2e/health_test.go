package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// watched is an example of examples/bottleneck, running between a feeder and a collector.
type watched struct {
	*daemon
	api string
	// The feeder sends lines at a time, with a pause between. The collector answers after delay,
	// and with an error while it is down.
	lines, pause, delay atomic.Int64
	down                atomic.Bool
}

// eachFeed runs an example on stdin, and again with the http input in its place.
func eachFeed(t *testing.T, example string, flags []string, test func(*watched)) {
	t.Parallel()
	for _, feed := range []string{"stdin", "http"} {
		t.Run(feed, func(t *testing.T) {
			t.Parallel()
			test(watchExample(t, example, feed, flags))
		})
	}
}

func watchExample(t *testing.T, example, feed string, flags []string) *watched {
	w := new(watched)
	text, err := os.ReadFile("../examples/bottleneck/" + example)
	if err != nil {
		t.Fatal(err)
	}
	collector := httptest.NewServer(http.HandlerFunc(func(answer http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if time.Sleep(time.Duration(w.delay.Load())); w.down.Load() {
			answer.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	t.Cleanup(collector.Close)
	config, input := string(text), ""
	if feed == "http" {
		port := sparePort(t)
		input = "http://127.0.0.1:" + port
		config = strings.Replace(config, "stdin {}", `http { host => "127.0.0.1" port => `+port+` codec => line }`, 1)
	}
	cmd := command(t, append([]string{"run", "-e", config, "-w", "2", "--queue.health.window=1500ms", "--api.http.port=0", "--log.format=json"}, flags...)...)
	cmd.Env = append(cmd.Env, "COLLECTOR="+strings.Replace(collector.URL, "://", "://ann:hunter2@", 1))
	w.daemon = startCommand(t, cmd)
	w.api = w.apiURL()
	var helpers sync.WaitGroup
	t.Cleanup(helpers.Wait)
	w.until("the API to be ready", func() bool {
		status, _ := w.get("/readyz")
		return status == http.StatusOK
	})
	if feed == "stdin" {
		helpers.Go(func() { w.feed(t.Context(), func(text string) { _, _ = io.WriteString(w.stdin, text) }) })
		return w
	}
	for range 8 {
		helpers.Go(func() {
			w.feed(t.Context(), func(text string) {
				if answer, err := http.Post(input, "text/plain", strings.NewReader(text)); err == nil {
					_, _ = io.Copy(io.Discard, answer.Body)
					answer.Body.Close()
				}
			})
		})
	}
	return w
}

func (w *watched) feed(ctx context.Context, send func(string)) {
	var line string
	for word := range 80 {
		line += fmt.Sprint(word, " ")
	}
	for ctx.Err() == nil {
		if n := w.lines.Load(); n > 0 {
			send(strings.Repeat(line+"\n", int(n)))
		}
		time.Sleep(max(time.Duration(w.pause.Load()), time.Millisecond))
	}
}

func (w *watched) send(lines int64, pause time.Duration) {
	w.pause.Store(int64(pause))
	w.lines.Store(lines)
}

func (w *watched) get(path string) (int, []byte) {
	answer, err := http.Get(w.api + path)
	if err != nil {
		w.t.Fatalf("%v\n%s", err, w.log())
	}
	defer answer.Body.Close()
	body, _ := io.ReadAll(answer.Body)
	if strings.Contains(string(body), "hunter2") {
		w.t.Fatalf("%s shows the password: %s", path, body)
	}
	return answer.StatusCode, body
}

// await waits until each phrase is in "STATUS REASON BOTTLENECK vertex=VERTEX ADVICE".
func (w *watched) await(phrases ...string) {
	w.t.Helper()
	var last string
	w.until(fmt.Sprintf("%q", phrases), func() bool {
		time.Sleep(50 * time.Millisecond) // the answers cost the process CPU, which its advice counts
		var stats struct {
			Pipelines map[string]struct {
				Queue struct {
					Status string
					Health struct{ Reason, Bottleneck, Vertex, Advice string }
				}
			}
		}
		_, body := w.get("/_node/stats/pipelines")
		if err := json.Unmarshal(body, &stats); err != nil {
			w.t.Fatal(err)
		}
		q := stats.Pipelines["main"].Queue
		got := fmt.Sprintf("%s %s %s vertex=%s %s", q.Status, q.Health.Reason, q.Health.Bottleneck, q.Health.Vertex, q.Health.Advice)
		if verdict := q.Status + " " + q.Health.Reason; verdict != last {
			last = verdict
			w.t.Log(got)
		}
		for _, phrase := range phrases {
			if !strings.Contains(got, phrase) {
				return false
			}
		}
		return true
	})
}

func TestADeadOutputTurnsAMemoryQueueRed(t *testing.T) {
	eachFeed(t, "forward.conf", nil, func(w *watched) {
		w.await("green idle inputs", "upstream")
		w.send(1, 200*time.Millisecond)
		w.await("green keeping_up inputs")
		w.down.Store(true)
		w.send(200, 0)
		w.await("red blocked workers vertex=collector", "503")
		w.lines.Store(0)
		w.down.Store(false)
		w.await("green ", " inputs vertex=")
		w.logs(1, `"level":"WARN","msg":"the queue is red"`)
		w.logs(1, "the queue is green")
	})
}

func TestADeadOutputTurnsADiskQueueYellowAndThenRed(t *testing.T) {
	eachFeed(t, "forward.conf", []string{"--queue.type=persisted", "--queue.max_events=3000"}, func(w *watched) {
		w.down.Store(true)
		w.send(1, 200*time.Millisecond)
		w.await("yellow ", "workers vertex=collector", "503")
		if status, why := w.get("/readyz"); status != http.StatusOK {
			w.t.Errorf("a queue with room is not ready: %s", why)
		}
		w.send(200, 0)
		w.await("red blocked workers vertex=collector", "503")
		w.until("a full queue not to be ready", func() bool {
			status, _ := w.get("/readyz")
			return status == http.StatusServiceUnavailable
		})
		w.lines.Store(0)
		w.down.Store(false)
		w.await("green ", " inputs vertex=")
	})
}

func TestASlowServerIsWaitedOn(t *testing.T) {
	eachFeed(t, "forward.conf", []string{"--pipeline.batch.size=125"}, func(w *watched) {
		w.delay.Store(int64(100 * time.Millisecond))
		w.send(200, 0)
		w.await("red blocked workers vertex=collector", "waiting on collector (http output, http://127.0.0.1:", "raise pipeline.batch.size")
	})
}

func TestACostlyGrokIsCPUBound(t *testing.T) {
	eachFeed(t, "grok.conf", nil, func(w *watched) {
		w.send(200, 0)
		w.await("red blocked workers vertex=repeats", "CPU-bound", "(?<word>")
	})
}
