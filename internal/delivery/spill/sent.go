package spill

import (
	"encoding/binary"
	"path/filepath"
	"slices"

	"github.com/sluice/sluice/internal/store"
)

// sentName is a file of one frame: the offsets of the frames that were sent, 8 bytes each.
const sentName = "sent"

// readSent takes a list that it cannot read as empty, which only repeats events.
func (s *Spill) readSent() {
	data, _ := store.ReadFile(s.disk, filepath.Join(s.Dir, sentName))
	if f, ok := store.ParseFrame(data, s.frames.Salt); ok && f.Version == version && f.Kind == kindSent {
		for rest := f.Payload; len(rest) >= 8; rest = rest[8:] {
			s.sent.Store(int64(binary.LittleEndian.Uint64(rest)), nil)
		}
	}
}

func (s *Spill) writeSent() error {
	var offsets []int64
	for offset := range s.sent.Range {
		offsets = append(offsets, offset.(int64))
	}
	if len(offsets) == 0 {
		return nil
	}
	slices.Sort(offsets)
	var payload []byte
	for _, offset := range offsets {
		payload = binary.LittleEndian.AppendUint64(payload, uint64(offset))
	}
	frame := store.Frame{Version: version, Kind: kindSent, Payload: payload}
	return store.WriteFile(s.disk, filepath.Join(s.Dir, sentName), store.AppendFrame(nil, s.frames.Salt, frame))
}
