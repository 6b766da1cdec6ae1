package api

import (
	"cmp"
	"math"
	"os"
	"path/filepath"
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
	if metrics.Read(sample); sample[0].Value.Kind() != metrics.KindUint64 {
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
	return cmp.Or(monitor.MemoryLimit(os.DirFS("/")), procNumber("meminfo", "MemTotal:")<<10)
}

// controlGroup returns the name and folder of the process's version 2 control group, if it has one.
func controlGroup() (name, dir string) {
	name, ok := strings.CutPrefix(readProc("self/cgroup"), "0::")
	if !ok {
		return "", ""
	}
	return name, filepath.Join("/sys/fs/cgroup", name)
}

func osStats() object {
	name, dir := controlGroup()
	if dir == "" {
		return object{}
	}
	stat, limit := readText(dir+"/cpu.stat"), readText(dir+"/cpu.max")
	quota, period, _ := strings.Cut(limit, " ")
	micros, err := strconv.ParseInt(quota, 10, 64)
	if err != nil {
		micros = -1 // there is no limit
	}
	return object{"cgroup": object{
		"cpuacct": object{"control_group": name, "usage_nanos": 1000 * numberAfter(stat, "usage_usec")},
		"cpu": object{"control_group": name, "cfs_quota_micros": micros, "cfs_period_micros": numberAfter(period, ""), "stat": object{
			"number_of_elapsed_periods": numberAfter(stat, "nr_periods"), "number_of_times_throttled": numberAfter(stat, "nr_throttled"),
			"time_throttled_nanos": 1000 * numberAfter(stat, "throttled_usec"),
		}},
	}}
}

// storageType returns the kind of filesystem that path is on.
func storageType(path string) string {
	path, _ = filepath.Abs(path) // an empty one is on no mount
	kind, longest := "unknown", 0
	for line := range strings.Lines(readProc("self/mounts")) {
		if f := strings.Fields(line); len(f) > 2 && len(f[1]) >= longest && strings.HasPrefix(path+"/", strings.TrimSuffix(f[1], "/")+"/") {
			kind, longest = f[2], len(f[1])
		}
	}
	return kind
}

func openFiles() int64 {
	files, _ := os.ReadDir("/proc/self/fd")
	return int64(max(len(files)-1, 0)) // one is for this listing
}

func maxFiles() int64 { return procNumber("self/limits", "Max open files") }

func procNumber(file, label string) int64 { return numberAfter(readProc(file), label) }

func readProc(file string) string { return readText("/proc/" + file) }

// readText returns nothing for a file that this system does not have.
func readText(path string) string {
	text, _ := os.ReadFile(path)
	return strings.TrimSpace(string(text))
}

// numberAfter returns the number that follows label in text, or 0.
func numberAfter(text, label string) int64 {
	_, rest, _ := strings.Cut(text, label)
	for field := range strings.FieldsSeq(rest) {
		n, _ := strconv.ParseInt(field, 10, 64)
		return n
	}
	return 0
}
