package monitor

import (
	"os"
	"runtime"
	"sync"
	"time"
)

// CPUSample is what the process has had of the CPU so far.
type CPUSample struct {
	// Used is its CPU time. Denied is the time that its threads were ready but had no core, where
	// the system tells.
	Used, Denied time.Duration
	// Work is the time that the workers of all pipelines spent in filters, predicates and local outputs.
	Work time.Duration
	// Cores is how many the process may use. Limited says that a CPU quota, not the machine, sets it.
	Cores   float64
	Limited bool
}

// CPU measures the process. All its pipelines share one; the zero value is ready.
type CPU struct {
	// Meter, if it is set, takes the place of the operating system, so that a test can model a machine.
	Meter func() CPUSample

	mu      sync.Mutex
	total   CPUSample
	readAt  time.Duration // total.Used when the threads were last read
	threads map[string]threadTimes
	quota   float64 // in cores; it is read with the threads, as it can change
}

type threadTimes struct{ ran, queued time.Duration }

const (
	// rereadAfter is the CPU time between two readings of the threads, which an idle process is spared.
	rereadAfter = 10 * time.Millisecond
	// maxQueuedPerRun caps a thread's wait by its work: on a crowded machine, one that wakes often
	// to do next to nothing is mostly in line, but would not use a core if it had one.
	maxQueuedPerRun = 12
)

// Read adds a pipeline's work since its last call, and returns the totals.
func (c *CPU) Read(work time.Duration) CPUSample {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.total.Work += work
	if c.Meter != nil {
		modelled := c.Meter()
		modelled.Work = c.total.Work
		return modelled
	}
	c.total.Used = ProcessCPU()
	if c.total.Used-c.readAt >= rereadAfter {
		threads := readThreads()
		for id, t := range threads {
			last := c.threads[id]
			c.total.Denied += max(min(t.queued-last.queued, maxQueuedPerRun*(t.ran-last.ran)), 0)
		}
		c.threads, c.readAt, c.quota = threads, c.total.Used, cpuLimit(os.DirFS("/"))
	}
	c.total.Cores = float64(min(runtime.GOMAXPROCS(0), runtime.NumCPU()))
	c.total.Limited = c.quota > 0 && c.quota <= c.total.Cores && c.quota < float64(runtime.NumCPU())
	if c.total.Limited {
		c.total.Cores = c.quota
	}
	return c.total
}
