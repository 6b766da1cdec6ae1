package link

import (
	"context"
	"io"
	"net"
	"sync"
)

// Pool lends connections to attempts, one each. S is the protocol's state on a connection. It is
// safe for concurrent use.
type Pool[S any] struct {
	// Goodbye, if set before use, ends an idle session politely in Close. It must not wait long.
	Goodbye func(S)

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

// Do runs attempt once, within ctx. If it fails, its connection and the idle ones are closed.
func (p *Pool[S]) Do(ctx context.Context, attempt func(S) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case p.slots <- struct{}{}:
		defer func() { <-p.slots }()
	case <-ctx.Done():
		return ctx.Err()
	}
	l, err := p.take(ctx)
	if err != nil {
		return err
	}
	if err := l.Do(ctx, func() error { return attempt(l.session) }); err != nil {
		for _, l := range p.takeIdle() {
			l.raw.Close()
		}
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, l)
	return nil
}

func (p *Pool[S]) take(ctx context.Context) (l lent[S], err error) {
	p.mu.Lock()
	for last := len(p.idle) - 1; last >= 0; last-- {
		if l, p.idle = p.idle[last], p.idle[:last]; !hungUp(l.raw) {
			p.mu.Unlock()
			return l, nil
		}
		l.raw.Close()
	}
	p.mu.Unlock()
	return p.connect(ctx)
}

func (p *Pool[S]) connect(ctx context.Context) (l lent[S], err error) {
	if l.Conn, err = p.dialer.Dial(ctx); err != nil {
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

func (p *Pool[S]) takeIdle() []lent[S] {
	p.mu.Lock()
	defer p.mu.Unlock()
	idle := p.idle
	p.idle = nil
	return idle
}

// Probe implements shard.Prober. It connects, greets the server and leaves.
func (p *Pool[S]) Probe(ctx context.Context) error {
	l, err := p.connect(ctx)
	if err == nil {
		p.leave(l)
	}
	return err
}

func (p *Pool[S]) leave(l lent[S]) {
	if p.Goodbye != nil {
		p.Goodbye(l.session)
	}
	l.Close()
}

// Close closes the idle connections. A later attempt makes a new one.
func (p *Pool[S]) Close() error {
	for _, l := range p.takeIdle() {
		p.leave(l)
	}
	return nil
}

// OneWay is for a stream on which the server has nothing to say. It discards what does come, such
// as TLS tickets, since that would hide the server's hanging up.
func OneWay(c net.Conn) {
	go func() {
		_, _ = io.Copy(io.Discard, c) // ends when either side closes
		c.Close()
	}()
}
