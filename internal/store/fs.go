// Package store is what everything that keeps state on disk shares: a small filesystem interface,
// folder locks, and checksummed frames that a reader can find again after damage.
//
// Only what was synced survives a power loss: a file's bytes after File.Sync, and its name (or
// its removal) after FS.SyncDir. Once a Sync has failed, the writes before it may be gone for
// good, even if another Sync succeeds: write them again, to a new file.
package store

import (
	"errors"
	"io"
	"path/filepath"
)

// FS is the way to the disk. It is safe for concurrent use. A missing file or folder gives an
// error that is fs.ErrNotExist.
type FS interface {
	// MkdirAll creates a folder and its parents, durably, for the owner and the group alone.
	MkdirAll(dir string) error
	// Lock holds an existing folder against every other Lock, in any process, until the result is
	// closed or the process ends. It does not wait: the error is then ErrLocked.
	Lock(dir string) (io.Closer, error)
	// List returns the entries of a folder, sorted by name.
	List(dir string) ([]Entry, error)
	// Open opens a file for reading.
	Open(path string) (File, error)
	// Create opens an empty file for reading and writing, in place of any that has the name.
	Create(path string) (File, error)
	// Edit opens a file for reading and writing as it is, and creates it if it is missing.
	Edit(path string) (File, error)
	// Rename replaces to with from, atomically. Both are in one folder.
	Rename(from, to string) error
	// Remove deletes a file. Close it first: an open one keeps its space, or on Windows its name.
	Remove(path string) error
	// SyncDir makes the creations, renames and removals in a folder durable.
	SyncDir(dir string) error
	// Free returns the bytes that can still be written to the folder's disk.
	Free(dir string) (int64, error)
}

// File is an open file.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	Size() (int64, error)
	Truncate(size int64) error
	Sync() error
}

// Entry is a file or folder within a folder.
type Entry struct {
	Name string
	Size int64
	Dir  bool
}

// ErrLocked says that a folder has an owner already.
var ErrLocked = errors.New("in use by another process or pipeline")

// Acquire creates a folder if it is missing, and locks it.
func Acquire(fs FS, dir string) (io.Closer, error) {
	if err := fs.MkdirAll(dir); err != nil {
		return nil, err
	}
	return fs.Lock(dir)
}

// ReadFile returns the whole of a file.
func ReadFile(fs FS, path string) ([]byte, error) {
	f, err := fs.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	size, err := f.Size()
	if err != nil {
		return nil, err
	}
	data := make([]byte, size)
	n, err := f.ReadAt(data, 0)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return data[:n], err
}

// WriteFile replaces a file durably: after a crash it holds either data or what it held before.
// It goes by way of the path plus ".tmp".
func WriteFile(fs FS, path string, data []byte) error {
	temporary := path + ".tmp"
	f, err := fs.Create(temporary)
	if err != nil {
		return err
	}
	if _, err = f.WriteAt(data, 0); err == nil {
		err = f.Sync()
	}
	if err = errors.Join(err, f.Close()); err == nil {
		err = fs.Rename(temporary, path)
	}
	if err != nil {
		_ = fs.Remove(temporary) // one that stays is replaced next time
		return err
	}
	return fs.SyncDir(filepath.Dir(path))
}
