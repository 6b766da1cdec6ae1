//go:build unix

package link

import (
	"errors"
	"net"
	"syscall"
)

// hungUp reports, without waiting or taking a byte, whether either side has closed a stream.
func hungUp(c net.Conn) bool {
	if _, datagrams := c.(*net.UDPConn); datagrams {
		return false
	}
	raw, err := c.(syscall.Conn).SyscallConn()
	if err != nil {
		return true
	}
	var closed bool
	err = raw.Control(func(fd uintptr) {
		n, _, err := syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK)
		closed = n <= 0 && !errors.Is(err, syscall.EAGAIN) && !errors.Is(err, syscall.EINTR)
	})
	return closed || err != nil
}
