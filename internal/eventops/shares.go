package eventops

import "github.com/sluice/sluice/event"

// Shares are the acknowledgements of some events, without the events.
type Shares interface {
	Release(error)
	MoveTo([]*event.Event)
}

// SharesOf returns the shares of the events.
func SharesOf(events []*event.Event) Shares { return ops.SharesOf(events) }
