package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime/debug"
	"runtime/pprof"
	"time"

	"github.com/sluice/sluice/internal/headroom"
	"github.com/sluice/sluice/internal/monitor"
)

// tuneMemory gives the heap a floor, and keeps it within a container's limit. Who sets GOGC or
// GOMEMLIMIT gets just what they asked for.
func tuneMemory() {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	root := os.DirFS("/")
	limit := monitor.MemoryLimit(root)
	headroom.KeepFloor(cmp.Or(limit, math.MaxInt64) / 8)
	if limit == 0 {
		return
	}
	kernel := monitor.KernelMemory(root)
	follow := func() { debug.SetMemoryLimit(heapLimit(limit, kernel())) }
	follow()
	go func() {
		for range time.Tick(kernelInterval) {
			follow()
		}
	}()
}

// kernelInterval is how often the heap's limit is fitted to what the kernel holds.
const kernelInterval = 250 * time.Millisecond

// heapLimit returns what Go may use of a container's limit. A quarter is left for the binary and
// Ruby, and what the kernel holds comes off too, down to a heap that is still workable.
func heapLimit(container, kernel int64) int64 {
	return max(container*3/4-kernel, container/4)
}

// defaultBudget returns limits.memory for a process that does not set it. What it leaves of a
// container's limit is for the collector's slack, the binary and the kernel's socket buffers.
func defaultBudget() int64 {
	root := os.DirFS("/")
	limit := cmp.Or(monitor.MachineMemory(root), assumedMemory) / 8
	if container := monitor.MemoryLimit(root); container > 0 {
		limit = container * 3 / 8
	}
	if os.Getenv("GOMEMLIMIT") != "" {
		limit = min(limit, debug.SetMemoryLimit(-1)/2)
	}
	return limit
}

// assumedMemory stands for the machine's memory where the system does not tell it.
const assumedMemory = 8 << 30

// startProfile writes a CPU profile to path, unless that is empty, until stop is called.
func startProfile(path string) (stop func() error, err error) {
	if path == "" {
		return func() error { return nil }, nil
	}
	f, err := os.Create(path)
	if err != nil {
		return nil, fmt.Errorf("profile.cpu: %w", err)
	}
	if err := pprof.StartCPUProfile(f); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return func() error {
		pprof.StopCPUProfile()
		return f.Close()
	}, nil
}
