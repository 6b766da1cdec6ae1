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
	membership, _ := fs.ReadFile(root, "proc/self/cgroup") // without it there are no cgroups
	least := int64(noLimit)
	for line := range strings.Lines(string(membership)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		mount, file := "sys/fs/cgroup", "memory.max"
		if len(fields) < 3 {
			continue
		} else if slices.Contains(strings.Split(fields[1], ","), "memory") {
			mount, file = "sys/fs/cgroup/memory", "memory.limit_in_bytes"
		} else if fields[1] != "" {
			continue
		}
		for group := path.Join("/", fields[2]); ; group = path.Dir(group) {
			text, _ := fs.ReadFile(root, path.Join(mount, group, file))
			if limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
				least = min(least, limit)
			}
			if group == "/" {
				break
			}
		}
	}
	return least % noLimit
}
