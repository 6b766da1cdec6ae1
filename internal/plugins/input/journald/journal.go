package journald

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/notice"
)

const (
	scanEvery = time.Second
	// forgetAfter is how long a file must be missing to count as deleted. A scan can miss one that
	// is being renamed.
	forgetAfter = 10 * time.Second
)

// journal reads the files of some folders as one stream. It belongs to one goroutine.
//
// Its cursor is the number of entries that have been read of each file, by the file's id. One place
// for all files would skip entries, since they are written side by side and clocks jump.
type journal struct {
	folders []string
	limit   uint64
	log     *slog.Logger
	damage  notice.Limiter

	files   map[string]*source // by id
	scanned time.Time
	trouble error // of the latest scan
}

// source is a file and the place in it. It is not open if only the cursor has named it.
type source struct {
	file
	handle *os.File
	info   fs.FileInfo
	seen   time.Time
	read   uint64
	next   *entry // the one with the index read, once it has been looked at
}

func (j *journal) close() {
	for _, s := range j.files {
		s.close()
	}
}

func (s *source) close() {
	if s.handle != nil {
		s.handle.Close()
	}
}

// journalsIn returns the journal files of a folder, and of its folders that are named for a machine.
func journalsIn(folder string) (paths []string, err error) {
	entries, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, e := range entries {
		path := filepath.Join(folder, e.Name())
		if strings.HasSuffix(path, ".journal") || strings.HasSuffix(path, ".journal~") {
			paths = append(paths, path)
		} else if len(e.Name()) == 32 && e.IsDir() {
			inner, innerErr := journalsIn(path)
			paths, err = append(paths, inner...), errors.Join(err, innerErr)
		}
	}
	return paths, err
}

// scan opens the new files, and forgets those that are gone and have been read.
func (j *journal) scan(now time.Time) {
	j.scanned, j.trouble = now, nil
	for _, folder := range j.folders {
		paths, err := journalsIn(folder)
		j.trouble = errors.Join(j.trouble, err)
		for _, path := range paths {
			err := j.open(path)
			if errors.Is(err, fs.ErrPermission) {
				j.trouble = fmt.Errorf("%w; run Sluice in the group systemd-journal", err)
			} else if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, errUnfinished) {
				j.damage.Warn(j.log, "cannot read a journal file", "file", path, "error", err)
			}
		}
	}
	maps.DeleteFunc(j.files, func(_ string, s *source) bool {
		gone := now.Sub(s.seen) > forgetAfter && j.trouble == nil && j.peek(s) == nil
		if gone {
			s.close()
		}
		return gone
	})
}

func (j *journal) open(path string) error {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return err
	}
	for _, s := range j.files {
		if s.handle != nil && os.SameFile(s.info, info) {
			s.seen = j.scanned
			return nil
		}
	}
	handle, err := os.Open(path)
	if err != nil {
		return err
	}
	s := &source{file: file{from: handle, limit: j.limit}, handle: handle, seen: j.scanned}
	s.info, err = handle.Stat()
	if err == nil {
		err = s.readHeader()
	}
	old := j.files[s.id]
	if err != nil || old != nil && old.handle != nil && old.entries >= s.entries { // a copy with nothing new
		handle.Close()
		return err
	}
	if old != nil {
		old.close()
		s.read = old.read
	}
	j.files[s.id] = s
	return nil
}

// unread returns the files that have entries to read.
func (j *journal) unread(now time.Time) (sources []*source) {
	for _, s := range j.files {
		if s.handle == nil || s.archived {
			continue
		}
		if err := s.readHeader(); err != nil {
			j.damage.Warn(j.log, "cannot read a journal file", "file", s.handle.Name(), "error", err)
		}
	}
	if now.Sub(j.scanned) >= scanEvery {
		j.scan(now)
	}
	for _, id := range slices.Sorted(maps.Keys(j.files)) {
		if j.peek(j.files[id]) != nil {
			sources = append(sources, j.files[id])
		}
	}
	return sources
}

// peek returns the file's next entry, or nil. It passes over those that are damaged.
func (j *journal) peek(s *source) *entry {
	for s.next == nil && s.read < s.entries {
		offset, err := s.locate(s.read)
		if err != nil {
			if !errors.Is(err, errUnfinished) {
				j.damage.Warn(j.log, "cannot read the rest of a journal file", "file", s.handle.Name(), "entries", s.entries-s.read, "error", err)
			}
			return nil
		}
		if s.next, err = s.entry(offset); err != nil {
			j.damage.Warn(j.log, "passing over a damaged journal entry", "file", s.handle.Name(), "error", err)
			s.read++
		}
	}
	return s.next
}

// take returns the oldest of the sources' next entries, or nil, and moves past it.
func (j *journal) take(sources []*source) (from *source, e *entry) {
	for _, s := range sources {
		if j.peek(s) != nil && (from == nil || s.comesBefore(from)) {
			from = s
		}
	}
	if from != nil {
		e, from.next = from.next, nil
		from.read++
	}
	return from, e
}

func (s *source) comesBefore(other *source) bool {
	if s.sequenceID == other.sequenceID {
		return s.next.sequence < other.next.sequence
	}
	return s.next.micros < other.next.micros
}

// cursor returns the journal's place.
func (j *journal) cursor() event.Value {
	places := new(event.Object)
	for id, s := range j.files {
		places.Set(nil, id, event.Int(int64(s.read)))
	}
	return places.Value()
}

// seek goes to a cursor. A file that it does not name is new, and is read from its start.
func (j *journal) seek(cursor event.Value) {
	for _, f := range cursor.Object().Fields() {
		if j.files[f.Key] == nil {
			j.files[f.Key] = &source{seen: time.Now()}
		}
	}
	for id, s := range j.files {
		v, _ := cursor.Object().Get(id)
		if read, _ := v.Int(); uint64(read) != s.read {
			s.read, s.next = uint64(read), nil
		}
	}
}

// skip moves each file to its first entry that is wanted. All later ones must be wanted too.
func (j *journal) skip(wanted func(*source, *entry) bool) {
	for _, s := range j.files {
		low, high := uint64(0), s.entries
		for low < high {
			middle := low + (high-low)/2
			offset, _ := s.locate(middle) // entry fails too
			if e, err := s.entry(offset); err != nil || wanted(s, e) {
				high = middle
			} else {
				low = middle + 1
			}
		}
		s.read, s.next = low, nil
	}
}
