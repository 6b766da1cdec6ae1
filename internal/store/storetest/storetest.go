// Package storetest is a filesystem in memory that fails as real ones do. Killing a process
// leaves the page cache intact, so only this can show that a store syncs what it must.
package storetest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/sluice/sluice/internal/store"
)

// Op names a call that can be made to fail.
type Op string

// The calls. Create covers Edit, and Write covers Truncate.
const (
	Open    Op = "open"
	Create  Op = "create"
	Read    Op = "read"
	Write   Op = "write"
	Sync    Op = "sync"
	SyncDir Op = "syncdir"
	Rename  Op = "rename"
	Remove  Op = "remove"
	List    Op = "list"
	Mkdir   Op = "mkdir"
	Lock    Op = "lock"
)

// ErrDead is what every call gets after its process has crashed.
var ErrDead = errors.New("the process has crashed")

// FS is one process's view of a disk. It implements store.FS.
type FS struct {
	*disk
	dead  bool
	locks map[string]bool
	hook  func(Op, string) error
}

type disk struct {
	mu            sync.Mutex
	dirs          map[string]bool
	live, durable map[string]*inode
	capacity      int64
	syncs         int
}

// New returns an empty disk of unlimited size.
func New() *FS {
	d := &disk{dirs: map[string]bool{}, live: map[string]*inode{}, durable: map[string]*inode{}, capacity: math.MaxInt64}
	return &FS{disk: d, locks: map[string]bool{}}
}

// Hook has hook called before each call, which fails with any error that it returns; nil removes
// it. It may block, or crash the FS. A failed write stores half of its bytes. A failed sync
// leaves the unsynced writes readable, but no later sync makes them durable, as on Linux.
func (f *FS) Hook(hook func(op Op, path string) error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.hook = hook
}

// SetCapacity bounds the bytes of all files together. A write beyond it stores what fits, and
// fails with ENOSPC.
func (f *FS) SetCapacity(bytes int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.capacity = bytes
}

// Syncs counts the successful syncs of files.
func (f *FS) Syncs() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.syncs
}

// Put durably replaces or creates a file and its folder, as damage or a fixture would.
func (f *FS) Put(path string, data []byte) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.mkdirs(filepath.Dir(path))
	n := f.live[path]
	if n == nil {
		n = new(inode)
	}
	*n = inode{data: slices.Clone(data), synced: slices.Clone(data)}
	f.live[path], f.durable[path] = n, n
}

// Kill is kill -9: f and its files stop working and its locks are released, but nothing written
// is lost. It returns the view of the next process.
func (f *FS) Kill() *FS {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.kill()
}

func (f *FS) kill() *FS {
	f.dead = true
	return &FS{disk: f.disk, locks: map[string]bool{}}
}

// PowerLoss is Kill that also loses what was not synced. With seed 0 all of that goes. With any
// other, each unsynced write is kept, dropped or torn, and each unsynced name kept or forgotten.
func (f *FS) PowerLoss(seed uint64) *FS {
	f.mu.Lock()
	defer f.mu.Unlock()
	random := rand.New(rand.NewPCG(seed, 0))
	names := slices.AppendSeq(slices.Collect(maps.Keys(f.live)), maps.Keys(f.durable))
	slices.Sort(names)
	for _, path := range slices.Compact(names) {
		if seed != 0 && random.IntN(2) == 0 {
			f.settle(path)
		}
		if n := f.durable[path]; n != nil {
			if seed != 0 {
				n.tear(random)
			}
			n.data, n.pending = slices.Clone(n.synced), nil
		}
	}
	f.live = maps.Clone(f.durable)
	return f.kill()
}

// settle makes a name, or its absence, durable.
func (d *disk) settle(path string) {
	if n := d.live[path]; n != nil {
		d.durable[path] = n
	} else {
		delete(d.durable, path)
	}
}

func (d *disk) mkdirs(dir string) {
	for dir = filepath.Clean(dir); !d.dirs[dir]; dir = filepath.Dir(dir) {
		d.dirs[dir] = true
	}
}

func (d *disk) free() int64 {
	free := d.capacity
	for _, n := range d.live {
		free -= int64(len(n.data))
	}
	return max(free, 0)
}

