package dial

import (
	"context"
	"errors"
	"fmt"
	"net"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/text/stream"
	"github.com/sluice/sluice/plugin"
)

// MaxDatagram is the most that UDP carries over IPv4.
const MaxDatagram = 65507

// Encoder appends an event as a protocol frames it. An error rejects the event.
type Encoder func(dst []byte, e *event.Event) ([]byte, error)

// Encode implements stream.Encoder.
func (f Encoder) Encode(dst []byte, e *event.Event) ([]byte, error) { return f(dst, e) }

// Feed is the one connection of an output whose server never replies, over UDP or TCP.
type Feed struct {
	datagrams *Pool[net.Conn] // nil over TCP
	stream    *Client         // nil over UDP
}

// NewFeed returns a feed of a dialer that has one address.
func NewFeed(d *Dialer) *Feed {
	if d.Network == "udp" {
		return &Feed{datagrams: NewPool(d, 1, plain)}
	}
	return &Feed{stream: NewClient(d)}
}

// Policy implements plugin.Policied.
func (f *Feed) Policy() plugin.Policy {
	if f.stream == nil {
		return plugin.Policy{}
	}
	return f.stream.Policy()
}

// Probe implements plugin.Prober. Over UDP it cannot tell.
func (f *Feed) Probe(ctx context.Context) error {
	if f.stream == nil {
		return errors.ErrUnsupported
	}
	return f.stream.Probe(ctx)
}

// Close closes the connection. A later attempt makes a new one.
func (f *Feed) Close() error {
	if f.stream == nil {
		return f.datagrams.Close()
	}
	return f.stream.Close()
}

// SendStream is Output.Send for TCP. The events count as delivered once the server's host has
// taken them all.
func (f *Feed) SendStream(ctx context.Context, encode Encoder, events []*event.Event, r *plugin.Results) error {
	b := stream.Encode(encode, events, r)
	defer b.Release()
	return f.stream.Write(ctx, r, b.Bytes)
}

// SendDatagrams is Output.Send for UDP. pack returns the datagrams of an event, which need last
// only until its next call, or an error that rejects the event.
func (f *Feed) SendDatagrams(ctx context.Context, pack func(*event.Event) ([][]byte, error), events []*event.Event, r *plugin.Results) error {
	return f.datagrams.Do(ctx, func(c net.Conn) error {
		for i, e := range events {
			datagrams, err := pack(e)
			if err == nil && len(datagrams[0]) > MaxDatagram {
				err = fmt.Errorf("the message has %d bytes, and UDP carries at most %d", len(datagrams[0]), MaxDatagram)
			}
			if err != nil {
				r.Set(i, plugin.Rejected(err))
				continue
			}
			for _, datagram := range datagrams {
				if _, err := c.Write(datagram); err != nil {
					return err // a refusal answers an earlier datagram, so those are in doubt too
				}
			}
		}
		return nil
	})
}
