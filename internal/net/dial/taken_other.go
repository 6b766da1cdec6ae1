//go:build !linux && !darwin

package dial

import (
	"net"
	"runtime"
	"time"
)

// prepareSocket takes away the send buffer on Windows. The system then sends from our own memory,
// and a write returns only once the peer's host has acknowledged it.
func prepareSocket(c *net.TCPConn) error {
	if runtime.GOOS != "windows" {
		return nil
	}
	return c.SetWriteBuffer(0)
}

// unacknowledged has nothing to add on Windows, and cannot tell on the other systems.
func unacknowledged(uintptr) (int, error) { return 0, nil }

func nap(d time.Duration) { time.Sleep(d) }
