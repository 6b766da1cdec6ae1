package listen

import (
	"context"
	"errors"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

// ErrStopped is what a read returns after a stop, once what had arrived has been read.
var ErrStopped = errors.New("the input was stopped")

// After a stop, a connection is read until it is quiet, or for about as much as a kernel buffers.
const (
	drainQuiet = 50 * time.Millisecond
	drainTime  = 500 * time.Millisecond
	drainBytes = 8 << 20
)

// drain is what reading on after a stop has cost.
type drain struct {
	waited time.Duration
	bytes  int
}

func (d *drain) add(since time.Time, n int) {
	d.waited, d.bytes = d.waited+time.Since(since), d.bytes+n
}

func (d *drain) exceeds(factor int) bool {
	return d.waited > drainTime*time.Duration(factor) || d.bytes > drainBytes*factor
}

// conn is a connection whose reads come to an end after stop.
type conn struct {
	net.Conn
	release  func()
	mu       sync.Mutex // orders stop and the setting of deadlines
	stopping atomic.Bool
	drained  drain
}

func (c *conn) stop() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stopping.Store(true)
	_ = c.Conn.SetReadDeadline(time.Now()) // fails only once closed
}

func (c *conn) Read(p []byte) (int, error) {
	if !c.stopping.Load() {
		if n, err := c.Conn.Read(p); !c.stopping.Load() || !errors.Is(err, os.ErrDeadlineExceeded) {
			return n, err
		}
	}
	if c.drained.exceeds(2) { // twice what Read allows itself, which leaves it room to end its line
		return 0, ErrStopped
	}
	since := time.Now()
	c.mu.Lock()
	_ = c.Conn.SetReadDeadline(since.Add(drainQuiet)) // fails only once closed
	c.mu.Unlock()
	n, err := c.Conn.Read(p)
	c.drained.add(since, n)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = ErrStopped
	}
	return n, err
}

func (c *conn) SetReadDeadline(t time.Time) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stopping.Load() {
		return nil
	}
	return c.Conn.SetReadDeadline(t)
}

func (c *conn) SetDeadline(t time.Time) error {
	return errors.Join(c.SetReadDeadline(t), c.SetWriteDeadline(t))
}

// NetConn returns the socket beneath.
func (c *conn) NetConn() net.Conn { return c.Conn }

// CloseWrite lets an HTTP server's refusal arrive although the request was not read to its end.
func (c *conn) CloseWrite() error {
	if half, ok := c.Conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return nil
}

func (c *conn) Close() error {
	defer c.release()
	return c.Conn.Close()
}

// Stoppable gives a connection that was dialled the reads of one that Serve hands out.
func Stoppable(ctx context.Context, c net.Conn) net.Conn {
	wrapped := &conn{Conn: c}
	forget := context.AfterFunc(ctx, wrapped.stop)
	wrapped.release = func() { forget() }
	return wrapped
}
