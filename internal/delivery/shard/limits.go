package shard

import "github.com/sluice/sluice/internal/delivery/tune"

// Tune implements delivery.Tunable. The shards that take traffic have equal parts of the memory, so
// that a slow one cannot take what the others need.
func (g *Group) Tune(s tune.Settings) {
	g.room, g.ordered = s.InFlight, s.Ordered
	whole := s.Memory
	s.Memory = func() tune.Memory {
		part := whole()
		part.InFlight /= len(g.slots)
		if g.options.Strategy == Hash {
			part.Request /= len(g.slots)
		}
		return part
	}
	for _, m := range g.members {
		m.Tune(s)
	}
}

// Limits implements delivery.Tunable. A batch is as large as any shard takes, and is cut for the others.
func (g *Group) Limits() (inFlight, size int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	largest := 0 // of all, in case none takes traffic
	for _, m := range g.members {
		room, events := m.Limits()
		largest = max(largest, events)
		if m.slot != nil && m.up() {
			inFlight, size = inFlight+room, max(size, events)
		} else {
			inFlight += min(room, g.startRoom(m))
		}
	}
	if size == 0 {
		size = largest
	}
	if g.options.Strategy == Hash { // a little less than the sum, since keys never spread evenly
		size = max(size, size*len(g.slots)*7/8)
	}
	if g.ordered && (g.options.Strategy == Hash || g.options.OneDestination) {
		inFlight = 1
	}
	return inFlight, size
}

func (g *Group) startRoom(m *member) int { return g.room * max(m.Policy.InFlight, 1) }

func (m *member) hasRoom() bool {
	room, _ := m.Limits()
	return m.state == ejected || m.inFlight < room && (m.limit == 0 || m.inFlight < m.limit)
}

// portion returns how many of the events go to the shard under one lease. Where order is kept that
// is all of them, in as many calls as it takes, or later batches would overtake the rest.
func (g *Group) portion(m *member, events, retries int) int {
	if g.ordered {
		return events
	}
	return m.Cut(events, retries)
}
