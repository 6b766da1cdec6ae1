//go:build unix

package file

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"github.com/sluice/sluice/internal/backoff"
)

// lockFile takes an advisory lock, so that two outputs with one file never take each other's
// unfinished write for a torn one. On a file system without locks it does nothing.
func lockFile(ctx context.Context, f osFile) (unlock func(), err error) {
	raw, err := f.SyscallConn()
	if err != nil {
		return nil, err
	}
	flock := func(how int) (err error) {
		_ = raw.Control(func(fd uintptr) { err = unix.Flock(int(fd), how) }) // if f is closed, the write says so
		return err
	}
	retry := backoff.Retry{First: 50 * time.Microsecond, Most: 50 * time.Millisecond}
	for errors.Is(flock(unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK) {
		if !retry.Wait(ctx.Done()) {
			return nil, fmt.Errorf("another writer has locked the file: %w", ctx.Err())
		}
	}
	return func() { _ = flock(unix.LOCK_UN) }, nil
}
