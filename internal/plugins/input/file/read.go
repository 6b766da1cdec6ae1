package file

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/sluice/sluice/internal/event"
	"github.com/sluice/sluice/internal/plugins/shared/charset"
	"github.com/sluice/sluice/internal/plugins/shared/stream"
)

// takeTurn reads a chunk of the first ready file.
func (w *watcher) takeTurn() error {
	f := w.ready[0]
	more, err := w.read(f)
	if f.chunks++; more && (f.is(packed) || f.next < f.goal && f.chunks < w.ChunkCount) {
		return err
	}
	if w.ready, f.queued = w.ready[1:], false; more {
		f.goal, f.chunks, f.queued = f.size, 0, true
		w.ready = append(w.ready, f)
	}
	return err
}

// read pushes the events of the next chunk, and reports whether f has more. Its errors are the sink's.
func (w *watcher) read(f *file) (more bool, err error) {
	if f.at == "" && f.handle == nil {
		return false, nil
	}
	var data string
	if err = w.reopen(f); err == nil {
		if f.is(packed) {
			data, err = w.readPacked(f)
		} else {
			data, err = w.readPlain(f)
		}
	}
	atEnd := errors.Is(err, io.EOF)
	if data != "" {
		if f.lines == nil {
			f.lines = w.format.lines(headOf(f.handle, f.is(packed), charset.MaxMark), f.next)
		}
		f.next, f.stirred, f.ended = f.next+int64(len(data)), time.Now(), false
		w.troubles.clear(f.at)
		f.lines.decode(&w.batch, data)
		if err := w.push(f); err != nil {
			return false, err
		}
		w.scheduleRelease(f)
	}
	switch {
	case atEnd && (!w.tails() || f.is(packed)):
		f.ended, w.completing[f] = true, struct{}{}
		if err = w.flush(f); f.at != "" {
			w.close(f)
		}
		return false, err
	case err == nil || atEnd:
	case f.is(packed) && f.handle != nil: // tried again when it changes: it may still be arriving
		w.troubles.set(f.at, fmt.Errorf("cannot unpack %s: %w", f.at, err))
		w.close(f)
	default:
		w.failed(f, err)
	}
	return err == nil, nil
}

// readPlain checks the old mark last, which proves that the data and the new mark are of the same
// file as the bytes before them.
func (w *watcher) readPlain(f *file) (string, error) {
	buf := make([]byte, min(int64(w.ChunkSize), max(f.size-f.next, 0)+charset.MaxMark))
	n, end := f.handle.ReadAt(buf, f.next)
	if end != nil && !errors.Is(end, io.EOF) {
		return "", end
	}
	data, m := event.View(buf[:n]), f.mark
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
		if f.mark, f.flags = m, f.flags&^completed; w.searches[f.origin] == nil && !f.is(rotated) {
			f.since = max(f.since, f.modified.UnixNano())
		}
	})
	if end == nil && f.next+int64(n) > f.size { // it has grown since the last look
		if info, err := f.handle.Stat(); err == nil {
			f.size = info.Size()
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
	return event.View(buf[:n]), err
}

// unpack opens the contents of f where reading goes on.
func (w *watcher) unpack(f *file) error {
	m, err := markOf(f.handle, max(f.size, f.mark.end))
	if err != nil {
		return err
	}
	w.book.update(f.record, func() { f.mark, f.flags = m, f.flags&^completed })
	if w.CheckArchive {
		if _, err := skipInto(f, -1); err != nil {
			return err
		}
	}
	f.unpacked, err = skipInto(f, f.next)
	return err
}

// skipInto returns the contents of a gzip file after n bytes, or after all if n is negative.
func skipInto(f *file, n int64) (io.Reader, error) {
	r, err := contents(f.handle, true)
	if err != nil {
		return nil, err
	}
	if n < 0 {
		_, err = io.Copy(io.Discard, r)
	} else {
		_, err = io.CopyN(io.Discard, r, n)
	}
	if err != nil {
		return nil, err
	}
	return r, nil
}

// push sends on the events in the batch, which are of f, and lets its offset follow them.
func (w *watcher) push(f *file) error {
	done := w.book.expect(f.record, f.ledger, f.lines.offset())
	if len(w.batch.Events) == 0 {
		done(nil)
		return nil
	}
	w.format.annotate(w.batch.Events, f.path)
	event.Bind(w.batch.Events, f.at != "" && (w.book.journal != nil || !w.tails()), done)
	return stream.Push(&w.batch, w.sink.Push)
}

// flush takes f as finished: a last line needs no delimiter.
func (w *watcher) flush(f *file) error {
	if f.lines == nil {
		return nil
	}
	f.lines.flush(&w.batch)
	err := w.push(f)
	f.lines = nil
	return err
}

// release pushes the whole lines that the codec holds.
func (w *watcher) release(f *file) error {
	if f.lines == nil || !f.lines.joining() {
		return nil
	}
	f.lines.joiner.Release(&w.batch)
	return w.push(f)
}

func (w *watcher) scheduleRelease(f *file) {
	if !f.lines.joining() || f.lines.joiner.Patience() == 0 {
		return
	}
	due := time.Now().Add(f.lines.joiner.Patience())
	if w.releases[f] = due; len(w.releases) == 1 || due.Before(w.nextRelease) {
		w.nextRelease = due
	}
}

// releaseDue releases the joined lines of the files that have been quiet for long enough.
func (w *watcher) releaseDue(now time.Time) error {
	if len(w.releases) == 0 || now.Before(w.nextRelease) {
		return nil
	}
	w.nextRelease = now.Add(w.StatInterval)
	for f, due := range w.releases {
		if due.After(now) {
			if due.Before(w.nextRelease) {
				w.nextRelease = due
			}
		} else if w.check(f); !f.queued { // or the rest of the event may be waiting
			delete(w.releases, f)
			if err := w.release(f); err != nil {
				return err
			}
		}
	}
	return nil
}

// rewind has f read again from offset.
func (w *watcher) rewind(f *file, offset int64) {
	f.next, f.lines, f.unpacked, f.ended = offset, nil, nil, false
}
