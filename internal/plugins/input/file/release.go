package file

import "time"

// flush takes f as finished: a last line needs no delimiter. It does nothing, and reports so, if
// lines that f has shed cannot be read again, or turn out not to be its last.
func (w *watcher) flush(f *file) (done bool, err error) {
	if f.reachable() {
		if same, err := w.recall(f); !same {
			return false, err
		}
	}
	if f.lines != nil {
		f.lines.split.Flush(w.batchOf(f))
		err = w.push(f)
	}
	if err == nil && f.gathers() && w.tails() && !w.leaving {
		if next := w.successor(f); next != nil {
			err = w.handOver(f, next)
		}
	}
	if err == nil && f.lines != nil {
		f.lines.decoder.Flush(w.batchOf(f))
		err = w.push(f)
	}
	w.rewind(f, f.next)
	return true, err
}

// flushAll ends the input. With checkpoints, a last line without a delimiter waits for the next run.
func (w *watcher) flushAll() error {
	w.leaving = true
	for f := range w.files {
		var err error
		if w.book.journal == nil || f.at == "" {
			_, err = w.flush(f)
		} else {
			err = w.release(f)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// release pushes the whole lines that the codec holds.
func (w *watcher) release(f *file) error {
	if f.shed != nil && f.shed.releasable {
		if same, err := w.recall(f); !same {
			return err
		}
	}
	if f.shed != nil || f.lines == nil || !f.lines.releasable() {
		return nil
	}
	f.lines.release(w.batchOf(f))
	w.charge(f)
	return w.push(f)
}

// scheduleRelease starts the wait for the next line. A row's wait starts only once, when its offset
// has moved, so that a busy file cannot keep it stuck.
func (w *watcher) scheduleRelease(f *file, moved bool) {
	if moved {
		delete(w.releases, f)
	}
	if !f.lines.releasable() {
		return
	}
	due := f.lines.due()
	if _, waits := w.releases[f]; due.IsZero() || waits && f.lines.table != nil {
		return
	}
	w.releases[f] = due
	if len(w.releases) == 1 || due.Before(w.nextRelease) {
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
			if err := w.releaseQuiet(f, now); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *watcher) releaseQuiet(f *file, now time.Time) error {
	delete(w.releases, f)
	if f.gathers() && f.shed == nil {
		return w.expire(f, now)
	}
	return w.release(f)
}

// rewind has f read again from offset.
func (w *watcher) rewind(f *file, offset int64) {
	f.next, f.lines, f.shed, f.unpacked, f.ended, f.carries = offset, nil, nil, nil, false, nil
	w.charge(f)
}
