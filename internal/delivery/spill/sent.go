package spill

import (
	"bytes"
	"encoding/binary"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"github.com/sluice/sluice/internal/store"
)

// sentName is a file of one frame: the offsets of the frames that were sent, 8 bytes each.
const sentName = "sent"

type sentFrames struct {
	mu      sync.Mutex
	offsets map[int64]bool
}

func (f *sentFrames) has(offset int64) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.offsets[offset]
}

func (f *sentFrames) add(offset int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.offsets == nil {
		f.offsets = map[int64]bool{}
	}
	f.offsets[offset] = true
}

// readSent takes a list that it cannot read as empty, which only repeats events.
func (s *Spill) readSent() {
	data, _ := store.ReadFile(s.disk, filepath.Join(s.Dir, sentName))
	frames := store.Reader{File: bytes.NewReader(data), Salt: s.frames.Salt, Limit: int64(len(data))}
	if f, err := frames.Next(); err == nil && f.Version == version && f.Kind == kindSent {
		for rest := f.Payload; len(rest) >= 8; rest = rest[8:] {
			s.sent.add(int64(binary.LittleEndian.Uint64(rest)))
		}
	}
}

func (s *Spill) writeSent() error {
	s.sent.mu.Lock()
	defer s.sent.mu.Unlock()
	if len(s.sent.offsets) == 0 {
		return nil
	}
	var payload []byte
	for _, offset := range slices.Sorted(maps.Keys(s.sent.offsets)) {
		payload = binary.LittleEndian.AppendUint64(payload, uint64(offset))
	}
	frame := store.Frame{Version: version, Kind: kindSent, Payload: payload}
	return store.WriteFile(s.disk, filepath.Join(s.Dir, sentName), store.AppendFrame(nil, s.frames.Salt, frame))
}
