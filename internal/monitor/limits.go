package monitor

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
)

// noLimit is below what cgroup v1 writes for "none", and above any real limit.
const noLimit = 1 << 60

// MemoryLimit returns the least memory limit of the process's cgroup and those above it, or 0 if
// there is none. root is the file system from /.
func MemoryLimit(root fs.FS) int64 {
	limit, _ := memoryGroup(root)
	return int64(limit)
}

func memoryGroup(root fs.FS) (limit float64, dir string) {
	return leastLimit(root, "memory", func(dir string) float64 {
		return max(numbers(root, dir+"/memory.max")[0], numbers(root, dir+"/memory.limit_in_bytes")[0])
	})
}

// KernelMemory returns a function that tells how much of MemoryLimit the kernel holds and cannot
// reclaim, which is mostly socket buffers. Only cgroup v2 reports that.
func KernelMemory(root fs.FS) func() int64 {
	_, dir := memoryGroup(root)
	return func() (bytes int64) {
		stat, _ := fs.ReadFile(root, dir+"/memory.stat") // without it nothing is known
		for line := range strings.Lines(string(stat)) {
			name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
			switch name {
			case "sock", "slab_unreclaimable", "kernel_stack", "pagetables":
				n, _ := strconv.ParseInt(value, 10, 64)
				bytes += n
			}
		}
		return bytes
	}
}

// MachineMemory returns the bytes of the machine's memory, or 0 where that is not known.
func MachineMemory(root fs.FS) int64 {
	text, _ := fs.ReadFile(root, "proc/meminfo") // only Linux has it
	var kilobytes int64
	_, _ = fmt.Sscanf(string(text), "MemTotal: %d", &kilobytes)
	return kilobytes << 10
}

// cpuLimit is MemoryLimit for the CPU quota, in cores. GOMAXPROCS follows the quota too, but is
// rounded up, and never below two.
func cpuLimit(root fs.FS) float64 {
	cores, _ := leastLimit(root, "cpu", func(dir string) float64 {
		if n := numbers(root, dir+"/cpu.max"); n[1] > 0 { // the quota, and its period
			return n[0] / n[1]
		}
		return numbers(root, dir+"/cpu.cfs_quota_us")[0] / max(numbers(root, dir+"/cpu.cfs_period_us")[0], 1)
	})
	return cores
}

// leastLimit reads the folder of each group that the controller holds the process in, under cgroup
// v1 or v2, and returns the least limit with its folder. A limit that is not positive is none.
func leastLimit(root fs.FS, controller string, read func(dir string) float64) (least float64, dir string) {
	membership, _ := fs.ReadFile(root, "proc/self/cgroup") // without it there are no cgroups
	for line := range strings.Lines(string(membership)) {
		fields, mount := strings.SplitN(strings.TrimSpace(line), ":", 3), "sys/fs/cgroup"
		if len(fields) < 3 {
			continue
		} else if slices.Contains(strings.Split(fields[1], ","), controller) {
			mount = path.Join(mount, controller)
		} else if fields[1] != "" {
			continue
		}
		for group := path.Join("/", fields[2]); ; group = path.Dir(group) {
			if limit := read(path.Join(mount, group)); limit > 0 && limit < noLimit && (least == 0 || limit < least) {
				least, dir = limit, path.Join(mount, group)
			}
			if group == "/" {
				break
			}
		}
	}
	return least, dir
}

// numbers returns a file's first two words. One that is missing or not a number is 0.
func numbers(root fs.FS, file string) (n [2]float64) {
	text, _ := fs.ReadFile(root, file)
	first, second, _ := strings.Cut(strings.TrimSpace(string(text)), " ")
	n[0], _ = strconv.ParseFloat(first, 64)
	n[1], _ = strconv.ParseFloat(second, 64)
	return n
}
