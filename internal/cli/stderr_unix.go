//go:build unix

package cli

import (
	"os"
	"syscall"
)

// logStream returns stderr under another descriptor. A write to descriptor 2 would end the process
// with SIGPIPE once the log's reader is gone, and events must not depend on that reader.
func logStream() *os.File {
	fd, err := syscall.Dup(syscall.Stderr)
	if err != nil {
		return os.Stderr
	}
	syscall.CloseOnExec(fd)
	return os.NewFile(uintptr(fd), os.Stderr.Name())
}
