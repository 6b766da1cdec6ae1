//go:build !unix

package link

import "net"

// hungUp cannot tell here, so the next attempt finds out.
func hungUp(net.Conn) bool { return false }
