//go:build unix

package dial

import (
	"errors"
	"net"
	"syscall"
)

// peek looks at a stream without waiting or taking a byte.
func peek(socket net.Conn) socketState {
	raw, err := socket.(syscall.Conn).SyscallConn()
	if err != nil {
		return closed
	}
	state := closed
	_ = raw.Control(func(fd uintptr) { // fails only once the socket is closed
		n, _, err := syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK)
		switch {
		case errors.Is(err, syscall.EAGAIN):
			state = quiet
		case n > 0 || errors.Is(err, syscall.EINTR):
			state = unread
		}
	})
	return state
}
