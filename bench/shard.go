//go:build unix

package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// shard measures what sharding costs, and what one silent shard does to the others.
func (b *bench) shard() error {
	if err := b.shardCost(); err != nil {
		return err
	}
	return b.shardSilence()
}

// shardJob returns a job that passes the log to one output, or to a sharded output of several.
func (b *bench) shardJob(name string, outputs ...string) (job, error) {
	out := outputs[0]
	if len(outputs) > 1 {
		var shards []string
		for i, o := range outputs {
			shards = append(shards, fmt.Sprintf("s%d: %s", i, o))
		}
		out = "{component: output-sharded, shards: {" + strings.Join(shards, ", ") + "}}"
	}
	j := job{config: b.path(name + ".yaml"), input: b.input, events: b.lines}
	return j, os.WriteFile(j.config, []byte("graph:\n  in: {component: input-stdin, to: out}\n  out: "+out+"\n"), 0o644)
}

// shardCost writes to one file, and to three shards. It has no filter, which would hide the cost.
func (b *bench) shardCost() error {
	var contenders []contender
	for _, count := range []int{1, 3} {
		var paths, outputs []string
		for i := range count {
			paths = append(paths, b.path(fmt.Sprint("shard-", i)))
			outputs = append(outputs, fmt.Sprintf("{component: output-file, options: {path: %q}}", paths[i]))
		}
		j, err := b.shardJob(fmt.Sprint("files-", count), outputs...)
		if err != nil {
			return err
		}
		contenders = append(contenders, contender{fmt.Sprint(count), func() (sample, error) { return b.runToFiles(j, paths) }})
	}
	_, err := b.table("File shards", contenders...)
	return err
}

func (b *bench) runToFiles(j job, paths []string) (sample, error) {
	s, err := b.runSluice(j)
	if err != nil {
		return s, err
	}
	total := 0
	for _, path := range paths {
		lines, err := (&lineCounter{path: path}).count()
		if err == nil {
			err = os.Remove(path)
		}
		total += lines
		if err != nil {
			return s, err
		}
	}
	if total != j.events {
		return s, fmt.Errorf("sluice wrote %d events, not %d", total, j.events)
	}
	return s, nil
}

// shardSilence posts to two servers that take a millisecond to answer, and then to those and a
// third that never does.
func (b *bench) shardSilence() error {
	_, err := b.table("HTTP shards",
		contender{"Two healthy", func() (sample, error) { return b.runToServers(false) }},
		contender{"With a silent third", func() (sample, error) { return b.runToServers(true) }})
	return err
}

// runToServers times nine tenths of the events, since those that the silent server holds wait for
// their deadline. It then hangs up on them, and checks that they too arrive.
func (b *bench) runToServers(withSilent bool) (sample, error) {
	var arrived atomic.Int64
	var start, end time.Time
	most, mark := make(chan struct{}), int64(b.lines*9/10)
	var first sync.Once
	healthy := func(_ http.ResponseWriter, r *http.Request) {
		first.Do(func() { start = time.Now() })
		var body bytes.Buffer
		body.Grow(int(r.ContentLength) + bytes.MinRead)
		if _, err := body.ReadFrom(r.Body); err != nil {
			panic(http.ErrAbortHandler)
		}
		time.Sleep(time.Millisecond)
		n := int64(bytes.Count(body.Bytes(), []byte(`"@version"`)))
		if total := arrived.Add(n); total > mark && total-n <= mark {
			end = time.Now()
			close(most)
		}
	}
	handlers := []http.HandlerFunc{healthy, healthy}
	if withSilent {
		handlers = append(handlers, func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body) // whatever comes of it, there is no answer
			select {
			case <-most:
			case <-r.Context().Done():
			}
			panic(http.ErrAbortHandler)
		})
	}
	var outputs []string
	for _, handler := range handlers {
		server := httptest.NewServer(handler)
		defer server.Close()
		outputs = append(outputs, fmt.Sprintf("{component: output-http, options: {url: %q, http_method: post, format: json_batch}}", server.URL))
	}
	j, err := b.shardJob("servers", outputs...)
	if err != nil {
		return sample{}, err
	}
	s, err := b.runSluice(j)
	if err != nil {
		return s, err
	} else if arrived.Load() != int64(b.lines) {
		return s, fmt.Errorf("%d events arrived, not %d", arrived.Load(), b.lines)
	}
	<-most
	s.wall = end.Sub(start) * 10 / 9
	return s, nil
}
