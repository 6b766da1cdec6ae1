//go:build linux

package e2e

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sluice/sluice/internal/wire/otlp/otlptest"
)

// The moods of a server.
const (
	working int32 = iota
	failing
	throttling
	hanging
	hangingUp // after it has taken the events
	moods
)

// soakWorld is the servers around the soak test's pipelines.
type soakWorld struct {
	// variables give the URL of each server to the configs.
	variables []string
	ledgers   map[string]*ledger
	moods     []*atomic.Int32
	faults    atomic.Int64
}

func newSoakWorld(t *testing.T) *soakWorld {
	w := &soakWorld{ledgers: map[string]*ledger{}}
	answer := func(text string) http.HandlerFunc {
		return func(reply http.ResponseWriter, _ *http.Request) {
			reply.Header().Set("X-Elastic-Product", "Elasticsearch")
			fmt.Fprint(reply, text)
		}
	}
	w.serve(t, "shard_a", "shards", answer(""))
	w.serve(t, "shard_b", "shards", answer(""))
	w.serve(t, "loki", "loki", answer(""))
	w.serve(t, "splunk", "splunk", answer(`{"code":0,"ackId":0,"acks":{"0":true}}`))
	w.serve(t, "collector", "collector", otlptest.Succeed)
	w.serve(t, "clickhouse", "clickhouse", answer(""))
	w.serve(t, "cloudwatch", "cloudwatch", answer("{}"))
	w.serve(t, "elasticsearch", "elasticsearch", answer(`{"version":{"number":"8.15.0"},"errors":false}`))
	w.serve(t, "KUBERNETES", "", func(reply http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(reply, `{"kind":"Pod","metadata":{"name":%q,"namespace":"web","labels":{"tier":"met kubernetes"}}}`, path.Base(r.URL.Path))
	})
	return w
}

// serve starts a server that has a mood, and enters what it takes in the named ledger.
func (w *soakWorld) serve(t *testing.T, variable, ledgerName string, succeed http.HandlerFunc) {
	if ledgerName != "" && w.ledgers[ledgerName] == nil {
		w.ledgers[ledgerName] = new(ledger)
	}
	taken, mood := w.ledgers[ledgerName], new(atomic.Int32)
	server := otlptest.Serve(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		body, err := unpackedBody(r)
		if err != nil {
			panic(http.ErrAbortHandler) // the sender gave up half-way
		}
		now := mood.Load()
		if now != working {
			w.faults.Add(1)
		}
		if taken != nil && (now == working || now == hangingUp) {
			taken.enter(body)
		}
		switch now {
		case working:
			succeed(reply, r)
		case failing:
			reply.WriteHeader(http.StatusServiceUnavailable)
		case throttling:
			reply.WriteHeader(http.StatusTooManyRequests)
		case hanging:
			select {
			case <-r.Context().Done():
			case <-time.After(1500 * time.Millisecond):
			}
			panic(http.ErrAbortHandler)
		case hangingUp:
			panic(http.ErrAbortHandler)
		}
	}))
	t.Cleanup(server.Close)
	w.variables = append(w.variables, variable+"="+server.URL)
	w.moods = append(w.moods, mood)
}

func unpackedBody(r *http.Request) ([]byte, error) {
	if r.Header.Get("Content-Encoding") != "gzip" || r.ContentLength == 0 {
		return io.ReadAll(r.Body)
	}
	unpacked, err := gzip.NewReader(r.Body)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(unpacked)
}

// upset gives one server a new mood, which is working three times in four.
func (w *soakWorld) upset(r *rand.Rand) {
	mood := working
	if r.IntN(4) == 0 {
		mood = failing + r.Int32N(moods-failing)
	}
	w.moods[r.IntN(len(w.moods))].Store(mood)
}

func (w *soakWorld) calm() {
	for _, mood := range w.moods {
		mood.Store(working)
	}
}

// check is for when the pipelines have stopped.
func (w *soakWorld) check(t *testing.T, sent int) {
	for name, l := range w.ledgers {
		l.mu.Lock()
		t.Logf("%s: %d repeats", name, l.repeats)
		if len(l.seen) != sent {
			t.Errorf("%s has events up to %d, but %d were sent", name, len(l.seen), sent)
		}
		if l.leaked {
			t.Errorf("%s got what redact should have taken out", name)
		}
		if name == "shards" && (!l.metLua || !l.metKubernetes) {
			t.Errorf("the agent's filters left no mark: lua %v, kubernetes %v", l.metLua, l.metKubernetes)
		}
		l.mu.Unlock()
	}
}

// ledger records the numbers of the events that a destination took, in whatever format.
type ledger struct {
	mu                            sync.Mutex
	seen                          []bool
	repeats                       int
	leaked, metLua, metKubernetes bool
}

var soakNumber = regexp.MustCompile(`soak#(\d+);`)

func (l *ledger) enter(body []byte) {
	var numbers []int
	for _, found := range soakNumber.FindAllSubmatch(body, -1) {
		n, _ := strconv.Atoi(string(found[1])) // it is digits
		numbers = append(numbers, n)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	// An event may have its line in several fields.
	for _, n := range slices.Compact(numbers) {
		l.seen = append(l.seen, make([]bool, max(n+1-len(l.seen), 0))...)
		if l.seen[n] {
			l.repeats++
		}
		l.seen[n] = true
	}
	l.leaked = l.leaked || bytes.Contains(body, []byte(soakSecret))
	l.metLua = l.metLua || bytes.Contains(body, []byte("met lua"))
	l.metKubernetes = l.metKubernetes || bytes.Contains(body, []byte("met kubernetes"))
}

// has reports whether all those events have arrived.
func (l *ledger) has(first, count int) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.seen) >= first+count && !slices.Contains(l.seen[first:first+count], false)
}
