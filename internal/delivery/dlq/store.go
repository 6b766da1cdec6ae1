// Package dlq is the store of dead letters: the events that no retry could deliver.
//
// A pipeline's store is one folder. Letters are numbered from 1, one to a frame, in segment files
// named for their first number and their salt; only the newest segment grows. The file `removed`
// lists the numbers that were purged or replayed from segments that still exist. Each change takes
// the folder's lock just for its own duration, so `sluice dlq` works beside a live process. Reading
// needs no lock.
package dlq

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"time"

	"github.com/sluice/sluice/internal/event"
	"github.com/sluice/sluice/internal/store"
)

const (
	version     = 1
	segmentName = "%020d-%08x.dead"
	removedName = "removed"
	lockRetry   = 5 * time.Millisecond
)

// Letter is an undeliverable event, as it reached the output.
type Letter struct {
	ID    uint64       `json:"-"`
	Time  time.Time    `json:"-"`
	Event *event.Event `json:"-"`
	// Vertex and Component name the output.
	Vertex    string `json:"vertex"`
	Component string `json:"component"`
	Reason    string `json:"reason"`
}

// payload is the length of a JSON header, the header, and the event in binary.
func (l *Letter) payload() []byte {
	header, _ := json.Marshal(l) // strings always encode
	return event.AppendBinary(append(binary.AppendUvarint(nil, uint64(len(header))), header...), l.Event)
}

func decodeLetter(f store.Frame) (Letter, error) {
	l := Letter{ID: f.Seq, Time: time.Unix(0, f.Time)}
	if f.Version != version {
		return l, fmt.Errorf("dead letter %d has format version %d, and this release reads %d", f.Seq, f.Version, version)
	}
	size, n := binary.Uvarint(f.Payload)
	if n <= 0 || size > uint64(len(f.Payload)-n) {
		return l, fmt.Errorf("dead letter %d is malformed", f.Seq)
	}
	events, err := event.DecodeBinary(nil, nil, f.Payload[n+int(size):])
	if err = errors.Join(err, json.Unmarshal(f.Payload[n:n+int(size)], &l)); err != nil || len(events) != 1 {
		return l, fmt.Errorf("dead letter %d is malformed: %w", f.Seq, err)
	}
	l.Event = events[0]
	return l, nil
}

// Store is one pipeline's folder. It need not exist, and only a Writer creates it.
type Store struct {
	Disk store.FS
	Dir  string
}

// At returns the store of a pipeline, below path.dead_letter_queue.
func At(root, pipelineID string) Store {
	return Store{store.OS{}, filepath.Join(root, store.Name(pipelineID))}
}

type segment struct {
	first uint64
	salt  uint32
	size  int64
}

func (s Store) path(seg segment) string {
	return filepath.Join(s.Dir, fmt.Sprintf(segmentName, seg.first, seg.salt))
}

// segments lists the segments, oldest first.
func (s Store) segments() ([]segment, error) {
	entries, err := s.Disk.List(s.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var segments []segment
	for _, entry := range entries {
		seg := segment{size: entry.Size}
		if _, err := fmt.Sscanf(entry.Name, segmentName, &seg.first, &seg.salt); err == nil {
			segments = append(segments, seg)
		}
	}
	return segments, err
}

func (s Store) createSegment(first uint64) (segment, error) {
	seg := segment{first: first, salt: rand.Uint32()}
	f, err := s.Disk.Create(s.path(seg))
	if err != nil {
		return seg, err
	}
	return seg, errors.Join(f.Close(), s.Disk.SyncDir(s.Dir))
}

// locked runs change while it holds the folder.
func (s Store) locked(ctx context.Context, change func() error) error {
	for {
		lock, err := store.Acquire(s.Disk, s.Dir)
		if err == nil {
			return errors.Join(change(), lock.Close())
		}
		if !errors.Is(err, store.ErrLocked) {
			return err
		}
		select {
		case <-time.After(lockRetry):
		case <-ctx.Done():
			return err
		}
	}
}

// Size returns the bytes that the store takes.
func (s Store) Size() (int64, error) {
	segments, err := s.segments()
	return totalSize(segments), err
}

func totalSize(segments []segment) (size int64) {
	for _, seg := range segments {
		size += seg.size
	}
	return size
}

// ranges is a set of ids: sorted, separate stretches from a first id up to but not including a last.
type ranges [][2]uint64

func (r ranges) covers(from, to uint64) bool {
	i, found := slices.BinarySearchFunc(r, from, func(s [2]uint64, id uint64) int { return cmp.Compare(s[0], id) })
	if !found {
		i--
	}
	return from >= to || i >= 0 && to <= r[i][1]
}

func (r ranges) with(ids []uint64) (merged ranges) {
	all := slices.Clone(r)
	for _, id := range ids {
		all = append(all, [2]uint64{id, id + 1})
	}
	slices.SortFunc(all, func(a, b [2]uint64) int { return cmp.Compare(a[0], b[0]) })
	for _, s := range all {
		if last := len(merged) - 1; last >= 0 && s[0] <= merged[last][1] {
			merged[last][1] = max(merged[last][1], s[1])
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

// removed reads the file of that name. If it is damaged, the letters come back rather than go.
func (s Store) removed() (r ranges) {
	data, _ := store.ReadFile(s.Disk, filepath.Join(s.Dir, removedName))
	if f, ok := store.ParseFrame(data, 0); !ok || json.Unmarshal(f.Payload, &r) != nil {
		return nil
	}
	return r
}

// Remove takes letters out of the store, and frees each segment that has no others.
func (s Store) Remove(ctx context.Context, ids []uint64) error {
	if len(ids) == 0 {
		return nil
	}
	return s.locked(ctx, func() error {
		removed := s.removed().with(ids)
		segments, err := s.segments()
		if err != nil || len(segments) == 0 {
			return err
		}
		end, newest := tail{}, segments[len(segments)-1]
		if err := end.catchUp(s, newest); err != nil {
			return err
		}
		if newest.size > 0 && removed.covers(newest.first, end.next) {
			// An empty segment keeps the numbering, on which readers' checkpoints rest.
			if newest, err = s.createSegment(end.next); err != nil {
				return err
			}
			segments = append(segments, newest)
		}
		removed = slices.DeleteFunc(removed, func(r [2]uint64) bool { return r[1] <= segments[0].first })
		payload, _ := json.Marshal(removed) // numbers always encode
		data := store.AppendFrame(nil, 0, store.Frame{Version: version, Payload: payload})
		err = store.WriteFile(s.Disk, filepath.Join(s.Dir, removedName), data)
		for i, seg := range segments[:len(segments)-1] {
			if err == nil && removed.covers(seg.first, segments[i+1].first) {
				err = s.Disk.Remove(s.path(seg))
			}
		}
		return err
	})
}
