package event

// shares are those of some events, apart from the events, so that their memory can go while their
// acknowledgements wait.
type shares []shareRun

type shareRun struct {
	ack    *ack
	events int
}

// SharesOf returns the shares of the events. Release either those or the events, and not both.
func (ops) SharesOf(events []*Event) (s shares) {
	for len(events) > 0 {
		ack, n := run(events)
		s, events = append(s, shareRun{ack, n}), events[n:]
	}
	return s
}

// Release is that of the events.
func (s shares) Release(err error) {
	for _, r := range s {
		r.ack.release(r.events, err)
	}
}

// MoveTo gives the shares, in order, to as many events that have none. They are then the events' again.
func (s shares) MoveTo(events []*Event) {
	for _, r := range s {
		for _, e := range events[:r.events] {
			e.ack = r.ack
		}
		events = events[r.events:]
	}
}
