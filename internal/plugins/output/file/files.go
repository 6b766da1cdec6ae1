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

// files is the bounded set of open files. It is safe for concurrent use: the writes to one file take
// turns, and those to different files do not wait for each other.
type files struct {
	settings
	openFile func(path string, flag int, mode fs.FileMode) (osFile, error)
	standard *stream.Writer

	turn   turn // for the next two, and for the fields of each handle that say so
	byPath map[string]*list.Element
	recent list.List // of *handle, the latest written first

	stopSweeping func()
}

func newFiles(s settings) *files {
	return &files{
		settings: s, standard: stream.NewWriter(s.stdout), turn: make(turn, 1), byPath: map[string]*list.Element{},
		openFile:     func(path string, flag int, mode fs.FileMode) (osFile, error) { return os.OpenFile(path, flag, mode) },
		stopSweeping: func() {},
	}
}

var errAbsent = errors.New("the file does not exist, and create_if_deleted is false")

// turn is a lock that can be awaited under a context.
type turn chan struct{}

func (t turn) lock(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case t <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t turn) unlock() { <-t }

// write writes b to the file that path names now. After an error it returns how many bytes stay
// written, which for a regular file is none.
func (f *files) write(ctx context.Context, path string, b *stream.Buffer, create bool) (int, error) {
	if path == "/dev/stdout" { // it cannot be opened again if it is a socket, as under systemd
		return f.standard.Write(ctx, b)
	}
	h, err := f.use(ctx, path, create)
	if err != nil {
		return 0, err
	}
	written := 0
	if h.device == nil {
		err = h.write(ctx, b.Bytes)
	} else {
		written, err = h.device.Write(ctx, b)
	}
	f.leave(h, errors.Is(err, syscall.EPIPE)) // the next reader starts with a whole event
	return written, err
}

// use returns the file at path, which stays open until leave.
func (f *files) use(ctx context.Context, path string, create bool) (*handle, error) {
	if err := f.turn.lock(ctx); err != nil {
		return nil, err
	}
	defer f.turn.unlock()
	h, err := f.find(path, create)
	if err == nil {
		h.active = true
		h.users++
	}
	return h, err
}

// leave ends a use of h, and closes it if it was removed meanwhile. If it is broken, it is removed.
func (f *files) leave(h *handle, broken bool) {
	f.turn <- struct{}{}
	defer f.turn.unlock()
	if broken && !h.removed {
		f.discard(f.byPath[h.path])
	}
	h.users--
	f.report(h.closeIfDone())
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
	f.makeRoom()
	h, err := f.open(path, info)
	if err == nil {
		f.byPath[path] = f.recent.PushFront(h)
	}
	return h, err
}

// makeRoom closes the files written longest ago, until one more fits. It spares those in use, since
// the writes to two handles of one file would not take turns.
func (f *files) makeRoom() {
	for known := f.recent.Back(); known != nil && f.recent.Len() >= f.maxOpen; {
		newer := known.Prev()
		if known.Value.(*handle).users == 0 {
			f.discard(known)
		}
		known = newer
	}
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
	h := &handle{settings: &f.settings, path: path, file: file, info: info, turn: make(turn, 1)}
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
	h.removed = true
	return h.closeIfDone()
}

func (f *files) discard(known *list.Element) { f.report(f.remove(known)) }

func (f *files) report(err error) {
	if err != nil {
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
	if f.turn.lock(ctx) != nil {
		return
	}
	defer f.turn.unlock()
	for _, known := range f.byPath {
		h := known.Value.(*handle)
		if !h.active && h.users == 0 && h.device == nil && h.torn == nil {
			f.discard(known)
		}
		h.active = false
	}
}

func (f *files) close() (err error) {
	f.stopSweeping()
	f.turn <- struct{}{}
	defer f.turn.unlock()
	for _, known := range f.byPath {
		err = errors.Join(err, f.remove(known))
	}
	return err
}
