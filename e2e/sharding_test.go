//go:build unix

package e2e

import (
	"bufio"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
)

func numberedLines(from, to int) string {
	var lines []byte
	for n := from; n < to; n++ {
		lines = append(strconv.AppendInt(lines, int64(n), 10), '\n')
	}
	return string(lines)
}

// shardedGraph returns a graph from stdin to a sharded output.
func shardedGraph(options string, shards ...string) string {
	return "graph:\n  in: {component: input-stdin, to: out}\n  out:\n    component: output-sharded\n    options: {" + options + "}\n    shards:\n      " +
		strings.Join(shards, "\n      ") + "\n"
}

func fileShard(name, path string, weight int) string {
	return fmt.Sprintf(`%s: {component: output-file, weight: %d, options: {path: %q, codec: {line: {format: "%%{message}"}}}}`, name, weight, path)
}

func httpShard(name, url string, weight int) string {
	return fmt.Sprintf(`%s: {component: output-http, weight: %d, options: {url: %q, http_method: post, format: json_batch, mapping: {n: "%%{message}"}}}`, name, weight, url)
}

// numberServer is the far end of an httpShard.
func numberServer(t *testing.T) (url string, received func() []string) {
	var mu sync.Mutex
	var numbers []string
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := bufio.NewReader(r.Body).ReadString(0) // to its end
		mu.Lock()
		defer mu.Unlock()
		numbers = append(numbers, strings.FieldsFunc(body, func(r rune) bool { return r < '0' || r > '9' })...)
	}))
	t.Cleanup(server.Close)
	return server.URL, func() []string {
		mu.Lock()
		defer mu.Unlock()
		return numbers
	}
}

// duplicatesAmong checks that the shards have every number below total, and nothing else.
func duplicatesAmong(t *testing.T, total int, shards ...[]string) (duplicates int) {
	t.Helper()
	seen, distinct := make([]bool, total), 0
	for _, numbers := range shards {
		for _, text := range numbers {
			n, err := strconv.Atoi(text)
			if err != nil || n < 0 || n >= total {
				t.Fatalf("%q was never sent", text)
			} else if seen[n] {
				duplicates++
			} else {
				seen[n], distinct = true, distinct+1
			}
		}
	}
	if distinct < total {
		t.Errorf("%d of %d events are missing", total-distinct, total)
	}
	return duplicates
}

func TestShardsOfTwoKindsTakeEveryEvent(t *testing.T) {
	t.Parallel()
	const total = 100_000
	stop := make(chan struct{})
	silent := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-stop }))
	defer silent.Close()
	defer close(stop)
	url, posted := numberServer(t)
	path := filepath.Join(t.TempDir(), "spare")
	output(t, numberedLines(0, total), "run", "-w", "2", "-e", shardedGraph("active: 3, timeout: 1s",
		httpShard("silent", silent.URL, 1), httpShard("dead", "http://127.0.0.1:"+sparePort(t), 1), httpShard("well", url, 1), fileShard("spare", path, 1)))
	if duplicatesAmong(t, total, posted(), linesOf(path)); len(posted()) == 0 || len(linesOf(path)) == 0 {
		t.Errorf("the healthy shard got %d events, and the spare %d", len(posted()), len(linesOf(path)))
	}

	// Under hash, shares do not depend on how fast each shard happens to be.
	url, posted = numberServer(t)
	path = filepath.Join(t.TempDir(), "heavy")
	output(t, numberedLines(0, total), "run", "-w", "2", "-e", shardedGraph(`strategy: hash, key: "%{message}"`, httpShard("light", url, 1), fileShard("heavy", path, 3)))
	if duplicatesAmong(t, total, posted(), linesOf(path)) > 0 || math.Abs(float64(len(posted()))/(total/4)-1) > 0.02 {
		t.Errorf("the shards got %d and %d events", len(posted()), len(linesOf(path)))
	}
}

func TestShardedOutputsThatDoNotLoad(t *testing.T) {
	t.Parallel()
	const one = "a: {component: output-null}"
	for config, want := range map[string]string{
		shardedGraph(""):                                              `the sharded output "out" has no shards`,
		shardedGraph("active: 2", one):                                "active is 2, which is more than the number of shards, 1",
		shardedGraph("strategy: hash", one):                           "the strategy hash needs a key",
		shardedGraph(`key: "%{host}"`, one):                           "key is only for the strategy hash",
		shardedGraph("", "a: {component: output-nul}"):                `no output named "nul"`,
		shardedGraph("", "a: {component: filter-drop}"):               "a shard is an output",
		strings.Replace(shardedGraph("", one), "to: out", "to: a", 1): "nothing else can send to a shard",
	} {
		if out, err := command(t, "check", "-e", config).CombinedOutput(); err == nil || !strings.Contains(string(out), want) {
			t.Errorf("want %q for\n%s\ngot %s", want, config, out)
		}
	}
}
