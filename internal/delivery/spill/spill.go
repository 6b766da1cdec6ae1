// Package spill keeps, from one run to the next, the events that a shutdown could not deliver and
// that no sender will repeat.
//
// Each spill is a locked folder, named for its time and salt, that holds one file of frames: a
// header that names the vertex, and then events. Once some of it has been sent, a second file lists
// the frames that need not be sent again.
package spill

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/store"
)

const (
	version    = 1
	fileName   = "events"
	nameFormat = "%020d-%08x"
	frameBytes = 256 << 10

	kindHeader = 1
	kindEvents = 2
	kindSent   = 3
)

// Target is the vertex that the events were on their way into.
type Target struct {
	ID        string `json:"id"`
	Component string `json:"component"`
	// Config is the file that the vertex was written in.
	Config string `json:"config"`
	// Others are the ids of the other vertices of its component, none of which replaces it.
	Others []string `json:"others,omitempty"`
	// Before is the only vertex that sends to a filter or predicate, if it sends nowhere else on
	// that route. The events go on from there in a config that no longer has the vertex itself.
	Before *Target `json:"before,omitempty"`
}

// Spill is an open spill. It belongs to one goroutine at a time, but for the function that Next returns.
type Spill struct {
	Target Target
	// Dir is its folder.
	Dir string

	lock   io.Closer
	file   store.File
	frames store.Reader
	disk   store.FS
	sent   sync.Map // the offsets of the frames that need not be sent again
}

// Create starts a spill below root.
func Create(disk store.FS, root string, target Target) (*Spill, error) {
	salt := rand.Uint32()
	s, err := open(disk, filepath.Join(root, fmt.Sprintf(nameFormat, time.Now().UnixNano(), salt)), salt, disk.Create)
	if err != nil {
		return nil, err
	}
	s.Target = target
	header, err := json.Marshal(target)
	if err == nil {
		err = errors.Join(s.write(store.AppendFrame(nil, salt, store.Frame{Version: version, Kind: kindHeader, Payload: header})), s.file.Sync(), disk.SyncDir(s.Dir))
	}
	if err != nil {
		return nil, errors.Join(err, s.Remove())
	}
	return s, nil
}

func open(disk store.FS, dir string, salt uint32, openFile func(string) (store.File, error)) (*Spill, error) {
	lock, err := store.Acquire(disk, dir)
	if err != nil {
		return nil, err
	}
	file, err := openFile(filepath.Join(dir, fileName))
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return &Spill{Dir: dir, disk: disk, lock: lock, file: file, frames: store.Reader{File: file, Salt: salt}}, nil
}

// Add returns once the events are synced. After an error the spill holds none of them.
func (s *Spill) Add(events []*event.Event) error {
	start := s.frames.Limit
	var payload, frame []byte
	var err error
	for len(events) > 0 && err == nil {
		var n int
		payload, n = eventops.AppendBinaryUpTo(payload[:0], events, frameBytes)
		frame = store.AppendFrame(frame[:0], s.frames.Salt, store.Frame{Version: version, Kind: kindEvents, Count: uint32(n), Payload: payload})
		err = s.write(frame)
		events = events[n:]
	}
	if err == nil {
		err = s.file.Sync()
	}
	if err != nil {
		s.frames.Limit = start
		_ = s.file.Truncate(start) // if this fails too, some events are only sent twice
	}
	return err
}

func (s *Spill) write(data []byte) error {
	_, err := s.file.WriteAt(data, s.frames.Limit)
	s.frames.Limit += int64(len(data))
	return err
}

// OpenAll opens the spills below root that no other process has, oldest first. It creates nothing
// if there are none. The error names those that it cannot read, which stay as they are.
func OpenAll(disk store.FS, root string) (spills []*Spill, err error) {
	entries, listing := disk.List(root)
	if listing != nil && !errors.Is(listing, fs.ErrNotExist) {
		return nil, listing
	}
	for _, entry := range entries {
		var nanos int64
		var salt uint32
		if n, _ := fmt.Sscanf(entry.Name, nameFormat, &nanos, &salt); n != 2 {
			continue
		}
		dir := filepath.Join(root, entry.Name)
		s, failure := open(disk, dir, salt, disk.Open)
		if failure == nil {
			if failure = s.readHeader(); failure == nil {
				s.readSent()
				spills = append(spills, s)
				continue
			}
			failure = errors.Join(failure, s.Close())
		}
		if !errors.Is(failure, store.ErrLocked) {
			err = errors.Join(err, fmt.Errorf("%s: %w", dir, failure))
		}
	}
	return spills, err
}

func (s *Spill) readHeader() (err error) {
	if s.frames.Limit, err = s.file.Size(); err != nil {
		return err
	}
	header, err := s.frames.Next()
	if err != nil {
		return err
	}
	if header.Version != version || header.Kind != kindHeader {
		return fmt.Errorf("its format version is %d, and this release reads %d", header.Version, version)
	}
	return json.Unmarshal(header.Payload, &s.Target)
}

// Next returns some more of the events, or io.EOF. After a *store.Damage it may be called again.
// If sent is called before Close, from any goroutine, a later start leaves these events out.
func (s *Spill) Next() (events []*event.Event, sent func(), err error) {
	for {
		offset := s.frames.Offset
		frame, err := s.frames.Next()
		if err != nil {
			return nil, nil, err
		}
		if _, done := s.sent.Load(offset); !done {
			if events, err = eventops.DecodeBinary(new(event.Arena), nil, frame.Payload); err != nil {
				return events, func() {}, err // the rest of the frame is still owed
			}
			return events, func() { s.sent.Store(offset, nil) }, nil
		}
	}
}

// Close leaves what is not sent for a later start.
func (s *Spill) Close() error { return errors.Join(s.writeSent(), s.file.Close(), s.lock.Close()) }

// Remove closes and deletes the spill.
func (s *Spill) Remove() error {
	// The file goes while the lock is held, so that no other process starts on it.
	return errors.Join(s.file.Close(), os.Remove(filepath.Join(s.Dir, fileName)), s.lock.Close(), os.RemoveAll(s.Dir))
}
