package file

import (
	"encoding/binary"
	"errors"

	"golang.org/x/sys/unix"
)

// zfsMagic is the type of ZFS, which is not part of Linux.
const zfsMagic = 0x2fc12fc1

// alarms are inotify watches that each tell of one change.
type alarms struct {
	fd     int
	opened bool
	// local says of each device whether all its changes go through this kernel.
	local map[uint64]bool
}

func (a *alarms) set(path string, device uint64) (alarm, error) {
	if !a.isLocal(path, device) {
		return 0, errNoAlarms
	}
	if !a.opened {
		fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
		if err != nil {
			return 0, err
		}
		a.fd, a.opened = fd, true
	}
	watch, err := unix.InotifyAddWatch(a.fd, path, unix.IN_MODIFY|unix.IN_ATTRIB|unix.IN_MOVE_SELF|unix.IN_DELETE_SELF|unix.IN_ONESHOT)
	return alarm(watch), err
}

// isLocal trusts only the file systems that it knows. The others accept a watch, and may stay silent.
func (a *alarms) isLocal(path string, device uint64) bool {
	if local, known := a.local[device]; known {
		return local
	}
	var system unix.Statfs_t
	if unix.Statfs(path, &system) != nil {
		return false
	}
	if a.local == nil {
		a.local = map[uint64]bool{}
	}
	switch uint32(system.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfsMagic:
		a.local[device] = true
	default:
		a.local[device] = false
	}
	return a.local[device]
}

func (a *alarms) cancel(watch alarm) {
	_, _ = unix.InotifyRmWatch(a.fd, uint32(watch)) // one that has rung is gone already
}

// rung calls each with the alarms that have rung, and reports whether those were all.
func (a *alarms) rung(each func(alarm)) (complete bool) {
	complete = true
	var buf [4096]byte
	for {
		n, err := unix.Read(a.fd, buf[:])
		if err != nil {
			return complete && errors.Is(err, unix.EAGAIN)
		}
		for rest := buf[:n]; len(rest) >= unix.SizeofInotifyEvent; {
			watch, mask, nameBytes := binary.NativeEndian.Uint32(rest), binary.NativeEndian.Uint32(rest[4:]), binary.NativeEndian.Uint32(rest[12:])
			complete = complete && mask&unix.IN_Q_OVERFLOW == 0
			each(alarm(watch))
			rest = rest[unix.SizeofInotifyEvent+nameBytes:]
		}
	}
}

func (a *alarms) close() {
	if a.opened {
		_ = unix.Close(a.fd) // it was only read
	}
}
