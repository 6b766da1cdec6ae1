package opentelemetry

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/sluice/sluice/internal/net/httpclient"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/internal/text/unpack"
	"github.com/sluice/sluice/internal/wire/otlp"
	"github.com/sluice/sluice/plugin"
)

// outcome returns the result of a request that succeeded, or else the outcome of its events.
func (out *output) outcome(r *httpclient.Response) (otlp.Result, error) {
	if !r.OK() {
		return otlp.Result{}, out.httpFailure(r)
	}
	if out.opts.Protocol != "grpc" {
		return resultIn(protobufOf(r, otlp.ResultMessage)), nil
	}
	status, found := otlp.StatusIn(r.Trailer)
	if !found {
		status, found = otlp.StatusIn(r.Header)
	}
	if !found {
		return otlp.Result{}, fmt.Errorf("%s answered without a gRPC status; check protocol and the port", httpclient.Redact(out.url))
	}
	if status.Code != otlp.OK {
		return otlp.Result{}, out.grpcFailure(r, status)
	}
	// A server may answer in the compression that it was sent. What cannot be read says nothing.
	message, packed, _ := otlp.Unframe(r.Body)
	bounds := unpack.Bounds{Limit: 1 << 20}
	if packed && r.Header.Get("Grpc-Encoding") == "zstd" {
		message, _ = unpack.Zstd(message, bounds)
	} else if packed {
		message, _ = unpack.Gzip(message, bounds)
	}
	return resultIn(message), nil
}

// resultIn takes a body that is no result for full success, since receivers answer with all sorts.
func resultIn(message []byte) otlp.Result {
	result, err := otlp.ParseResult(message)
	if err != nil {
		return otlp.Result{}
	}
	return result
}

// protobufOf returns the body of an HTTP answer as protobuf, or nil if it is neither that nor its JSON.
func protobufOf(r *httpclient.Response, m otlp.Message) []byte {
	contentType := r.Header.Get("Content-Type")
	if strings.Contains(contentType, "protobuf") {
		return r.Body
	}
	message, _ := otlp.FromJSON(m, string(r.Body), plugin.DefaultLimits())
	return message
}

func (out *output) httpFailure(r *httpclient.Response) error {
	status, err := otlp.ParseStatus(protobufOf(r, otlp.StatusMessage))
	if err == nil && status.Message != "" {
		r.Body = []byte(status.Message)
	}
	if r.Status == http.StatusUnauthorized {
		out.auth.Refused()
	}
	if misdirected(r) {
		return r.Retry()
	}
	passing := r.Status == http.StatusBadGateway || r.Status == http.StatusServiceUnavailable || r.Status == http.StatusGatewayTimeout
	if r.Status >= http.StatusInternalServerError && !passing && !out.opts.RetryServerErrors {
		return plugin.Rejected(r.Err())
	}
	return r.Outcome(false)
}

// misdirected reports whether an answer is about the endpoint or the protocol, and not the events.
func misdirected(r *httpclient.Response) bool {
	switch r.Status {
	case http.StatusMethodNotAllowed, http.StatusUnsupportedMediaType:
		return true
	case http.StatusBadRequest: // to plain HTTP on a port with TLS, from Go's server and from nginx
		body := string(r.Body)
		return strings.Contains(body, "HTTP request to an HTTPS server") || strings.Contains(body, "HTTP request was sent to HTTPS port")
	}
	return r.Status/100 == 3
}

func (out *output) grpcFailure(r *httpclient.Response, s otlp.Status) error {
	err := fmt.Errorf("%s answered %v: %s", httpclient.Redact(out.url), s.Code, r.Excerpt(s.Message))
	if s.Code == otlp.Unauthenticated {
		out.auth.Refused()
	}
	switch s.Code {
	case otlp.Cancelled, otlp.DeadlineExceeded, otlp.Aborted, otlp.OutOfRange, otlp.Unavailable, otlp.DataLoss:
		if s.Delay > 0 {
			return plugin.Throttled(err, s.Delay)
		}
		return err
	case otlp.ResourceExhausted:
		if s.Retry {
			return plugin.Throttled(err, s.Delay)
		}
		return plugin.Divisible(err) // it is how gRPC says that a message is too large
	case otlp.Unauthenticated, otlp.PermissionDenied, otlp.Unimplemented:
		return err // as with 401, 403 and 404, the fault is not the events'
	case otlp.Internal, otlp.Unknown:
		if out.opts.RetryServerErrors {
			return err
		}
	}
	return plugin.Rejected(err)
}

// settle deals with a partial success, which must not be sent again.
func (out *output) settle(result otlp.Result, events int, results *plugin.Results) {
	if result == (otlp.Result{}) {
		return
	}
	reason := notice.Excerpt(result.Message)
	if result.Rejected <= 0 || out.opts.PartialSuccess == "warn" {
		out.warnings.Warn(out.log, "the receiver took a request with a warning", "rejected", result.Rejected, "of", events, "reason", reason)
		return
	}
	rejected := plugin.Rejected(fmt.Errorf("%s rejected %d of the %d records of this request, and the protocol does not say which: %s",
		httpclient.Redact(out.url), result.Rejected, events, reason))
	for i := range events {
		results.Set(i, results.Outcome(i, rejected))
	}
}
