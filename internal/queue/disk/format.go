package disk

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/sluice/sluice/internal/store"
)

// formatVersion is in every frame. Every later release must go on reading it.
const formatVersion = 1

// The kinds of frame.
const (
	kindStart      = iota // begins a segment, and has no payload
	kindEvents            // a record of eventops.AppendBinary
	kindZstdEvents        // the same, compressed
	kindCheckpoint        // Seq is the first event that has not ended; the payload names its segment
)

const (
	segmentFormat  = "%012d-%016x-%08x.seg"
	checkpointName = "checkpoint"
)

// segment is one file of the log. The queue's mu guards the fields that change: end, size, open.
type segment struct {
	number     uint64 // orders the segments
	salt       uint32
	first, end uint64 // it holds the events from first up to, but not including, end
	size       int64
	open       bool
}

func (s *segment) name() string { return fmt.Sprintf(segmentFormat, s.number, s.first, s.salt) }

func (s *segment) path(dir string) string { return filepath.Join(dir, s.name()) }

// checkpoint counts only while the segment that it names exists, so a stale one, or one from
// another queue, cannot skip events.
type checkpoint struct {
	seq     uint64
	segment string
}

func (c checkpoint) encode() []byte {
	return store.AppendFrame(nil, 0, store.Frame{Version: formatVersion, Kind: kindCheckpoint, Seq: c.seq, Payload: []byte(c.segment)})
}

// readCheckpoint returns the zero checkpoint in place of one that is missing or unreadable.
func readCheckpoint(fsys store.FS, dir string) (checkpoint, error) {
	path := filepath.Join(dir, checkpointName)
	data, _ := store.ReadFile(fsys, path)
	f, ok := store.ParseFrame(data, 0)
	if !ok {
		return checkpoint{}, nil
	}
	return checkpoint{seq: f.Seq, segment: string(f.Payload)}, checkVersion(f, path)
}

func checkVersion(f store.Frame, path string) error {
	if f.Version != formatVersion {
		return fmt.Errorf("%s is in format %d, but this release reads format %d; run the release that wrote it, or a later one", path, f.Version, formatVersion)
	}
	return nil
}

// contents are what a queue's folder holds: the events from read up to end.
type contents struct {
	segments  []*segment
	read, end uint64
	tail      damage // after the last intact frame
}

// survey finds the contents of a folder, and changes nothing. Of the segments it reads only the
// newest: the names of the others tell what they hold.
func survey(fsys store.FS, dir string) (found contents, err error) {
	entries, err := fsys.List(dir)
	if err != nil {
		return found, err
	}
	saved, err := readCheckpoint(fsys, dir)
	if err != nil {
		return found, err
	}
	var last *segment
	for _, entry := range entries {
		s := &segment{size: entry.Size}
		if _, err := fmt.Sscanf(entry.Name, segmentFormat, &s.number, &s.first, &s.salt); err != nil || s.name() != entry.Name || entry.Dir {
			continue
		}
		if last != nil {
			if last.end = s.first; s.first < last.first || s.number == last.number {
				return found, fmt.Errorf("%s and %s come from different queues; give each queue's files a folder of their own", last.path(dir), s.name())
			}
		}
		found.segments, last = append(found.segments, s), s
	}
	if last == nil {
		return found, nil
	}
	if found.tail, err = scanNewest(fsys, dir, last); err != nil {
		return found, err
	}
	found.read = found.segments[0].first
	if at := slices.IndexFunc(found.segments, func(s *segment) bool { return s.name() == saved.segment }); at >= 0 {
		s := found.segments[at]
		if s == last {
			s.end = max(s.end, saved.seq)
		}
		found.read = min(max(saved.seq, s.first), s.end)
	}
	found.end = last.end
	return found, nil
}

// scanNewest sets the segment's end, and returns what follows its last intact frame.
func scanNewest(fsys store.FS, dir string, s *segment) (tail damage, err error) {
	file, err := fsys.Open(s.path(dir))
	if err != nil {
		return tail, err
	}
	defer file.Close()
	s.end = s.first
	for frames := (store.Reader{File: file, Salt: s.salt, Limit: s.size}); ; {
		f, err := frames.Next()
		if d, ok := errors.AsType[*store.Damage](err); ok {
			tail.add(d)
			continue
		} else if errors.Is(err, io.EOF) {
			return tail, nil
		} else if err == nil {
			err = checkVersion(f, s.path(dir))
		}
		if err != nil {
			return tail, err
		}
		s.end, tail = max(s.end, f.Seq+uint64(f.Count)), damage{}
	}
}

// Orphans returns the folders, under root (see Root), of the pipeline's queues that still hold
// events and whose vertex id is not in keep. It locks and creates nothing.
func Orphans(root, pipelineID string, keep []string) ([]string, error) {
	parent := filepath.Join(root, store.Name(pipelineID))
	entries, err := store.OS{}.List(parent)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var orphans []string
	for _, entry := range entries {
		if !entry.Dir || slices.ContainsFunc(keep, func(id string) bool { return store.Name(id) == entry.Name }) {
			continue
		}
		dir := filepath.Join(parent, entry.Name)
		found, err := survey(store.OS{}, dir)
		// A queue that is running may remove its newest segment, once that has ended, as we look.
		for tries := 0; errors.Is(err, fs.ErrNotExist) && tries < 3; tries++ {
			found, err = survey(store.OS{}, dir)
		}
		if err != nil {
			return nil, err
		}
		if found.read < found.end {
			orphans = append(orphans, dir)
		}
	}
	return orphans, nil
}
