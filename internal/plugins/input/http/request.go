package http

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"strings"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/delivery/acks"
	"github.com/sluice/sluice/internal/text/charset"
	"github.com/sluice/sluice/internal/textview"
	"github.com/sluice/sluice/plugin"
)

const (
	// pieceBytes of a body are given to the codec at a time, where it allows that.
	pieceBytes = 256 << 10
	// Events take about eventsFactor times the bytes that they are made of, and a part of a body
	// about partMemory at most. For a body up to smallBody, max_pending_requests is bound enough.
	eventsFactor, partMemory, smallBody = 25, 1 << 20, 16 << 10
	writeTimeout                        = 10 * time.Second
	// lastReads is how long a body may go on arriving after a stop or a refusal.
	lastReads = time.Second
)

// refusal is an answer other than success.
type refusal struct {
	status int
	reason string
}

func refuse(status int, format string, args ...any) *refusal {
	return &refusal{status, fmt.Sprintf(format, args...)}
}

// request is one request on its way into the pipeline.
type request struct {
	*input
	running   context.Context // ends when the input is stopped
	sink      plugin.Sink
	w         http.ResponseWriter
	r         *http.Request
	claim     *budget.Claim
	read      bool // the body has been read to its end
	taken     bool // some of its events are in the queue
	abandoned bool // the client left while a part waited for the queue
	acks      *acks.Group
}

// take returns nil once the request may be told that it succeeded.
func (q *request) take() *refusal {
	if q.credentials != nil {
		user, password, _ := q.r.BasicAuth()
		if given := digest(user, password); subtle.ConstantTimeCompare(given[:], q.credentials[:]) != 1 {
			q.w.Header().Set("WWW-Authenticate", `Basic realm="Sluice HTTP input"`)
			return refuse(http.StatusUnauthorized, "the user or password is wrong or missing")
		}
	}
	ended := make(chan error, 1)
	q.acks = acks.NewGroup(func(err error) { ended <- err })
	if refused := q.enqueue(); refused != nil || q.opts.AnswerWhen == "queued" {
		return refused
	}
	q.acks.Close(nil)
	select {
	case err := <-ended:
		if err != nil {
			return refuse(http.StatusServiceUnavailable, "the events were not delivered; send them again")
		}
		return nil
	case <-q.r.Context().Done():
	}
	// The client has left, or has only closed its sending half and is listening still.
	select {
	case err := <-ended:
		if err == nil {
			return nil
		}
	case <-time.After(q.opts.QueueTimeout):
	}
	return refuse(http.StatusServiceUnavailable, "the client left before the events were delivered")
}

func (q *request) enqueue() *refusal {
	q.claim = q.Claims().New()
	defer q.claim.Shrink(0)
	mediaType, c, encoding := q.format()
	raw, refused := q.body(c)
	if refused != nil {
		q.claim.Shrink(0)
		if refused.status == http.StatusTooManyRequests {
			q.discardBody()
		}
		return refused
	}
	q.read = true
	if c.textOnly && encoding == nil && q.binary(mediaType, raw) {
		return refuse(http.StatusUnsupportedMediaType, "the body is binary (content type %.100q), and its codec reads text; "+
			"send text or JSON, and name a compression in Content-Encoding", mediaType)
	}
	defer q.pending.Add(-1)
	if q.pending.Add(1) > int64(q.opts.MaxPendingRequests+cap(q.decoding)) {
		return refuse(http.StatusTooManyRequests, "max_pending_requests are waiting for the queue; send again later")
	}
	text := textview.Of(raw)
	if encoding != nil {
		text, _ = encoding.Decode(nil, text) // what is invalid has been replaced
	}
	if len(text) > smallBody {
		if refused := q.reserve(max(cap(raw), len(text)) + min(eventsFactor*len(text), partMemory)); refused != nil {
			return refused
		}
	}
	return q.decode(c, text, q.fields.of(q.r, len(raw)))
}

// binary reports whether a body that names no other charset than UTF-8 is not text.
func (q *request) binary(mediaType string, body []byte) bool {
	if _, chosen := q.byType[mediaType]; !chosen && len(body) > 0 && isBinaryType(mediaType) {
		return true
	}
	return isBinary(body, strings.HasPrefix(mediaType, "text/") || strings.Contains(mediaType, "json") || strings.HasSuffix(mediaType, "xml"))
}

// decode pushes the events of the body, part by part.
func (q *request) decode(c codec, text string, from origin) (refused *refusal) {
	b := event.Batch{Drain: func(events []*event.Event) error {
		from.apply(events)
		<-q.decoding
		defer func() { q.decoding <- struct{}{} }()
		if refused = q.push(events); refused != nil {
			return errors.New(refused.reason)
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
	header := q.r.Header.Get("Content-Type")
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

// push queues one part. Only the first is refused for a full queue: the client would send again
// what has been taken.
func (q *request) push(events []*event.Event) *refusal {
	if q.abandoned {
		return refuse(http.StatusServiceUnavailable, "the client left before the events were queued")
	}
	if q.opts.AnswerWhen == "safe" {
		q.acks.Bind(events)
	}
	var err error
	if q.taken {
		since := time.Now()
		err = q.sink.Push(events)
		// A client that seems to have left may only have closed its sending half, and be listening.
		q.abandoned = q.r.Context().Err() != nil && time.Since(since) > max(q.opts.QueueTimeout, lastReads)
	} else {
		ctx, cancel := context.WithTimeout(context.Background(), q.opts.QueueTimeout)
		defer cancel()
		if err = q.sink.Offer(ctx, events); err != nil && ctx.Err() != nil && q.running.Err() == nil {
			return refuse(http.StatusTooManyRequests, "the queue is full; send again later")
		}
	}
	q.taken = true
	if err != nil {
		return refuse(http.StatusServiceUnavailable, "the pipeline cannot take events; send again later")
	}
	return nil
}

func (q *request) answer(refused *refusal) {
	// A deadline cannot be set, or the answer written, only if the client has left.
	control := http.NewResponseController(q.w)
	_ = control.SetWriteDeadline(time.Now().Add(writeTimeout))
	if refused == nil {
		maps.Copy(q.w.Header(), q.success)
		if q.w.WriteHeader(q.opts.ResponseCode); q.opts.ResponseCode != http.StatusNoContent {
			_, _ = io.WriteString(q.w, "ok")
		}
		return
	}
	if !q.read && q.r.ContentLength != 0 {
		_ = control.SetReadDeadline(time.Now().Add(lastReads))
		q.w.Header().Set("Connection", "close")
	}
	if refused.status == http.StatusTooManyRequests || refused.status == http.StatusServiceUnavailable {
		q.w.Header().Set("Retry-After", "1")
	}
	q.refusals.Warn(q.log, "refused a request", "peer", q.r.RemoteAddr, "status", refused.status, "reason", refused.reason)
	http.Error(q.w, refused.reason, refused.status)
}
