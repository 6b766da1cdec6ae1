package rabbitmq

import (
	"net"
	"sync"
	"time"

	"github.com/sluice/sluice/internal/budget"
)

// prefetched is a connection whose bytes are charged until they have been pushed. The client library
// reads all that the broker sends, and prefetch_count bounds that only in number. So while the
// memory is spent and the pipeline keeps a push waiting, the connection is not read.
type prefetched struct {
	net.Conn
	memory *budget.Account

	mu      sync.Mutex
	held    int           // -1 after end
	resumed chan struct{} // nil unless a push is under way
}

func (c *prefetched) Read(p []byte) (int, error) {
	c.mu.Lock()
	resumed := c.resumed
	c.mu.Unlock()
	if resumed != nil && c.memory.Spent() {
		<-resumed
		// The silence was ours. The library sets its deadline again at the next frame.
		_ = c.SetReadDeadline(time.Now().Add(time.Minute))
	}
	n, err := c.Conn.Read(p)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.held >= 0 {
		c.held += n
		c.memory.Charge(n)
	}
	return n, err
}

// pushing calls push, and holds back reads meanwhile.
func (c *prefetched) pushing(push func() error) error {
	resumed := make(chan struct{})
	c.setResumed(resumed)
	defer close(resumed)
	defer c.setResumed(nil)
	return push()
}

func (c *prefetched) setResumed(resumed chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.resumed = resumed
}

// release gives back up to the given bytes.
func (c *prefetched) release(bytes int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	bytes = max(min(bytes, c.held), 0)
	c.held -= bytes
	c.memory.Release(bytes)
}

// end gives back everything, and charges no more.
func (c *prefetched) end() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.memory.Release(c.held)
	c.held = -1
}
