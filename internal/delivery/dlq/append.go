package dlq

import (
	"context"
	"errors"
	"time"

	"github.com/sluice/sluice/internal/store"
)

const (
	maxSegmentBytes = 8 << 20
	// segmentsPerStore sets how much of a small store goes at once when it is full, or has aged.
	segmentsPerStore = 10
)

func (w *Writer) segmentBytes() int64 {
	return max(min(w.MaxBytes/segmentsPerStore, maxSegmentBytes), 1)
}

// append stores as many of the letters as fit in the newest segment, and returns how many.
func (w *Writer) append(letters []Letter) (int, error) {
	now := time.Now()
	segments, err := w.prepare(now)
	if err != nil {
		return 0, err
	}
	var data []byte
	n, used := 0, totalSize(segments)
	for ; n < len(letters) && w.tail.size+int64(len(data)) < w.segmentBytes(); n++ {
		letter := &letters[n]
		longer := store.AppendFrame(data, w.tail.salt, store.Frame{
			Version: version, Seq: w.tail.next + uint64(n), Count: 1, Time: now.UnixNano(), Payload: letter.payload(),
		})
		size := int64(len(longer) - len(data))
		for w.Policy == DropOlder && len(segments) > 1 && !w.fits(letter, size, used) {
			lost, err := w.removeOldest(segments)
			if err != nil {
				return 0, err
			}
			w.dropped(lost, ErrFull)
			used, segments = used-segments[0].size, segments[1:]
		}
		if w.Policy != DropOlder && !w.fits(letter, size, used) {
			break
		}
		data, used = longer, used+size
	}
	if n == 0 {
		return 0, ErrFull
	}
	if err := w.write(data, n); err != nil {
		return 0, err
	}
	w.tail.latest = now.UnixNano()
	w.count(func(s *Stats) { s.Stored += int64(n) })
	return n, nil
}

// fits reports whether a store of used bytes takes a letter of size bytes. A letter that is larger
// than the whole store would never fit, so it is taken unless the store is past its limit already.
func (w *Writer) fits(l *Letter, size, used int64) bool {
	return l.Recycled || used+size <= w.MaxBytes || size > w.MaxBytes && used <= w.MaxBytes
}

// write adds the frames of n letters to the newest segment. After a failure it takes back what it
// wrote, or each new try would leave one more copy of those letters.
func (w *Writer) write(frames []byte, n int) error {
	f, err := w.Store.Disk.Edit(w.Store.path(w.tail.segment))
	if err != nil {
		return err
	}
	defer f.Close() // Sync has given the verdict
	written, err := f.WriteAt(frames, w.tail.size)
	if err == nil {
		err = f.Sync()
	}
	if written > 0 {
		w.tail.next += uint64(n) // also after a failure, since a reader may have seen those ids
	}
	if err != nil {
		w.tail.damaged = true
		return errors.Join(err, f.Truncate(w.tail.size))
	}
	w.tail.size += int64(len(frames))
	return nil
}

// prepare makes w.tail a newest segment that has room, removes what has expired, and returns the
// segments that are left.
func (w *Writer) prepare(now time.Time) ([]segment, error) {
	segments, err := w.openTail(now)
	if err != nil {
		return nil, err
	}
	return w.expire(segments, now)
}

func (w *Writer) openTail(now time.Time) ([]segment, error) {
	segments, err := w.Store.segments()
	if err != nil {
		return nil, err
	}
	next := uint64(1)
	if len(segments) > 0 {
		if err := w.tail.catchUp(w.Store, segments[len(segments)-1]); err != nil {
			return nil, err
		}
		aged := w.Retain > 0 && now.Sub(w.started) > w.Retain/segmentsPerStore
		if w.tail.size == 0 {
			w.tail.damaged, w.started = false, now
			return segments, nil
		}
		if w.tail.size < w.segmentBytes() && !w.tail.damaged && !aged {
			return segments, nil
		}
		next = w.tail.next
	}
	seg, err := w.Store.createSegment(next)
	if err != nil {
		return nil, err
	}
	w.tail, w.started = tail{segment: seg, next: next}, now
	return append(segments, seg), nil
}

// Expire removes the letters that are older than Retain, as Write does too.
func (w *Writer) Expire(ctx context.Context) error {
	if w.Retain == 0 {
		return nil
	}
	size, err := w.Store.Size()
	if size == 0 {
		return err
	}
	w.writing.Lock()
	defer w.writing.Unlock()
	return w.Store.locked(ctx, func() error {
		_, err := w.prepare(time.Now())
		return err
	})
}

// expire removes the segments whose last letter is older than Retain, and returns the others.
func (w *Writer) expire(segments []segment, now time.Time) ([]segment, error) {
	for ; w.Retain > 0 && len(segments) > 1; segments = segments[1:] {
		if err := w.head.catchUp(w.Store, segments[0]); err != nil || now.Sub(time.Unix(0, w.head.latest)) <= w.Retain {
			return segments, err
		}
		expired, err := w.removeOldest(segments)
		if err != nil {
			return segments, err
		}
		w.count(func(s *Stats) { s.Expired += int64(expired) })
		if count := w.expiryLogs.Allow(expired); count > 0 {
			w.Log.Info("dead letters were removed for their age", "letters", count, "retain.age", w.Retain)
		}
	}
	return segments, nil
}

// removeOldest deletes the first of several segments, and returns how many letters it still had.
func (w *Writer) removeOldest(segments []segment) (int, error) {
	kept, _, err := w.Store.sift(segments[0], w.Store.removed())
	if err != nil {
		return 0, err
	}
	return len(kept), w.Store.Disk.Remove(w.Store.path(segments[0]))
}
