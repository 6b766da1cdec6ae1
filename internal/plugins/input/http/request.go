package http

import (
	"errors"
	"io"
	"maps"
	"mime"
	"net/http"
	"strings"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/intake"
	"github.com/sluice/sluice/internal/text/charset"
	"github.com/sluice/sluice/internal/textview"
)

const (
	// pieceBytes of a body are given to the codec at a time, where it allows that.
	pieceBytes = 256 << 10
	// For a body up to smallBody, max_pending_requests is bound enough.
	smallBody = 16 << 10
)

// request is one request on its way into the pipeline.
type request struct {
	*input
	intake.Request
}

// take returns nil once the request may be told that it succeeded.
func (q *request) take() *intake.Refusal {
	user, password, _ := q.R.BasicAuth()
	if q.credentials != "" && !intake.Same(user+":"+password, q.credentials) {
		q.W.Header().Set("WWW-Authenticate", `Basic realm="Sluice HTTP input"`)
		return intake.Refuse(http.StatusUnauthorized, "the user or password is wrong or missing")
	}
	return q.Take(q.Claims(), q.enqueue)
}

func (q *request) enqueue() *intake.Refusal {
	mediaType, c, encoding := q.format()
	form := intake.Whole
	if c.frames || q.records != nil {
		form = intake.Stream
	}
	raw, refused := q.Body(form)
	if refused != nil {
		return refused
	}
	if c.textOnly && encoding == nil && q.binary(mediaType, raw) {
		return intake.Refuse(http.StatusUnsupportedMediaType, "the body is binary (content type %.100q), and its codec reads text; "+
			"send text or JSON, and name a compression in Content-Encoding", mediaType)
	}
	defer q.pending.Add(-1)
	if q.pending.Add(1) > int64(q.opts.MaxPendingRequests+cap(q.decoding)) {
		return intake.Refuse(http.StatusTooManyRequests, "max_pending_requests are waiting for the queue; send again later")
	}
	text := textview.Of(raw)
	if encoding != nil {
		text, _ = encoding.Decode(nil, text) // what is invalid has been replaced
	}
	if len(text) > smallBody {
		if refused := q.Reserve(max(cap(raw), len(text)) + intake.PartMemory(len(text))); refused != nil {
			return refused
		}
	}
	if q.records == nil {
		return q.decode(c, text, q.fields.of(q.R, len(raw)).apply)
	}
	if text, refused = jsonOf(q.R, mediaType, text); refused != nil {
		return refused
	}
	return q.decode(c, text, q.records.describer(q.R))
}

// binary reports whether a body that names no other charset than UTF-8 is not text.
func (q *request) binary(mediaType string, body []byte) bool {
	if _, chosen := q.byType[mediaType]; !chosen && len(body) > 0 && isBinaryType(mediaType) {
		return true
	}
	return isBinary(body, strings.HasPrefix(mediaType, "text/") || strings.Contains(mediaType, "json") || strings.HasSuffix(mediaType, "xml"))
}

// decode pushes the events of the body, part by part.
func (q *request) decode(c codec, text string, describe func([]*event.Event)) (refused *intake.Refusal) {
	b := event.Batch{Drain: func(events []*event.Event) error {
		describe(events)
		<-q.decoding
		defer func() { q.decoding <- struct{}{} }()
		if refused = q.Push(events); refused != nil {
			return errors.New(refused.Reason)
		}
		return nil
	}}
	d := c.NewDecoder()
	q.decoding <- struct{}{}
	defer func() { <-q.decoding }()
	for c.frames && len(text) > pieceBytes && refused == nil {
		d.Decode(&b, text[:pieceBytes])
		text = text[pieceBytes:]
	}
	if refused == nil {
		d.Decode(&b, text)
		d.Flush(&b)
	}
	_ = b.Finish() // refused tells
	return refused
}

// format returns the content type, its codec, and the charset that it names if that is not UTF-8.
func (q *request) format() (string, codec, *charset.Charset) {
	header := q.R.Header.Get("Content-Type")
	name, _, hasParameters := strings.Cut(header, ";")
	name = strings.ToLower(strings.TrimSpace(name))
	c := q.codecFor(name)
	if hasParameters {
		_, parameters, _ := mime.ParseMediaType(header) // a malformed header names no charset
		if found, ok := charset.Find(parameters["charset"]); ok && !found.IsUTF8() {
			return name, c, &found
		}
	}
	return name, c, nil
}

func (q *request) answer(refused *intake.Refusal) {
	q.Prepare(refused)
	if refused != nil {
		q.refusals.Warn(q.log, "refused a request", "peer", q.R.RemoteAddr, "status", refused.Status, "reason", refused.Reason)
		http.Error(q.W, refused.Reason, refused.Status)
		return
	}
	maps.Copy(q.W.Header(), q.success)
	q.W.WriteHeader(q.opts.ResponseCode)
	if q.opts.ResponseCode != http.StatusNoContent {
		_, _ = io.WriteString(q.W, "ok") // fails only if the client has left
	}
}
