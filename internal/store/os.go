package store

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// LockName is the file by which a folder is locked. It holds the owner's process id, and stays
// when the lock is released.
const LockName = ".lock"

// OS is the real filesystem.
type OS struct {
	// Private makes Create give its files to the owner alone, and never write through a name that
	// exists. It is for folders that others may write to.
	Private bool
}

// MkdirAll implements FS.
func (o OS) MkdirAll(dir string) error {
	if info, err := os.Stat(dir); err == nil && info.IsDir() {
		return nil
	}
	parent := filepath.Dir(filepath.Clean(dir))
	if parent != filepath.Clean(dir) {
		if err := o.MkdirAll(parent); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	return o.SyncDir(parent)
}

// Lock implements FS.
func (OS) Lock(dir string) (io.Closer, error) {
	f, err := os.OpenFile(filepath.Join(dir, LockName), os.O_RDWR|os.O_CREATE, 0o640)
	if err != nil {
		return nil, err
	}
	if err := lock(f); err != nil {
		defer f.Close()
		if !errors.Is(err, ErrLocked) {
			return nil, fmt.Errorf("lock %s: %w", dir, err)
		}
		text, _ := io.ReadAll(io.LimitReader(f, 32))
		if pid, bad := strconv.Atoi(strings.TrimSpace(string(text))); bad == nil {
			return nil, fmt.Errorf("%s is %w (process %d)", dir, err, pid)
		}
		return nil, fmt.Errorf("%s is %w", dir, err)
	}
	// The id only improves a message, so a full disk must not fail the lock.
	_, _ = f.WriteAt(fmt.Appendf(nil, "%-10d\n", os.Getpid()), 0)
	return f, nil
}

// List implements FS.
func (OS) List(dir string) ([]Entry, error) {
	found, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	entries := make([]Entry, 0, len(found))
	for _, entry := range found {
		info, err := os.Stat(filepath.Join(dir, entry.Name()))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		entries = append(entries, Entry{Name: entry.Name(), Size: info.Size(), Dir: info.IsDir()})
	}
	return entries, nil
}

// Open implements FS.
func (OS) Open(path string) (File, error) { return open(path, os.O_RDONLY, 0) }

// Create implements FS.
func (o OS) Create(path string) (File, error) {
	if !o.Private {
		return open(path, os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o640)
	}
	_ = os.Remove(path) // if it stays, opening fails
	return open(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
}

// Edit implements FS.
func (OS) Edit(path string) (File, error) { return open(path, os.O_RDWR|os.O_CREATE, 0o640) }

// Rename implements FS.
func (OS) Rename(from, to string) error { return os.Rename(from, to) }

// Remove implements FS.
func (OS) Remove(path string) error { return os.Remove(path) }

// SyncDir implements FS.
func (OS) SyncDir(dir string) error { return syncDir(dir) }

// Free implements FS.
func (OS) Free(dir string) (int64, error) { return free(dir) }

type osFile struct{ *os.File }

func open(path string, flags int, mode fs.FileMode) (File, error) {
	f, err := os.OpenFile(path, flags, mode)
	if err != nil {
		return nil, err
	}
	return osFile{f}, nil
}

func (f osFile) Size() (int64, error) {
	info, err := f.Stat()
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}
