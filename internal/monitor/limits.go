package monitor

import (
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
	return int64(leastLimit(root, "memory", func(dir string) float64 {
		return max(number(root, dir+"/memory.max", 0), number(root, dir+"/memory.limit_in_bytes", 0))
	}))
}

// cpuLimit is MemoryLimit for the CPU quota, in cores. GOMAXPROCS follows the quota too, but is
// rounded up, and never below two.
func cpuLimit(root fs.FS) float64 {
	return leastLimit(root, "cpu", func(dir string) float64 {
		if period := number(root, dir+"/cpu.max", 1); period > 0 {
			return number(root, dir+"/cpu.max", 0) / period
		}
		return number(root, dir+"/cpu.cfs_quota_us", 0) / max(number(root, dir+"/cpu.cfs_period_us", 0), 1)
	})
}

// leastLimit reads the folder of each group that the controller holds the process in, under cgroup
// v1 or v2. A limit that is not positive is none.
func leastLimit(root fs.FS, controller string, read func(dir string) float64) float64 {
	membership, _ := fs.ReadFile(root, "proc/self/cgroup") // without it there are no cgroups
	least := 0.0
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
				least = limit
			}
			if group == "/" {
				break
			}
		}
	}
	return least
}

// number returns a file's word at that index, or 0 if it is missing or not a number.
func number(root fs.FS, file string, index int) float64 {
	text, _ := fs.ReadFile(root, file)
	words := strings.Fields(string(text))
	if index >= len(words) {
		return 0
	}
	n, _ := strconv.ParseFloat(words[index], 64)
	return n
}
