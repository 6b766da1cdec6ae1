package dial

import (
	"context"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/internal/delivery"
	"github.com/sluice/sluice/internal/monitor"
	"github.com/sluice/sluice/plugin"
)

// Client is an output's one connection, made when it is first needed and again after a failure.
// It is safe for concurrent use: callers take turns to write, and wait for the peer side by side.
type Client struct {
	pool  *Pool[net.Conn] // of one connection
	order delivery.Overlap

	patience time.Duration // how long the peer may take no batch at all
	progress atomic.Int64  // the monitor.Clock when it last took one
}

// Policy implements plugin.Policied. A batch stays in flight for a round trip, so it takes more
// batches than there are workers to keep a distant peer busy. There is no deadline, since a batch
// may stand behind many others at a peer that is only slow: Write gives up on one that has stalled.
func (c *Client) Policy() plugin.Policy { return plugin.Policy{InFlight: 8, Timeout: -1} }

// NewClient returns a client of a dialer that has one TCP address. It has not connected.
func NewClient(d *Dialer) *Client {
	pool := NewPool(d, 1, plain)
	pool.OneWay = true
	return &Client{pool: pool, patience: time.Minute}
}

func (c *Client) address() string { return c.pool.dialer.Addresses[0] }

// Write returns once the peer's host has taken all of data. After an error, any part of it may
// have arrived, and the connection is closed. Whatever the peer sends is discarded.
func (c *Client) Write(ctx context.Context, r *plugin.Results, data []byte) error {
	if len(data) == 0 {
		return nil
	}
	place := c.order.Join(r)
	watched, stop := c.untilStalled(ctx)
	defer stop()
	err := c.deliver(watched, data, place)
	if err == nil {
		c.progress.Store(int64(monitor.Clock()))
	} else if watched.Err() != nil && ctx.Err() == nil {
		err = fmt.Errorf("%s has taken no events for %v", c.address(), c.patience)
	}
	place.End(err)
	return err
}

// untilStalled returns a context that ends once the peer has taken no batch for too long.
func (c *Client) untilStalled(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancel(ctx)
	var check func()
	check = func() {
		left := c.patience - (monitor.Clock() - time.Duration(c.progress.Load()))
		if left > 0 && ctx.Err() == nil {
			time.AfterFunc(left, check)
		} else {
			cancel()
		}
	}
	first := time.AfterFunc(c.patience, check)
	return ctx, func() {
		first.Stop()
		cancel()
	}
}

func (c *Client) deliver(ctx context.Context, data []byte, place *delivery.Place) error {
	l, err := c.awaitTurn(ctx, place)
	if err != nil {
		return fmt.Errorf("%s: %w", c.address(), err)
	}
	var conn *Conn
	var end int64 // of data on conn
	err = c.pool.use(ctx, l, func(l lent[net.Conn]) (err error) {
		conn = l.Conn
		end, err = conn.ledger.write(l.session, data)
		if err == nil {
			place.Written(conn)
		}
		return err
	})
	if err != nil {
		return err
	}
	// The next batch may be written while this one waits.
	if err := conn.ledger.await(ctx, end, time.Sleep); err != nil {
		conn.abort()
		return fmt.Errorf("%s: %w", c.address(), err)
	}
	return nil
}

// awaitTurn borrows the connection once the batch is the next to be written.
func (c *Client) awaitTurn(ctx context.Context, place *delivery.Place) (lent[net.Conn], error) {
	for {
		l, err := c.pool.borrow(ctx)
		if err != nil {
			return l, err
		}
		wait := place.Behind(l.Conn)
		if wait == nil {
			return l, nil
		}
		c.pool.giveBack(l)
		if err := wait(ctx); err != nil {
			return l, err
		}
	}
}

// Probe implements plugin.Prober. It connects, and hangs up without a word.
func (c *Client) Probe(ctx context.Context) error { return c.pool.Probe(ctx) }

// Close waits for a write that is under way, and closes the connection.
func (c *Client) Close() error {
	l, _ := c.pool.borrow(context.Background()) // fails only when its context ends
	c.pool.giveBack(l)
	return c.pool.Close()
}
