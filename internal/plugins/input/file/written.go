package file

import (
	"io"
	"time"
)

// writers is what the system says of the programs that have a file open for writing.
type writers int

const (
	unknownWriters writers = iota
	noWriters
	someWriters
)

// quietFor is how long a file must be unchanged for read mode to take it as written. Even without a
// writer it waits a moment, since a script may open the file anew for each line.
var quietFor = [...]time.Duration{noWriters: time.Second, unknownWriters: 10 * time.Second, someWriters: time.Hour}

const (
	// writerPoll is how often a file that may still be written is asked about.
	writerPoll = 250 * time.Millisecond
	// lingerTime is for how long after its last change a deleted file with unknown writers is read on.
	lingerTime = 10 * time.Minute
)

// quiet returns for how long f has not changed. What was seen counts too, as its time may be ahead.
func (f *file) quiet(now time.Time) time.Duration {
	return max(now.Sub(f.modified), now.Sub(f.stirred))
}

// endIfWritten ends a file that read mode has read to its end, or has it wait if more may come.
func (w *watcher) endIfWritten(f *file, now time.Time) error {
	wait := w.writingTime(f, now)
	if wait > 0 {
		w.awaitWriter(f, now.Add(wait))
		return nil
	}
	delete(w.writing, f)
	if f.cutShort {
		w.cannotUnpack(f, io.ErrUnexpectedEOF)
		return nil
	}
	return w.end(f)
}

// writingTime returns how long to wait before asking again whether f is written, or 0 if it is.
func (w *watcher) writingTime(f *file, now time.Time) time.Duration {
	if !f.reachable() {
		return 0
	}
	if err := w.reopen(f); err != nil {
		w.failed(f, err)
		return writerPoll
	}
	writers := writersOf(f.handle)
	if info, err := f.handle.Stat(); err == nil { // after the writers, the last of which may just have left
		if info.Size() != f.size || !info.ModTime().Equal(f.modified) {
			return writerPoll
		}
	}
	needed, quiet := quietFor[writers], f.quiet(now)
	if f.shed != nil || f.lines != nil && f.lines.offset() < f.next { // more is at stake
		needed += time.Second
	}
	if writers == someWriters && quiet > quietFor[unknownWriters] && quiet < needed && !f.announced {
		f.announced = true
		w.env.Log.Info("waiting for a program to close a file that it has open for writing", "path", f.path)
	}
	return min(max(needed-quiet, 0), max(writerPoll, min(quiet/10, w.StatInterval)))
}

func (w *watcher) awaitWriter(f *file, due time.Time) {
	w.writing[f] = due
	if len(w.writing) == 1 || due.Before(w.nextWriting) {
		w.nextWriting = due
	}
}

// endWritten asks again about the files that were still being written.
func (w *watcher) endWritten(now time.Time) error {
	if len(w.writing) == 0 || now.Before(w.nextWriting) {
		return nil
	}
	w.nextWriting = now.Add(writerPoll)
	for f, due := range w.writing {
		if due.After(now) {
			continue
		}
		w.check(f)
		if f.queued || f.size < 0 { // it will reach its end again, once it can be read
			delete(w.writing, f)
		} else if err := w.endIfWritten(f, now); err != nil {
			return err
		}
	}
	return nil
}

// end takes f as complete, once its events are safe.
func (w *watcher) end(f *file) error {
	done, err := w.flush(f)
	if !done {
		return err
	}
	f.ended, w.completing[f] = true, struct{}{}
	if f.at != "" {
		w.close(f)
	}
	return err
}

// lingers reports whether a file that has lost its name should stay open in read mode, because a
// writer may yet add to it.
func (w *watcher) lingers(f *file, now time.Time) bool {
	if w.tails() || f.at != "" || f.handle == nil {
		return false
	}
	switch writersOf(f.handle) {
	case someWriters:
		return true
	case unknownWriters:
		return f.quiet(now) < lingerTime && w.open.Len() <= w.maxOpen/2
	}
	return false
}
