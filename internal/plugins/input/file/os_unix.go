//go:build unix

package file

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

func identify(_ string, info os.FileInfo) identity {
	stat := info.Sys().(*syscall.Stat_t)
	return identity{uint64(stat.Dev), stat.Ino} //nolint:unconvert // the type differs between systems
}

func identifyOpen(_ *os.File, info os.FileInfo) identity { return identify("", info) }

func deviceOf(major, minor uint32) uint64 { return unix.Mkdev(major, minor) }

// openFile does not wait if a named pipe has just taken the file's place.
func openFile(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

func deleted(f *os.File) bool {
	info, err := f.Stat()
	return err == nil && info.Sys().(*syscall.Stat_t).Nlink == 0
}

// openLimit returns how many files the process may have open.
func openLimit() int {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return 1024
	}
	return int(min(limit.Cur, 1<<30))
}
