package dlq

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/sluice/sluice/internal/store"
)

// Reader follows a store. It belongs to one goroutine, and holds no file between calls.
type Reader struct {
	Store Store
	// After is the id of the last letter read; set it to start further on.
	After uint64
	// Damaged, if set, hears of each stretch that cannot be read and is passed over.
	Damaged func(error)

	at     segment // size is how far it has been read
	whole  segment // the latest that was read to its end, as it was then
	lastAt int64   // the offset of the last frame that was read in it
	lastID uint64  // that frame's id
}

// readBytes ends one Read early, so that large letters cannot fill the memory.
const readBytes = 4 << 20

// Read returns the next letters, at most limit, or none if there are no more just now.
func (r *Reader) Read(limit int) ([]Letter, error) {
	segments, err := r.Store.segments()
	if err != nil {
		return nil, err
	}
	for i, seg := range segments {
		newest := i == len(segments)-1
		if !newest && segments[i+1].first <= r.After+1 {
			continue
		}
		letters, err := r.read(seg, limit, newest)
		if len(letters) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
			return letters, err
		}
		if !newest {
			r.After = max(r.After, segments[i+1].first-1)
		}
	}
	return nil, nil
}

func (r *Reader) read(seg segment, limit int, growing bool) (letters []Letter, err error) {
	if seg == r.whole {
		return nil, nil
	}
	f, err := r.Store.Disk.Open(r.Store.path(seg))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	size, err := f.Size()
	if err != nil {
		return nil, err
	}
	removed := r.Store.removed()
	frames := r.resume(seg, store.Reader{File: f, Salt: seg.salt, Limit: size})
	for bytes := 0; len(letters) < limit && bytes < readBytes; r.at.size = frames.Offset {
		start := frames.Offset
		frame, err := frames.Next()
		if err == nil {
			r.lastAt, r.lastID = start, frame.Seq
		}
		damage, damaged := errors.AsType[*store.Damage](err)
		switch {
		case errors.Is(err, io.EOF):
			r.whole = r.at
			return letters, nil
		case damaged && damage.Torn && growing:
			return letters, nil
		case damaged:
			if r.Damaged != nil && !damage.Torn {
				r.Damaged(fmt.Errorf("%s: %w", r.Store.path(seg), err))
			}
		case err != nil:
			return letters, err
		case frame.Seq > r.After && !removed.has(frame.Seq):
			letter, err := decodeLetter(frame)
			if err != nil {
				return letters, err
			}
			letters, bytes, r.After = append(letters, letter), bytes+len(frame.Payload), frame.Seq
		}
	}
	return letters, nil
}

// resume returns frames at the place where reading goes on. That is the start if the segment is
// another one, or if the last frame that was read has moved because the segment was compacted.
func (r *Reader) resume(seg segment, frames store.Reader) store.Reader {
	if seg.first == r.at.first && seg.salt == r.at.salt && r.at.size <= frames.Limit {
		onward := frames
		onward.Offset = r.lastAt
		if last, err := onward.Next(); err == nil && last.Seq == r.lastID {
			onward.Offset = r.at.size
			return onward
		}
	}
	r.at = segment{first: seg.first, salt: seg.salt}
	return frames
}

// Each visits the letters that the store holds now, oldest first, until visit returns an error.
// Those that arrive meanwhile are left out.
func (r *Reader) Each(visit func([]Letter) error) error {
	last, err := r.Store.Last()
	for err == nil && r.After < last {
		var letters []Letter
		if letters, err = r.Read(int(min(last-r.After, 500))); len(letters) == 0 {
			break
		}
		letters = slices.DeleteFunc(letters, func(l Letter) bool { return l.ID > last })
		if len(letters) > 0 {
			err = errors.Join(visit(letters), err)
		}
	}
	return err
}

// Last returns the id of the newest letter that was ever stored, or 0.
func (s Store) Last() (uint64, error) {
	segments, err := s.segments()
	if err != nil || len(segments) == 0 {
		return 0, err
	}
	var end tail
	err = end.catchUp(s, segments[len(segments)-1])
	return end.next - 1, err
}

// tail is what is known of the end of a segment.
type tail struct {
	segment        // size is how far it has been read
	next    uint64 // the id of the next letter
	latest  int64  // the time of the last one
	damaged bool   // nothing more may be appended to it
}

// catchUp reads what was added to the segment since the last call.
func (t *tail) catchUp(s Store, seg segment) error {
	if seg.first != t.first || seg.salt != t.salt || seg.size < t.size {
		*t = tail{segment: segment{first: seg.first, salt: seg.salt}, next: seg.first}
	}
	if t.size == seg.size {
		return nil
	}
	err := s.walk(seg, t.size, func(frame store.Frame, damaged bool) {
		if damaged {
			t.damaged, t.next = true, t.next+1 // it may have been a letter that a reader has seen
		} else {
			t.next, t.latest = max(t.next, frame.Seq+1), frame.Time
		}
	})
	if err == nil {
		t.size = seg.size
	}
	return err
}

// walk visits each frame and each damaged stretch of a segment, from the offset on.
func (s Store) walk(seg segment, offset int64, visit func(frame store.Frame, damaged bool)) error {
	f, err := s.Disk.Open(s.path(seg))
	if err != nil {
		return err
	}
	defer f.Close()
	frames := store.Reader{File: f, Salt: seg.salt, Offset: offset, Limit: seg.size}
	for {
		frame, err := frames.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		_, damaged := errors.AsType[*store.Damage](err)
		if err != nil && !damaged {
			return err
		}
		visit(frame, damaged)
	}
}
