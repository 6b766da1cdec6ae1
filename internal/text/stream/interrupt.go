package stream

import (
	"context"
	"errors"
	"io"
	"os"
	"time"
)

var errStopped = errors.New("the input was stopped")

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// interruptible returns a reader that fails with errStopped rather than block once ctx has ended.
//
// A regular file never blocks, a connection takes a deadline, and on Linux a pipe or terminal is
// polled: none of these loses a byte. Any other reader is read on a goroutine, which a stop leaves
// behind until its Read returns; what that Read then gets is dropped.
func interruptible(ctx context.Context, r io.Reader) (_ io.Reader, release func()) {
	if isRegular(r) {
		return r, func() {}
	}
	if f, ok := r.(*os.File); ok {
		if polled, release := poll(ctx, f); polled != nil {
			return polled, release
		}
	}
	if conn, ok := r.(interface{ SetReadDeadline(time.Time) error }); ok && conn.SetReadDeadline(time.Time{}) == nil {
		stop := context.AfterFunc(ctx, func() { _ = conn.SetReadDeadline(time.Now()) }) // fails only once closed
		return readerFunc(func(p []byte) (int, error) {
			n, err := r.Read(p)
			if ctx.Err() != nil && errors.Is(err, os.ErrDeadlineExceeded) {
				err = errStopped
			}
			return n, err
		}), func() { stop() }
	}
	return detached(ctx, r), func() {}
}

func isRegular(stream any) bool {
	f, ok := stream.(*os.File)
	if !ok {
		return false
	}
	info, err := f.Stat()
	return err == nil && info.Mode().IsRegular()
}

// grace is how long a call that cannot be interrupted is still awaited after a stop, in case it
// is not blocked but about to return.
const grace = 50 * time.Millisecond

type result struct {
	n   int
	err error
}

func detached(ctx context.Context, r io.Reader) io.Reader {
	done := make(chan result, 1)
	return readerFunc(func(p []byte) (int, error) {
		go func() {
			n, err := r.Read(p)
			done <- result{n, err}
		}()
		if res, ok := await(ctx, done); ok {
			return res.n, res.err
		}
		return 0, errStopped
	})
}

func await(ctx context.Context, done <-chan result) (result, bool) {
	select {
	case res := <-done:
		return res, true
	case <-ctx.Done():
	}
	select {
	case res := <-done:
		return res, true
	case <-time.After(grace):
		return result{}, false
	}
}
