package cli

import (
	"testing"
	"testing/fstest"

	"github.com/sluice/sluice/internal/monitor"
)

func TestTheHeapLimitFollowsWhatTheKernelHolds(t *testing.T) {
	stat := new(fstest.MapFile)
	root := fstest.MapFS{
		"proc/self/cgroup":                  {Data: []byte("0::/pod/box\n")},
		"sys/fs/cgroup/pod/memory.max":      {Data: []byte("1000\n")},
		"sys/fs/cgroup/pod/memory.stat":     stat,
		"sys/fs/cgroup/pod/box/memory.max":  {Data: []byte("max\n")},
		"sys/fs/cgroup/pod/box/memory.stat": {Data: []byte("sock 1\n")},
	}
	kernel := monitor.KernelMemory(root)
	for text, want := range map[string]int64{
		"": 750,
		"anon 300\nfile 500\nkernel 90\nslab_reclaimable 80\nslab_unreclaimable 10\nsock 200\n": 540,
		"sock 900\n": 250,
	} {
		stat.Data = []byte(text)
		if got := heapLimit(monitor.MemoryLimit(root), kernel()); got != want {
			t.Errorf("with %q the limit is %d, want %d", text, got, want)
		}
	}
}
