package headroom

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// releaseCode gives back the resident pages of the program's own file. Start-up touches those of
// every library, and a pipeline needs few of them again. The kernel keeps them cached but counts
// them as inactive, and maps again those that are used.
func releaseCode() {
	program, _ := os.Executable()
	mappings, _ := os.ReadFile("/proc/self/smaps") // without either, nothing is released
	for _, r := range cleanRanges(string(mappings), program) {
		for _, advice := range []uintptr{unix.MADV_COLD, unix.MADV_DONTNEED} {
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, r.start, r.end-r.start, advice) // it is only advice
		}
	}
}

type addressRange struct{ start, end uintptr }

// cleanRanges returns the read-only mappings of a file that hold nothing but its bytes. One that the
// loader or a debugger has written to has anonymous pages, which cannot be read again.
func cleanRanges(smaps, path string) []addressRange {
	var clean []addressRange
	var current addressRange
	candidate := false
	for line := range strings.Lines(smaps) {
		fields := strings.Fields(line)
		switch {
		case !strings.HasSuffix(fields[0], ":"):
			var permissions string
			_, err := fmt.Sscanf(line, "%x-%x %s", &current.start, &current.end, &permissions)
			candidate = err == nil && !strings.Contains(permissions, "w") && strings.HasSuffix(line, " "+path+"\n") && path != ""
		case candidate && fields[0] == "Anonymous:" && fields[1] == "0":
			clean = append(clean, current)
		}
	}
	return clean
}
