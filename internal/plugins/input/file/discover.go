package file

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"
)

// discover searches the paths for files that are not followed yet.
func (w *watcher) discover(now time.Time) {
	// Whatever is new after the first run was written since, so all of it is read.
	atEnd := w.looks == 0 && !w.book.resumed && w.tails() && w.StartPosition == "end"
	atEnd = atEnd || w.looks > 0 && w.newAtEnd
	for path, atEnd := range w.awaited {
		if !w.consider(path, atEnd, now) {
			delete(w.awaited, path)
			delete(w.headers, path)
		}
	}
	for _, pattern := range w.globs.paths {
		found, refusal := w.globs.expand(pattern)
		if refusal != nil && len(found) == 0 {
			w.troubles.set(pattern+"/", fmt.Errorf("cannot search %s: %w", pattern, refusal))
		} else if w.troubles.clear(pattern + "/"); refusal != nil {
			w.unlisted.Warn(w.env.Log, "cannot search a folder", "path", pattern, "error", refusal)
		} else if len(found) == 0 && w.looks == 0 {
			w.env.Log.Info("no file matches the path yet", "path", pattern)
		}
		for _, path := range found {
			_, tried := w.awaited[path]
			if f := w.byName[path]; !tried && (f == nil || !f.watched) {
				w.consider(path, atEnd, now)
			}
		}
	}
	for id, r := range w.retired {
		if now.Sub(time.Unix(0, r.since)) > w.cleanAfter {
			w.book.forget(r)
			delete(w.retired, id)
		}
	}
}

// consider follows the file at one of the paths, and reports whether there is one. If it cannot do
// so yet, the path is awaited.
func (w *watcher) consider(path string, atEnd bool, now time.Time) (exists bool) {
	info, err := os.Stat(path)
	if err == nil && info.Mode().IsRegular() {
		err = w.attach(path, info, atEnd, now)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		w.troubles.clear(path)
		return false
	case err == nil:
		w.troubles.clear(path)
		delete(w.awaited, path)
		delete(w.headers, path)
	case errors.Is(err, errLater):
		w.awaited[path] = atEnd
	default:
		w.troubles.set(path, err)
		w.awaited[path] = atEnd
	}
	return true
}

var errLater = errors.New("the file is being rotated")

func (w *watcher) attach(path string, info os.FileInfo, atEnd bool, now time.Time) error {
	known := w.byID[identify(path, info)]
	if known != nil && known.at != "" {
		if there, err := os.Stat(known.at); err == nil && os.SameFile(there, info) { // a second name
			if !known.watched {
				w.settle(known, path)
			}
			return nil
		}
		w.check(known)
	}
	if w.tails() && isPacked(path) && !w.unpacks {
		w.skipped.Warn(w.env.Log, "tail mode does not read compressed files; exclude them, or use read mode", "path", path)
		return nil
	}
	c, err := w.inspect(path)
	if err != nil {
		return err
	}
	defer c.discard()
	f := w.recognise(c)
	if f == nil {
		if w.tails() && w.beingCopied(c, origins(path), now) {
			return errLater
		}
		r := &record{id: c.id, path: path, origin: resolve(path), since: now.UnixNano(), header: w.headers[path]}
		old := w.IgnoreOlder > 0 && now.Sub(c.info.ModTime()) > w.IgnoreOlder
		if f, err = w.begin(r, c, atEnd || old); err != nil {
			return err
		}
	}
	w.settle(f, path)
	w.hold(f, c)
	return nil
}

// settle gives f one of the paths as its name.
func (w *watcher) settle(f *file, path string) {
	w.name(f, path, true)
	origin := resolve(path)
	w.book.update(f.record, func() {
		f.path = path
		if f.origin == "" || f.origin == origin {
			f.origin, f.flags = origin, f.flags&^rotated
		}
	})
}

// recognise returns the file that c is, if it is known from before.
func (w *watcher) recognise(c *candidate) *file {
	if f := w.byID[c.id]; f != nil {
		if w.fits(f.record, c) {
			return f
		}
		w.replaced(f)
	}
	r := w.retired[c.id]
	if r == nil {
		return nil
	}
	delete(w.retired, c.id)
	if !w.fits(r, c) {
		w.book.forget(r)
		return nil
	}
	w.book.update(r, func() { r.flags &^= retired })
	return w.follow(r)
}

// fits reports whether c, which has the inode of r, is its file. Without a mark, the name decides.
func (w *watcher) fits(r *record, c *candidate) bool {
	if r.mark.end > 0 {
		return r.mark.check(c.handle) == nil
	}
	return r.path == "" || c.path == r.path || resembles(c.path, r.origin)
}

// begin follows a new file, from its start or else its end.
func (w *watcher) begin(r *record, c *candidate, atEnd bool) (*file, error) {
	if isPacked(c.path) {
		r.flags |= packed
	}
	if atEnd || r.is(packed) {
		var err error
		if r.mark, err = markOf(c.handle, c.info.Size()); err != nil {
			return nil, err
		}
	}
	if atEnd && !r.is(packed) {
		r.offset = r.mark.end
	}
	if atEnd && (!w.tails() || r.is(packed)) {
		r.flags |= completed
	}
	w.book.add(r)
	return w.follow(r), nil
}
