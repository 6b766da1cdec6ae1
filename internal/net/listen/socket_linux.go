package listen

import (
	"net"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// socketFacts are what the system tells of a socket; zero if it tells nothing.
type socketFacts struct {
	buffer int
	drops  uint32
}

func inspect(socket *net.UDPConn) socketFacts {
	var info [unix.SK_MEMINFO_VARS]uint32
	if raw, err := socket.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { // a failure leaves info zero
			size := uint32(unsafe.Sizeof(info))
			_, _, _ = unix.Syscall6(unix.SYS_GETSOCKOPT, fd, unix.SOL_SOCKET, unix.SO_MEMINFO,
				uintptr(unsafe.Pointer(&info)), uintptr(unsafe.Pointer(&size)), 0)
		})
	}
	// Linux doubles the size that it grants, for its own bookkeeping.
	return socketFacts{buffer: int(info[unix.SK_MEMINFO_RCVBUF] / 2), drops: info[unix.SK_MEMINFO_DROPS]}
}

// setFirstBuffer sets the size of the receive buffer with which a listener's new connections start,
// and returns the size that it was. The system still grows the buffer of a connection that is read
// fast. Before Linux 5.14 it would not, so there this does nothing.
func setFirstBuffer(l net.Listener, size int) (was int) {
	raw, err := l.(syscall.Conn).SyscallConn()
	if err != nil {
		return 0
	}
	_ = raw.Control(func(descriptor uintptr) { // a failure leaves the buffer as it is
		fd := int(descriptor)
		if _, err := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_BUF_LOCK); err != nil {
			return
		}
		was, _ = unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_RCVBUF)
		_ = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_RCVBUF, size/2) // which Linux doubles
		_ = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_BUF_LOCK, 0)
	})
	return was
}
