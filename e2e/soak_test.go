//go:build linux

package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

var soakTime = flag.Duration("soak", 4*time.Second, "how long TestSoak runs; growth is judged only from a minute up")

const soakGraph = `graph:
  web: {component: input-http, options: {host: 127.0.0.1, port: %s, type: web, codec: line}, to: [disk]}
  disk: {component: queue-persisted, options: {max_bytes: 64mb}, to: [parse]}
  parse: {component: filter-grok, options: {match: {message: "^%%{INT:n:int} %%{GREEDYDATA:text}"}, add_tag: v%d}, to: [second]}
  second: {component: queue-memory, to: [out]}
  out:
    component: output-sharded
    options: {timeout: 1s}
    shards:
      a: {component: output-http, options: {url: "%[3]s/0", http_method: post, format: json_batch}}
      b: {component: output-http, options: {url: "%[3]s/1", http_method: post, format: json_batch}}
`

// moody is two destinations that by turns work, fail, throttle or hang.
type moody struct {
	moods [2]atomic.Int32

	mu                 sync.Mutex
	seen               []bool
	distinct, repeated int
}

func (m *moody) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var events []struct{ N int }
	if json.NewDecoder(r.Body).Decode(&events) != nil {
		w.WriteHeader(http.StatusServiceUnavailable) // the sender gave up half-way
		return
	}
	switch m.moods[r.URL.Path[1]-'0'].Load() {
	case 1:
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	case 2:
		w.WriteHeader(http.StatusTooManyRequests)
		return
	case 3:
		<-r.Context().Done()
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, e := range events {
		m.seen = append(m.seen, make([]bool, max(e.N+1-len(m.seen), 0))...)
		if m.seen[e.N] {
			m.repeated++
		} else {
			m.seen[e.N], m.distinct = true, m.distinct+1
		}
	}
}

func (m *moody) counts() (distinct, repeated int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.distinct, m.repeated
}

// postUntilTaken sends numbered lines, as a sender that resends would.
func postUntilTaken(url string, from, count int) {
	var body strings.Builder
	for n := from; n < from+count; n++ {
		fmt.Fprintln(&body, n, padding(n))
	}
	for ; ; time.Sleep(10 * time.Millisecond) {
		if reply, err := http.Post(url, "text/plain", strings.NewReader(body.String())); err == nil {
			reply.Body.Close()
			if reply.StatusCode == http.StatusOK {
				return
			}
		}
	}
}

var gauges = []string{"go_goroutines", "process_open_fds", "process_resident_memory_bytes"}

func readGauges(t *testing.T, port string) (values []float64) {
	reply, err := http.Get("http://127.0.0.1:" + port + "/metrics")
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	text, _ := io.ReadAll(reply.Body)
	for _, name := range gauges {
		value, err := strconv.ParseFloat(string(regexp.MustCompile(`(?m)^` + name + ` (.*)`).FindSubmatch(text)[1]), 64)
		if err != nil {
			t.Fatal(err)
		}
		values = append(values, value)
	}
	return values
}

func TestSoak(t *testing.T) {
	destination := new(moody)
	server := httptest.NewServer(destination)
	defer server.Close()
	port, api := sparePort(t), sparePort(t)
	config := writeFile(t, "soak.yaml", fmt.Sprintf(soakGraph, port, 0, server.URL))
	d := startCommand(t, exec.CommandContext(t.Context(), binary, "-f", config, "--path.data", t.TempDir(), "--api.http.port", api))
	d.dial(port).Close()

	const perPost = 200
	var sent atomic.Int64
	var senders sync.WaitGroup
	end := time.Now().Add(*soakTime)
	for range 3 {
		senders.Go(func() {
			for ; time.Now().Before(end); time.Sleep(50 * time.Millisecond) {
				postUntilTaken("http://127.0.0.1:"+port, int(sent.Add(perPost))-perPost, perPost)
			}
		})
	}
	history, reloads := make([][]float64, len(gauges)), 0
	for r := rand.New(rand.NewPCG(1, 1)); time.Now().Before(end); time.Sleep(250 * time.Millisecond) {
		if destination.moods[r.IntN(2)].Store(max(r.Int32N(9)-5, 0)); r.IntN(4) == 0 {
			reloads++
			rewrite(t, config, fmt.Sprintf(soakGraph, port, reloads, server.URL))
			d.signal(syscall.SIGHUP)
		}
		for i, value := range readGauges(t, api) {
			history[i] = append(history[i], value)
		}
	}
	destination.moods[0].Store(0)
	destination.moods[1].Store(0)
	senders.Wait()
	d.until("every event", func() bool { distinct, _ := destination.counts(); return distinct >= int(sent.Load()) })
	d.terminate()
	distinct, repeated := destination.counts()
	t.Logf("%d events sent, %d arrived, %d repeats, %d reloads", sent.Load(), distinct, repeated, strings.Count(d.log(), "the pipeline is reloaded"))
	if distinct != int(sent.Load()) || len(destination.seen) != distinct {
		t.Error("the events that arrived are not those that were sent")
	}
	for i, values := range history {
		third := max(len(values)/3, 1)
		early, late := slices.Max(values[:third]), slices.Min(values[len(values)-third:])
		t.Logf("%s: at most %.0f in the first third, and %.0f in the last", gauges[i], early, slices.Max(values[len(values)-third:]))
		if late > early*1.1+5 && *soakTime >= time.Minute {
			t.Errorf("%s grew from at most %.0f to at least %.0f", gauges[i], early, late)
		}
	}
}
