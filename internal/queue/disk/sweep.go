package disk

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"github.com/sluice/sluice/internal/store"
)

const (
	// sweepInterval is the longest that a written checkpoint trails an acknowledgement.
	sweepInterval = 25 * time.Millisecond
	// settleDelay is how much later it is synced, and how soon a failure is tried again.
	settleDelay = time.Second
)

// sweeper saves the checkpoint, and removes the segments whose events have all ended. Its failures
// cost duplicates or space, never events, so it only logs them and tries again.
type sweeper struct {
	q        *diskQueue
	file     store.File
	saved    checkpoint
	unsynced bool
	failing  bool
}

func (s *sweeper) run() {
	q := s.q
	defer close(q.swept)
	defer s.finish()
	var settle <-chan time.Time
	for {
		if settle == nil && (s.unsynced || s.failing) {
			settle = time.After(settleDelay)
		}
		select {
		case <-q.dirty:
		case <-settle:
			settle = nil
			s.sync()
		case <-q.closing:
			return
		}
		s.sweep()
		select {
		case <-time.After(sweepInterval):
		case <-q.closing:
			return
		}
	}
}

func (s *sweeper) finish() {
	<-s.q.committed
	s.sweep()
	s.sync()
	s.closeFile()
}

func (s *sweeper) sweep() {
	q := s.q
	q.mu.Lock()
	seq, _ := q.oldest()
	now := checkpoint{seq: seq, segment: new(segment).name()}
	var spent []*segment
	for _, each := range q.segments {
		if each.first < each.end && each.first <= seq {
			now.segment = each.name()
		}
		if !each.open && (each.end <= seq || each.first == each.end) {
			spent = append(spent, each)
		}
	}
	q.mu.Unlock()
	err := errors.Join(s.save(now), s.remove(spent))
	if err != nil && !s.failing {
		q.log.Warn("cannot record what has left the disk queue; a restart would repeat those events", "error", err)
	}
	s.failing = err != nil
}

// save overwrites the checkpoint in place, which needs no free space.
func (s *sweeper) save(c checkpoint) error {
	if c == s.saved {
		return nil
	}
	if s.file == nil {
		file, err := s.q.fs.Edit(filepath.Join(s.q.dir, checkpointName))
		if err != nil {
			return err
		}
		s.file = file
	}
	if _, err := s.file.WriteAt(c.encode(), 0); err != nil {
		s.closeFile()
		return err
	}
	s.saved, s.unsynced = c, true
	return nil
}

func (s *sweeper) sync() {
	if s.unsynced && s.file.Sync() != nil {
		s.closeFile()
	}
	s.unsynced = false
}

// closeFile also has the next sweep write the checkpoint afresh.
func (s *sweeper) closeFile() {
	if s.file != nil {
		s.file.Close()
	}
	s.file, s.saved, s.unsynced = nil, checkpoint{}, false
}

// remove removes the oldest first, each durably, so that no crash leaves a gap between segments.
func (s *sweeper) remove(spent []*segment) error {
	q := s.q
	for _, each := range spent {
		if err := q.fs.Remove(each.path(q.dir)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		q.mu.Lock()
		at := slices.Index(q.segments, each)
		q.segments, q.bytes = slices.Delete(q.segments, at, at+1), q.bytes-each.size
		q.room.Broadcast()
		q.mu.Unlock()
		if err := q.fs.SyncDir(q.dir); err != nil {
			return err
		}
	}
	return nil
}
