package monitor

import (
	"os"
	"runtime"
	"sync"
	"time"
)

// CPUSample is what the process has had of the CPU so far.
type CPUSample struct {
	// Used is its CPU time and, where the system tells, that of its children, which run Ruby.
	// Denied is the time that its threads were ready but had no core, where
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

	mu           sync.Mutex
	total        CPUSample
	readAt       time.Duration // the process's own CPU time when the threads were last read
	children     time.Duration // the CPU time of its children
	childrenBusy bool          // they had run since the reading before the latest
	threads      map[string]threadTimes
	quota        float64 // in cores; it is read with the threads, as it can change
}

type threadTimes struct {
	ran, queued time.Duration
	child       bool
}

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
	own := ProcessCPU()
	if own-c.readAt >= rereadAfter || c.childrenBusy {
		c.readAt = own
		c.reread()
	}
	c.total.Used = own + c.children
	c.total.Cores = float64(min(runtime.GOMAXPROCS(0), runtime.NumCPU()))
	c.total.Limited = c.quota > 0 && c.quota <= c.total.Cores && c.quota < float64(runtime.NumCPU())
	if c.total.Limited {
		c.total.Cores = c.quota
	}
	return c.total
}

// reread adds what the threads and children have done since they were last read.
func (c *CPU) reread() {
	threads := readThreads()
	c.childrenBusy = false
	for id, t := range threads {
		last := c.threads[id]
		ran := max(t.ran-last.ran, 0)
		c.total.Denied += max(min(t.queued-last.queued, maxQueuedPerRun*ran), 0)
		if t.child {
			c.children += ran
			c.childrenBusy = c.childrenBusy || ran > 0
		}
	}
	c.threads, c.quota = threads, cpuLimit(os.DirFS("/"))
}
