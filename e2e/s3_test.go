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
