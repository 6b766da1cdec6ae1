package s3

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/plugin"
)

var errFull = errors.New("the spool has reached spool_max_bytes")

// limits say when an object ends, and how much may wait. An age of 0 is no limit.
type limits struct {
	size, spool int64
	age         time.Duration
}

// maxGathering bounds the objects that gather at once, however many prefixes events bring.
const maxGathering = 10_000

// object is one file of the spool. Its first size bytes are synced.
type object struct {
	path   string
	salt   uint32
	size   int64
	prefix string
	timer  *time.Timer
	// refused says that the bucket has refused it before.
	refused bool
}

// spool keeps objects on disk from their first event until they are uploaded. An object is
// gathering, then ready, then with an upload, which alone may remove it. No file stays open
// between writes, so any number of prefixes needs one descriptor.
type spool struct {
	fs     store.FS
	dir    string
	limits limits
	key    func(prefix string, part int, first time.Time) string
	locks  []io.Closer
	// failure is why the latest upload failed, or nil. Reading it never waits for the disk.
	failure atomic.Pointer[error]

	mu        sync.Mutex
	gathering map[string]*object
	parts     map[string]int
	ready     []*object
	resting   []*object // rejected, and ready again at wake
	used      int64
	finished  bool
	changed   chan struct{} // closed and replaced when ready, used, finished or failure has changed
	frame     []byte
}

func newSpool(fs store.FS, dir string, l limits, key func(string, int, time.Time) string) *spool {
	return &spool{fs: fs, dir: dir, limits: l, key: key, gathering: map[string]*object{}, parts: map[string]int{}, changed: make(chan struct{})}
}

// open locks the folder and finds what earlier runs left. Editing an option can change an output's
// id, so that includes the folders for the same bucket that are not among those owned.
func (s *spool) open(restore bool, owned map[string]bool, log *slog.Logger) error {
	lock, err := store.Acquire(s.fs, s.dir)
	if err != nil {
		return err
	}
	s.locks = append(s.locks, lock)
	bucket := filepath.Dir(s.dir)
	for _, folder := range s.folders(filepath.Dir(bucket)) {
		for _, dir := range s.folders(folder) {
			if dir != s.dir && owned[dir] {
				continue
			}
			objects, err := s.list(dir)
			if err != nil && dir == s.dir {
				return errors.Join(err, s.close())
			} else if len(objects) == 0 {
				continue
			}
			if !restore || folder != bucket {
				log.Warn("objects of an earlier run stay on disk, since restore is off or they are for another bucket", "spool", dir, "objects", len(objects))
				continue
			}
			if dir != s.dir {
				if lock, err = s.fs.Lock(dir); err != nil {
					continue // another output has taken them
				}
				s.locks = append(s.locks, lock)
			}
			for _, o := range objects {
				s.ready, s.used = append(s.ready, o), s.used+o.size
			}
		}
	}
	return nil
}

func (s *spool) folders(dir string) (paths []string) {
	entries, _ := s.fs.List(dir) // what cannot be listed is left as it is
	for _, entry := range entries {
		if entry.Dir {
			paths = append(paths, filepath.Join(dir, entry.Name))
		}
	}
	return paths
}

func (s *spool) list(dir string) (objects []*object, err error) {
	entries, err := s.fs.List(dir)
	for _, entry := range entries {
		if salt, ok := saltOf(entry.Name); ok {
			objects = append(objects, &object{path: filepath.Join(dir, entry.Name), salt: salt, size: entry.Size})
		}
	}
	return objects, err
}

func (s *spool) close() (err error) {
	for _, lock := range s.locks {
		err = errors.Join(err, lock.Close())
	}
	s.locks = nil
	return err
}

func (s *spool) signal() {
	close(s.changed)
	s.changed = make(chan struct{})
}

// wait lets go of the lock until something changes or ctx ends.
func (s *spool) wait(ctx context.Context) {
	changed := s.changed
	s.mu.Unlock()
	defer s.mu.Lock()
	select {
	case <-changed:
	case <-ctx.Done():
	}
}

