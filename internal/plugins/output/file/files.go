package file

import (
	"container/list"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/internal/text/stream"
)

// osFile is what the output needs of an *os.File. Tests wrap one to inject faults.
type osFile interface {
	io.WriteCloser
	io.ReaderAt
	syscall.Conn
	Stat() (fs.FileInfo, error)
	Truncate(size int64) error
	Sync() error
}

type settings struct {
	gzip, sync, overwrite bool
	maxOpen               int
	dirMode, fileMode     *fs.FileMode // nil leaves it to the umask
	stdout                io.Writer
	log                   *slog.Logger
}

// files is the bounded set of open files. It is safe for concurrent use: writes take turns.
type files struct {
	settings
	openFile func(path string, flag int, mode fs.FileMode) (osFile, error)
	standard *stream.Writer

	turn   chan struct{} // a lock, for the next two, that can be awaited under a context
	byPath map[string]*list.Element
	recent list.List // of *handle, the latest written first

	stopSweeping func()
}

func newFiles(s settings) *files {
	return &files{
		settings: s, standard: stream.NewWriter(s.stdout), turn: make(chan struct{}, 1), byPath: map[string]*list.Element{},
		openFile:     func(path string, flag int, mode fs.FileMode) (osFile, error) { return os.OpenFile(path, flag, mode) },
		stopSweeping: func() {},
	}
}

var errAbsent = errors.New("the file does not exist, and create_if_deleted is false")

func (f *files) lock(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case f.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (f *files) unlock() { <-f.turn }

// write writes b to the file that path names now. After an error it returns how many bytes stay
// written, which for a regular file is none.
func (f *files) write(ctx context.Context, path string, b *stream.Buffer, create bool) (int, error) {
	if path == "/dev/stdout" { // it cannot be opened again if it is a socket, as under systemd
		return f.standard.Write(ctx, b)
	}
	if err := f.lock(ctx); err != nil {
		return 0, err
	}
	defer f.unlock()
	h, err := f.find(path, create)
	if err != nil {
		return 0, err
	}
	h.active = true
	if h.device == nil {
		return 0, h.write(ctx, b.Bytes)
	}
	n, err := h.device.Write(ctx, b)
	if errors.Is(err, syscall.EPIPE) {
		f.discard(f.byPath[path]) // the next reader starts with a whole event
	}
	return n, err
}

// find returns the open file at path. One that was deleted or renamed is opened afresh.
func (f *files) find(path string, create bool) (*handle, error) {
	info, err := os.Stat(path)
	if known := f.byPath[path]; known != nil {
		if h := known.Value.(*handle); err == nil && os.SameFile(info, h.info) {
			f.recent.MoveToFront(known)
			return h, nil
		}
		f.discard(known)
	}
	switch {
	case err == nil:
	case !errors.Is(err, fs.ErrNotExist):
		return nil, err
	case !create:
		return nil, errAbsent
	default:
		if err := f.makeFolder(filepath.Dir(path)); err != nil {
			return nil, err
		}
	}
	if f.recent.Len() >= f.maxOpen {
		f.discard(f.recent.Back())
	}
	h, err := f.open(path, info)
	if err == nil {
		f.byPath[path] = f.recent.PushFront(h)
	}
	return h, err
}

// open opens path, which was as found says, or else did not exist.
func (f *files) open(path string, found fs.FileInfo) (*handle, error) {
	flag, mode := os.O_RDWR|os.O_APPEND|os.O_CREATE, fs.FileMode(0o666)
	if f.fileMode != nil {
		mode = *f.fileMode
	}
	if found != nil && !found.Mode().IsRegular() {
		flag = os.O_WRONLY
		if found.Mode()&fs.ModeNamedPipe != 0 {
			flag |= syscall.O_NONBLOCK // without a reader, fail rather than wait
		}
	}
	file, err := f.openFile(path, flag, mode)
	if errors.Is(err, syscall.ENXIO) {
		return nil, fmt.Errorf("nothing is reading: %w", err)
	} else if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	h := &handle{settings: &f.settings, path: path, file: file, info: info}
	if !info.Mode().IsRegular() {
		h.device = stream.NewWriter(file)
	}
	return h, nil
}

// makeFolder is os.MkdirAll that gives each new folder exactly dir_mode, as Logstash does.
func (f *files) makeFolder(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || filepath.Dir(dir) == dir {
		return err
	}
	if err := f.makeFolder(filepath.Dir(dir)); err != nil {
		return err
	}
	mode := fs.ModePerm
	if f.dirMode != nil {
		mode = *f.dirMode
	}
	err := os.Mkdir(dir, mode)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err == nil && f.dirMode != nil {
		err = os.Chmod(dir, mode)
	}
	if err == nil && f.sync {
		err = store.OS{}.SyncDir(filepath.Dir(dir))
	}
	return err
}

// repair cuts the torn tail of an existing gzip file. If it cannot, the first write tries again.
func (f *files) repair(ctx context.Context, path string) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || f.overwrite || path == "/dev/stdout" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second) // another writer may hold the file
	defer cancel()
	if _, err := f.write(ctx, path, new(stream.Buffer), false); err != nil {
		f.log.Warn("cannot check the end of the gzip file", "error", err)
	}
}

func (f *files) remove(known *list.Element) error {
	h := f.recent.Remove(known).(*handle)
	delete(f.byPath, h.path)
	return errors.Join(h.undo(), h.file.Close())
}

func (f *files) discard(known *list.Element) {
	if err := f.remove(known); err != nil {
		f.log.Error("cannot close a file", "error", err)
	}
}

const minSweepInterval = 100 * time.Millisecond

func (f *files) startSweeping(interval time.Duration) {
	ctx, cancel := context.WithCancel(context.Background())
	var sweeper sync.WaitGroup
	f.stopSweeping = func() { cancel(); sweeper.Wait() }
	sweeper.Go(func() {
		for ticks := time.Tick(max(interval, minSweepInterval)); ctx.Err() == nil; {
			select {
			case <-ticks:
				f.sweep(ctx)
			case <-ctx.Done():
			}
		}
	})
}

// sweep closes the files not written since the last sweep. A FIFO stays open, or its reader would end.
func (f *files) sweep(ctx context.Context) {
	if f.lock(ctx) != nil {
		return
	}
	defer f.unlock()
	for _, known := range f.byPath {
		h := known.Value.(*handle)
		if !h.active && h.device == nil && h.torn == nil {
			f.discard(known)
		}
		h.active = false
	}
}

func (f *files) close() (err error) {
	f.stopSweeping()
	f.turn <- struct{}{}
	defer f.unlock()
	for _, known := range f.byPath {
		err = errors.Join(err, f.remove(known))
	}
	return err
}
