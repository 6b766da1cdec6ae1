package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// refusingOutput is an http output whose every request gets a 400.
func refusingOutput(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadRequest) }))
	t.Cleanup(server.Close)
	return messageOutput(server.URL)
}

func messageOutput(url string) string {
	return fmt.Sprintf(`output { http { id => dest url => %q http_method => post format => message message => "%%{message}" } }`, url)
}

func countLetters(t *testing.T, data string) int {
	return strings.Count(output(t, "", "dlq", "list", "--json", data), "\n")
}

// startRefused runs an http input before an output that refuses everything.
func startRefused(t *testing.T, args ...string) (d *daemon, port string) {
	port = sparePort(t)
	config := fmt.Sprintf(`input { http { host => "127.0.0.1" port => %s } } %s`, port, refusingOutput(t))
	d = startDaemon(t, append([]string{"run", "--api.http.port", sparePort(t), "--pipeline.shutdown_timeout=100ms", "-e", config}, args...)...)
	d.dial(port).Close()
	return d, port
}

func (d *daemon) reports(path, text string) {
	d.t.Helper()
	d.until(path+" to show "+text, func() bool { return strings.Contains(string(fetched(d.apiURL()+path)), text) })
}

func TestAFullDeadLetterStorePushesBackUntilItsCommandIsRun(t *testing.T) {
	data := "--path.data=" + t.TempDir()
	d, port := startRefused(t, data, "--dead_letter_queue.max_bytes=100kb", "--pipeline.id=web")
	post := func() int { return postText(port, strings.Repeat("x", 60_000)) }
	if status := post(); status != http.StatusOK {
		t.Fatal(status)
	}
	d.logs(1, "the dead-letter store is yellow")
	d.reports("/_health_report", "will be full in about")

	answered := make(chan int, 1)
	go func() { answered <- post() }()
	d.logs(1, "the dead-letter store is red")
	d.reports("/", `"status":"red"`)
	d.reports("/_health_report", "has reached dead_letter_queue.max_bytes")
	d.reports("/_node/stats/pipelines", "More workers will not help: dead letters cannot be stored")
	if len(answered) > 0 {
		t.Fatalf("an event that is nowhere was answered with %d", <-answered)
	}
	purge := regexp.MustCompile("`sluice (dlq purge [^`]+)`").FindSubmatch(fetched(d.apiURL() + "/_health_report"))
	output(t, "", strings.Fields(string(purge[1]))...)
	if status := <-answered; status != http.StatusOK {
		t.Errorf("after the purge, the answer is %d", status)
	}
	d.reports("/", `"status":"yellow"`)

	go func() { answered <- post() }()
	d.reports("/", `"status":"red"`)
	d.terminate()
	if status := <-answered; status == http.StatusOK {
		t.Error("an event that was held at the stop was acknowledged")
	}
}

func TestAnUnwritableDeadLetterStoreHoldsEventsUntilItIsMended(t *testing.T) {
	obstacle, data := writeFile(t, "obstacle", ""), "--path.data="+t.TempDir()
	where := "--path.dead_letter_queue=" + filepath.Join(obstacle, "letters")
	args := []string{"run", "--api.enabled=false", "--pipeline.shutdown_timeout=100ms", data, where, "-f", writeFile(t, "main.conf", "input { stdin { } } "+refusingOutput(t))}
	d := startDaemon(t, args...)
	fmt.Fprintln(d.stdin, "keep me")
	d.logs(1, "the dead-letter store is red")
	d.terminate()

	d = startDaemon(t, args...)
	d.logs(1, "the dead-letter store is red")
	if err := os.Remove(obstacle); err != nil {
		t.Fatal(err)
	}
	d.logs(1, "the dead-letter store is green")
	d.terminate()
	if listed := output(t, "", "dlq", "list", "--json", where); strings.Count(listed, "\n") != 1 || !strings.Contains(listed, "keep me") {
		t.Errorf("the store has %q", listed)
	}
}

func TestReplaysTakeTurnsAndAKilledOneResumes(t *testing.T) {
	const total, beforeKill = 1000, 600
	data, stdin := "--path.data="+t.TempDir(), "input { stdin { } } "
	refused := writeFile(t, "main.conf", stdin+refusingOutput(t))
	output(t, numberedLines(0, total), "run", "--api.enabled=false", data, "-f", refused)

	// Letters that are refused again take the place of the old ones, even in a store that is full.
	report, _ := command(t, "dlq", "replay", data, "--dead_letter_queue.max_bytes=50kb", "-f", refused).CombinedOutput()
	if !strings.Contains(string(report), strconv.Itoa(total)+" refused again") || countLetters(t, data) != total {
		t.Fatalf("%d letters are left after: %s", countLetters(t, data), report)
	}

	var mu sync.Mutex
	var taken []string
	var mended atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		if len(taken) >= beforeKill && !mended.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		taken = append(taken, string(body))
	}))
	defer server.Close()
	replay := []string{"dlq", "replay", data, "--queue.type=persisted", "-f", writeFile(t, "main.conf", stdin+messageOutput(server.URL))}
	first := startDaemon(t, replay...)
	first.until("the delivered letters to leave the store", func() bool { return countLetters(t, data) == total-beforeKill })
	if report, err := command(t, replay...).CombinedOutput(); err == nil || !strings.Contains(string(report), "another replay") {
		t.Errorf("a second replay ended with %v: %s", err, report)
	}
	first.kill()
	mended.Store(true)
	output(t, "", replay...)
	mu.Lock()
	defer mu.Unlock()
	if repeated := duplicatesAmong(t, total, taken); repeated > 0 || countLetters(t, data) > 0 {
		t.Errorf("%d events arrived twice, and %d letters are left", repeated, countLetters(t, data))
	}
}

func TestAPipelineThatReadsItsOwnFullStoreGoesOn(t *testing.T) {
	const total = 300
	dir, refusing := t.TempDir(), refusingOutput(t)
	data := "--path.data=" + dir
	output(t, numberedLines(0, total), "run", "--api.enabled=false", data, "-e", "input { stdin { } } "+refusing)
	d := startDaemon(t, "run", "--api.enabled=false", data, "--dead_letter_queue.max_bytes=10kb", "-e",
		fmt.Sprintf(`input { dead_letter_queue { path => %q clean_consumed => true } } %s`, filepath.Join(dir, "dead_letter_queue"), refusing))
	d.until("every letter to be replaced", func() bool {
		listed := output(t, "", "dlq", "list", "--json", data)
		return strings.Count(listed, "\n") == total && strings.Count(listed, "entry_time") == total
	})
	d.terminate()
}
