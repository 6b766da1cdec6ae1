package plugin

import (
	"net/netip"
)

// SenderAware is a Decoder that keeps state for each sender. A network input tells it whose data
// follows.
type SenderAware interface {
	SetSender(netip.Addr)
}
