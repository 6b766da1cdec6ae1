package tune

import (
	"sync/atomic"

	"github.com/sluice/sluice/internal/monitor"
)

// Meter counts the requests of one output or shard. The zero Meter is ready, and safe for
// concurrent use.
type Meter struct {
	sending                       monitor.Stopwatch
	inFlight                      atomic.Int64
	requests, throttled, rejected atomic.Int64
}

// Begin counts a request that starts. End must follow.
func (m *Meter) Begin() {
	m.inFlight.Add(1)
	m.sending.Start(monitor.Clock())
}

// End counts a request that has ended.
func (m *Meter) End(r Result) {
	m.sending.Stop()
	m.inFlight.Add(-1)
	m.requests.Add(1)
	m.rejected.Add(int64(r.Rejected))
	if r.Throttled {
		m.throttled.Add(1)
	}
}

// Traffic returns the counts, without a Tuning.
func (m *Meter) Traffic() monitor.Traffic {
	return monitor.Traffic{
		Requests: m.requests.Load(), Throttled: m.throttled.Load(), Rejected: m.rejected.Load(),
		Sending: m.sending.Total(), InFlight: int(m.inFlight.Load()),
	}
}
