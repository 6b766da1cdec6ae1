package dlq

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/sluice/sluice/internal/monitor"
	"github.com/sluice/sluice/internal/store"
)

// The things that a full store can do.
const (
	DropOlder = "drop_older"
	DropNewer = "drop_newer"
	Block     = "block"
)

const (
	maxSegmentBytes = 8 << 20
	// segmentsPerStore sets how much of a small store goes at once when it is full, or has aged.
	segmentsPerStore = 10
	blockRetry       = 250 * time.Millisecond
)

// Writer adds letters to a store. It is safe for concurrent use, and holds nothing open.
type Writer struct {
	Store    Store
	MaxBytes int64
	Policy   string
	// Retain is how long letters are kept; 0 is for ever.
	Retain time.Duration
	Log    *slog.Logger

	writing    sync.Mutex
	head, tail tail      // the ends of the oldest and the newest segment
	started    time.Time // when this writer first used the tail's segment
	logs       monitor.Throttle

	mu    sync.Mutex
	stats Stats
}

// Stats is what a Writer has done.
type Stats struct {
	// Bytes is the size of the store, and MaxBytes and Policy are its settings.
	Bytes, MaxBytes int64
	Policy          string
	// Stored counts the letters written, Dropped those lost to a full or failing store, and Expired
	// those removed for their age.
	Stored, Dropped, Expired int64
	// LastDropped is when a letter was last dropped, and LastError why.
	LastDropped time.Time
	LastError   error
}

// Stats returns the counts so far.
func (w *Writer) Stats() Stats {
	size, _ := w.Store.Size() // a store that cannot be listed shows in LastError once it is needed
	w.mu.Lock()
	defer w.mu.Unlock()
	s := w.stats
	s.Bytes, s.MaxBytes, s.Policy = size, w.MaxBytes, w.Policy
	return s
}

func (w *Writer) count(change func(*Stats)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change(&w.stats)
}

var errFull = errors.New("the store has reached dead_letter_queue.max_bytes")

// Write returns once the letters are synced, or dropped and counted as the policy says. It fails
// only if ctx ends first.
func (w *Writer) Write(ctx context.Context, letters []Letter) error {
	w.writing.Lock()
	defer w.writing.Unlock()
	for len(letters) > 0 {
		var n int
		err := w.Store.locked(ctx, func() (err error) {
			n, err = w.append(letters)
			return err
		})
		letters = letters[n:]
		switch {
		case err == nil:
		case ctx.Err() != nil:
			return ctx.Err()
		case w.Policy != Block:
			w.dropped(len(letters), err)
			return nil
		default:
			if w.logs.Allow(1) > 0 {
				w.Log.Error("cannot store dead letters, so the output waits; `sluice dlq purge` makes room", "error", err)
			}
			select {
			case <-time.After(blockRetry):
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
	return nil
}

func (w *Writer) dropped(n int, cause error) {
	w.count(func(s *Stats) { s.Dropped, s.LastDropped, s.LastError = s.Dropped+int64(n), time.Now(), cause })
	if count := w.logs.Allow(n); count > 0 {
		w.Log.Error("dead letters were dropped", "letters", count, "policy", w.Policy, "error", cause)
	}
}

// append stores as many of the letters as fit in the newest segment, and returns how many.
func (w *Writer) append(letters []Letter) (int, error) {
	segmentBytes, now := max(min(w.MaxBytes/segmentsPerStore, maxSegmentBytes), 1), time.Now()
	segments, err := w.openTail(segmentBytes, now)
	if err == nil {
		segments, err = w.expire(segments, now)
	}
	if err != nil {
		return 0, err
	}
	var data []byte
	n, used := 0, totalSize(segments)
	for ; n < len(letters) && w.tail.size+int64(len(data)) < segmentBytes; n++ {
		longer := store.AppendFrame(data, w.tail.salt, store.Frame{
			Version: version, Seq: w.tail.next + uint64(n), Count: 1, Time: now.UnixNano(), Payload: letters[n].payload(),
		})
		for used+int64(len(longer)) > w.MaxBytes && w.Policy == DropOlder && len(segments) > 1 {
			lost, err := w.removeOldest(segments)
			if err != nil {
				return 0, err
			}
			w.dropped(lost, errFull)
			used, segments = used-segments[0].size, segments[1:]
		}
		// An empty store takes a letter of any size, so that one large event cannot block it.
		if used+int64(len(longer)) > w.MaxBytes && w.Policy != DropOlder && used+int64(len(data)) > 0 {
			break
		}
		data = longer
	}
	if n == 0 {
		return 0, errFull
	}
	f, err := w.Store.Disk.Edit(w.Store.path(w.tail.segment))
	if err != nil {
		return 0, err
	}
	_, err = f.WriteAt(data, w.tail.size)
	if err = errors.Join(err, f.Sync(), f.Close()); err != nil {
		w.tail.damaged = true
		return 0, err
	}
	w.tail.size, w.tail.next, w.tail.latest = w.tail.size+int64(len(data)), w.tail.next+uint64(n), now.UnixNano()
	w.count(func(s *Stats) { s.Stored += int64(n) })
	return n, nil
}

// openTail makes w.tail a newest segment that has room, and returns all the segments.
func (w *Writer) openTail(segmentBytes int64, now time.Time) ([]segment, error) {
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
		if w.tail.size == 0 || w.tail.size < segmentBytes && !w.tail.damaged && !aged {
			return segments, nil
		}
		next = w.tail.next
	}
	seg, err := w.Store.createSegment(next)
	w.tail, w.started = tail{segment: seg, next: next}, now
	return append(segments, seg), err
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
	}
	return segments, nil
}

// removeOldest deletes the first of several segments, and returns how many letters it still had.
func (w *Writer) removeOldest(segments []segment) (letters int, err error) {
	removed := w.Store.removed()
	for id := segments[0].first; id < segments[1].first; id++ {
		if !removed.covers(id, id+1) {
			letters++
		}
	}
	return letters, w.Store.Disk.Remove(w.Store.path(segments[0]))
}
