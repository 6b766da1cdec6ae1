// Package dlq is the store of dead letters: the events that no retry could deliver.
//
// A pipeline's store is one folder. Letters are numbered from 1, one to a frame, in segment files
// named for their first number and their salt; only the newest segment grows. The numbers rise, and
// may have gaps. The file `removed` lists the numbers that were purged or replayed, and an older
// segment may be replaced by a copy without them. Each change takes the folder's lock just for its
// own duration, so `sluice dlq` works beside a live process. Reading needs no lock.
package dlq

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/headroom"
	"github.com/sluice/sluice/internal/store"
)

const (
	version     = 1
	segmentName = "%020d-%08x.dead"
	removedName = "removed"
	replayName  = "replay"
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
	// Recycled says that the letter takes the place of one in the same store, which is removed once
	// this one is written. It is taken even by a full store, or each would wait for the other.
	Recycled bool `json:"-"`
}

// Recycler is an input that reads its own pipeline's store, and removes the letters that have ended.
type Recycler interface {
	// Recycles reports whether the event is one of those. It may be called from any goroutine.
	Recycles(e *event.Event) bool
}

// payload is the length of a JSON header, the header, and the event in binary.
func (l *Letter) payload() []byte {
	headroom.Make(l.Event.Size())
	header, _ := json.Marshal(l) // strings always encode
	return eventops.AppendBinary(append(binary.AppendUvarint(nil, uint64(len(header))), header...), l.Event)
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
	events, err := eventops.DecodeBinary(nil, nil, f.Payload[n+int(size):])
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
		if _, err := fmt.Sscanf(entry.Name, segmentName, &seg.first, &seg.salt); err == nil && filepath.Ext(entry.Name) == ".dead" {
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

// LockReplay keeps every other replay of the store out until the result is closed or the process
// ends. It does not wait: the error is then store.ErrLocked.
func (s Store) LockReplay() (io.Closer, error) {
	return store.Acquire(s.Disk, filepath.Join(s.Dir, replayName))
}
