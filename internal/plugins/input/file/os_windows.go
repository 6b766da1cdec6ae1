package file

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

func identify(path string, info os.FileInfo) identity {
	f, err := create(path, 0, shareAll)
	if err != nil {
		return identity{}
	}
	defer f.Close()
	return identifyOpen(f, info)
}

func identifyOpen(f *os.File, _ os.FileInfo) identity {
	d := describe(f)
	return identity{uint64(d.VolumeSerialNumber), uint64(d.FileIndexHigh)<<32 | uint64(d.FileIndexLow)}
}

func describe(f *os.File) (d windows.ByHandleFileInformation) {
	_ = windows.GetFileInformationByHandle(windows.Handle(f.Fd()), &d) // zero matches no file
	return d
}

func deviceOf(_, _ uint32) uint64 { return 0 }

// openFile lets others rename and delete the file meanwhile.
func openFile(path string) (*os.File, error) { return create(path, windows.GENERIC_READ, shareAll) }

const shareAll = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE

// writersOf opens the file again without sharing it for writing, which a writer makes fail.
func writersOf(f *os.File) writers {
	if deleted(f) { // and its name is not free until it is closed
		return noWriters
	}
	again, err := create(f.Name(), windows.GENERIC_READ, shareAll&^windows.FILE_SHARE_WRITE)
	if errors.Is(err, windows.ERROR_SHARING_VIOLATION) {
		return someWriters
	} else if err != nil {
		return unknownWriters
	}
	_ = again.Close() // it was only opened
	return noWriters
}

func endOfHole(_ *os.File, offset int64) int64 { return offset }

func create(path string, access, share uint32) (*os.File, error) {
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return nil, err
	}
	h, err := windows.CreateFile(name, access, share, nil, windows.OPEN_EXISTING, windows.FILE_ATTRIBUTE_NORMAL, 0)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(h), path), nil
}

func deleted(f *os.File) bool { return describe(f).NumberOfLinks == 0 }

func openLimit() int { return 1 << 20 }
