//go:build !unix

package dial

import "net"

// peek cannot tell on this system, so only a read finds out.
func peek(net.Conn) socketState { return unread }
