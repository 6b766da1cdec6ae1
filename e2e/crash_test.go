package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

var crashRounds = flag.Int("crash.rounds", 5, "how often TestKillUnderLoadLosesNothingAcknowledged kills sluice on each queue")

// receiver is a running sluice with an http input.
type receiver struct {
	*daemon
	url    string
	client *http.Client
}

// startReceiver runs sluice until its input, which is to be on port 0, listens.
func startReceiver(t *testing.T, args ...string) *receiver {
	t.Helper()
	d := startDaemon(t, append([]string{"run", "--api.enabled=false"}, args...)...)
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 16}, Timeout: time.Minute}
	t.Cleanup(client.CloseIdleConnections)
	return &receiver{d, "http://" + d.found(` listening .*address=(\S+)`), client}
}

// post sends JSON, and returns the status, or 0 if there was no answer.
func (r *receiver) post(body string) int {
	response, err := r.client.Post(r.url, "application/json", strings.NewReader(body))
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body)
	return response.StatusCode
}

const eventsPerPost = 20

// padding is an event's text, which its id decides so that damage shows.
func padding(id int) string { return strings.Repeat(fmt.Sprint(id, " "), 1+id%60) }

// numberedPost returns the body of the nth request.
func numberedPost(n int) string {
	events := make([]string, eventsPerPost)
	for i := range events {
		id := n*eventsPerPost + i
		events[i] = fmt.Sprintf(`{"id":%d,"text":%q}`, id, padding(id))
	}
	return "[" + strings.Join(events, ",") + "]"
}

// arrivals counts each id in a file of JSON lines, and fails on anything that was never sent.
func arrivals(t *testing.T, path string, posts int) []int {
	t.Helper()
	f, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	counts := make([]int, posts*eventsPerPost)
	for lines := bufio.NewReader(f); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil && len(line) == 0 {
			return counts
		}
		var e struct {
			ID   int
			Text string
		}
		if err != nil || json.Unmarshal(line, &e) != nil || e.ID < 0 || e.ID >= len(counts) || e.Text != padding(e.ID) {
			t.Fatalf("half a line, or an event that nobody sent: %q", line)
		}
		counts[e.ID]++
	}
}

func TestKillUnderLoadLosesNothingAcknowledged(t *testing.T) {
	for _, queue := range []string{"memory", "persisted"} {
		t.Run(queue, func(t *testing.T) {
			t.Parallel()
			out, random := filepath.Join(t.TempDir(), "out.json"), rand.New(rand.NewPCG(1, 2))
			args := []string{"--path.data", t.TempDir(), "--queue.type", queue, "--queue.page_capacity", "1mb", "--queue.drain", "-e", fmt.Sprintf(
				`input { http { host => "127.0.0.1" port => 0 } } output { file { path => %q } }`, filepath.ToSlash(out))}
			var posts, acknowledgedPosts atomic.Int64
			var acknowledged sync.Map
			post := func(r *receiver) bool {
				n := int(posts.Add(1)) - 1
				ok := r.post(numberedPost(n)) == http.StatusOK
				if ok {
					acknowledged.Store(n, nil)
					acknowledgedPosts.Add(1)
				}
				return ok
			}
			for range *crashRounds {
				r, before := startReceiver(t, args...), acknowledgedPosts.Load()
				ctx, cancel := context.WithCancel(t.Context())
				var senders sync.WaitGroup
				for range 8 {
					senders.Go(func() {
						for ctx.Err() == nil && post(r) {
						}
					})
				}
				r.until("acknowledgements", func() bool { return acknowledgedPosts.Load() >= before+20 })
				time.Sleep(time.Duration(random.Int64N(int64(150 * time.Millisecond))))
				r.kill()
				cancel()
				senders.Wait()
			}
			r := startReceiver(t, args...)
			if !post(r) {
				t.Error("a fresh request was not acknowledged")
			}
			r.terminate()

			var missing, duplicates int
			for id, count := range arrivals(t, out, int(posts.Load())) {
				if _, ok := acknowledged.Load(id / eventsPerPost); ok && count == 0 {
					missing++
				}
				duplicates += max(count-1, 0)
			}
			t.Logf("%d rounds: %d acknowledged, %d missing, %d duplicates", *crashRounds, acknowledgedPosts.Load()*eventsPerPost, missing, duplicates)
			if missing > 0 {
				t.Errorf("%d acknowledged events are missing", missing)
			}
			if queue == "memory" && duplicates > 0 {
				t.Errorf("%d duplicates, although nothing was sent twice", duplicates)
			}
		})
	}
}
