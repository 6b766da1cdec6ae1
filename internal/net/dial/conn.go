package dial

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"
)

// Conn is a connection that a Dialer made.
type Conn struct {
	net.Conn
	socket net.Conn // beneath any TLS
	ledger ledger   // in use only if a Client writes to the connection
	dialer *Dialer
	index  int // of the dialer's address
}

// Do runs work, and closes c to interrupt it if ctx ends first. After an error, which names the
// server, c is closed and its Dialer prefers the next address.
func (c *Conn) Do(ctx context.Context, work func() error) error {
	stop := context.AfterFunc(ctx, c.abort)
	err := work()
	interrupted := !stop()
	if err == nil {
		return nil
	}
	if interrupted {
		err = fmt.Errorf("%w (%w)", ctx.Err(), err)
	}
	c.abort()
	c.dialer.skip(c.index)
	return fmt.Errorf("%s: %w", c.dialer.Addresses[c.index], err)
}

// abort closes the socket. It first notes what the peer has taken, so that this is not sent again.
func (c *Conn) abort() {
	_, _ = c.ledger.taken() // those who still wait hear of a failure themselves
	_ = c.socket.Close()    // the connection has failed already
}

// drain discards what the peer has sent unasked, and reports whether the connection is still open.
func (c *Conn) drain() bool {
	if peek(c.socket) == quiet {
		return true
	}
	_ = c.SetReadDeadline(time.Now().Add(5 * time.Millisecond)) // the read reports a closed connection
	_, err := io.Copy(io.Discard, struct{ io.Reader }{c})
	return errors.Is(err, os.ErrDeadlineExceeded)
}

// socketState is what a read of a socket would find.
type socketState int

const (
	quiet socketState = iota
	unread
	closed
)

// Within calls use, and makes the reads and writes of conn fail once ctx ends.
func Within(ctx context.Context, conn net.Conn, use func(net.Conn) error) error {
	if err := conn.SetDeadline(time.Time{}); err != nil {
		return err
	}
	expired := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(expired)
		_ = conn.SetDeadline(time.Now()) // fails only once closed
	})
	defer func() {
		if !stop() {
			<-expired // or it could strike the next user
		}
	}()
	return use(conn)
}
