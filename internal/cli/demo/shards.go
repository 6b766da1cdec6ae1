// Package demo is the world round the pipeline of `sluice demo`: its traffic and its destinations.
package demo

import (
	_ "embed"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"
)

//go:embed graph.yaml
var graph string

// The last shard is down for the end of each cycle.
const cycle, outage = 40 * time.Second, 14 * time.Second

// Shards are three HTTP servers on loopback that discard what they get.
type Shards struct {
	graph   string
	servers []*http.Server
	serving sync.WaitGroup
}

// StartShards starts the servers. The caller must Close them.
func StartShards() (*Shards, error) {
	s, start := &Shards{graph: graph}, time.Now()
	for _, name := range []string{"east", "west", "north"} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			s.Close()
			return nil, fmt.Errorf("start the shard %s: %w", name, err)
		}
		server := &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if _, err := io.Copy(io.Discard, r.Body); err != nil || name == "north" && time.Since(start)%cycle > cycle-outage {
				http.Error(w, "down for a moment, as the demo intends", http.StatusInternalServerError)
			}
		})}
		s.graph, s.servers = strings.ReplaceAll(s.graph, "@"+name, listener.Addr().String()), append(s.servers, server)
		s.serving.Go(func() { _ = server.Serve(listener) }) // a server that ends is one more failing shard
	}
	return s, nil
}

// Graph returns the pipeline, in YAML. It reads Traffic from standard input.
func (s *Shards) Graph() string { return s.graph }

// Close stops the servers.
func (s *Shards) Close() {
	for _, server := range s.servers {
		_ = server.Close() // nothing is left to do about a listener that does not close
	}
	s.serving.Wait()
}
