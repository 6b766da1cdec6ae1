package file

import (
	"math"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/text/join"
)

// outrunBytes is how far reading may get beyond a held line before that is taken as complete. It
// bounds what a crash repeats, when a backlog keeps the end of the file out of reach.
const outrunBytes = 64 << 20

// gathering is the decoder of a file whose lines go through a join.Joiner.
type gathering struct {
	joiner join.Holder
	// take is given each line, and where it starts.
	take func(text string, at int64)
	// out is where events go just now.
	out *event.Batch
}

func (g *gathering) line(b *event.Batch, text string, at int64) {
	g.out = b
	g.take(text, at)
}

func (g *gathering) Decode(b *event.Batch, text string) { g.line(b, text, 0) }

func (g *gathering) Flush(b *event.Batch) {
	g.out = b
	g.joiner.Flush()
}

func (g *gathering) Held() int { return g.joiner.Held() }

func (g *gathering) expire(b *event.Batch, now time.Time, before int64) {
	g.out = b
	g.joiner.Expire(now, before)
}

// gathers reports whether f holds lines in a gathering.
func (f *file) gathers() bool { return f.lines != nil && f.lines.gathering != nil && f.lines.holding() }

// expire pushes the held lines of f that have waited long enough. Only at the end of the file does
// the clock show that no more of them has been written.
func (w *watcher) expire(f *file, now time.Time) error {
	if !f.gathers() {
		return nil
	}
	f.lines.gathering.expire(w.batchOf(f), now, math.MinInt64)
	w.scheduleRelease(f, true)
	w.charge(f)
	return w.push(f)
}

// A file may be rotated between two parts of a line. What it holds then goes on in its successor,
// and its own offset waits until the joined line is safe.

// finishPredecessors reads the files that were at the origin of f to their ends, before f is begun.
func (w *watcher) finishPredecessors(f *file) error {
	var earlier []*file
	if s := w.searches[f.origin]; s != nil {
		earlier = append(earlier, s.files...)
	}
	for p := range w.releases {
		if p.origin == f.origin {
			earlier = append(earlier, p)
		}
	}
	for _, p := range earlier {
		if p == f || p.next == 0 || p.is(packed) || p.at == p.origin {
			continue
		}
		if err := w.readRest(p); err != nil {
			return err
		}
		if p.gathers() && p.lines.split.Held() == 0 && f.lines == nil {
			if err := w.handOver(p, f); err != nil {
				return err
			}
		}
	}
	return nil
}

// successor returns the file that came after f at its origin, if that has not been begun.
func (w *watcher) successor(f *file) (next *file) {
	for other := range w.files {
		fresh := other != f && other.origin == f.origin && other.next == 0 && other.lines == nil && other.reachable()
		if fresh && (next == nil || w.compare(other, next) < 0) {
			next = other
		}
	}
	return next
}

// handOver gives next what f holds. If next cannot be opened, that becomes events as it is.
func (w *watcher) handOver(f, next *file) error {
	if w.reopen(next) != nil || w.beginLines(next) != nil {
		return w.release(f)
	}
	held := f.lines.gathering
	held.joiner.Rebase()
	next.lines.gathering, next.lines.decoder, next.carries = held, held, f
	w.book.carry(f.record, f.ledger, f.next, next.ledger)
	delete(w.releases, f)
	w.rewind(f, f.next)
	w.scheduleRelease(next, true)
	w.charge(next)
	return nil
}
