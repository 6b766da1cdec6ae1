package file

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// writersOf asks for a read lease, which Linux refuses while any process has the file open for
// writing. Only the file's owner, or a process with CAP_LEASE, may ask. A writer that comes in the
// instant of the lease causes a SIGIO, which Go ignores.
func writersOf(f *os.File) writers {
	fd := f.Fd()
	var system unix.Statfs_t
	if unix.Fstatfs(int(fd), &system) != nil {
		return unknownWriters
	}
	switch uint32(system.Type) {
	case unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.CEPH_SUPER_MAGIC, unix.FUSE_SUPER_MAGIC, unix.V9FS_MAGIC:
		return unknownWriters // they may be on another machine
	}
	_, err := unix.FcntlInt(fd, unix.F_SETLEASE, unix.F_RDLCK)
	if errors.Is(err, unix.EAGAIN) {
		return someWriters
	} else if err != nil {
		return unknownWriters
	}
	_, _ = unix.FcntlInt(fd, unix.F_SETLEASE, unix.F_UNLCK) // giving back what is held cannot fail
	return noWriters
}

// endOfHole returns where data next starts in a sparse file, or offset if that is not known.
func endOfHole(f *os.File, offset int64) int64 {
	data, err := f.Seek(offset, unix.SEEK_DATA)
	if err != nil {
		return offset
	}
	return data
}
