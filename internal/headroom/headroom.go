// Package headroom keeps one very large buffer from taking the process past its memory limit.
package headroom

import (
	"runtime"
	"runtime/debug"
)

// Large is the size from which a buffer is worth allocating with care.
const Large = 1 << 20

// Make collects the garbage first if a buffer of that size is a large part of the heap's limit.
// Go only starts a collection at such an allocation, so the buffer would come on top of the garbage.
func Make(bytes int) {
	if bytes >= Large && int64(bytes) > debug.SetMemoryLimit(-1)/16 {
		runtime.GC()
	}
}
