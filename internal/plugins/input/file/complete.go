package file

import (
	"errors"
	"fmt"
	"os"
	"time"
)

// completeSettled completes the files that have been read, and whose events are all safe.
func (w *watcher) completeSettled(now time.Time) {
	for f := range w.completing {
		if _, settled, _ := w.book.status(f.record, f.ledger); !settled {
			continue
		}
		delete(w.completing, f)
		w.check(f)
		if f.queued || !f.ended { // it has grown, and will end again
			continue
		}
		if err := w.complete(f, now); err != nil {
			w.failed(f, err)
		}
	}
}

// complete carries out file_completed_action. A crash in between has a path logged twice.
func (w *watcher) complete(f *file, now time.Time) error {
	acts := !w.tails() && f.watched
	if acts && w.CompletedAction != "delete" && !f.logged {
		if err := appendTo(w.CompletedLog, f.path+"\n"); err != nil {
			return fmt.Errorf("cannot log %s as completed: %w", f.path, err)
		}
		f.logged = true
	}
	if acts && w.CompletedAction != "log" {
		return w.remove(f, now)
	}
	f.logged = false
	w.troubles.clear(f.at)
	w.book.update(f.record, func() { f.flags |= completed })
	return nil
}

// remove deletes f. It keeps it open if a writer may have it open too, so as to read what comes.
func (w *watcher) remove(f *file, now time.Time) error {
	if err := w.reopen(f); err != nil {
		return err
	}
	w.book.update(f.record, func() { f.extent = 0 })
	w.book.saveNow() // or after a crash the file would count as lost
	path := f.at
	if err := os.Remove(path); err != nil {
		return fmt.Errorf("cannot delete a completed file: %w", err)
	}
	w.book.forget(f.record)
	w.troubles.clear(path)
	w.name(f, "", false)
	if f.quiet(now) < lingerTime { // a script's next line would make the file anew
		w.awaited[path] = false
	}
	lingers := w.lingers(f, now)
	w.check(f)
	if !lingers && !f.queued {
		w.unfollow(f)
	}
	return nil
}

func appendTo(path, text string) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	_, err = f.WriteString(text)
	return errors.Join(err, f.Close())
}
