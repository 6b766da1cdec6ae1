package netserver

import (
	"net"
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
