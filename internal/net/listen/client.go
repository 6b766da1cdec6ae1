package listen

import (
	"context"
	"errors"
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
	dialer Dialer
	turn   chan struct{} // a lock that can be awaited under a context
	open   *outflow      // nil while there is no connection
	order  delivery.Overlap

	patience time.Duration // how long the peer may take no batch at all
	progress atomic.Int64  // the monitor.Clock when it last took one
}

// Policy implements plugin.Policied. A batch stays in flight for a round trip, so it takes more
// batches than there are workers to keep a distant peer busy. There is no deadline, since a batch
// may stand behind many others at a peer that is only slow: Write gives up on one that has stalled.
func (c *Client) Policy() plugin.Policy { return plugin.Policy{Room: 8, Timeout: -1} }

// outflow is a connection, and what is known of the bytes that were written to it.
type outflow struct {
	*Link
	ledger
}

// NewClient returns a client that has not connected.
func NewClient(d Dialer) *Client {
	return &Client{dialer: d, turn: make(chan struct{}, 1), patience: time.Minute}
}

// Write returns once the peer's host has taken all of data. After an error, any part of it may
// have arrived, and the connection is closed. Whatever the peer sends is discarded.
func (c *Client) Write(ctx context.Context, data []byte) error {
	if len(data) == 0 {
		return nil
	}
	place := c.order.Join(ctx)
	watched, stop := c.untilStalled(ctx)
	defer stop()
	err := c.deliver(watched, data, place)
	if err == nil {
		c.progress.Store(int64(monitor.Clock()))
	} else if watched.Err() != nil && ctx.Err() == nil {
		err = fmt.Errorf("%s has taken no events for %v", c.dialer.Address, c.patience)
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
	if err := c.takeTurn(ctx, place); err != nil {
		return fmt.Errorf("%s: %w", c.dialer.Address, err)
	}
	flow, end, err := c.write(ctx, data, place)
	if err != nil {
		return err
	}
	if err := flow.await(ctx, end, time.Sleep); err != nil {
		flow.close()
		return fmt.Errorf("%s: %w", c.dialer.Address, err)
	}
	return nil
}

// takeTurn returns with the turn, once the batch is the next to be written. The connection is then
// alive, or nil.
func (c *Client) takeTurn(ctx context.Context, place *delivery.Place) error {
	for ctx.Err() == nil {
		select {
		case c.turn <- struct{}{}:
		case <-ctx.Done():
			return ctx.Err()
		}
		if c.open != nil && !c.open.alive() {
			c.drop()
		}
		wait := place.Behind(c.open)
		if wait == nil {
			return nil
		}
		<-c.turn
		if err := wait(ctx); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// write hands data to the system, and gives up the turn. It returns the connection, and where data
// ends on it.
func (c *Client) write(ctx context.Context, data []byte, place *delivery.Place) (flow *outflow, end int64, err error) {
	defer func() { <-c.turn }()
	if c.open == nil {
		if c.open, err = c.connect(ctx); err != nil {
			return nil, 0, err
		}
	}
	err = Within(ctx, c.open, func(conn net.Conn) error {
		_, err := conn.Write(data)
		return err
	})
	if err != nil {
		c.drop()
		return nil, 0, err
	}
	place.Written(c.open)
	return c.open, c.open.add(len(data)), nil
}

func (c *Client) connect(ctx context.Context) (*outflow, error) {
	link, err := c.dialer.Dial(ctx)
	if err != nil {
		return nil, err
	}
	flow := &outflow{Link: link}
	if flow.raw, err = watchSocket(link); err != nil {
		return nil, errors.Join(err, link.socket.Close())
	}
	return flow, nil
}

// close ends the connection after a last look at it, so that the writes which the peer has taken
// are not sent again.
func (f *outflow) close() {
	_, _ = f.taken()     // those who still wait hear of a failure themselves
	_ = f.socket.Close() // the connection has failed already
}

func (c *Client) drop() {
	c.open.close()
	c.open = nil
}

// Probe implements shard.Prober. It connects, and hangs up without a word.
func (c *Client) Probe(ctx context.Context) error {
	link, err := c.dialer.Dial(ctx)
	if err != nil {
		return err
	}
	_ = link.Close() // the peer has answered
	return nil
}

// Close closes the connection.
func (c *Client) Close() error {
	c.turn <- struct{}{}
	defer func() { <-c.turn }()
	if c.open == nil {
		return nil
	}
	// Closing with unread bytes would reset the connection, and the peer might lose what it has not read.
	if c.open.alive() {
		_ = c.open.Close() // TLS may fail to say goodbye, and closes all the same
	}
	c.drop()
	return nil
}
