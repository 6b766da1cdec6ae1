package monitor

import (
	"testing"
	"testing/fstest"
)

func TestMemoryLimit(t *testing.T) {
	for want, files := range map[int64]map[string]string{
		0:    {"proc/self/cgroup": "4:memory:/a\n0::/a\n", "sys/fs/cgroup/a/memory.max": "max\n", "sys/fs/cgroup/memory/a/memory.limit_in_bytes": "9223372036854771712\n"},
		1000: {"proc/self/cgroup": "0::/slice/unit\n", "sys/fs/cgroup/slice/memory.max": "1000\n", "sys/fs/cgroup/slice/unit/memory.max": "5000\n"},
		2000: {"proc/self/cgroup": "3:cpu:/x\n4:memory:/docker/abc\n", "sys/fs/cgroup/memory/memory.limit_in_bytes": "2000\n"},
	} {
		if got := MemoryLimit(rootOf(files)); got != want {
			t.Errorf("got %d, want %d", got, want)
		}
	}
}

func TestCPULimit(t *testing.T) {
	for want, files := range map[float64]map[string]string{
		0: {
			"proc/self/cgroup": "1:cpu:/\n0::/a\n", "sys/fs/cgroup/a/cpu.max": "max 100000\n",
			"sys/fs/cgroup/cpu/cpu.cfs_quota_us": "-1\n", "sys/fs/cgroup/cpu/cpu.cfs_period_us": "100000\n",
		},
		0.5: {"proc/self/cgroup": "0::/pod/box\n", "sys/fs/cgroup/pod/cpu.max": "50000 100000\n", "sys/fs/cgroup/pod/box/cpu.max": "400000 100000\n"},
		1.5: {
			"proc/self/cgroup":                   "2:cpuset:/x\n3:cpu,cpuacct:/docker/abc\n",
			"sys/fs/cgroup/cpu/cpu.cfs_quota_us": "75000\n", "sys/fs/cgroup/cpu/cpu.cfs_period_us": "50000\n",
		},
	} {
		if got := cpuLimit(rootOf(files)); got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func rootOf(files map[string]string) fstest.MapFS {
	root := fstest.MapFS{}
	for name, text := range files {
		root[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return root
}