// do runs one call under the lock. If the hook fails it, failed runs instead, unless it is nil.
func (f *FS) do(op Op, path string, run func() error, failed func()) error {
	f.mu.Lock()
	hook := f.hook
	f.mu.Unlock()
	var err error
	if hook != nil {
		err = hook(op, path)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case f.dead:
		err = ErrDead
	case err == nil:
		err = run()
	case failed != nil:
		failed()
	}
	if err != nil {
		return &fs.PathError{Op: string(op), Path: path, Err: err}
	}
	return nil
}

// MkdirAll implements store.FS.
func (f *FS) MkdirAll(dir string) error {
	return f.do(Mkdir, dir, func() error { f.mkdirs(dir); return nil }, nil)
}

type unlocker struct {
	fs  *FS
	dir string
}

func (u unlocker) Close() error {
	u.fs.mu.Lock()
	defer u.fs.mu.Unlock()
	delete(u.fs.locks, u.dir)
	return nil
}

// Lock implements store.FS.
func (f *FS) Lock(dir string) (io.Closer, error) {
	err := f.do(Lock, dir, func() error {
		if !f.dirs[dir] {
			return fs.ErrNotExist
		}
		if f.locks[dir] {
			return fmt.Errorf("%s is %w", dir, store.ErrLocked)
		}
		f.locks[dir] = true
		return nil
	}, nil)
	if err != nil {
		return nil, err
	}
	return unlocker{f, dir}, nil
}

// List implements store.FS.
func (f *FS) List(dir string) ([]store.Entry, error) {
	var entries []store.Entry
	err := f.do(List, dir, func() error {
		if !f.dirs[dir] {
			return fs.ErrNotExist
		}
		for path, n := range f.live {
			if filepath.Dir(path) == dir {
				entries = append(entries, store.Entry{Name: filepath.Base(path), Size: int64(len(n.data))})
			}
		}
		for path := range f.dirs {
			if path != dir && filepath.Dir(path) == dir {
				entries = append(entries, store.Entry{Name: filepath.Base(path), Dir: true})
			}
		}
		return nil
	}, nil)
	slices.SortFunc(entries, func(a, b store.Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries, err
}

// Open implements store.FS.
func (f *FS) Open(path string) (store.File, error) { return f.open(Open, path, false) }

// Create implements store.FS.
func (f *FS) Create(path string) (store.File, error) { return f.open(Create, path, true) }

// Edit implements store.FS.
func (f *FS) Edit(path string) (store.File, error) { return f.open(Create, path, false) }

func (f *FS) open(op Op, path string, empty bool) (store.File, error) {
	h := &file{fs: f, path: path, readOnly: op == Open}
	err := f.do(op, path, func() error {
		if h.inode = f.live[path]; h.inode == nil {
			if op == Open || !f.dirs[filepath.Dir(path)] {
				return fs.ErrNotExist
			}
			h.inode = new(inode)
			f.live[path] = h.inode
		} else if empty {
			h.change(change{truncate: true})
		}
		return nil
	}, nil)
	if err != nil {
		return nil, err
	}
	return h, nil
}

// Rename implements store.FS.
func (f *FS) Rename(from, to string) error {
	return f.do(Rename, from, func() error {
		if f.live[from] == nil {
			return fs.ErrNotExist
		}
		f.live[to] = f.live[from]
		delete(f.live, from)
		return nil
	}, nil)
}

// Remove implements store.FS.
func (f *FS) Remove(path string) error {
	return f.do(Remove, path, func() error {
		if f.live[path] == nil {
			return fs.ErrNotExist
		}
		delete(f.live, path)
		return nil
	}, nil)
}

// SyncDir implements store.FS.
func (f *FS) SyncDir(dir string) error {
	return f.do(SyncDir, dir, func() error {
		for _, names := range []map[string]*inode{f.live, f.durable} {
			for path := range names {
				if filepath.Dir(path) == dir {
					f.settle(path)
				}
			}
		}
		return nil
	}, nil)
}

// Free implements store.FS.
func (f *FS) Free(string) (int64, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.free(), nil
}
