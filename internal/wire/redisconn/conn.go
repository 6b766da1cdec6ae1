package redisconn

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"slices"
	"syscall"
	"time"
)

// conn renames commands, and extends the library's deadlines while bytes are moving. Those cover a
// whole command or reply, which a large one on a slow link would never meet.
type conn struct {
	net.Conn
	timeout time.Duration
	names   Names
}

func (c *conn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if err == nil && c.timeout > 0 {
		_ = c.SetReadDeadline(time.Now().Add(c.timeout)) // the next read reports a closed connection
	}
	return n, err
}

func (c *conn) Write(p []byte) (int, error) {
	for part := range slices.Chunk(c.rename(p), 1<<20) {
		if _, err := c.Conn.Write(part); err != nil {
			return 0, err
		}
		if c.timeout > 0 {
			_ = c.SetWriteDeadline(time.Now().Add(c.timeout)) // the next write reports a closed connection
		}
	}
	return len(p), nil
}

// rename works on the bytes because the library's hooks do not see the commands of a subscriber.
func (c *conn) rename(command []byte) []byte {
	if len(c.names) == 0 {
		return command
	}
	lines := bytes.SplitN(command, []byte("\r\n"), 4) // the count of words, a length, the name, the rest
	if len(lines) < 4 {
		return command
	}
	name, renamed := c.names[string(lines[2])]
	if !renamed {
		return command
	}
	return fmt.Appendf(nil, "%s\r\n$%d\r\n%s\r\n%s", lines[0], len(name), name, lines[3])
}

// SyscallConn lets the library see that the server has hung up on an idle connection.
func (c *conn) SyscallConn() (syscall.RawConn, error) {
	for inner := c.Conn; ; {
		switch layer := inner.(type) {
		case syscall.Conn:
			return layer.SyscallConn()
		case interface{ NetConn() net.Conn }:
			inner = layer.NetConn()
		default:
			return nil, errors.ErrUnsupported
		}
	}
}
