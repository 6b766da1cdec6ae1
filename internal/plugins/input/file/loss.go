package file

import "os"

const lossMessage = "lost the end of a file that was removed, truncated or moved out of reach before it was read"

// conclude ends a search, and reports what it did not find.
func (w *watcher) conclude(s *search) {
	for _, f := range s.files {
		if !f.reachable() {
			counted := w.countLoss(f)
			accounted := counted || f.is(rotated) || f.mark.end == 0 && s.adopted
			if !accounted && w.tails() {
				w.noteMissing(f)
			}
		}
		if f.at == "" || resolve(f.at) != s.origin {
			w.book.update(f.record, func() { f.flags |= rotated })
		}
	}
	for _, path := range s.sealed {
		w.vanished.Add(1)
		w.env.Log.Error("lost the unread lines of a rotated file, whose compression cannot be read; use gzip, bzip2, zstd or zip",
			"path", s.path, "rotated_to", path)
	}
}

// countLoss reports whether f, which is out of reach, is known to have had bytes that were not read.
// It logs and counts that once.
func (w *watcher) countLoss(f *file) bool {
	switch {
	case f.is(packed) && f.extent > 0 && !f.ended && !f.is(completed):
		w.vanished.Add(1)
		w.env.Log.Error(lossMessage, "path", f.path, "read_bytes", f.next)
	case !f.is(packed) && f.extent > f.next:
		w.lostBytes(f, f.extent-f.next)
	default:
		return false
	}
	w.book.update(f.record, func() { f.extent = 0 })
	return true
}

func (w *watcher) lostBytes(f *file, unread int64) {
	w.vanished.Add(1)
	w.env.Log.Error(lossMessage, "path", f.path, "unread_bytes", unread)
}

// noteMissing tells of a file that had been read to its last known end. With another in its place
// it was probably rotated, and may have grown before that.
func (w *watcher) noteMissing(f *file) {
	if _, err := os.Stat(f.origin); err != nil {
		w.env.Log.Info("a file is gone; it had been read as far as it was last seen", "path", f.path)
		return
	}
	w.missing.Warn(w.env.Log, "cannot find what became of a file that was replaced or truncated; lines that were added to it unseen are lost",
		"path", f.path, "read_bytes", f.next)
}
