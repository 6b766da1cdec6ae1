package dial

import (
	"context"
	"net"
	"sync"
)

// Pool lends connections to attempts, one each. S is the protocol's state on a connection. It is
// safe for concurrent use.
type Pool[S any] struct {
	// Goodbye, if set before use, ends an idle session politely in Close. It must not wait long.
	Goodbye func(S)
	// OneWay, if set before use, says that the server has nothing to say after its greeting. What
	// does come, such as TLS tickets, is discarded, since it would hide the server's hanging up.
	OneWay bool

	dialer *Dialer
	open   func(net.Conn) (S, error)
	slots  chan struct{}
	mu     sync.Mutex
	idle   []lent[S]
}

type lent[S any] struct {
	*Conn
	session S
}

// NewPool returns a pool of at most size connections. open greets the server on a new one.
func NewPool[S any](d *Dialer, size int, open func(net.Conn) (S, error)) *Pool[S] {
	return &Pool[S]{dialer: d, open: open, slots: make(chan struct{}, size)}
}

// plain is the greeting of a protocol that has none.
func plain(c net.Conn) (net.Conn, error) { return c, nil }

// Do runs attempt once, within ctx. If it fails, its connection and the idle ones are closed.
func (p *Pool[S]) Do(ctx context.Context, attempt func(S) error) error {
	l, err := p.borrow(ctx)
	if err != nil {
		return err
	}
	return p.use(ctx, l, func(l lent[S]) error { return attempt(l.session) })
}

// borrow waits for a slot, and returns it with a live idle connection, or with none. Either use or
// giveBack must follow.
func (p *Pool[S]) borrow(ctx context.Context) (lent[S], error) {
	if err := ctx.Err(); err != nil {
		return lent[S]{}, err
	}
	select {
	case p.slots <- struct{}{}:
	case <-ctx.Done():
		return lent[S]{}, ctx.Err()
	}
	for {
		l := p.takeIdle()
		if l.Conn == nil || p.alive(l.Conn) {
			return l, nil
		}
		l.abort()
	}
}

// use runs attempt on what was borrowed, connecting first if need be, and gives it back.
func (p *Pool[S]) use(ctx context.Context, l lent[S], attempt func(lent[S]) error) (err error) {
	var kept lent[S]
	defer func() { p.giveBack(kept) }()
	if l.Conn == nil {
		l, err = p.connect(ctx)
		if err != nil {
			return err
		}
	}
	if err := l.Do(ctx, func() error { return attempt(l) }); err != nil {
		p.emptyIdle(lent[S].abort)
		return err
	}
	kept = l
	return nil
}

func (p *Pool[S]) giveBack(l lent[S]) {
	if l.Conn != nil {
		p.mu.Lock()
		p.idle = append(p.idle, l)
		p.mu.Unlock()
	}
	<-p.slots
}

// alive reports whether an idle connection is open. A write to a peer that has closed would
// succeed, and be lost.
func (p *Pool[S]) alive(c *Conn) bool {
	if p.OneWay {
		return c.drain()
	}
	return p.dialer.Network == "udp" || peek(c.socket) != closed
}

func (p *Pool[S]) connect(ctx context.Context) (l lent[S], err error) {
	l.Conn, err = p.dialer.Dial(ctx)
	if err != nil {
		return l, err
	}
	ctx, cancel := context.WithTimeout(ctx, p.dialer.Patience())
	defer cancel()
	err = l.Do(ctx, func() (err error) {
		l.session, err = p.open(l.Conn.Conn)
		return err
	})
	return l, err
}

// takeIdle returns the connection that was used last, or none.
func (p *Pool[S]) takeIdle() (l lent[S]) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if last := len(p.idle) - 1; last >= 0 {
		l, p.idle = p.idle[last], p.idle[:last]
	}
	return l
}

func (p *Pool[S]) emptyIdle(end func(lent[S])) {
	for l := p.takeIdle(); l.Conn != nil; l = p.takeIdle() {
		end(l)
	}
}

// Probe implements plugin.Prober. It connects, greets the server and leaves.
func (p *Pool[S]) Probe(ctx context.Context) error {
	l, err := p.connect(ctx)
	if err == nil {
		p.leave(l)
	}
	return err
}

func (p *Pool[S]) leave(l lent[S]) {
	// Closing with unread bytes would reset the connection, and the peer might lose what it has not read.
	if p.OneWay && !l.drain() {
		l.abort()
		return
	}
	if p.Goodbye != nil {
		p.Goodbye(l.session)
	}
	_ = l.Close() // TLS may fail to say goodbye, and closes all the same
}

// Close closes the idle connections. A later attempt makes a new one.
func (p *Pool[S]) Close() error {
	p.emptyIdle(p.leave)
	return nil
}
