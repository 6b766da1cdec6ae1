//go:build !unix

package listen

import "net"

// readable cannot tell without reading on this system.
func readable(net.Conn) bool { return true }
