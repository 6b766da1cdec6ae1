package link

import (
	"context"
	"fmt"
	"net"

	"github.com/sluice/sluice/internal/event"
	"github.com/sluice/sluice/internal/plugin"
	"github.com/sluice/sluice/internal/plugins/shared/stream"
)

// MaxDatagram is the most that UDP carries over IPv4.
const MaxDatagram = 65507

// Encoder appends an event as a protocol frames it. An error rejects the event.
type Encoder func(dst []byte, e *event.Event) ([]byte, error)

// Encode implements stream.Encoder.
func (f Encoder) Encode(dst []byte, e *event.Event) ([]byte, error) { return f(dst, e) }

// SendStream is Output.Send for a stream with no replies. If the write fails, none of the events
// counts as delivered, since what the kernel took may never have left it.
func SendStream(ctx context.Context, p *Pool[net.Conn], encode Encoder, events []*event.Event, r *plugin.Results) error {
	b := stream.NewBuffer()
	defer b.Release()
	for i, e := range events {
		b.Add(encode, e, i, r)
	}
	if len(b.Bytes) == 0 {
		return nil
	}
	return p.Do(ctx, func(c net.Conn) error {
		_, err := c.Write(b.Bytes)
		return err
	})
}

// SendDatagrams is Output.Send for UDP. pack returns the datagrams of an event, which need last
// only until its next call, or an error that rejects the event.
func SendDatagrams(ctx context.Context, p *Pool[net.Conn], pack func(*event.Event) ([][]byte, error), events []*event.Event, r *plugin.Results) error {
	return p.Do(ctx, func(c net.Conn) error {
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
