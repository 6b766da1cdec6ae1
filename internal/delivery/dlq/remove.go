package dlq

import (
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"
	"slices"

	"github.com/sluice/sluice/internal/store"
)

// ranges is a set of ids: sorted, separate stretches from a first id up to but not including a last.
type ranges [][2]uint64

func (r ranges) has(id uint64) bool {
	i, found := slices.BinarySearchFunc(r, id, func(s [2]uint64, id uint64) int { return cmp.Compare(s[0], id) })
	return found || i > 0 && id < r[i-1][1]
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

// Remove takes letters out of the store. It gives back the space of each of their segments that is
// then at least half empty, so removing a few at a time stays cheap.
func (s Store) Remove(ctx context.Context, ids []uint64) error {
	if len(ids) == 0 {
		return nil
	}
	return s.locked(ctx, func() error { return s.remove(ids, false) })
}

// Purge takes letters out of the store, and gives back all the space that removed letters take.
func (s Store) Purge(ctx context.Context, ids []uint64) error {
	size, err := s.Size()
	if size == 0 {
		return err
	}
	return s.locked(ctx, func() error { return s.remove(ids, true) })
}

// remove deletes the segments that have no letter left before it writes anything, so that it works
// on a full disk.
func (s Store) remove(ids []uint64, thorough bool) error {
	segments, err := s.segments()
	if err != nil || len(segments) == 0 {
		return err
	}
	removed := s.removed().with(ids)
	sorted := slices.Sorted(slices.Values(ids))
	var sparse []segment
	for i, seg := range segments {
		newest := i == len(segments)-1
		at, _ := slices.BinarySearch(sorted, seg.first)
		touched := at < len(sorted) && (newest || sorted[at] < segments[i+1].first)
		if !thorough && !touched || newest && seg.size == 0 {
			continue
		}
		kept, freed, err := s.sift(seg, removed)
		if err != nil {
			return err
		}
		if len(kept) > 0 && (freed == 0 || !thorough && freed < seg.size/2) {
			continue
		}
		if newest {
			if err := s.seal(seg); err != nil {
				return err
			}
		}
		if len(kept) > 0 {
			sparse = append(sparse, seg)
		} else if err := s.Disk.Remove(s.path(seg)); err != nil {
			return err
		}
	}
	if err := s.record(removed); err != nil {
		return err
	}
	for _, seg := range sparse {
		_ = s.compact(seg, removed) // the letters are gone either way, and the next purge tries again
	}
	return nil
}

// seal starts an empty segment after the newest. It keeps the numbering, on which readers'
// checkpoints rest.
func (s Store) seal(newest segment) error {
	var end tail
	if err := end.catchUp(s, newest); err != nil {
		return err
	}
	_, err := s.createSegment(end.next)
	return err
}

// record writes the file `removed`, without the ids that lie before the oldest segment.
func (s Store) record(removed ranges) error {
	segments, err := s.segments()
	if err != nil || len(segments) == 0 {
		return err
	}
	removed = slices.DeleteFunc(slices.Clone(removed), func(r [2]uint64) bool { return r[1] <= segments[0].first })
	payload, _ := json.Marshal(removed) // numbers always encode
	data := store.AppendFrame(nil, 0, store.Frame{Version: version, Payload: payload})
	return store.WriteFile(s.Disk, filepath.Join(s.Dir, removedName), data)
}

// compact replaces a segment that no longer grows by one without the removed letters.
func (s Store) compact(seg segment, removed ranges) error {
	kept, _, err := s.sift(seg, removed)
	if err != nil {
		return err
	}
	var data []byte
	for _, frame := range kept {
		data = store.AppendFrame(data, seg.salt, frame)
	}
	return store.WriteFile(s.Disk, s.path(seg), data)
}

// sift returns the letters that a segment still holds, and the bytes of those that were removed.
func (s Store) sift(seg segment, removed ranges) (kept []store.Frame, freed int64, err error) {
	err = s.walk(seg, 0, func(frame store.Frame, damaged bool) {
		switch {
		case damaged:
		case removed.has(frame.Seq):
			freed += int64(store.HeaderSize + len(frame.Payload))
		default:
			kept = append(kept, frame)
		}
	})
	return kept, freed, err
}
