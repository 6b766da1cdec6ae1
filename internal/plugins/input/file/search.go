package file

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	// searchLooks is how often a folder is searched, since one listing can miss a file that is
	// being renamed.
	searchLooks = 3
	// copyTime is how long after its last write a copy is expected to be followed by a truncation.
	copyTime = 5 * time.Second
)

// search is the hunt, in the folder of an origin, for the files that left it: the known ones, and
// those that came and went unseen while the input was held back or down.
type search struct {
	files []*file
	// since is the time from which an unknown rotation is one that was missed, or 0 if none can be.
	since int64
	path  string
	left  int
}

// suspect has the folder of f searched at the next looks.
func (w *watcher) suspect(f *file) {
	s := w.searches[f.origin]
	if s == nil {
		s = &search{path: f.path}
		w.searches[f.origin] = s
	}
	if s.left = searchLooks; !slices.Contains(s.files, f) {
		s.files = append(s.files, f)
	}
	if w.tails() && !f.is(rotated) && (s.since == 0 || f.since < s.since) {
		s.since, s.path = f.since, f.path
	}
}

func (w *watcher) searchFolders(now time.Time) {
	lost := map[string][]*file{} // by folder
	for origin, s := range w.searches {
		dir := filepath.Dir(origin)
		lost[dir] = append(lost[dir], slices.DeleteFunc(slices.Clone(s.files), func(f *file) bool { return f.at != "" })...)
	}
	for dir, files := range lost {
		w.searchFolder(dir, files, now)
	}
	for origin, s := range w.searches {
		if s.left--; s.left > 0 {
			continue
		}
		delete(w.searches, origin)
		for _, f := range s.files {
			if f.at == "" || resolve(f.at) != origin {
				w.book.update(f.record, func() { f.flags |= rotated })
			}
		}
	}
}

func (w *watcher) searchFolder(dir string, lost []*file, now time.Time) {
	entries, _ := os.ReadDir(dir) // what cannot be listed stays lost, and drop says so
	type stranger struct {
		path string
		info os.FileInfo
	}
	var strangers []stranger
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if !entry.Type().IsRegular() || len(lost) == 0 && w.missedFrom(path) == "" {
			continue
		}
		info, err := entry.Info()
		if err != nil {
			continue
		}
		f := w.byID[identify(path, info)]
		if f != nil && f.at == "" {
			w.with(path, func(c *candidate) {
				if c.id != f.id {
					return
				} else if f.handle != nil || w.fits(f.record, c) {
					w.found(f, c)
				} else {
					w.replaced(f)
				}
			})
		}
		if w.tails() && (f == nil || w.byID[f.id] != f) {
			strangers = append(strangers, stranger{path, info})
		}
	}
	slices.SortFunc(strangers, func(a, b stranger) int { return a.info.ModTime().Compare(b.info.ModTime()) })
	lost = slices.DeleteFunc(lost, func(f *file) bool { return f.at != "" || f.handle != nil || f.mark.end == 0 || f.is(packed) })
	for _, s := range strangers {
		// A copy is made, or keeps the time of a write, after the file was last seen in its place.
		originals := slices.DeleteFunc(slices.Clone(lost), func(f *file) bool {
			return f.at != "" || s.path == f.origin || !resembles(s.path, f.origin) ||
				!slices.Contains(origins(s.path), f.origin) && s.info.ModTime().UnixNano() < f.since
		})
		origin := w.missedFrom(s.path)
		missed := origin != "" && s.info.ModTime().UnixNano() >= w.searches[origin].since && !w.globs.excludes(s.path)
		if len(originals) == 0 && !missed {
			continue
		}
		w.with(s.path, func(c *candidate) {
			if r := w.retired[c.id]; w.byID[c.id] != nil || r != nil && r.mark.end > 0 && w.fits(r, c) {
				return
			}
			if !slices.ContainsFunc(originals, func(f *file) bool { return w.takeCopy(f, c) }) && missed {
				w.adopt(c, origin, now)
			}
		})
	}
}

// with calls use if the file can be opened.
func (w *watcher) with(path string, use func(*candidate)) {
	if c, err := w.inspect(path); err == nil {
		defer c.discard()
		use(c)
	} else if !errors.Is(err, fs.ErrNotExist) {
		w.unlisted.Warn(w.env.Log, "cannot open what may be a rotated file", "error", err)
	}
}

// missedFrom returns the origin, if any, whose search could take a file of this name as missed.
func (w *watcher) missedFrom(path string) string {
	for _, origin := range origins(path) {
		if s := w.searches[origin]; s != nil && s.since != 0 {
			return origin
		}
	}
	return ""
}

func (w *watcher) found(f *file, c *candidate) {
	if w.globs.match(c.path) && !f.is(packed) {
		w.settle(f, c.path)
	} else {
		w.name(f, c.path, false)
	}
	w.hold(f, c)
}

// takeCopy goes on reading f in c, if that is a plain or gzip copy of it.
func (w *watcher) takeCopy(f *file, c *candidate) bool {
	zipped, size := isPacked(c.path), c.info.Size()
	if zipped && !f.mark.fitsPacked(c.handle) || !zipped && !f.mark.starts(headOf(c.handle, false, markBytes)) {
		return false
	}
	m := f.mark
	if zipped || size < m.end && c.info.ModTime().UnixNano() >= f.since-int64(copyTime) { // lines came between the copy and the truncation
		var err error
		if m, err = markOf(c.handle, size); err != nil {
			return false
		}
	} else if m.check(c.handle) != nil {
		return false
	}
	w.rekey(f, c.id)
	w.book.update(f.record, func() {
		if f.mark = m; zipped {
			f.flags |= packed
		}
	})
	w.found(f, c)
	return true
}

// adopt reads a rotation that was never seen at its origin.
func (w *watcher) adopt(c *candidate, origin string, now time.Time) {
	s := w.searches[origin]
	if isPacked(c.path) {
		if _, err := os.Stat(strings.TrimSuffix(c.path, ".gz")); err == nil {
			return // it is still being packed
		}
		for f := range w.files {
			if f.origin == origin && !f.is(packed) && f.mark.fitsPacked(c.handle) {
				return
			}
		}
	} else if w.beingCopied(c, now) {
		s.left = searchLooks
		return
	}
	if f, err := w.begin(&record{id: c.id, path: s.path, origin: origin, since: now.UnixNano(), flags: rotated}, c, false); err == nil {
		w.found(f, c)
	}
}

// beingCopied reports whether c looks like the fresh copy of a file that is about to be truncated,
// or has just been. The truncation will show how much of it has been read.
func (w *watcher) beingCopied(c *candidate, now time.Time) bool {
	if now.Sub(c.info.ModTime()).Abs() > copyTime {
		return false
	}
	return slices.ContainsFunc(origins(c.path), func(origin string) bool {
		f := w.byName[origin]
		if s := w.searches[origin]; f == nil && s != nil {
			f = w.byName[s.path]
		}
		return f != nil && (c.info.Size() == 0 || f.mark.starts(headOf(c.handle, false, markBytes)))
	})
}
