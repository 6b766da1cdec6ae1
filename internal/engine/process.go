package engine

import (
	"sync"
	"time"

	"github.com/sluice/sluice/internal/budget"
	"github.com/sluice/sluice/internal/monitor"
)

// Process is what the Watches of one process share, so that they give one diagnosis. It is safe for
// concurrent use, and the zero Process is ready.
type Process struct {
	links monitor.Links

	// The rest is the latest reading of the memory budget. waited is by pipeline and vertex.
	mu      sync.Mutex
	readAt  time.Time
	largest monitor.MemorySample
	waited  map[string]map[string]time.Duration
}

// memory returns a pipeline's view of the budget. It is up to maxAge old, so that many pipelines
// share one reading.
func (p *Process) memory(b *budget.Budget, pipeline string, maxAge time.Duration) monitor.MemorySample {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.readAt) >= maxAge {
		p.read(b.Report())
	}
	s := p.largest
	s.Waited = p.waited[pipeline]
	return s
}

func (p *Process) read(report budget.Report) {
	p.readAt, p.largest, p.waited = time.Now(), monitor.MemorySample{Limit: report.Limit}, map[string]map[string]time.Duration{}
	for _, h := range report.Holdings {
		if p.largest.Vertex == "" { // the largest comes first
			p.largest.Pipeline, p.largest.Vertex = h.Pipeline, h.Vertex
		}
		if h.Waited == 0 {
			continue
		}
		if p.waited[h.Pipeline] == nil {
			p.waited[h.Pipeline] = map[string]time.Duration{}
		}
		p.waited[h.Pipeline][h.Vertex] += h.Waited
	}
}
