package delivery

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/sluice/sluice/internal/backoff"
	"github.com/sluice/sluice/internal/private"
	"github.com/sluice/sluice/plugin"
)

// Uploads drives the uploads of one Spool. While they fail, it makes one attempt at a time.
type Uploads struct {
	// Judge, if it is set before Start, hears the outcome of each attempt.
	Judge func(outcome error)

	spool  Spool
	policy plugin.Policy
	log    *slog.Logger
	health health

	cancel        context.CancelFunc
	ending, ended chan struct{}

	mu       sync.Mutex
	failures int   // in a row
	last     error // the outcome of the latest attempt
	sealed   bool
	rejected error // of the latest upload that was rejected after the seal, and so stays in the spool
}

// NewUploads returns the uploads of an output's spool, which follow that output's Policy.
func NewUploads(o plugin.Output, spool Spool, log *slog.Logger) *Uploads {
	return &Uploads{spool: spool, policy: PolicyOf(o), log: log, ending: make(chan struct{}), ended: make(chan struct{})}
}

// Start begins uploading, once the output has started. Finish must follow.
func (u *Uploads) Start() {
	ctx, cancel := context.WithCancel(context.Background())
	u.cancel = cancel
	go u.run(ctx)
}

// Await uploads what is left, for as long as that takes or until ctx ends. No Send may follow, and
// Finish still must. The error says that an upload was rejected.
func (u *Uploads) Await(ctx context.Context) error {
	u.seal()
	select {
	case <-u.ended:
	case <-ctx.Done():
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.rejected == nil || ctx.Err() != nil {
		return nil
	}
	return fmt.Errorf("events stay in the spool for the next start: %w", u.rejected)
}

func (u *Uploads) seal() {
	u.mu.Lock()
	defer u.mu.Unlock()
	if !u.sealed {
		u.sealed = true
		u.spool.Seal()
	}
}

// Finish uploads what is left, without backoff, until that is done, it keeps failing, or ctx ends.
func (u *Uploads) Finish(ctx context.Context) {
	u.seal()
	u.spool.Hurry()
	close(u.ending)
	defer u.cancel()
	defer context.AfterFunc(ctx, u.cancel)()
	<-u.ended
}

// Health returns what the attempts so far say about the destination.
func (u *Uploads) Health() Health { return u.health.get() }

// lastChances is how many attempts in a row may fail in Finish. It is more than one so that a
// single bad upload does not keep back the others.
const lastChances = 3

func (u *Uploads) run(ctx context.Context) {
	var running sync.WaitGroup
	defer close(u.ended)
	defer running.Wait()
	room := make(chan struct{}, u.spool.Uploaders)
	for chances := lastChances; ; {
		upload := u.spool.Next(ctx)
		if upload == nil {
			running.Wait() // those that fail are due again
			if upload = u.spool.Next(ctx); upload == nil {
				return
			}
		}
		room <- struct{}{}
		if wait, _ := u.backoff(); wait > 0 {
			running.Wait()
		}
		if wait, cause := u.backoff(); wait == 0 {
			chances = lastChances
		} else if !u.pause(wait) {
			chances--
			if chances < 0 || errors.Is(cause, context.DeadlineExceeded) {
				return
			}
		}
		running.Go(func() {
			u.attempt(ctx, upload)
			<-room
		})
	}
}

// pause reports false if Finish has cut it short.
func (u *Uploads) pause(wait time.Duration) bool {
	select {
	case <-time.After(wait):
		return true
	case <-u.ending:
		return false
	}
}

// backoff returns the wait before the next attempt and its cause, or 0 if the last one worked.
func (u *Uploads) backoff() (time.Duration, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.last == nil {
		return 0, nil
	}
	wait := backoff.Delay(u.policy.FirstBackoff, u.policy.MaxBackoff, u.failures)
	if throttled, ok := errors.AsType[*plugin.ThrottledError](u.last); ok {
		wait = max(wait, min(throttled.Wait, MaxThrottleWait))
	}
	return wait, u.last
}

func (u *Uploads) attempt(ctx context.Context, upload *Upload) {
	_, err := private.Guard(func() error { return upload.Attempt(ctx) })
	u.mu.Lock()
	defer u.mu.Unlock()
	_, rejected := errors.AsType[*plugin.RejectedError](err)
	if err == nil || rejected {
		u.last, u.failures = nil, 0
		u.health.succeeded(u.log)
	} else {
		u.last = err
		u.failures++
		u.health.failed(err, true, u.log)
		defer upload.Requeue(err) // only now, or it could be taken again before any backoff
	}
	if rejected {
		if u.sealed {
			u.rejected = err
		}
		u.health.note(err)
		u.log.Error("an upload was rejected; it stays in the spool and is tried again later, and the others go on", "error", err)
		upload.Requeue(err)
	}
	if u.Judge != nil {
		u.Judge(err)
	}
}

// StartUploads starts the uploads of the output and its shards, once they have all started.
func (s *Sender) StartUploads() {
	for _, u := range s.uploads {
		u.Start()
	}
}

// AwaitUploads calls Await on all that StartUploads started, side by side.
func (s *Sender) AwaitUploads(ctx context.Context) error {
	var waiting sync.WaitGroup
	failures := make([]error, len(s.uploads))
	for i, u := range s.uploads {
		waiting.Go(func() { failures[i] = u.Await(ctx) })
	}
	waiting.Wait()
	return errors.Join(failures...)
}

// FinishUploads calls Finish on all that StartUploads started, side by side. No attempt may follow.
func (s *Sender) FinishUploads(ctx context.Context) {
	var finishing sync.WaitGroup
	for _, u := range s.uploads {
		finishing.Go(func() { u.Finish(ctx) })
	}
	finishing.Wait()
}

// with returns the health of an output whose uploads have the given health.
func (h Health) with(uploads Health) Health {
	h.Failures += uploads.Failures
	failing := !uploads.FailingSince.IsZero()
	if h.LastError == nil || failing && h.FailingSince.IsZero() {
		h.LastError = uploads.LastError
	}
	if failing && (h.FailingSince.IsZero() || uploads.FailingSince.Before(h.FailingSince)) {
		h.FailingSince = uploads.FailingSince
	}
	return h
}
