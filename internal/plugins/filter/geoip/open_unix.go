//go:build unix

package geoip

import (
	"errors"
	"os"
	"runtime"
	"sync"

	"github.com/oschwald/maxminddb-golang/v2"
	"golang.org/x/sys/unix"
)

// openFile maps a database. It does so itself, since the library does not show the bytes.
func openFile(path string) (*file, error) {
	source, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return nil, err
	}
	data, err := unix.Mmap(int(source.Fd()), 0, int(info.Size()), unix.PROT_READ, unix.MAP_SHARED)
	if err != nil { // the library says why, or reads a file that cannot be mapped
		return openWithLibrary(path)
	}
	unmap := sync.OnceValue(func() error { return unix.Munmap(data) })
	reader, err := maxminddb.OpenBytes(data, maxminddb.DisableStringCache())
	if err != nil {
		return nil, errors.Join(err, unmap())
	}
	f := &file{Reader: reader, tree: newTree(data, reader.Metadata), unmap: unmap}
	runtime.AddCleanup(reader, func(unmap func() error) { _ = unmap() }, unmap) // a filter that is only checked is not closed
	return f, nil
}
