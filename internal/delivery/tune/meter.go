package tune

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/internal/monitor"
)

// Meter counts the requests of one output or shard. The zero Meter is ready, and safe for
// concurrent use.
type Meter struct {
	sending                       monitor.Stopwatch
	inFlight                      atomic.Int64
	requests, throttled, rejected atomic.Int64

	mu     sync.Mutex
	starts []time.Duration // of the requests under way, oldest first
	took   time.Duration
}

// Begin counts a request that starts. End must follow.
func (m *Meter) Begin() {
	m.inFlight.Add(1)
	now := monitor.Clock()
	m.sending.Start(now)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.starts = append(m.starts, now)
}

// End counts a request that has ended.
func (m *Meter) End(r Result) {
	now := m.sending.Stop()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.took, m.starts = m.took+now-m.starts[0], m.starts[1:] // the sum is the same in whatever order they end
	m.inFlight.Add(-1)
	m.requests.Add(1)
	m.rejected.Add(int64(r.Rejected))
	if r.Throttled {
		m.throttled.Add(1)
	}
}

// Traffic returns the counts, without a Tuning.
func (m *Meter) Traffic() monitor.Traffic {
	m.mu.Lock()
	defer m.mu.Unlock()
	return monitor.Traffic{
		Requests: m.requests.Load(), Throttled: m.throttled.Load(), Rejected: m.rejected.Load(),
		Sending: m.sending.Total(), Took: m.took, InFlight: int(m.inFlight.Load()),
	}
}
