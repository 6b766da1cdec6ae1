//go:build unix

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func TestAnS3ShardIsEjectedWhileItsUploadsFail(t *testing.T) {
	t.Parallel()
	var up atomic.Bool
	var mu sync.Mutex
	var uploaded []string
	bucket := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if !up.Load() {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		mu.Lock()
		defer mu.Unlock()
		uploaded = append(uploaded, strings.Fields(string(body))...)
	}))
	defer bucket.Close()
	port, spare := sparePort(t), filepath.Join(t.TempDir(), "spare")
	graph := shardedGraph("strategy: failover", fmt.Sprintf(`s3: {component: output-s3, options: {bucket: b, endpoint: %q, access_key_id: id,
        secret_access_key: secret, validate_credentials_on_root_bucket: false, size_file: 1000, retry_delay: 0.05, codec: {line: {format: "%%{message}"}}}}`,
		bucket.URL), fileShard("spare", spare, 1))
	d := startDaemon(t, "run", "--api.enabled=false", "-e", strings.Replace(graph, "input-stdin", "input-tcp, options: {host: 127.0.0.1, port: "+port+"}", 1))
	conn := d.dial(port)
	fmt.Fprint(conn, numberedLines(0, 1000))
	d.logs(1, "the shard is ejected")
	fmt.Fprint(conn, numberedLines(1000, 1001))
	d.until("the spare to take over", func() bool { return slices.Contains(linesOf(spare), "1000") })
	up.Store(true)
	sent := 1001
	sendOne := func() {
		fmt.Fprintln(conn, sent)
		sent++
	}
	d.until("the shard to be healthy", func() bool {
		sendOne()
		return strings.Contains(d.log(), "the shard is healthy again")
	})
	sendOne() // too little for an object, until the stop
	conn.Close()
	d.terminate()
	mu.Lock()
	defer mu.Unlock()
	if duplicatesAmong(t, sent, uploaded, linesOf(spare)) > 0 || !slices.Contains(uploaded, fmt.Sprint(sent-1)) {
		t.Errorf("%d events were uploaded, and the spare has %d", len(uploaded), len(linesOf(spare)))
	}
}

// pickyBucket denies the prefix "denied", and everything while it is down. It returns the options
// that reach it, and a function that returns the lines uploaded so far.
func pickyBucket(t *testing.T, down *atomic.Bool) (options string, uploaded func() []string) {
	var mu sync.Mutex
	var lines []string
	bucket := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		if down.Load() || strings.HasPrefix(r.URL.Path, "/b/denied/") {
			w.WriteHeader(http.StatusForbidden)
		} else if strings.Contains(r.URL.Path, "ls.s3") {
			lines = append(lines, strings.Fields(string(body))...)
		}
	}))
	t.Cleanup(bucket.Close)
	options = fmt.Sprintf(`bucket: b, endpoint: %q, access_key_id: id, secret_access_key: secret, retry_delay: 0.01,
        prefix: "%%{message}", codec: {line: {format: "%%{message}"}}`, bucket.URL)
	return options, func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(lines)
	}
}

func TestTheEndOfInputWaitsForTheBucket(t *testing.T) {
	t.Parallel()
	for _, signalled := range []bool{false, true} {
		var down atomic.Bool
		down.Store(true)
		options, uploaded := pickyBucket(t, &down)
		args := []string{"--api.enabled=false", "--path.data", t.TempDir(), "-e", `graph:
  in: {component: input-stdin, to: [out]}
  out: {component: output-s3, options: {validate_credentials_on_root_bucket: false, ` + options + `}}`}
		d := startDaemon(t, append(args, "--api.enabled=true", "--api.http.port=0")...)
		url := d.apiURL()
		fmt.Fprintln(d.stdin, "one")
		d.stdin.Close()
		d.until("more attempts than a stop makes", func() bool { return metric(url, "sluice_output_failures_total") > 5 })
		if signalled {
			d.terminate()
			down.Store(false)
			output(t, "", args...)
		} else {
			down.Store(false)
			d.succeeds()
		}
		if !slices.Equal(uploaded(), []string{"one"}) {
			t.Errorf("uploaded %q\n%s", uploaded(), d.log())
		}
	}
}

func TestAnObjectThatCanNeverBeUploadedLeavesItsShardInUse(t *testing.T) {
	t.Parallel()
	options, uploaded := pickyBucket(t, new(atomic.Bool))
	d := startDaemon(t, "run", "--api.enabled=false", "-e", shardedGraph("strategy: failover",
		"s3: {component: output-s3, options: {size_file: 1, "+options+"}}", fileShard("spare", filepath.Join(t.TempDir(), "spare"), 1)))
	fmt.Fprintln(d.stdin, "denied")
	d.logs(1, "an upload was rejected")
	fmt.Fprintln(d.stdin, "fine")
	d.stdin.Close()
	if d.wait() == nil || !strings.Contains(d.log(), "events stay in the spool") || strings.Contains(d.log(), "is ejected") || !slices.Equal(uploaded(), []string{"fine"}) {
		t.Errorf("uploaded %q, and ended with %v\n%s", uploaded(), d.wait(), d.log())
	}
}
