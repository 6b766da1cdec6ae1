package file

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"time"

	"github.com/sluice/sluice/internal/store"
)

const (
	journalName    = "checkpoints"
	journalVersion = 2
	// journalSlack is how far a journal may grow beyond four times its first frame.
	journalSlack = 1 << 20
)

// journal is the file of an input's records. Its first frame holds them all, and each further
// frame those that changed; of one serial number, the last record counts.
type journal struct {
	fs          store.FS
	path        string
	lock        io.Closer
	file        store.File // nil before the first rewrite, and after a failure
	size, first int64
}

// saved is what a journal held.
type saved struct {
	records []*record
	// at is when it was last written, in nanoseconds, or 0 if there is no journal.
	at      int64
	damaged bool
}

// readJournal passes over damage: an older record only makes lines be read again.
func readJournal(disk store.FS, path string) (s saved, err error) {
	data, err := store.ReadFile(disk, path)
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	} else if err != nil {
		return s, err
	}
	s.at = 1
	records := map[uint64]*record{}
	for frames := (store.Reader{File: bytes.NewReader(data), Limit: int64(len(data))}); ; {
		frame, err := frames.Next()
		if _, damage := errors.AsType[*store.Damage](err); damage {
			s.damaged = true
			continue
		} else if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return s, err
		}
		if frame.Version > journalVersion {
			return s, fmt.Errorf("%s has format version %d, which a later Sluice wrote; run that version", path, frame.Version)
		}
		s.at = max(s.at, frame.Time)
		version := int(frame.Version)
		for r, rest := parseRecord(frame.Payload, version); r != nil; r, rest = parseRecord(rest, version) {
			records[r.serial] = r
			if r.is(forgotten) {
				delete(records, r.serial)
			}
		}
	}
	for _, serial := range slices.Sorted(maps.Keys(records)) {
		s.records = append(s.records, records[serial])
	}
	return s, nil
}

func frameOf(payload []byte) []byte {
	return store.AppendFrame(nil, 0, store.Frame{Version: journalVersion, Time: time.Now().UnixNano(), Payload: payload})
}

func (j *journal) needsRewrite() bool { return j.file == nil || j.size > 4*j.first+journalSlack }

func (j *journal) rewrite(payload []byte) error {
	j.closeFile()
	frame := frameOf(payload)
	if err := store.WriteFile(j.fs, j.path, frame); err != nil {
		return err
	}
	f, err := j.fs.Edit(j.path)
	if err == nil {
		j.file, j.size, j.first = f, int64(len(frame)), int64(len(frame))
	}
	return err
}

func (j *journal) append(payload []byte, durable bool) (err error) {
	if len(payload) > 0 {
		frame := frameOf(payload)
		_, err = j.file.WriteAt(frame, j.size)
		j.size += int64(len(frame))
	}
	if err == nil && durable {
		err = j.file.Sync()
	}
	if err != nil {
		j.closeFile() // nothing in it is trusted now
	}
	return err
}

func (j *journal) closeFile() {
	if j.file != nil {
		_ = j.file.Close() // it has been synced, or is about to be replaced
		j.file = nil
	}
}

func (j *journal) close() error {
	j.closeFile()
	return j.lock.Close()
}
