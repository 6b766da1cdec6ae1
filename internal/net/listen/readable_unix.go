//go:build unix

package listen

import (
	"errors"
	"net"
	"syscall"
)

// readable reports whether a read might return at once, with bytes or with the connection's end.
func readable(c net.Conn) bool {
	raw, err := c.(syscall.Conn).SyscallConn()
	if err != nil {
		return true
	}
	var peeked error
	err = raw.Control(func(fd uintptr) { _, _, peeked = syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK) })
	return err != nil || !errors.Is(peeked, syscall.EAGAIN)
}
