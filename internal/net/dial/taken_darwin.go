package dial

import (
	"fmt"
	"net"
	"time"

	"golang.org/x/sys/unix"
)

func prepareSocket(*net.TCPConn) error { return nil }

// unacknowledged returns the bytes that the peer's host has yet to acknowledge, or -1 if that is
// unknown, with an error if it never will. A reset empties the send buffer, so its size counts only
// if the connection is still there afterwards.
func unacknowledged(fd uintptr) (int, error) {
	waiting, err := unix.GetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_NWRITE)
	if err != nil {
		return -1, err
	}
	if _, err := unix.Getpeername(int(fd)); err != nil {
		return -1, fmt.Errorf("the connection was lost: %w", err)
	}
	return waiting, nil
}

func nap(d time.Duration) { time.Sleep(d) }
