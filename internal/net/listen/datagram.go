package listen

import (
	"net/netip"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/record"
	"github.com/sluice/sluice/internal/text/framing"
	"github.com/sluice/sluice/plugin"
)

// Datagram is one that has arrived. Its text shares memory with its neighbours.
type Datagram struct {
	Text string
	From netip.Addr
	Port uint16
}

// DecodeDatagrams returns a function for UDP.Serve that decodes each datagram on its own. One that
// is longer than limit is cut, and its events are tagged. push gets the address of each event's
// sender, in a slice that it may not keep.
func DecodeDatagrams(d plugin.Decoder, limit int, push func(events []*event.Event, senders []event.Value) error) func([]Datagram) error {
	var (
		b       event.Batch
		senders []event.Value
		last    netip.Addr
		sender  event.Value
		cut     bool
	)
	// note gives the events that have no sender yet that of the current datagram.
	note := func() {
		for _, e := range b.Events[len(senders):] {
			senders = append(senders, sender)
			if cut {
				e.Tag(framing.TagTooLong)
			}
		}
	}
	b.Drain = func(events []*event.Event) error {
		note()
		err := push(events, senders)
		senders = senders[:0]
		return err
	}
	return func(datagrams []Datagram) error {
		for _, g := range datagrams {
			if g.From != last {
				last, sender = g.From, event.String(g.From.String())
				if aware, ok := d.(framing.SenderAware); ok {
					aware.SetSender(g.From)
				}
			}
			record.TellPeer(d, "udp", netip.AddrPortFrom(g.From, g.Port))
			cut = len(g.Text) > limit
			d.Decode(&b, g.Text[:min(len(g.Text), limit)])
			d.Flush(&b)
			note()
			b.Decoded(0)
		}
		return b.Finish()
	}
}
