// Package elastictest has a fake cluster for injecting faults, and a client of the real ones that
// scripts/services starts.
package elastictest

import (
	"compress/gzip"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Call is a request that the fake got. Its body is unpacked.
type Call struct {
	*http.Request
	Body string
}

// String returns the method and the path.
func (c Call) String() string { return c.Method + " " + c.URL.EscapedPath() }

// Fake is an Elasticsearch 8 that stores the message of each document, and keeps what is PUT.
type Fake struct {
	*httptest.Server
	mu       sync.Mutex
	calls    []Call
	messages []string
	objects  map[string]string
	answer   func(Call) (status int, body string)
}

// NewFake starts a fake on loopback, with TLS if config is not nil.
func NewFake(t testing.TB, config *tls.Config) *Fake {
	f := &Fake{objects: map[string]string{"/": `{"version":{"number":"8.15.0","build_flavor":"default"}}`}}
	f.Server = httptest.NewUnstartedServer(http.HandlerFunc(f.serve))
	f.Config.ErrorLog = log.New(io.Discard, "", 0)
	if f.TLS = config; config != nil {
		f.StartTLS()
	} else {
		f.Start()
	}
	t.Cleanup(f.Close)
	return f
}

// Answer has answer, which may be nil, see each request first. Status 0 leaves it to the fake.
func (f *Fake) Answer(answer func(Call) (status int, body string)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.answer = answer
}

// Put makes the path exist, with the body as its content.
func (f *Fake) Put(path, body string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.objects[path] = body
}

// Calls returns the requests so far.
func (f *Fake) Calls() []Call {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.calls)
}

// Last returns the latest request.
func (f *Fake) Last() Call {
	calls := f.Calls()
	return calls[len(calls)-1]
}

// Messages returns the field message of each stored document.
func (f *Fake) Messages() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.messages)
}

func (f *Fake) serve(w http.ResponseWriter, r *http.Request) {
	body, err := unpack(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	call, status, reply := Call{r, string(body)}, 0, ""
	if f.calls = append(f.calls, call); f.answer != nil {
		status, reply = f.answer(call)
	}
	if status == 0 {
		status, reply = f.usual(call)
	}
	if status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "7")
	}
	w.WriteHeader(status)
	fmt.Fprint(w, reply)
}

func unpack(r *http.Request) ([]byte, error) {
	if r.Header.Get("Content-Encoding") != "gzip" {
		return io.ReadAll(r.Body)
	}
	unzipped, err := gzip.NewReader(r.Body)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(unzipped)
}

func (f *Fake) usual(c Call) (int, string) {
	switch c.Method {
	case http.MethodPut:
		f.objects[c.URL.Path] = c.Body
		return http.StatusOK, `{"acknowledged":true}`
	case http.MethodPost:
		for line := range strings.Lines(c.Body) {
			var document struct{ Message *string }
			if json.Unmarshal([]byte(line), &document) != nil || !strings.HasSuffix(line, "\n") {
				return http.StatusBadRequest, "not a line of JSON: " + line
			}
			if document.Message != nil {
				f.messages = append(f.messages, *document.Message)
			}
		}
		return http.StatusOK, `{"errors":false}`
	}
	if body, ok := f.objects[c.URL.Path]; ok {
		return http.StatusOK, body
	}
	return http.StatusNotFound, `{}`
}
