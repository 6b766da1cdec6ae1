// Package otlptest has what the tests of OTLP share: a receiver, a request with every field, and the
// real Collector.
package otlptest

import (
	"cmp"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/text/unpack"
	"github.com/sluice/sluice/internal/wire/otlp"
	"github.com/sluice/sluice/plugin"
)

// Receiver takes logs over HTTP and gRPC on loopback, at any path, and keeps them.
type Receiver struct {
	URL string

	mu      sync.Mutex
	records []otlp.Record
	fault   http.HandlerFunc
}

// NewReceiver starts a receiver, which ends with the test.
func NewReceiver(t testing.TB) *Receiver {
	r := new(Receiver)
	server := Serve(r)
	t.Cleanup(server.Close)
	r.URL = server.URL
	return r
}

// Serve starts a server on loopback that speaks HTTP/1 and HTTP/2, without TLS.
func Serve(handler http.Handler) *httptest.Server {
	server := httptest.NewUnstartedServer(handler)
	server.Config.Protocols = new(http.Protocols)
	server.Config.Protocols.SetHTTP1(true)
	server.Config.Protocols.SetUnencryptedHTTP2(true)
	server.Start()
	return server
}

// Records returns what has arrived.
func (r *Receiver) Records() []otlp.Record {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.records)
}

// Fail has fault answer every request, until it is called with nil.
func (r *Receiver) Fail(fault http.HandlerFunc) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.fault = fault
}

func (r *Receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	records, err := Read(request)
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case err != nil:
		http.Error(w, err.Error(), http.StatusBadRequest)
	case r.fault != nil:
		w.Header().Set("Content-Type", request.Header.Get("Content-Type"))
		r.fault(w, request)
	default:
		r.records = append(r.records, records...)
		Succeed(w, request)
	}
}

// Succeed answers that all of a request was taken.
func Succeed(w http.ResponseWriter, request *http.Request) {
	contentType := request.Header.Get("Content-Type")
	w.Header().Set("Content-Type", contentType)
	if contentType == otlp.TypeGRPC {
		_, _ = w.Write(otlp.Frame(nil, false)) // the sender notices a failure
		otlp.Status{}.SetIn(w.Header(), http.TrailerPrefix)
	}
}

// Read returns the records of a request.
func Read(request *http.Request) ([]otlp.Record, error) {
	body, err := io.ReadAll(request.Body)
	contentType := request.Header.Get("Content-Type")
	encoding := cmp.Or(request.Header.Get("Content-Encoding"), request.Header.Get("Grpc-Encoding"))
	if err == nil && contentType == otlp.TypeGRPC {
		body, _, err = otlp.Unframe(body)
	}
	if err == nil && encoding == "gzip" {
		body, err = unpack.Gzip(body, unpack.Bounds{Limit: 1 << 30})
	}
	if err == nil && encoding == "zstd" {
		body, err = unpack.Zstd(body, unpack.Bounds{Limit: 1 << 30})
	}
	if err == nil && contentType == otlp.TypeJSON {
		body, err = otlp.FromJSON(otlp.RequestMessage, string(body), plugin.DefaultLimits())
	}
	if err != nil {
		return nil, err
	}
	return Decode(body)
}

// Decode returns the records of a protobuf request.
func Decode(request []byte) (records []otlp.Record, err error) {
	d := otlp.Decoder{Arena: new(event.Arena), Limits: plugin.DefaultLimits(), Take: func(r *otlp.Record, _ int) {
		records = append(records, *r)
	}}
	_, err = d.Decode(request)
	return records, err
}

// JSON returns the records as one request.
func JSON(records []otlp.Record) string {
	w := otlp.NewEncoder(nil)
	for i := range records {
		w.Add(&records[i])
	}
	return string(otlp.AppendJSON(nil, otlp.RequestMessage, w.Finish()))
}
