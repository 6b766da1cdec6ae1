package file

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/text/charset"
	"github.com/sluice/sluice/internal/textview"
)

// takeTurn reads a chunk of the first ready file. One that has shed lines keeps its turn until it is
// past them, or it might never be.
func (w *watcher) takeTurn(now time.Time) error {
	f := w.ready[0]
	goesOn, err := w.read(f, now)
	f.chunks++
	if goesOn && (f.is(packed) || f.shed != nil || f.next < f.goal && f.chunks < w.ChunkCount) {
		return err
	}
	w.ready, f.queued = w.ready[1:], false
	if goesOn {
		f.goal, f.chunks, f.queued = f.size, 0, true
		w.ready = append(w.ready, f)
	}
	return err
}

// progress is how the read of a chunk ended.
type progress int

const (
	more progress = iota
	atEOF
	// cutShort: a packed file ends too soon.
	cutShort
	// stopped: the file cannot be read just now.
	stopped
)

// read pushes the events of the next chunk, and reports whether f has more. Its errors are the sink's.
func (w *watcher) read(f *file, now time.Time) (goesOn bool, err error) {
	if f.next == 0 && f.lines == nil && w.format.gather != nil && w.tails() {
		if err := w.finishPredecessors(f); err != nil {
			return false, err
		}
	}
	state, err := w.readChunk(f)
	switch {
	case err != nil || state == stopped:
		return false, err
	case state == more:
		return true, nil
	case !w.tails():
		f.cutShort = state == cutShort
		return false, w.endIfWritten(f, now)
	case state == cutShort:
		w.cannotUnpack(f, io.ErrUnexpectedEOF)
	case f.is(packed):
		return false, w.end(f)
	}
	return false, w.expire(f, now)
}

// readRest reads f as far as it can be read, out of turn.
func (w *watcher) readRest(f *file) error {
	for {
		if state, err := w.readChunk(f); state != more {
			return err
		}
	}
}

func (w *watcher) readChunk(f *file) (progress, error) {
	if !f.reachable() {
		return stopped, nil
	}
	data, err := w.fetch(f)
	if data != "" {
		if err := w.decode(f, data); err != nil {
			return stopped, err
		}
	}
	switch {
	case err == nil:
		return more, nil
	case errors.Is(err, io.EOF):
		f.unpacked, f.shed = nil, nil
		return atEOF, nil
	case !f.is(packed) || f.handle == nil:
		w.failed(f, err)
	case errors.Is(err, io.ErrUnexpectedEOF):
		f.unpacked, f.shed = nil, nil
		return cutShort, nil
	default:
		w.cannotUnpack(f, err)
	}
	return stopped, nil
}

// cannotUnpack leaves f until it changes.
func (w *watcher) cannotUnpack(f *file, err error) {
	w.troubles.set(f.at, fmt.Errorf("cannot unpack %s: %w", f.path, err))
	w.close(f)
}

// fetch returns the next chunk, and makes sure that f has lines to give it to.
func (w *watcher) fetch(f *file) (data string, err error) {
	if err := w.reopen(f); err != nil {
		return "", err
	}
	if f.is(packed) {
		data, err = w.readPacked(f)
	} else {
		data, err = w.readPlain(f)
	}
	if data != "" && f.lines == nil {
		if err := w.beginLines(f); err != nil {
			return "", err
		}
	}
	return data, err
}

// beginLines gives f, which is open, the state for reading on.
func (w *watcher) beginLines(f *file) error {
	open := func() (io.Reader, error) { return contents(f.handle, f.is(packed)) }
	lines, err := w.format.lines(f.path, open, f.next, f.header)
	if err == nil {
		f.lines = lines
	}
	return err
}

// decode pushes the events that the next chunk of f completes.
func (w *watcher) decode(f *file, data string) error {
	before := f.lines.offset()
	f.next, f.ended = f.next+int64(len(data)), false
	if f.shed == nil || f.next > f.shed.end {
		f.stirred = time.Now()
	}
	w.troubles.clear(f.at)
	b := w.batchOf(f)
	if taken, err := w.offer(f, data); err != nil {
		return err
	} else if !taken {
		f.lines.decode(b, data)
	}
	if data[len(data)-1] == 0 && f.lines.split.Held() == 0 && !f.is(packed) {
		f.next = endOfHole(f.handle, f.next)
		f.lines.end = f.next
	}
	if g := f.lines.gathering; g != nil {
		g.expire(&w.batch, time.Time{}, f.next-outrunBytes)
		g.joiner.Detach()
	}
	moved := f.lines.offset() > before
	if moved {
		f.shed = nil
	}
	w.keepHeader(f)
	w.scheduleRelease(f, moved)
	w.charge(f)
	w.makeRoom(f)
	return w.push(f)
}

