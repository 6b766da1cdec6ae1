package http

import (
	"context"
	"crypto/subtle"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/sluice/sluice/internal/event"
	"github.com/sluice/sluice/internal/plugin"
	"github.com/sluice/sluice/internal/plugins/shared/charset"
)

const (
	// pieceBytes of a body are decoded at a time where the codec allows, so that millions of tiny
	// lines meet the queue's back-pressure before they are all events.
	pieceBytes = 256 << 10
	// eventBytes is about what an event costs beyond its text.
	eventBytes = 400
	// fewObjects in an array are always allowed.
	fewObjects   = 10_000
	writeTimeout = 10 * time.Second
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
	running context.Context // ends when the input is stopped
	sink    plugin.Sink
	w       http.ResponseWriter
	r       *http.Request
	claim   claim
	read    bool // the body has been read to its end
	acks    acks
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
	q.acks.start()
	if refused := q.enqueue(); refused != nil || q.opts.AnswerWhen == "queued" {
		return refused
	}
	q.acks.done(nil)
	select {
	case err := <-q.acks.ended:
		if err != nil {
			return refuse(http.StatusServiceUnavailable, "the events were not delivered; send them again")
		}
		return nil
	case <-q.r.Context().Done():
	}
	// The client has left, or has only closed its sending half and is listening still.
	select {
	case err := <-q.acks.ended:
		if err == nil {
			return nil
		}
	case <-time.After(q.opts.QueueTimeout):
	}
	return refuse(http.StatusServiceUnavailable, "the client left before the events were delivered")
}

func (q *request) enqueue() *refusal {
	defer q.memory.release(&q.claim)
	c, encoding := q.format()
	raw, refused := q.body(c)
	if refused != nil {
		return refused
	}
	q.read = true
	defer q.pending.Add(-1)
	if q.pending.Add(1) > int64(q.opts.MaxPendingRequests+cap(q.decoding)) {
		return refuse(http.StatusTooManyRequests, "max_pending_requests are waiting for the queue; send again later")
	}
	text := event.View(raw)
	if encoding != nil {
		text, _ = encoding.Decode(nil, text) // what is invalid has been replaced
	}
	if !c.frames && strings.HasPrefix(strings.TrimLeft(text, "\uFEFF \t\r\n"), "[") {
		// An array is decoded at once, and three bytes of it can be an event.
		if objects := strings.Count(text, "{"); objects > max(q.memory.limit/eventBytes, fewObjects) {
			return refuse(http.StatusRequestEntityTooLarge, "an array with %d objects needs more memory than max_pending_bytes; send fewer at once", objects)
		}
	}
	origin, d := q.fields.of(q.r, len(raw)), c.NewDecoder()
	var b event.Batch
	for first := true; first || text != ""; first = false {
		piece := text
		if c.frames {
			piece = text[:min(len(text), pieceBytes)]
		}
		text = text[len(piece):]
		q.decode(d, &b, piece, text == "")
		origin.apply(b.Events)
		if refused := q.push(b.Events); refused != nil {
			return refused
		}
		if text != "" {
			b.Take()
		}
	}
	return nil
}

func (q *request) decode(d plugin.Decoder, b *event.Batch, piece string, last bool) {
	q.decoding <- struct{}{}
	defer func() { <-q.decoding }()
	if d.Decode(b, piece); last {
		d.Flush(b)
	}
}

// format returns the codec for the content type, and the charset that it names if that is not UTF-8.
func (q *request) format() (codec, *charset.Charset) {
	header := q.r.Header.Get("Content-Type")
	name, _, hasParameters := strings.Cut(header, ";")
	c, ok := q.byType[strings.ToLower(strings.TrimSpace(name))]
	if !ok {
		c = q.codec
	}
	if hasParameters {
		_, parameters, _ := mime.ParseMediaType(header) // a malformed header names no charset
		if found, ok := charset.Find(parameters["charset"]); ok && !found.IsUTF8() {
			return c, &found
		}
	}
	return c, nil
}

func (q *request) push(events []*event.Event) *refusal {
	if len(events) == 0 {
		return nil
	}
	cost := len(events) * eventBytes
	if !q.memory.grow(&q.claim, cost) {
		return outOfMemory()
	}
	defer q.memory.grow(&q.claim, -cost)
	ctx, cancel := context.WithTimeout(context.Background(), q.opts.QueueTimeout)
	defer cancel()
	if q.opts.AnswerWhen == "safe" {
		q.acks.add()
		event.BindAwaited(events, q.acks.done)
	}
	switch err := q.sink.Offer(ctx, events); {
	case err == nil:
		return nil
	case ctx.Err() != nil && q.running.Err() == nil:
		return refuse(http.StatusTooManyRequests, "the queue is full; send again later")
	}
	return refuse(http.StatusServiceUnavailable, "the pipeline cannot take events; send again later")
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

// acks joins the acknowledgements of a request's pieces. start counts as one, to be done when
// all have been added.
type acks struct {
	mu    sync.Mutex
	open  int
	err   error
	ended chan error
}

func (a *acks) start() { a.open, a.ended = 1, make(chan error, 1) }

func (a *acks) add() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.open++
}

func (a *acks) done(err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if err != nil {
		a.err = err
	}
	if a.open--; a.open == 0 {
		a.ended <- a.err
	}
}
