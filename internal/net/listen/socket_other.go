//go:build !linux

package listen

import "net"

// socketFacts are what the system tells of a socket; zero if it tells nothing.
type socketFacts struct {
	buffer int
	drops  uint32
}

func inspect(*net.UDPConn) socketFacts { return socketFacts{} }

func setFirstBuffer(net.Listener, int) (was int) { return 0 }
