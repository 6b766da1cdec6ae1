package http

import (
	"bufio"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"container/list"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"
)

const (
	// firstBuffer is the most that is allocated before the body's own bytes call for more.
	firstBuffer = 16 << 10
	// unpackerBytes is about what a decompressor costs.
	unpackerBytes = 48 << 10
)

// body reads the request's body, unpacked.
func (q *request) body(c codec) ([]byte, *refusal) {
	limit, limitName := int(q.opts.MaxContentLength), "max_content_length"
	if q.r.ContentLength > int64(limit) {
		return nil, tooLarge(limitName, limit)
	}
	source := &timedBody{request: q, control: http.NewResponseController(q.w), from: http.MaxBytesReader(q.w, q.r.Body, int64(limit))}
	defer source.watch()()
	var (
		from     io.Reader = source
		err      error
		expected = int(q.r.ContentLength)
	)
	switch encoding := contentEncoding(q.r); {
	case encoding == "br" || encoding == "zstd" || encoding == "snappy" || encoding == "compress":
		return nil, refuse(http.StatusUnsupportedMediaType, "the content encoding %s is not supported; use gzip or deflate", encoding)
	case packed(encoding) && expected != 0:
		if !q.memory.grow(&q.claim, unpackerBytes) {
			return nil, outOfMemory()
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
			if !q.memory.grow(&q.claim, size-len(body)) {
				return nil, outOfMemory()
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

func outOfMemory() *refusal {
	return refuse(http.StatusTooManyRequests, "other requests hold max_pending_bytes; send again later")
}

func (q *request) unreadable(err error) *refusal {
	switch _, long := errors.AsType[*http.MaxBytesError](err); {
	case long:
		return tooLarge("max_content_length", int(q.opts.MaxContentLength))
	case q.running.Err() != nil:
		return refuse(http.StatusServiceUnavailable, "the pipeline is stopping; send again later")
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

// budget shares memory among requests. The oldest may exceed it, so that one of any allowed size
// gets through.
type budget struct {
	mu          sync.Mutex
	limit, used int
	claims      list.List
}

// claim is one request's part of a budget.
type claim struct {
	bytes int
	place *list.Element
}

func (b *budget) grow(c *claim, n int) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if c.place == nil {
		c.place = b.claims.PushBack(nil)
	}
	if n > 0 && b.used+n > b.limit && c.place != b.claims.Front() {
		return false
	}
	b.used, c.bytes = b.used+n, c.bytes+n
	return true
}

func (b *budget) release(c *claim) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if c.place != nil {
		b.claims.Remove(c.place)
	}
	b.used, *c = b.used-c.bytes, claim{}
}
