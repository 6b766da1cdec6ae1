package dlq

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/sluice/sluice/internal/monitor"
	"github.com/sluice/sluice/internal/notice"
)

// The things that a full store can do.
const (
	DropOlder = "drop_older"
	DropNewer = "drop_newer"
	Block     = "block"
)

const blockRetry = 250 * time.Millisecond

// ErrFull says that the next letter does not fit.
var ErrFull = errors.New("the store has reached dead_letter_queue.max_bytes")

// Writer adds letters to a store. It is safe for concurrent use, and holds nothing open.
type Writer struct {
	Store    Store
	MaxBytes int64
	Policy   string
	// Retain is how long letters are kept; 0 is for ever.
	Retain time.Duration
	Log    *slog.Logger

	writing    sync.Mutex // held for one try, never while waiting for room
	head, tail tail       // the ends of the oldest and the newest segment
	started    time.Time  // when this writer first used the tail's segment

	dropLogs, holdLogs, expiryLogs notice.Limiter

	mu    sync.Mutex
	stats Stats
}

// Stats is what a Writer has done.
type Stats struct {
	// Bytes is the size of the store, and MaxBytes and Policy are its settings.
	Bytes, MaxBytes int64
	Policy          string
	// Stored counts the letters written, Dropped those that the policy gave up, and Expired those
	// removed for their age.
	Stored, Dropped, Expired int64
	// Held counts the letters that are waiting just now for a full or failing store.
	Held int64
	// LastDropped is when a letter was last dropped. LastError is why one was last dropped or held.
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

// Write returns once the letters are synced, or dropped and counted as the policy says. It fails
// only if ctx ends first. If it has to wait for the store, it tells each of the pressures.
func (w *Writer) Write(ctx context.Context, letters []Letter, pressures ...*monitor.Pressure) error {
	letters, err := w.try(ctx, letters)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case w.Policy != Block:
		w.dropped(len(letters), err)
		return nil
	}
	for _, p := range pressures {
		p.Troubled(1)
		defer p.Troubled(-1)
	}
	return w.hold(ctx, letters, err)
}

// hold tries again until the store has taken all the letters.
func (w *Writer) hold(ctx context.Context, letters []Letter, cause error) error {
	var held int64
	defer w.count(func(s *Stats) { s.Held -= held })
	for cause != nil {
		w.count(func(s *Stats) {
			s.Held += int64(len(letters)) - held
			s.LastError = cause
		})
		held = int64(len(letters))
		if w.holdLogs.Allow(1) > 0 {
			w.Log.Error("cannot store dead letters, so their events are held", "folder", w.Store.Dir, "error", cause)
		}
		select {
		case <-time.After(blockRetry):
		case <-ctx.Done():
			return ctx.Err()
		}
		letters, cause = w.try(ctx, letters)
	}
	return nil
}

// try stores letters until one cannot be stored, and returns the rest with the cause.
func (w *Writer) try(ctx context.Context, letters []Letter) ([]Letter, error) {
	w.writing.Lock()
	defer w.writing.Unlock()
	for len(letters) > 0 {
		err := w.Store.locked(ctx, func() error {
			n, err := w.append(letters)
			letters = letters[n:]
			return err
		})
		if err != nil {
			return letters, err
		}
	}
	return nil, nil
}

func (w *Writer) dropped(n int, cause error) {
	if n == 0 {
		return
	}
	w.count(func(s *Stats) { s.Dropped, s.LastDropped, s.LastError = s.Dropped+int64(n), time.Now(), cause })
	if count := w.dropLogs.Allow(n); count > 0 {
		w.Log.Error("dead letters were dropped", "letters", count, "policy", w.Policy, "error", cause)
	}
}
