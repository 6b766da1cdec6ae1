package stream

import (
	"context"
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// poll returns a reader that waits for f or ctx before each read, or nil if it cannot. Deadlines
// would need f to be non-blocking, a mode that the shell which shares it would be left with.
func poll(ctx context.Context, f *os.File) (_ io.Reader, release func()) {
	raw, err := f.SyscallConn()
	if err != nil {
		return nil, nil
	}
	var wake [2]int
	if unix.Pipe2(wake[:], unix.O_CLOEXEC) != nil {
		return nil, nil
	}
	stop := context.AfterFunc(ctx, func() { _ = unix.Close(wake[1]) })
	release = func() {
		if stop() {
			_ = unix.Close(wake[1])
		}
		_ = unix.Close(wake[0])
	}
	return readerFunc(func(p []byte) (int, error) {
		fds := []unix.PollFd{{Events: unix.POLLIN}, {Fd: int32(wake[0]), Events: unix.POLLIN}}
		var pollErr error = unix.EINTR
		err := raw.Control(func(fd uintptr) {
			for fds[0].Fd = int32(fd); errors.Is(pollErr, unix.EINTR); {
				_, pollErr = unix.Poll(fds, -1)
			}
		})
		switch {
		case err != nil:
			return 0, err
		case pollErr != nil:
			return 0, os.NewSyscallError("poll", pollErr)
		case fds[0].Revents == 0:
			return 0, errStopped
		}
		return f.Read(p)
	}), release
}
