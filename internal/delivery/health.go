package delivery

import (
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/plugin"
)

// Health is what an output's attempts say about it.
type Health struct {
	// FailingSince is when the current run of failures began; it is zero if the last attempt worked.
	FailingSince time.Time
	// Failures counts every attempt that left events to retry.
	Failures int64
	// LastError is the cause of the latest failure, and stays after a recovery.
	LastError error
	// Throttled says that the current run of failures is only requests to slow down.
	Throttled bool
	// LastRejection is why events were last dead-lettered.
	LastRejection error
}

type health struct {
	mu sync.Mutex
	Health
	back   chan struct{} // closed when an outage ends
	logged bool
	logs   notice.Limiter
}

func (h *health) get() Health {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.Health
}

// minOutage is how long an output must have failed for its recovery to cut other batches' backoff
// short. Below it, one batch that keeps failing among good ones would be retried without pause.
const minOutage = time.Second

// recovered returns a channel that closes when an attempt works again after an outage.
func (h *health) recovered() <-chan struct{} {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.back == nil {
		h.back = make(chan struct{})
	}
	return h.back
}

// failed counts a failure. It logs one that leaves events to retry; dead letters have their own line.
func (h *health) failed(err error, retried bool, log *slog.Logger) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.FailingSince.IsZero() {
		h.FailingSince = time.Now()
	}
	_, throttled := errors.AsType[*plugin.ThrottledError](err)
	h.Failures, h.LastError, h.Throttled = h.Failures+1, err, throttled
	if !retried {
		return
	}
	if n := h.logs.Allow(1); n > 0 {
		h.logged = true
		log.Warn("the output failed; its events are held and will be retried", "attempts", n, "error", err)
	}
}

// note counts a failure that says nothing of the destination.
func (h *health) note(err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.Failures, h.LastError = h.Failures+1, err
}

func (h *health) rejected(reason error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.LastRejection = reason
}

func (h *health) succeeded(log *slog.Logger) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.FailingSince.IsZero() {
		return
	}
	down := time.Since(h.FailingSince)
	if h.logged {
		log.Info("the output works again", "after", down.Round(time.Millisecond))
	}
	if h.back != nil && !h.Throttled && down >= minOutage {
		close(h.back)
		h.back = nil
	}
	h.FailingSince, h.Throttled, h.logged = time.Time{}, false, false
}
