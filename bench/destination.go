//go:build unix

package main

import (
	"bytes"
	"io"
	"net/http"
	"sync"
	"time"
)

// destination describes a server that takes bulk requests and JSON arrays. Its zero limits are none.
type destination struct {
	// A request takes latency, and perEvent more for each of its events.
	latency, perEvent time.Duration
	// Past maxBytes the answer is 413, and past any other limit 429. A rate allows a second's burst.
	concurrency, maxBytes  int
	requestRate, eventRate float64
}

// served is a running destination.
type served struct {
	destination

	mu     sync.Mutex
	total  servedCounts
	active int
	tokens float64
	filled time.Time
}

type servedCounts struct{ requests, throttled, events float64 }

func (s *served) counts() servedCounts {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.total
}

func (s *served) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		w.Header().Set("X-Elastic-Product", "Elasticsearch")
		_, _ = io.WriteString(w, `{"version":{"number":"8.15.0"}}`)
		return
	}
	var events versionCounter
	size, err := io.Copy(&events, r.Body)
	switch {
	case err != nil:
	case s.maxBytes > 0 && size > int64(s.maxBytes):
		w.WriteHeader(http.StatusRequestEntityTooLarge)
	case !s.admit(events.count):
		w.WriteHeader(http.StatusTooManyRequests)
	default:
		time.Sleep(s.latency + time.Duration(events.count)*s.perEvent)
		s.finish(events.count)
		_, _ = io.WriteString(w, `{"errors":false}`)
	}
}

func (s *served) admit(events int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	rate, cost, now := s.requestRate, 1.0, time.Now()
	if s.eventRate > 0 {
		rate, cost = s.eventRate, float64(events)
	}
	s.tokens, s.filled = min(s.tokens+rate*now.Sub(s.filled).Seconds(), rate), now
	s.total.requests++
	if s.concurrency > 0 && s.active >= s.concurrency || rate > 0 && s.tokens < cost {
		s.total.throttled++
		return false
	}
	s.tokens -= cost
	s.active++
	return true
}

func (s *served) finish(events int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.active--
	s.total.events += float64(events)
}

// versionCounter counts the events that are written to it, by a key that each has once.
type versionCounter struct {
	count int
	tail  []byte // the end of what came before, which is too short to hold the key
}

func (c *versionCounter) Write(p []byte) (int, error) {
	key := []byte(`@version"`)
	keep := len(key) - 1
	seam := append(c.tail, p[:min(keep, len(p))]...)
	c.count += bytes.Count(seam, key) + bytes.Count(p, key)
	last := p
	if len(p) < keep {
		last = seam
	}
	c.tail = bytes.Clone(last[max(len(last)-keep, 0):])
	return len(p), nil
}