// add syncs a batch to the prefix's object. It waits for room only while uploads work. An empty
// spool takes a batch of any size. The batch's Time is that of its first event.
func (s *spool) add(ctx context.Context, prefix string, batch store.Frame) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.used > 0 && s.used+int64(store.HeaderSize+len(batch.Payload)) > s.limits.spool {
		if len(s.ready) == 0 { // otherwise uploads will make room
			s.sealAll()
		}
		if err := errors.Join(s.obstacle(), ctx.Err()); err != nil {
			return fmt.Errorf("%w: %w", errFull, err)
		}
		s.wait(ctx)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	o, frame := s.gathering[prefix], s.frame[:0]
	if o == nil {
		o = s.begin(prefix)
		frame = store.AppendFrame(frame, o.salt, store.Frame{Version: formatVersion, Kind: kindKey, Payload: []byte(s.key(prefix, s.parts[prefix], time.Unix(0, batch.Time)))})
		s.parts[prefix]++
	}
	if frame = store.AppendFrame(frame, o.salt, batch); cap(frame) <= 4<<20 {
		s.frame = frame
	}
	if err := s.write(o, frame); err != nil {
		s.sealAll() // this file cannot be trusted with more, and uploads free the disk
		return fmt.Errorf("writing to the spool: %w", err)
	}
	if o.size, s.used = o.size+int64(len(frame)), s.used+int64(len(frame)); o.size >= s.limits.size {
		s.seal(o)
	}
	return nil
}

func (s *spool) begin(prefix string) *object {
	if len(s.gathering) >= maxGathering {
		s.sealAll()
	}
	if len(s.parts) > maxGathering {
		clear(s.parts) // keys are unique without the count
	}
	o := &object{salt: rand.Uint32(), prefix: prefix}
	o.path = filepath.Join(s.dir, fileName(time.Now().UnixNano(), o.salt))
	s.gathering[prefix] = o
	if s.limits.age > 0 {
		o.timer = time.AfterFunc(s.limits.age, func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.seal(o)
		})
	}
	return o
}

func (s *spool) write(o *object, frame []byte) error {
	file, err := s.fs.Edit(o.path)
	if err != nil {
		return err
	}
	if _, err = file.WriteAt(frame, o.size); err == nil {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err == nil && o.size == 0 {
		err = s.fs.SyncDir(s.dir)
	}
	return err
}

// seal makes an object ready, if it is still gathering.
func (s *spool) seal(o *object) {
	if s.gathering[o.prefix] != o {
		return
	}
	delete(s.gathering, o.prefix)
	if o.timer != nil {
		o.timer.Stop()
	}
	s.ready = append(s.ready, o)
	s.signal()
}

func (s *spool) sealAll() {
	for _, o := range s.gathering {
		s.seal(o)
	}
}

// finish makes every object ready, and has next return nil once none is left.
func (s *spool) finish() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sealAll()
	s.finished = true
	s.wake()
}

// restTime is the longest that a rejected object waits for its next attempt.
const restTime = 5 * time.Minute

// rest keeps a rejected object out of the others' way. It still takes up its room.
func (s *spool) rest(o *object) {
	if s.resting = append(s.resting, o); len(s.resting) == 1 && !s.finished {
		time.AfterFunc(restTime, func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			if !s.finished {
				s.wake()
			}
		})
	}
}

func (s *spool) wake() {
	s.ready, s.resting = append(s.ready, s.resting...), nil
	s.signal()
}

// next waits for an object to upload, which then goes to settle. It returns nil at the end.
func (s *spool) next(ctx context.Context) *object {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.ready) == 0 && !s.finished && ctx.Err() == nil {
		s.wait(ctx)
	}
	if len(s.ready) == 0 || ctx.Err() != nil {
		return nil
	}
	o := s.ready[0]
	s.ready = s.ready[1:]
	return o
}

// settle forgets an object that is uploaded and removed. One that failed goes behind the others,
// so that it cannot hold them up.
func (s *spool) settle(o *object, failure error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, rejected := errors.AsType[*plugin.RejectedError](failure); rejected {
		s.rest(o)
		s.failure.Store(&failure)
	} else if failure != nil {
		s.ready = append(s.ready, o)
		s.failure.Store(&failure)
	} else {
		s.used -= o.size
		s.failure.Store(nil)
	}
	s.signal()
}

// obstacle says why no room will come soon, if none will. It is never a rejection, which the engine
// would hold against the batch that waits.
func (s *spool) obstacle() error {
	failure := s.trouble()
	if _, rejected := errors.AsType[*plugin.RejectedError](failure); failure != nil && !rejected {
		return failure
	}
	var resting int64
	for _, o := range s.resting {
		resting += o.size
	}
	if resting < s.used {
		return nil
	}
	return fmt.Errorf("it holds only rejected objects, such as %s", s.resting[0].path)
}

func (s *spool) trouble() error {
	if failure := s.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

// waiting returns the bytes that are not uploaded yet.
func (s *spool) waiting() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.used
}
