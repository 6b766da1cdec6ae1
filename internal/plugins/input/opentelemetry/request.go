package opentelemetry

import (
	"encoding/binary"
	"errors"
	"net/http"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/intake"
	"github.com/sluice/sluice/internal/text/unpack"
	"github.com/sluice/sluice/internal/textview"
	"github.com/sluice/sluice/internal/wire/otlp"
)

// request is one request on its way into the pipeline.
type request struct {
	*input
	intake.Request
	// contentType is one of the three that OTLP has, or empty.
	contentType string
	result      otlp.Result
}

// take returns nil once the request may be told its result.
func (q *request) take() *intake.Refusal {
	q.contentType = contentTypeOf(q.R)
	path, wanted := q.R.URL.Path, otlp.HTTPPath
	if q.contentType == otlp.TypeGRPC {
		wanted = otlp.GRPCPath
	}
	switch {
	case q.Running.Err() != nil:
		return intake.Refuse(http.StatusServiceUnavailable, "the pipeline is stopping; send again later")
	case !q.authenticated():
		return intake.Refuse(http.StatusUnauthorized, "the credentials are wrong or missing")
	case strings.TrimSuffix(path, "/") != wanted:
		return wrongPath(path, wanted)
	case q.R.Method != http.MethodPost:
		q.W.Header().Set("Allow", http.MethodPost)
		return intake.Refuse(http.StatusMethodNotAllowed, "logs are sent with POST")
	case q.contentType == "":
		return intake.Refuse(http.StatusUnsupportedMediaType, "the content type is %.100q, and must be %s or %s",
			q.R.Header.Get("Content-Type"), otlp.TypeProtobuf, otlp.TypeJSON)
	}
	return q.Take(q.Claims(), q.enqueue)
}

func contentTypeOf(r *http.Request) string {
	name, _, _ := strings.Cut(r.Header.Get("Content-Type"), ";")
	switch strings.ToLower(strings.TrimSpace(name)) {
	case otlp.TypeProtobuf, "application/protobuf":
		return otlp.TypeProtobuf
	case otlp.TypeJSON:
		return otlp.TypeJSON
	case otlp.TypeGRPC, otlp.TypeGRPC + "+proto":
		return otlp.TypeGRPC
	}
	return ""
}

func (q *request) authenticated() bool {
	o := &q.opts
	if o.User == "" && o.Token == "" {
		return true
	}
	scheme, token, _ := strings.Cut(q.R.Header.Get("Authorization"), " ")
	if strings.EqualFold(scheme, "Bearer") {
		return o.Token != "" && intake.Same(token, string(o.Token))
	}
	user, password, _ := q.R.BasicAuth()
	return o.User != "" && intake.Same(user+":"+password, o.User+":"+string(o.Password))
}

func wrongPath(path, wanted string) *intake.Refusal {
	for _, signal := range [...]string{"metrics", "traces", "profiles"} {
		if strings.Contains(path, strings.TrimSuffix(signal, "s")) {
			return intake.Refuse(http.StatusNotFound, "Sluice takes only logs; send %s elsewhere", signal)
		}
	}
	return intake.Refuse(http.StatusNotFound, "there is nothing at %.100q; send logs to %s", path, wanted)
}

// enqueue pushes the request's events, part by part.
func (q *request) enqueue() *intake.Refusal {
	message, refused := q.message()
	if refused != nil {
		return refused
	}
	refused = q.Reserve(cap(message) + intake.PartMemory(len(message)))
	if refused != nil {
		return refused
	}
	b := event.Batch{Drain: func(events []*event.Event) error {
		refused = q.Push(events)
		if refused != nil {
			return errRefused
		}
		return nil
	}}
	result, err := q.decode(&b, message)
	switch {
	case b.Finish() != nil:
		return refused
	case err != nil:
		return intake.Refuse(http.StatusBadRequest, "%v", err)
	case result.Rejected > 0 && b.Mark() == 0:
		return intake.Refuse(http.StatusBadRequest, "%s", result.Message)
	}
	q.result = result
	return nil
}

var errRefused = errors.New("the events were not queued")

// decode adds an event to b for each record.
func (in *input) decode(b *event.Batch, message []byte) (otlp.Result, error) {
	d := otlp.Decoder{Arena: &b.Arena, Limits: in.settings.Limits, Take: func(r *otlp.Record, bytes int) {
		in.add(b, r)
		b.Decoded(bytes)
	}}
	return d.Decode(message)
}

// message returns the request as plain protobuf.
func (q *request) message() ([]byte, *intake.Refusal) {
	form := intake.Raw
	if q.contentType == otlp.TypeGRPC {
		form = intake.Framed
	}
	body, refused := q.Body(form)
	if refused != nil {
		return nil, refused
	}
	encoding := intake.ContentEncoding(q.R)
	if form == intake.Framed {
		message, packed, err := otlp.Unframe(body)
		if err != nil {
			return nil, intake.Refuse(http.StatusBadRequest, "%v", err)
		}
		body, encoding = message, ""
		if packed {
			encoding = q.R.Header.Get("Grpc-Encoding")
		}
	}
	body, refused = q.unpack(body, encoding)
	if refused != nil || q.contentType != otlp.TypeJSON {
		return body, refused
	}
	if refused := q.Reserve(cap(body) + len(body) + intake.PartMemory(len(body))); refused != nil {
		return nil, refused
	}
	message, err := otlp.FromJSON(otlp.RequestMessage, textview.Of(body), q.Limits)
	if err != nil {
		return nil, intake.Refuse(http.StatusBadRequest, "%v", err)
	}
	return message, nil
}

// gzipSize returns the size that gzip's last four bytes declare, as far as it is likely.
func gzipSize(packed []byte) int {
	if len(packed) < 4 {
		return 0
	}
	declared := binary.LittleEndian.Uint32(packed[len(packed)-4:])
	return int(min(int64(declared), 64*int64(len(packed))))
}

func (q *request) unpack(packed []byte, encoding string) (body []byte, refused *intake.Refusal) {
	var decompress func([]byte, unpack.Bounds) ([]byte, error)
	expect := 4 * len(packed)
	switch encoding {
	case "", "identity":
		return packed, nil
	case "gzip":
		decompress, expect = unpack.Gzip, gzipSize(packed)
	case "zstd":
		decompress = unpack.Zstd
	case "deflate", "zlib":
		decompress = unpack.Zlib
	default:
		return nil, intake.Refuse(http.StatusUnsupportedMediaType, "the compression %.40q is not supported; use gzip or zstd", encoding)
	}
	limit, setting := q.MaxContentLength, "max_content_length"
	if q.Limits.DecompressedBytes < limit {
		limit, setting = q.Limits.DecompressedBytes, "limits.decompressed_bytes"
	}
	body, err := decompress(packed, unpack.Bounds{Limit: limit, Cut: true, Expect: expect, Hold: func(size int) error {
		refused = q.Reserve(cap(packed) + size)
		if refused != nil {
			return errRefused
		}
		return nil
	}})
	switch {
	case refused != nil:
		return nil, refused
	case err != nil:
		return nil, intake.Refuse(http.StatusBadRequest, "%v", err)
	case len(body) > limit:
		return nil, intake.TooLarge(setting, limit)
	}
	return body, nil
}
