package aggregate

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	disk "github.com/sluice/sluice/internal/store"
)

// A journal file is a run of frames of this version. Each puts or deletes the record whose key is
// its Seq, and the last frame for a key counts. Version 1 was not a journal: see readVersion1.
const (
	journalVersion = 2

	kindPut    = 1
	kindDelete = 2
)

// compactAbove is how much larger than twice its live records a journal may grow.
const compactAbove = 1 << 20

// changes are records by key. A nil record deletes its key.
type changes map[uint64][]byte

// journal keeps records by key in one file. It belongs to one goroutine at a time.
//
// Invariant: the frames that index points to are synced. Only a file that this journal wrote
// whole, and on which nothing has failed since, is appended to; any other is replaced.
type journal struct {
	fs   disk.FS
	path string

	index      map[uint64]extent
	live, size int64
	tail       disk.File // nil while the file may not be appended to
}

type extent struct{ offset, size int64 }

var errForeign = errors.New("the file is damaged, or Sluice did not write it and cannot read Logstash's; move it away to start without its maps")

// read returns the records in the order of their keys, and the damage that it stepped over.
func (j *journal) read(take func(key uint64, record []byte) error) (damage []error, err error) {
	file, err := j.fs.Open(j.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	if damage, err = j.scan(file); err != nil {
		return nil, err
	}
	for _, key := range slices.Sorted(maps.Keys(j.index)) {
		frame, err := j.frame(file, key)
		if err == nil {
			err = take(key, frame[disk.HeaderSize:])
		}
		if err != nil {
			return nil, err
		}
	}
	return damage, nil
}

// scan builds the index.
func (j *journal) scan(file disk.File) (damage []error, err error) {
	if j.size, err = file.Size(); err != nil {
		return nil, err
	}
	r, intact := disk.Reader{File: file, Limit: j.size}, false
	for {
		offset := r.Offset
		frame, err := r.Next()
		stretch, damaged := errors.AsType[*disk.Damage](err)
		switch {
		case damaged && stretch.Torn:
		case damaged:
			damage = append(damage, err)
		case errors.Is(err, io.EOF) && !intact && j.size > 0:
			return nil, errForeign
		case errors.Is(err, io.EOF):
			return damage, nil
		case err != nil:
			return nil, err
		case frame.Version != journalVersion:
			return nil, fmt.Errorf("the file has format %d, so a later release wrote it", frame.Version)
		default:
			intact = true
			j.note(frame.Seq, extent{offset, r.Offset - offset}, frame.Kind == kindPut)
		}
	}
}

func (j *journal) note(key uint64, at extent, put bool) {
	j.live -= j.index[key].size
	if !put {
		delete(j.index, key)
		return
	}
	if j.index == nil {
		j.index = map[uint64]extent{}
	}
	j.index[key] = at
	j.live += at.size
}

func (j *journal) frame(file disk.File, key uint64) ([]byte, error) {
	data := make([]byte, j.index[key].size)
	n, err := file.ReadAt(data, j.index[key].offset)
	if n == len(data) {
		return data, nil
	}
	return nil, err
}

// commit makes the changes durable. After an error, it must be given them again.
func (j *journal) commit(c changes) error {
	maps.DeleteFunc(c, func(key uint64, record []byte) bool { return record == nil && j.index[key].size == 0 })
	switch {
	case len(c) == 0:
		return nil
	case j.tail == nil || j.size > 2*j.live+compactAbove:
		return j.rewrite(c)
	}
	var data []byte
	written := make(map[uint64]extent, len(c))
	for key, record := range c {
		start := len(data)
		data = appendChange(data, key, record)
		written[key] = extent{j.size + int64(start), int64(len(data) - start)}
	}
	_, err := j.tail.WriteAt(data, j.size)
	if err == nil {
		err = j.tail.Sync()
	}
	if err != nil {
		j.close()
		return err
	}
	j.size += int64(len(data))
	for key, at := range written {
		j.note(key, at, c[key] != nil)
	}
	return nil
}

func appendChange(dst []byte, key uint64, record []byte) []byte {
	frame := disk.Frame{Version: journalVersion, Kind: kindPut, Seq: key, Payload: record}
	if record == nil {
		frame.Kind = kindDelete
	}
	return disk.AppendFrame(dst, 0, frame)
}

// rewrite replaces the file with one that has only the live records, after the changes.
func (j *journal) rewrite(c changes) error {
	j.close()
	next := journal{fs: j.fs, path: j.path}
	temporary := j.path + ".tmp"
	file, err := j.fs.Create(temporary)
	if err != nil {
		return err
	}
	if err = next.fill(file, j, c); err == nil {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = j.fs.Rename(temporary, j.path)
	}
	if err != nil {
		_ = j.fs.Remove(temporary) // one that stays is replaced next time
		return err
	}
	*j = next
	if err := j.fs.SyncDir(filepath.Dir(j.path)); err != nil {
		return err
	}
	if tail, err := j.fs.Edit(j.path); err == nil { // otherwise the next commit rewrites the file
		j.tail = tail
	}
	return nil
}

// fill writes the records of old, after the changes, into an empty file.
func (j *journal) fill(file disk.File, old *journal, c changes) error {
	w := bufio.NewWriterSize(io.NewOffsetWriter(file, 0), 256<<10)
	put := func(key uint64, frame []byte) {
		_, _ = w.Write(frame) // Flush reports it
		j.note(key, extent{j.size, int64(len(frame))}, true)
		j.size += int64(len(frame))
	}
	if len(old.index) > 0 {
		source, err := old.fs.Open(old.path)
		if err != nil {
			return err
		}
		defer source.Close()
		for key := range old.index {
			if _, changed := c[key]; changed {
				continue
			}
			frame, err := old.frame(source, key)
			if err != nil {
				return err
			}
			put(key, frame)
		}
	}
	for key, record := range c {
		if record != nil {
			put(key, appendChange(nil, key, record))
		}
	}
	return w.Flush()
}

func (j *journal) close() {
	if j.tail != nil {
		_ = j.tail.Close() // whatever counts was synced
		j.tail = nil
	}
}

// remove deletes the file.
func (j *journal) remove() error {
	j.close()
	if err := j.fs.Remove(j.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	*j = journal{fs: j.fs, path: j.path}
	return j.fs.SyncDir(filepath.Dir(j.path))
}
