package http

import (
	"bufio"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/net/listen"
)

const (
	// firstBuffer is the most that is allocated before the body's own bytes call for more.
	firstBuffer = budget.Free
	// unpackerBytes is about what a decompressor costs.
	unpackerBytes = 48 << 10
)

// body reads the request's body, unpacked.
func (q *request) body(c codec) ([]byte, *refusal) {
	limit, limitName := int(q.opts.MaxContentLength), "max_content_length"
	if q.r.ContentLength > int64(limit) {
		return nil, tooLarge(limitName, limit)
	}
	timed := q.timedBody()
	defer timed.watch()()
	source := &listen.StallGuard{From: timed, Claim: q.claim, Patience: listen.Patience, Interrupt: func() { timed.extend(0, true) }}
	var (
		from     io.Reader = source
		err      error
		expected = int(q.r.ContentLength)
		overhead int
	)
	switch encoding := contentEncoding(q.r); {
	case encoding == "br" || encoding == "zstd" || encoding == "snappy" || encoding == "compress":
		return nil, refuse(http.StatusUnsupportedMediaType, "the content encoding %s is not supported; use gzip or deflate", encoding)
	case packed(encoding) && expected != 0:
		overhead = unpackerBytes
		if refused := q.reserve(overhead); refused != nil {
			return nil, refused
		}
		if q.limits.DecompressedBytes < limit {
			limit, limitName = q.limits.DecompressedBytes, "limits.decompressed_bytes"
		}
		expected = -1
		if from, err = unpack(encoding, source); err != nil {
			return nil, q.unreadable(err)
		}
	}
	if !c.frames && q.limits.EventBytes < limit { // the codec would have to cut it
		limit, limitName = q.limits.EventBytes, "limits.event_bytes"
	}
	if expected > limit {
		return nil, tooLarge(limitName, limit)
	} else if expected < 0 {
		expected = limit
	}
	var body []byte
	for err == nil && len(body) <= limit {
		if len(body) == cap(body) {
			size := min(max(4*len(body), firstBuffer), expected+1)
			if 2*size > expected { // which spares a copy of nearly all of it
				size = expected + 1
			}
			if refused := q.reserve(overhead + size); refused != nil {
				return nil, refused
			}
			body = append(make([]byte, 0, size), body...)
		}
		var n int
		n, err = from.Read(body[len(body):cap(body)])
		body = body[:len(body)+n]
	}
	switch {
	case len(body) > limit:
		return nil, tooLarge(limitName, limit)
	case !errors.Is(err, io.EOF):
		return nil, q.unreadable(err)
	case len(body) < cap(body)/2: // events would keep the whole buffer alive
		body = append([]byte(nil), body...)
	}
	return body, nil
}

func contentEncoding(r *http.Request) string {
	return strings.ToLower(r.Header.Get("Content-Encoding"))
}

func packed(encoding string) bool {
	name := strings.TrimPrefix(encoding, "x-")
	return name == "gzip" || name == "deflate"
}

func unpack(encoding string, from io.Reader) (io.Reader, error) {
	if strings.HasSuffix(encoding, "gzip") {
		return gzip.NewReader(from)
	}
	// Clients disagree on whether deflate has zlib's header.
	buffered := bufio.NewReader(from)
	if head, _ := buffered.Peek(2); len(head) == 2 && head[0]&0x0F == 8 && (int(head[0])<<8|int(head[1]))%31 == 0 {
		return zlib.NewReader(buffered)
	}
	return flate.NewReader(buffered), nil
}

func tooLarge(setting string, limit int) *refusal {
	return refuse(http.StatusRequestEntityTooLarge, "the body is larger than %s, %d bytes", setting, limit)
}

// reserve waits until the request may hold size bytes in all, for at most queue_timeout.
func (q *request) reserve(size int) *refusal {
	if q.claim.TryGrow(size) {
		return nil
	}
	ctx, cancel := context.WithTimeout(q.running, q.opts.QueueTimeout)
	defer cancel()
	switch err := q.claim.Grow(ctx, size); {
	case err == nil:
		return nil
	case q.running.Err() != nil:
		return q.unreadable(err)
	}
	return refuse(http.StatusTooManyRequests, "other requests hold limits.memory or max_pending_bytes; send again later")
}

// discardBody reads the rest of the body. A client that reads no answer before it has written all
// would otherwise see a broken connection in place of the refusal.
func (q *request) discardBody() {
	timed := q.timedBody()
	defer timed.watch()()
	_, err := io.Copy(io.Discard, timed)
	q.read = err == nil
}

func (q *request) unreadable(err error) *refusal {
	switch _, long := errors.AsType[*http.MaxBytesError](err); {
	case long:
		return tooLarge("max_content_length", int(q.opts.MaxContentLength))
	case q.running.Err() != nil:
		return refuse(http.StatusServiceUnavailable, "the pipeline is stopping; send again later")
	case errors.Is(err, listen.ErrStalled):
		return refuse(http.StatusRequestTimeout, "%v", err)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return refuse(http.StatusRequestTimeout, "the body paused for longer than read_timeout")
	}
	return refuse(http.StatusBadRequest, "cannot read the body: %v", err)
}

// timedBody is a body whose reads fail when it pauses for too long, or soon after a stop.
type timedBody struct {
	*request
	control *http.ResponseController
	from    io.Reader
	mu      sync.Mutex
	final   bool // the deadline is not to be changed any more
}

func (q *request) timedBody() *timedBody {
	from := http.MaxBytesReader(q.w, q.r.Body, int64(q.opts.MaxContentLength))
	return &timedBody{request: q, control: http.NewResponseController(q.w), from: from}
}

func (b *timedBody) Read(p []byte) (int, error) {
	b.extend(b.opts.ReadTimeout, false)
	return b.from.Read(p)
}

// watch heeds a stop until the function that it returns is called.
func (b *timedBody) watch() func() {
	forget := context.AfterFunc(b.running, func() { b.extend(lastReads, true) })
	return func() {
		forget()
		b.mu.Lock()
		defer b.mu.Unlock()
		b.final = true
		_ = b.control.SetReadDeadline(time.Time{}) // fails only if the client has left
	}
}

func (b *timedBody) extend(by time.Duration, final bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.final {
		b.final = final
		_ = b.control.SetReadDeadline(time.Now().Add(by)) // fails only if the client has left
	}
}
