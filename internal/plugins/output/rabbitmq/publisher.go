package rabbitmq

import (
	"net"
	"sync/atomic"

	amqp091 "github.com/rabbitmq/amqp091-go"

	"github.com/sluice/sluice/internal/wire/amqp"
)

// publisher is a channel in confirm mode.
type publisher struct {
	*amqp.Session
	conn    *corked
	blocked atomic.Pointer[amqp091.Blocking]

	// returned holds the routing keys of the messages that came back. It belongs to collect, which
	// hands it over through asked, or else leaves it when it closes ended.
	returned map[string]bool
	asked    chan map[string]bool
	ended    chan struct{}
}

func (o *output) open(c net.Conn) (_ *publisher, err error) {
	p := &publisher{conn: &corked{Conn: c}, asked: make(chan map[string]bool), ended: make(chan struct{})}
	if p.Session, err = o.Open(p.conn); err != nil {
		return nil, err
	}
	blockings := p.Connection.NotifyBlocked(make(chan amqp091.Blocking, 1))
	go func() {
		for b := range blockings { // until the connection ends
			p.blocked.Store(&b)
		}
	}()
	go p.collect(p.NotifyReturn(make(chan amqp091.Return)))
	if err := p.Declare(o.Exchange, o.ExchangeType, o.Durable); err != nil {
		return nil, err
	}
	return p, p.Confirm(false)
}

func (p *publisher) collect(returns <-chan amqp091.Return) {
	defer close(p.ended)
	for {
		select {
		case r, open := <-returns:
			if !open {
				return
			}
			if p.returned == nil {
				p.returned = map[string]bool{}
			}
			p.returned[r.RoutingKey] = true
		case p.asked <- p.returned:
			p.returned = nil
		}
	}
}

// unrouted returns the routing keys of the messages that no queue was bound for, since the last
// call. The broker returns such a message before it confirms it.
func (p *publisher) unrouted() map[string]bool {
	select {
	case keys := <-p.asked:
		return keys
	case <-p.ended:
		return p.returned
	}
}
