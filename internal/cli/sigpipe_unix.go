//go:build unix

package cli

import (
	"os"
	"syscall"
)

// withoutSIGPIPE returns stdout or stderr under another descriptor. A write to descriptor 1 or 2
// ends the process once the reader is gone, and events must not depend on that reader.
func withoutSIGPIPE(stream *os.File) *os.File {
	raw, err := stream.SyscallConn()
	if err != nil {
		return stream
	}
	_ = raw.Control(func(fd uintptr) { // after a failure the stream stays as it is
		if other, err := syscall.Dup(int(fd)); err == nil {
			syscall.CloseOnExec(other)
			stream = os.NewFile(uintptr(other), stream.Name())
		}
	})
	return stream
}
