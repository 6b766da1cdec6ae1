package file

import (
	"errors"
	"fmt"
	"os"
)

// completeSettled completes the files that have been read, and whose events are all safe.
func (w *watcher) completeSettled() {
	for f := range w.completing {
		if _, settled, _ := w.book.status(f.record, f.ledger); !settled {
			continue
		}
		delete(w.completing, f)
		if w.check(f); f.queued || !f.ended { // it has grown, and will end again
			continue
		}
		if err := w.complete(f); err != nil {
			w.failed(f, err)
		}
	}
}

// complete carries out file_completed_action. A crash in between has a path logged twice.
func (w *watcher) complete(f *file) error {
	acts := !w.tails() && f.watched
	if acts && w.CompletedAction != "delete" && !f.logged {
		if err := appendTo(w.CompletedLog, f.path+"\n"); err != nil {
			return fmt.Errorf("cannot log %s as completed: %w", f.path, err)
		}
		f.logged = true
	}
	if acts && w.CompletedAction != "log" {
		w.close(f)
		if err := os.Remove(f.at); err != nil {
			return fmt.Errorf("cannot delete a completed file: %w", err)
		}
		w.book.forget(f.record)
		w.unfollow(f)
		return nil
	}
	f.logged = false
	w.troubles.clear(f.at)
	w.book.update(f.record, func() { f.flags |= completed })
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
