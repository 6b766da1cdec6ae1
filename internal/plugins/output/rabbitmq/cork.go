package rabbitmq

import (
	"net"
	"sync"
)

const corkBytes = 64 << 10

// corked gathers the writes of a batch, since the client library flushes after every message.
type corked struct {
	net.Conn
	mu      sync.Mutex
	holding bool
	held    []byte
}

func (c *corked) cork() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.holding = true
}

func (c *corked) uncork() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.holding = false
	return c.flush()
}

func (c *corked) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.held = append(c.held, p...)
	if c.holding && len(c.held) < corkBytes {
		return len(p), nil
	}
	return len(p), c.flush()
}

func (c *corked) flush() error {
	_, err := c.Conn.Write(c.held)
	c.held = c.held[:0]
	return err
}
