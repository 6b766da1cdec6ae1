package api

import (
	"cmp"
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/sluice/sluice/internal/monitor"
)

// process describes this process in the JVM's terms. What only Linux tells is 0 or absent elsewhere,
// and a peak is the highest that any request has seen.
type process struct {
	started time.Time

	mu                               sync.Mutex
	peakThreads, peakFiles, peakHeap int64
	cpuAt                            time.Time
	cpu                              time.Duration
	percent                          int64
}

func newProcess() *process {
	started := time.Now().Add(-monitor.Clock())
	return &process{started: started, cpuAt: started}
}

func (p *process) peak(highest *int64, now int64) int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	*highest = max(*highest, now)
	return *highest
}

// cpuPercent returns the share of all cores in use since it was last worked out, which is at most
// once a second.
func (p *process) cpuPercent(cpu time.Duration) int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	if span := time.Since(p.cpuAt); span >= time.Second {
		p.percent = min(max(int64(100*float64(cpu-p.cpu)/float64(span)/float64(runtime.GOMAXPROCS(0))), 0), 100)
		p.cpuAt, p.cpu = p.cpuAt.Add(span), cpu
	}
	return p.percent
}

func (p *process) stats() object {
	used, files := monitor.ProcessCPU(), openFiles()
	cpu := object{"total_in_millis": used.Milliseconds(), "percent": p.cpuPercent(used)}
	if fields := strings.Fields(readProc("loadavg")); len(fields) >= 3 {
		load := object{}
		for i, name := range []string{"1m", "5m", "15m"} {
			load[name], _ = strconv.ParseFloat(fields[i], 64) // the kernel wrote it
		}
		cpu["load_average"] = load
	}
	return object{
		"open_file_descriptors": files, "peak_open_file_descriptors": p.peak(&p.peakFiles, files), "max_file_descriptors": maxFiles(),
		"mem": object{"total_virtual_in_bytes": procNumber("self/status", "VmSize:") << 10}, "cpu": cpu,
	}
}

// runtimeStats puts Go's one heap in the old pool, and its one collector in the young.
func (p *process) runtimeStats() object {
	memory := func(class string) int64 { return runtimeMetric("/memory/classes/" + class + ":bytes") }
	heap, limit, threads := memory("heap/objects"), memoryLimit(), runtimeMetric("/sched/threads/total:threads")
	committed := heap + memory("heap/unused") + memory("heap/free")
	other := max(memory("total")-memory("heap/released")-committed, 0)
	pool := func(used, peak, committed, limit int64) object {
		return object{"used_in_bytes": used, "peak_used_in_bytes": peak, "committed_in_bytes": committed, "max_in_bytes": limit, "peak_max_in_bytes": limit}
	}
	var gc debug.GCStats
	debug.ReadGCStats(&gc)
	var percent int64
	if limit > 0 {
		percent = 100 * heap / limit
	}
	return object{
		"uptime_in_millis": time.Since(p.started).Milliseconds(),
		"threads":          object{"count": threads, "peak_count": p.peak(&p.peakThreads, threads)},
		"mem": object{
			"heap_used_in_bytes": heap, "heap_committed_in_bytes": committed, "heap_max_in_bytes": limit, "heap_used_percent": percent,
			"non_heap_used_in_bytes": other, "non_heap_committed_in_bytes": other,
			"pools": object{"young": pool(0, 0, 0, 0), "survivor": pool(0, 0, 0, 0), "old": pool(heap, p.peak(&p.peakHeap, heap), committed, limit)},
		},
		"gc": object{"collectors": object{
			"young": object{"collection_count": gc.NumGC, "collection_time_in_millis": gc.PauseTotal.Milliseconds()},
			"old":   object{"collection_count": 0, "collection_time_in_millis": 0},
		}},
	}
}

// runtimeMetric returns 0 for a name that this version of Go does not have.
func runtimeMetric(name string) int64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	if sample[0].Value.Kind() != metrics.KindUint64 {
		return 0
	}
	return int64(sample[0].Value.Uint64())
}

// memoryLimit returns GOMEMLIMIT, or else the memory of the control group or the machine. Without
// that variable, the runtime's limit is only the one by which we pace the collector.
func memoryLimit() int64 {
	if limit := debug.SetMemoryLimit(-1); limit < math.MaxInt64 && os.Getenv("GOMEMLIMIT") != "" {
		return limit
	}
	return cmp.Or(monitor.MemoryLimit(os.DirFS("/")), monitor.MachineMemory(os.DirFS("/")))
}
