package opentelemetry

import (
	"cmp"
	"net/http"
	"time"

	"github.com/sluice/sluice/internal/net/intake"
	"github.com/sluice/sluice/internal/wire/otlp"
)

// answer writes the result or the refusal in the request's own encoding. A write fails only if the
// client has left.
func (q *request) answer(refused *intake.Refusal) {
	if refused != nil && refused.Status == http.StatusRequestTimeout {
		refused.Status = http.StatusServiceUnavailable // a sender of OTLP would not try again after 408
	}
	q.Prepare(refused)
	switch {
	case refused != nil:
		q.refusals.Warn(q.log, "refused a request", "peer", q.R.RemoteAddr, "status", refused.Status, "reason", refused.Reason)
	case q.result.Rejected > 0:
		q.refusals.Warn(q.log, "rejected some records of a request", "peer", q.R.RemoteAddr, "rejected", q.result.Rejected, "reason", q.result.Message)
	}
	q.W.Header().Set("Content-Type", cmp.Or(q.contentType, otlp.TypeJSON))
	switch {
	case q.contentType == otlp.TypeGRPC:
		q.answerGRPC(refused)
	case refused != nil:
		q.write(refused.Status, otlp.StatusMessage, statusOf(refused).Append(nil))
	case q.result.Rejected > 0:
		q.write(http.StatusOK, otlp.ResultMessage, q.result.Append(nil))
	default:
		q.write(q.opts.ResponseCode, otlp.ResultMessage, nil)
	}
}

func (q *request) write(status int, m otlp.Message, body []byte) {
	if q.contentType != otlp.TypeProtobuf {
		body = otlp.AppendJSON(nil, m, body)
	}
	q.W.WriteHeader(status)
	_, _ = q.W.Write(body)
}

func (q *request) answerGRPC(refused *intake.Refusal) {
	q.W.Header().Set("Grpc-Accept-Encoding", "gzip,zstd,deflate")
	if refused != nil {
		statusOf(refused).SetIn(q.W.Header(), "")
		return
	}
	q.W.Header()["Content-Length"] = nil // some clients take a length for the end, and miss the trailer
	_, _ = q.W.Write(otlp.Frame(q.result.Append(nil), false))
	otlp.Status{}.SetIn(q.W.Header(), http.TrailerPrefix)
}

func statusOf(refused *intake.Refusal) otlp.Status {
	s := otlp.Status{Code: otlp.InvalidArgument, Message: refused.Reason}
	switch refused.Status {
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		s.Code, s.Retry, s.Delay = otlp.Unavailable, true, time.Second
	case http.StatusRequestEntityTooLarge:
		s.Code = otlp.ResourceExhausted
	case http.StatusUnauthorized:
		s.Code = otlp.Unauthenticated
	case http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusUnsupportedMediaType:
		s.Code = otlp.Unimplemented
	}
	return s
}
