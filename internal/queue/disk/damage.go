package disk

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sluice/sluice/internal/store"
)

const (
	damagedSuffix = ".damaged"
	// The copies of damaged bytes are bounded in number and in size. The oldest go first.
	maxDamagedFiles = 16
	maxDamagedBytes = 4 << 20
)

// damage is a run of unreadable stretches in one segment.
type damage struct {
	offset, length int64
	stretches      int64
	torn           bool // there is nothing in it but an unfinished write
}

func (d *damage) add(more *store.Damage) {
	if d.stretches == 0 {
		d.offset = more.Offset
	}
	d.length, d.torn = more.Offset+more.Length-d.offset, more.Torn && d.stretches == 0
	d.stretches++
}

// setAside counts and logs damage, and keeps a copy of its bytes if there are any.
func (q *diskQueue) setAside(s *segment, d damage, message string, details ...any) {
	q.mu.Lock()
	q.damaged += max(d.stretches, 1)
	q.mu.Unlock()
	details = append(details, "file", s.path(q.dir))
	if d.length > 0 {
		details = append(details, "offset", d.offset, "bytes", d.length)
		if path, err := q.keepCopy(s, d); err == nil {
			details = append(details, "copy", path)
		} else {
			details = append(details, "copy_error", err)
		}
	}
	q.log.Error(message, details...)
}

func (q *diskQueue) keepCopy(s *segment, d damage) (string, error) {
	entries, err := q.fs.List(q.dir)
	if err != nil {
		return "", err
	}
	entries = slices.DeleteFunc(entries, func(e store.Entry) bool { return !strings.HasSuffix(e.Name, damagedSuffix) })
	for ; len(entries) >= maxDamagedFiles; entries = entries[1:] {
		if err := q.fs.Remove(filepath.Join(q.dir, entries[0].Name)); err != nil {
			return "", err
		}
	}
	file, err := q.fs.Open(s.path(q.dir))
	if err != nil {
		return "", err
	}
	defer file.Close()
	data := make([]byte, min(d.length, maxDamagedBytes))
	n, err := file.ReadAt(data, d.offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return "", err
	}
	path := fmt.Sprintf("%s.%012d%s", s.path(q.dir), d.offset, damagedSuffix)
	return path, store.WriteFile(q.fs, path, data[:n])
}

// mendTail cuts what follows the last intact frame off the newest segment, and syncs the rest,
// which a killed process may have left unsynced. Neither is needed to read it, so neither may
// stop a start.
func (q *diskQueue) mendTail(found contents) {
	if len(found.segments) == 0 {
		return
	}
	s, d := found.segments[len(found.segments)-1], found.tail
	if d.torn {
		q.log.Info("cut an unfinished write off the disk queue", "file", s.path(q.dir), "bytes", d.length)
	} else if d.length > 0 {
		q.setAside(s, d, "the end of the disk queue is damaged; after a power loss, that is a write that was never acknowledged")
	}
	file, err := q.fs.Edit(s.path(q.dir))
	if err != nil {
		return
	}
	defer file.Close()
	if d.length > 0 && file.Truncate(d.offset) == nil {
		s.size = d.offset
	}
	_ = file.Sync()
}
