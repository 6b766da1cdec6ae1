// Package intake takes one HTTP request into a pipeline, for the inputs that serve HTTP. It reads the
// body within the memory budget, queues the events, and waits until they are safe.
package intake

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net/http"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/delivery/acks"
	"github.com/sluice/sluice/plugin"
)

const (
	// MaxHeaderBytes bounds the headers of a request.
	MaxHeaderBytes = 64 << 10
	// Events take about eventsFactor times the bytes that they are made of, and a part of a body
	// about partMemory at most.
	eventsFactor, partMemory = 25, 1 << 20
	writeTimeout             = 10 * time.Second
	// lastReads is how long a body may go on arriving after a stop or a refusal.
	lastReads = time.Second
)

// Settings are an input's options of the same names.
type Settings struct {
	// Safe is answer_when: a request waits until its events are safe, and not only queued.
	Safe                      bool
	MaxContentLength          int
	QueueTimeout, ReadTimeout time.Duration
	Limits                    plugin.Limits
}

// Refusal is an answer other than success.
type Refusal struct {
	Status int
	Reason string
}

// Refuse returns a refusal with a formatted reason.
func Refuse(status int, format string, args ...any) *Refusal {
	return &Refusal{status, fmt.Sprintf(format, args...)}
}

// Same compares credentials in a time that tells nothing about them.
func Same(given, wanted string) bool {
	a, b := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(wanted))
	return subtle.ConstantTimeCompare(a[:], b[:]) == 1
}

// Request is one request on its way into the pipeline.
type Request struct {
	*Settings
	// Running ends when the input is stopped.
	Running context.Context
	Sink    plugin.Sink
	W       http.ResponseWriter
	R       *http.Request

	claim     *budget.Claim
	read      bool // the body has been read to its end
	taken     bool // some of its events are in the queue
	abandoned bool // the client left while a part waited for the queue
	acks      *acks.Group
}

// Take calls enqueue, which uses Body, Reserve and Push. It returns nil once the request may be told
// that it succeeded.
func (q *Request) Take(claims *budget.Claims, enqueue func() *Refusal) *Refusal {
	ended := make(chan error, 1)
	q.acks = acks.NewGroup(func(err error) { ended <- err })
	if refused := q.claiming(claims, enqueue); refused != nil || !q.Safe {
		return refused
	}
	q.acks.Close(nil)
	select {
	case err := <-ended:
		if err != nil {
			return Refuse(http.StatusServiceUnavailable, "the events were not delivered; send them again")
		}
		return nil
	case <-q.R.Context().Done():
	}
	// The client has left, or has only closed its sending half and is listening still.
	select {
	case err := <-ended:
		if err == nil {
			return nil
		}
	case <-time.After(q.QueueTimeout):
	}
	return Refuse(http.StatusServiceUnavailable, "the client left before the events were delivered")
}

func (q *Request) claiming(claims *budget.Claims, enqueue func() *Refusal) *Refusal {
	q.claim = claims.New()
	defer q.claim.Shrink(0)
	return enqueue()
}

// Reserve waits until the request may hold size bytes in all, for at most queue_timeout.
func (q *Request) Reserve(size int) *Refusal {
	if q.claim.TryGrow(size) {
		return nil
	}
	ctx, cancel := context.WithTimeout(q.Running, q.QueueTimeout)
	defer cancel()
	err := q.claim.Grow(ctx, size)
	switch {
	case err == nil:
		return nil
	case q.Running.Err() != nil:
		return q.unreadable(err)
	}
	return Refuse(http.StatusTooManyRequests, "other requests hold limits.memory or max_pending_bytes; send again later")
}

// PartMemory returns about what the events take that are made at one time of a body of that size.
func PartMemory(size int) int { return min(eventsFactor*size, partMemory) }

// Push queues one part. Only the first is refused for a full queue: the client would send again
// what has been taken.
func (q *Request) Push(events []*event.Event) *Refusal {
	if q.abandoned {
		return Refuse(http.StatusServiceUnavailable, "the client left before the events were queued")
	}
	if q.Safe {
		q.acks.Bind(events)
	}
	var err error
	if q.taken {
		since := time.Now()
		err = q.Sink.Push(events)
		// A client that seems to have left may only have closed its sending half, and be listening.
		q.abandoned = q.R.Context().Err() != nil && time.Since(since) > max(q.QueueTimeout, lastReads)
	} else {
		ctx, cancel := context.WithTimeout(context.Background(), q.QueueTimeout)
		defer cancel()
		if err = q.Sink.Offer(ctx, events); err != nil && ctx.Err() != nil && q.Running.Err() == nil {
			return Refuse(http.StatusTooManyRequests, "the queue is full; send again later")
		}
	}
	q.taken = true
	if err != nil {
		return Refuse(http.StatusServiceUnavailable, "the pipeline cannot take events; send again later")
	}
	return nil
}

// Prepare readies the connection for the answer, and sets the headers that a refusal needs.
func (q *Request) Prepare(refused *Refusal) {
	// A deadline cannot be set only if the client has left.
	control := http.NewResponseController(q.W)
	_ = control.SetWriteDeadline(time.Now().Add(writeTimeout))
	if refused == nil {
		return
	}
	if !q.read && q.R.ContentLength != 0 && q.R.ProtoMajor == 1 {
		_ = control.SetReadDeadline(time.Now().Add(lastReads))
		q.W.Header().Set("Connection", "close")
	}
	if refused.Status == http.StatusTooManyRequests || refused.Status == http.StatusServiceUnavailable {
		q.W.Header().Set("Retry-After", "1")
	}
}
