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
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

var crashRounds = flag.Int("crash.rounds", 5, "how often TestKillUnderLoadLosesNothingAcknowledged kills sluice on each queue")

// receiver is a running sluice with an http input.
type receiver struct {
	cmd    *exec.Cmd
	url    string
	client *http.Client
	log    strings.Builder // whole once logged is closed
	logged chan struct{}
}

var inputAddress = regexp.MustCompile(` listening .*address=(\S+)`)

// startReceiver runs sluice until its input, which is to be on port 0, listens.
func startReceiver(t *testing.T, args ...string) *receiver {
	t.Helper()
	r := &receiver{
		cmd:    command(t, append([]string{"run", "--api.enabled=false"}, args...)...),
		client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 16}, Timeout: time.Minute}, logged: make(chan struct{}),
	}
	stderr, err := r.cmd.StderrPipe()
	if err == nil {
		err = r.cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	address := make(chan string, 1)
	go func() {
		defer close(r.logged)
		for lines := bufio.NewScanner(stderr); lines.Scan(); {
			if r.log.WriteString(lines.Text() + "\n"); inputAddress.MatchString(lines.Text()) {
				address <- inputAddress.FindStringSubmatch(lines.Text())[1]
			}
		}
	}()
	select {
	case a := <-address:
		r.url = "http://" + a
	case <-r.logged:
		t.Fatalf("sluice ended before it listened:\n%s", &r.log)
	}
	return r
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

func (r *receiver) end(signal os.Signal) error {
	_ = r.cmd.Process.Signal(signal)
	<-r.logged
	r.client.CloseIdleConnections()
	return r.cmd.Wait()
}

func (r *receiver) stop(t *testing.T) {
	t.Helper()
	if err := r.end(syscall.SIGTERM); err != nil {
		t.Fatalf("%v\n%s", err, &r.log)
	}
}

func pollUntil(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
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
				pollUntil(t, "requests are acknowledged", func() bool { return acknowledgedPosts.Load() >= before+20 })
				time.Sleep(time.Duration(random.Int64N(int64(150 * time.Millisecond))))
				_ = r.end(os.Kill)
				cancel()
				senders.Wait()
			}
			r := startReceiver(t, args...)
			if !post(r) {
				t.Error("a fresh request was not acknowledged")
			}
			r.stop(t)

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
