package netserver

import (
	"context"
	"net"
)

// Client is an output's one connection, made when it is first needed and again after a failure.
// It is safe for concurrent use: callers take turns.
type Client struct {
	dialer Dialer
	turn   chan struct{} // a lock that can be awaited under a context
	link   *Link
}

// NewClient returns a client that has not connected.
func NewClient(d Dialer) *Client { return &Client{dialer: d, turn: make(chan struct{}, 1)} }

// Write writes all of data within ctx. After an error, any part of it may have arrived, and the
// connection is closed. Whatever the peer sends is discarded.
func (c *Client) Write(ctx context.Context, data []byte) (err error) {
	if len(data) == 0 {
		return nil
	}
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if c.link != nil && !c.link.alive() {
		c.drop()
	}
	if c.link == nil {
		if c.link, err = c.dialer.Dial(ctx); err != nil {
			return err
		}
	}
	err = Within(ctx, c.link, func(conn net.Conn) error {
		_, err := conn.Write(data)
		return err
	})
	if err != nil {
		c.drop()
	}
	return err
}

func (c *Client) drop() {
	_ = c.link.socket.Close() // the connection has failed already
	c.link = nil
}

// Close closes the connection. What was written is still sent.
func (c *Client) Close() error {
	c.turn <- struct{}{}
	defer func() { <-c.turn }()
	if c.link == nil {
		return nil
	}
	// Closing with unread bytes would reset the connection, and lose the unsent ones.
	if c.link.alive() {
		_ = c.link.Close() // TLS may fail to say goodbye, and closes all the same
	}
	c.drop()
	return nil
}
