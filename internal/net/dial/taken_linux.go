package dial

import (
	"fmt"
	"net"
	"time"

	"golang.org/x/sys/unix"
)

func prepareSocket(*net.TCPConn) error { return nil }

// unacknowledged returns the bytes that the peer's host has yet to acknowledge, or -1 if that is
// unknown, with an error if it never will. Linux keeps the count after a reset.
func unacknowledged(fd uintptr) (int, error) {
	_, gone := unix.Getpeername(int(fd))
	waiting, err := unix.IoctlGetInt(int(fd), unix.SIOCOUTQ)
	switch {
	case err != nil:
		return -1, err
	case gone != nil:
		return waiting, fmt.Errorf("the connection was lost: %w", gone)
	}
	return waiting, nil
}

// nap sleeps. On Linux, Go's own timers take a millisecond at least, which is many round trips.
func nap(d time.Duration) {
	if d >= 200*time.Microsecond {
		time.Sleep(d)
		return
	}
	wait := unix.NsecToTimespec(int64(d))
	_ = unix.Nanosleep(&wait, nil) // a signal only makes it shorter
}
