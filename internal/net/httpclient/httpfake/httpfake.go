// Package httpfake is a server for the tests of outputs that post to an HTTP API.
package httpfake

import (
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/sluice/sluice/plugin"
	"github.com/sluice/sluice/plugin/plugintest"
)

// Request is what the server got, with its body unpacked.
type Request struct {
	*http.Request
	Text string
}

// Server keeps the requests that it gets.
type Server struct {
	URL string

	broken   atomic.Bool
	mu       sync.Mutex
	requests []Request
}

// Answer returns a handler that always gives the same answer.
func Answer(status int, body string) func(Request) (int, string) {
	return func(Request) (int, string) { return status, body }
}

// New starts a server. It calls answer for one request at a time.
func New(t testing.TB, answer func(Request) (status int, body string)) *Server {
	s := new(Server)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		text, err := read(r)
		if err != nil || s.broken.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.requests = append(s.requests, Request{r, text})
		status, body := answer(Request{r, text})
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body) // the client may have gone
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

func read(r *http.Request) (string, error) {
	body := r.Body
	if r.Header.Get("Content-Encoding") == "gzip" {
		unpacked, err := gzip.NewReader(body)
		if err != nil {
			return "", err
		}
		body = unpacked
	}
	text, err := io.ReadAll(body)
	return string(text), err
}

// Requests returns the requests so far, except those that came while the server was broken.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Break has the server answer 503 until mend is called.
func (s *Server) Break() (mend func()) {
	s.broken.Store(true)
	return func() { s.broken.Store(false) }
}

// Fates makes one attempt with an event for each JSON object, and returns a letter for the outcome of
// each: d for delivered, x for rejected, h for halved, t for throttled and r for retried.
func Fates(t testing.TB, out *plugintest.Instance, objects ...string) (fates string) {
	t.Helper()
	for _, err := range plugintest.Send(t.Context(), out, plugintest.Events(t, objects...)) {
		_, rejected := errors.AsType[*plugin.RejectedError](err)
		_, throttled := errors.AsType[*plugin.ThrottledError](err)
		switch {
		case err == nil:
			fates += "d"
		case rejected:
			fates += "x"
		case errors.Is(err, plugin.ErrTooLarge):
			fates += "h"
		case throttled:
			fates += "t"
		default:
			fates += "r"
		}
	}
	return fates
}
