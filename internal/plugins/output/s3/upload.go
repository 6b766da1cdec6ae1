package s3

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"sync"
	"time"

	"github.com/sluice/sluice/internal/plugins/shared/notice"
)

const (
	// An upload is given up after this long without progress, or at the end after finalStall.
	stall, finalStall = 30 * time.Second, 10 * time.Second
	maxDelay          = 30 * time.Second
)

var errStalled = errors.New("the upload makes no progress")

// uploader empties a spool.
type uploader struct {
	spool  *spool
	client *client
	log    *slog.Logger
	delay  time.Duration

	workers  sync.WaitGroup
	abandon  context.CancelCauseFunc
	ending   chan struct{}
	progress chan struct{}
	failures notice.Limiter
}

func (u *uploader) start(workers int) {
	ctx, abandon := context.WithCancelCause(context.Background())
	u.abandon, u.ending, u.progress = abandon, make(chan struct{}), make(chan struct{}, 1)
	for range workers {
		u.workers.Go(func() { u.work(ctx) })
	}
}

// finish waits until the spool, which is finished, is empty, or uploads fail or stall.
func (u *uploader) finish() {
	select {
	case <-u.ending:
		return
	default:
		close(u.ending)
	}
	defer u.abandon(nil)
	done := make(chan struct{})
	go func() {
		u.workers.Wait()
		close(done)
	}()
	for {
		select {
		case <-done:
			return
		case <-u.progress:
		case <-time.After(finalStall):
			u.abandon(errStalled)
		}
	}
}

func (u *uploader) work(ctx context.Context) {
	first := max(u.delay, 10*time.Millisecond)
	for delay, last := first, false; ; {
		o := u.spool.next(ctx)
		if o == nil {
			return
		}
		err := u.upload(ctx, o)
		if u.spool.settle(o, err); err == nil {
			delay = first
			continue
		}
		u.failures.Warn(u.log, "an upload failed; the object stays in the spool and will be retried", "error", err)
		if last {
			return
		}
		select {
		case <-time.After(delay):
			delay = max(first, min(2*delay, maxDelay))
		case <-u.ending:
			last = true
		}
	}
}

// upload makes one attempt, and removes the file if it works.
func (u *uploader) upload(ctx context.Context, o *object) error {
	file, err := u.spool.fs.Open(o.path)
	if errors.Is(err, fs.ErrNotExist) {
		if o.size > 0 {
			u.log.Error("a file was deleted from the spool before its upload", "file", o.path)
		}
		return nil
	} else if err != nil {
		return err
	}
	b, err := readBody(file, o)
	if err == nil && b.size > 0 {
		err = u.put(ctx, b)
	}
	if file.Close(); err != nil {
		return err
	}
	if b.damaged > 0 {
		u.log.Error("part of a spool file was damaged; the rest is uploaded, and the file is kept", "file", o.path+".damaged", "bytes", b.damaged)
		return u.spool.fs.Rename(o.path, o.path+".damaged")
	}
	return u.spool.fs.Remove(o.path)
}

func (u *uploader) put(ctx context.Context, b *body) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(stall, func() { cancel(errStalled) })
	defer watchdog.Stop()
	err := u.client.put(ctx, b, func() {
		watchdog.Reset(stall)
		select {
		case u.progress <- struct{}{}:
		default:
		}
	})
	if err != nil {
		return fmt.Errorf("uploading %s: %w", b.key, err)
	}
	return nil
}
