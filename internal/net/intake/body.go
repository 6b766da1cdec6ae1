package intake

import (
	"bufio"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"context"
	"encoding/binary"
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
	// usualBatch is the size up to which a raw body that has filled its first buffer gets all that it expects.
	usualBatch = 512 << 10
	// unpackerBytes is about what a decompressor costs.
	unpackerBytes = 48 << 10
)

// Form says what kind of body is wanted.
type Form uint8

const (
	// Stream is a body of any number of events, unpacked as its Content-Encoding says.
	Stream Form = iota
	// Whole is Stream for a codec that cannot cut the body, which must therefore fit limits.event_bytes.
	Whole
	// Raw is the body as it was sent.
	Raw
	// Framed is Raw for gRPC, which has no Content-Length, but the length in bytes 1 to 4.
	Framed
)

// Body reads the request's body.
func (q *Request) Body(form Form) ([]byte, *Refusal) {
	body, refused := q.body(form)
	if refused == nil {
		q.read = true
		return body, nil
	}
	q.claim.Shrink(0)
	if refused.Status == http.StatusTooManyRequests {
		q.discardBody()
	}
	return nil, refused
}

func (q *Request) body(form Form) ([]byte, *Refusal) {
	limit, limitName := q.MaxContentLength, "max_content_length"
	if q.R.ContentLength > int64(limit) {
		return nil, TooLarge(limitName, limit)
	}
	timed := q.timedBody()
	defer timed.watch()()
	source := &listen.StallGuard{From: timed, Claim: q.claim, Patience: listen.Patience, Interrupt: func() { timed.extend(0, true) }}
	var (
		from     io.Reader = source
		err      error
		expected = int(q.R.ContentLength)
		overhead int
	)
	encoding := ContentEncoding(q.R)
	switch {
	case form == Raw || form == Framed:
	case encoding == "br" || encoding == "zstd" || encoding == "snappy" || encoding == "compress":
		return nil, Refuse(http.StatusUnsupportedMediaType, "the content encoding %s is not supported; use gzip or deflate", encoding)
	case Packed(encoding) && expected != 0:
		overhead = unpackerBytes
		if refused := q.Reserve(overhead); refused != nil {
			return nil, refused
		}
		if q.Limits.DecompressedBytes < limit {
			limit, limitName = q.Limits.DecompressedBytes, "limits.decompressed_bytes"
		}
		expected = -1
		if from, err = unpack(encoding, source); err != nil {
			return nil, q.unreadable(err)
		}
	}
	if form == Whole && q.Limits.EventBytes < limit {
		limit, limitName = q.Limits.EventBytes, "limits.event_bytes"
	}
	if expected > limit {
		return nil, TooLarge(limitName, limit)
	} else if expected < 0 {
		expected = limit
	}
	var body []byte
	for err == nil && len(body) <= limit {
		if len(body) == cap(body) {
			size := nextSize(form, body, expected)
			if refused := q.Reserve(overhead + size); refused != nil {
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
		return nil, TooLarge(limitName, limit)
	case !errors.Is(err, io.EOF):
		return nil, q.unreadable(err)
	case len(body) < cap(body)/2: // events would keep the whole buffer alive
		body = append([]byte(nil), body...)
	}
	return body, nil
}

// nextSize returns the size of the buffer that follows a full one.
func nextSize(form Form, body []byte, expected int) int {
	size := max(4*len(body), firstBuffer)
	if form == Framed && len(body) > 0 {
		declared := 5 + int64(binary.BigEndian.Uint32(body[1:]))
		if int64(len(body)) <= declared {
			expected = int(min(int64(expected), declared))
		}
	}
	if (form == Raw || form == Framed) && len(body) > 0 && expected <= usualBatch {
		size = expected
	}
	if 2*size > expected { // which spares a copy of nearly all of it
		return expected + 1
	}
	return size
}

// ContentEncoding returns the header of that name, in lower case.
func ContentEncoding(r *http.Request) string {
	return strings.ToLower(r.Header.Get("Content-Encoding"))
}

// Packed reports whether Body unpacks the content encoding.
func Packed(encoding string) bool {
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

// TooLarge refuses a body that is past the limit which a setting names.
func TooLarge(setting string, limit int) *Refusal {
	return Refuse(http.StatusRequestEntityTooLarge, "the body is larger than %s, %d bytes", setting, limit)
}

// discardBody reads the rest of the body. A client that reads no answer before it has written all
// would otherwise see a broken connection in place of the refusal.
func (q *Request) discardBody() {
	timed := q.timedBody()
	defer timed.watch()()
	_, err := io.Copy(io.Discard, timed)
	q.read = err == nil
}

func (q *Request) unreadable(err error) *Refusal {
	switch _, long := errors.AsType[*http.MaxBytesError](err); {
	case long:
		return TooLarge("max_content_length", q.MaxContentLength)
	case q.Running.Err() != nil:
		return Refuse(http.StatusServiceUnavailable, "the pipeline is stopping; send again later")
	case errors.Is(err, listen.ErrStalled):
		return Refuse(http.StatusRequestTimeout, "%v", err)
	case errors.Is(err, os.ErrDeadlineExceeded):
		return Refuse(http.StatusRequestTimeout, "the body paused for longer than read_timeout")
	}
	return Refuse(http.StatusBadRequest, "cannot read the body: %v", err)
}

// timedBody is a body whose reads fail when it pauses for too long, or soon after a stop.
type timedBody struct {
	*Request
	control *http.ResponseController
	from    io.Reader
	mu      sync.Mutex
	final   bool // the deadline is not to be changed any more
}

func (q *Request) timedBody() *timedBody {
	from := http.MaxBytesReader(q.W, q.R.Body, int64(q.MaxContentLength))
	return &timedBody{Request: q, control: http.NewResponseController(q.W), from: from}
}

func (b *timedBody) Read(p []byte) (int, error) {
	b.extend(b.ReadTimeout, false)
	return b.from.Read(p)
}

// watch heeds a stop until the function that it returns is called.
func (b *timedBody) watch() func() {
	forget := context.AfterFunc(b.Running, func() { b.extend(lastReads, true) })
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