// keepHeader stores the header of a table, for the file that comes after f.
func (w *watcher) keepHeader(f *file) {
	if f.lines.table == nil {
		return
	}
	header, awaited := f.lines.table.Header()
	if len(header) > maxHeader {
		header = ""
	}
	if !awaited && header != f.header {
		w.book.update(f.record, func() { f.header = header })
	}
}

// readPlain checks the old mark last, which proves that the data and the new mark are of the same
// file as the bytes before them.
func (w *watcher) readPlain(f *file) (string, error) {
	buf := make([]byte, min(int64(w.ChunkSize), max(f.size-f.next, 0)+charset.MaxMark))
	n, end := f.handle.ReadAt(buf, f.next)
	if end != nil && !errors.Is(end, io.EOF) {
		return "", end
	}
	data, m := textview.Of(buf[:n]), f.mark
	if reached := f.next + int64(n); n > 0 && reached > m.end {
		var source io.ReaderAt = f.handle
		if f.next == 0 {
			source = strings.NewReader(data)
		}
		var err error
		if m, err = markOf(source, reached); errors.Is(err, io.EOF) {
			return "", errReplaced
		} else if err != nil {
			return "", err
		}
	}
	if err := f.mark.check(f.handle); err != nil {
		return "", err
	}
	if f.mark.end == 0 && n > 0 && w.tails() {
		w.suspect(f) // a copy and truncation of an empty file leaves no trace in it
	}
	w.book.update(f.record, func() {
		f.mark, f.flags = m, f.flags&^completed
		if w.searches[f.origin] == nil && !f.is(rotated) {
			f.since = max(f.since, f.modified.UnixNano())
		}
	})
	if end == nil && f.next+int64(n) > f.size { // it has grown since the last look
		if info, err := f.handle.Stat(); err == nil {
			w.measure(f, info.Size())
		}
	}
	return data, end
}

func (w *watcher) readPacked(f *file) (string, error) {
	if f.unpacked == nil {
		if err := w.unpack(f); errors.Is(err, io.EOF) {
			return "", io.ErrUnexpectedEOF
		} else if err != nil {
			return "", err
		}
	}
	buf := make([]byte, w.ChunkSize)
	var n int
	var err error
	for n < len(buf) && err == nil { // io.ReadFull would hide a file that is cut short
		var got int
		got, err = f.unpacked.Read(buf[n:])
		n += got
	}
	return textview.Of(buf[:n]), err
}

// unpack opens the contents of f where reading goes on.
func (w *watcher) unpack(f *file) error {
	m, err := markOf(f.handle, max(f.size, f.mark.end))
	if err != nil {
		return err
	}
	w.book.update(f.record, func() { f.mark, f.flags = m, f.flags&^completed })
	if w.CheckArchive {
		if err := checkArchive(f.handle); err != nil {
			return err
		}
	}
	f.unpacked, err = unpackFrom(f.handle, f.next)
	return err
}

// batchOf returns the batch, to take events of f. A part that it sends on may end inside a line,
// so parts hold the offset back and only push moves it.
func (w *watcher) batchOf(f *file) *event.Batch {
	w.wake(f)
	w.batch.Drain = func(events []*event.Event) error {
		w.expect(f)(events)
		return w.sink.Push(events)
	}
	return &w.batch
}

// expect holds the offset of f back for one part, and returns the function that readies its events.
func (w *watcher) expect(f *file) func([]*event.Event) {
	path, replayable := f.path, f.at != "" && (w.book.journal != nil || !w.tails())
	done := w.book.expect(f.record, f.ledger, 0)
	return func(events []*event.Event) {
		if len(events) == 0 {
			done(nil)
			return
		}
		event.Bind(events, replayable, done)
		w.format.annotate(events, path)
	}
}

// offer leaves the lines of data to the workers, if they want that and it has no mark or hole in it.
func (w *watcher) offer(f *file, data string) (taken bool, err error) {
	l := f.lines
	if !w.parcels.Wanted() || l.end < l.start || strings.IndexByte(data, 0) >= 0 {
		return false, nil
	}
	taken, err = w.parcels.Offer(l.split, data, func() func([]*event.Event) { return w.expect(f) })
	if taken {
		l.end += int64(len(data))
	}
	return taken, err
}

// push sends on the rest of the batch, which is of f, and lets its offset follow all its parts.
func (w *watcher) push(f *file) error {
	if err := w.batch.Finish(); err != nil {
		return err
	}
	offset := f.lines.offset()
	frees := f.carries != nil && (offset > 0 || !f.lines.holding())
	if frees {
		f.carries = nil
	}
	w.book.reach(f.record, f.ledger, offset, frees)
	return nil
}
