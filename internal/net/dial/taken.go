package dial

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync"
	"syscall"
	"time"
)

// A write to a socket only fills our own send buffer, which is lost with the connection. Where a
// protocol has no acknowledgement, TCP's own is the best there is: the peer's host has the bytes.

// ledger follows how many of the bytes written to a connection the peer's host has acknowledged.
// It is safe for concurrent use.
type ledger struct {
	mu             sync.Mutex
	raw            syscall.RawConn // nil before the first write
	written, acked int64
}

// write writes data to c, and returns the place where it ends. Writes must not overlap.
func (l *ledger) write(c net.Conn, data []byte) (int64, error) {
	if err := l.watch(c); err != nil {
		return 0, err
	}
	if _, err := c.Write(data); err != nil {
		return 0, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.written += int64(len(data))
	return l.written, nil
}

func (l *ledger) watch(c net.Conn) (err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.raw == nil {
		l.raw, err = watchSocket(c)
	}
	return err
}

// taken returns how many bytes the peer's host has at least, with an error if it will take no
// more. What TLS adds, and a write that is under way, only make the answer lower.
func (l *ledger) taken() (int64, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.raw == nil {
		return 0, nil
	}
	var lost error
	err := l.raw.Control(func(fd uintptr) {
		var waiting int
		waiting, lost = unacknowledged(fd)
		if waiting >= 0 {
			l.acked = max(l.acked, l.written-int64(waiting))
		}
	})
	return l.acked, errors.Join(err, lost)
}

// No system signals an acknowledgement, so await looks for it: after an eighth of the time that it
// has waited so far, within these bounds.
const shortestLook, longestLook = 20 * time.Microsecond, 20 * time.Millisecond

// await returns once the peer's host has taken the first end bytes.
func (l *ledger) await(ctx context.Context, end int64, sleep func(time.Duration)) error {
	for start := time.Now(); ; {
		taken, err := l.taken()
		if taken >= end {
			return nil
		}
		if err == nil {
			err = ctx.Err()
		}
		if err != nil {
			return fmt.Errorf("the peer has not taken all that was written: %w", err)
		}
		sleep(min(max(time.Since(start)/8, shortestLook), longestLook))
	}
}

// Confirmed calls write, which alone writes to the TCP connection c, and then waits until the
// peer's host has taken it all. The connection is idle meanwhile, so it looks sooner than a Client.
func Confirmed(ctx context.Context, c net.Conn, write func() error) error {
	raw, err := watchSocket(c)
	if err != nil {
		return err
	}
	if err := write(); err != nil {
		return err
	}
	l := ledger{raw: raw, written: 1}
	return l.await(ctx, 1, nap) // the last byte stands for all those before it
}

// watchSocket finds the socket beneath a connection, and prepares it for unacknowledged.
func watchSocket(c net.Conn) (syscall.RawConn, error) {
	switch c := c.(type) {
	case *net.TCPConn:
		if err := prepareSocket(c); err != nil {
			return nil, err
		}
		return c.SyscallConn()
	case interface{ NetConn() net.Conn }:
		return watchSocket(c.NetConn())
	}
	return nil, fmt.Errorf("a %T has no TCP socket", c)
}
