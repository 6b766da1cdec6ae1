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
		root := fstest.MapFS{}
		for name, text := range files {
			root[name] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := MemoryLimit(root); got != want {
			t.Errorf("got %d, want %d", got, want)
		}
	}
}
