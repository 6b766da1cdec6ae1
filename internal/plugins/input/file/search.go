package file

import (
	"errors"
	"io/fs"
	"maps"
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

// search is the hunt for the files that left an origin: the known ones, and those that came and
// went unseen while the input was held back or down.
type search struct {
	origin string
	files  []*file
	// since is the time from which an unknown rotation is one that was missed, or 0 if none can be.
	since        int64
	path, header string
	left         int
	// sealed are the missed rotations that cannot be unpacked.
	sealed []string
	// adopted says that a missed rotation has been found.
	adopted bool
}

// suspect has the folder of f searched at the next looks.
func (w *watcher) suspect(f *file) {
	s := w.searches[f.origin]
	if s == nil {
		s = &search{origin: f.origin, path: f.path}
		w.searches[f.origin] = s
	}
	s.left = searchLooks
	if !slices.Contains(s.files, f) {
		s.files = append(s.files, f)
	}
	if w.tails() && !f.is(rotated) && (s.since == 0 || f.since < s.since) {
		s.since, s.path, s.header = f.since, f.path, f.header
	}
}

func (w *watcher) searchFolders(now time.Time) {
	listed := folders{byPath: map[string]*folder{}, byID: w.byID}
	for _, s := range w.searches {
		w.findRenamed(s, listed)
	}
	for _, s := range w.searches {
		if w.tails() {
			w.findRotations(s, listed, now)
		}
	}
	for origin, s := range w.searches {
		s.left--
		if s.left > 0 {
			continue
		}
		delete(w.searches, origin)
		w.conclude(s)
	}
}

func (s *search) lost() []*file {
	return slices.DeleteFunc(slices.Clone(s.files), func(f *file) bool { return f.at != "" })
}

// seeksLost reports whether a search has yet to find a file that had more to read.
func (w *watcher) seeksLost() bool {
	for _, s := range w.searches {
		if slices.ContainsFunc(s.lost(), func(f *file) bool { return !f.is(completed) }) {
			return true
		}
	}
	return false
}

// findRenamed looks for the lost files under any name in their folder.
func (w *watcher) findRenamed(s *search, listed folders) {
	folder := listed.list(filepath.Dir(s.origin))
	if folder.identified || len(s.lost()) == 0 {
		return
	}
	folder.identified = true
	for _, e := range folder.files("") {
		w.reclaim(e)
	}
}

// reclaim takes up the lost file, if any, that has the entry's inode.
func (w *watcher) reclaim(e entry) {
	f := w.byID[e.id]
	if f == nil || f.at != "" {
		return
	}
	w.with(e.path, func(c *candidate) {
		if c.id != f.id {
			return
		} else if f.handle != nil || w.fits(f.record, c) {
			w.found(f, c)
		} else {
			w.replaced(f)
		}
	})
}

// withStranger calls use if the entry is neither followed nor was.
func (w *watcher) withStranger(e entry, use func(*candidate)) {
	if w.byID[e.id] != nil {
		return
	}
	w.with(e.path, func(c *candidate) {
		r := w.retired[c.id]
		if w.byID[c.id] == nil && (r == nil || r.mark.end == 0 || !w.fits(r, c)) {
			use(c)
		}
	})
}

// findCopies goes on reading the lost files in their copies.
func (w *watcher) findCopies(s *search, entries []entry) {
	for _, f := range s.lost() {
		if f.mark.end == 0 || f.is(packed) {
			continue
		}
		for _, e := range oldestFirst(entries) {
			if f.handle != nil {
				w.retireCopy(f, e)
				continue
			}
			// A copy is made, or keeps the time of a write, after the file was last seen in its place.
			likely := e.modified >= f.since || slices.Contains(origins(e.path), f.origin)
			if f.at != "" || e.path == f.origin || !likely {
				continue
			}
			take := func(c *candidate) { w.takeCopy(f, c) }
			if r := w.retired[e.id]; r != nil && r.is(packed) && r.origin == f.origin && f.next < f.extent {
				w.with(e.path, take) // retireCopy noted it in a run that ended before f was safe
			} else {
				w.withStranger(e, take)
			}
		}
	}
}

// retireCopy notes that the entry is the packed copy of f, which is still open, if it is. One that is
// dated later than f could otherwise be taken for a missed rotation, once f is forgotten.
func (w *watcher) retireCopy(f *file, e entry) {
	if f.at != "" || !isPacked(e.path) || e.modified <= f.modified.UnixNano() || !deleted(f.handle) {
		return
	}
	w.withStranger(e, func(c *candidate) {
		m, err := markOf(c.handle, c.info.Size())
		if err != nil || !f.mark.fitsPacked(c.handle) {
			return
		}
		r := &record{id: c.id, mark: m, path: f.path, origin: f.origin, flags: rotated | packed | completed}
		w.book.add(r)
		w.retire(r)
	})
}

// findMissed reads the rotations that were never seen at the origin.
func (w *watcher) findMissed(s *search, entries []entry, now time.Time) {
	if s.since == 0 {
		return
	}
	byStamp := func(a, b entry) int { return strings.Compare(kubeletStamp(a.path), kubeletStamp(b.path)) }
	for _, e := range slices.SortedStableFunc(slices.Values(oldestFirst(entries)), byStamp) {
		if !s.cameLater(e) || !w.isRotation(s, e.path) || w.globs.excludes(e.path) {
			continue
		}
		if !isSealed(e.path) {
			w.withStranger(e, func(c *candidate) { w.adopt(c, s, now) })
		} else if e.modified > s.since && !slices.Contains(s.sealed, e.path) {
			s.sealed = append(s.sealed, e.path)
		}
	}
}

// cameLater reports whether the entry is newer than the file that was last seen at the origin. The
// kubelet's names tell, and otherwise the time of the last write.
func (s *search) cameLater(e entry) bool {
	stamp := kubeletStamp(e.path)
	for _, f := range s.files {
		known := kubeletStamp(f.at)
		if stamp == "" || known == "" || f.is(rotated) {
			continue
		}
		if stamp > known {
			return true
		}
		if isPacked(e.path) {
			return false
		}
	}
	return e.modified >= s.since
}

// isRotation judges by the name. One that another log might have needs a sign from the known files,
// and is left to the paths if they match it.
func (w *watcher) isRotation(s *search, path string) bool {
	if slices.Contains(origins(path), s.origin) {
		return true
	}
	if w.globs.match(path) && !isPacked(path) {
		return false
	}
	naming := namingOf(path, s.origin)
	return naming != unrelated && slices.ContainsFunc(s.files, func(f *file) bool {
		if naming == numbered {
			return f.at != "" && namingOf(f.at, s.origin) == numbered
		}
		return !f.is(rotated) && (f.mark.end == 0 || f.at == "" || resolve(f.at) != s.origin)
	})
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

func (w *watcher) found(f *file, c *candidate) {
	if w.globs.match(c.path) && !f.is(packed) {
		w.settle(f, c.path)
	} else {
		w.name(f, c.path, false)
	}
	w.hold(f, c)
}

// takeCopy goes on reading f in c, if that is a plain or packed copy of it.
func (w *watcher) takeCopy(f *file, c *candidate) {
	zipped, size := isPacked(c.path), c.info.Size()
	if zipped && !f.mark.fitsPacked(c.handle) || !zipped && !f.mark.starts(headOf(c.handle, false, markBytes)) {
		return
	}
	m := f.mark
	if zipped || size < m.end && c.info.ModTime().UnixNano() >= f.since-int64(copyTime) { // lines came between the copy and the truncation
		var err error
		if m, err = markOf(c.handle, size); err != nil {
			return
		}
	} else if m.check(c.handle) != nil {
		return
	}
	if !zipped && size < f.extent && f.next < f.extent {
		w.lostBytes(f, f.extent-max(size, f.next))
	}
	if r := w.retired[c.id]; r != nil {
		w.book.forget(r)
		delete(w.retired, c.id)
	}
	w.rekey(f, c.id)
	w.book.update(f.record, func() {
		f.mark = m
		if zipped {
			f.flags |= packed
		}
	})
	w.found(f, c)
}

// adopt reads a rotation that was never seen at its origin.
func (w *watcher) adopt(c *candidate, s *search, now time.Time) {
	if isPacked(c.path) {
		if _, err := os.Stat(unpackedName(c.path)); err == nil {
			return // it is still being packed
		}
		if w.isKnownCopy(c, s.origin) {
			return
		}
	} else if w.beingCopied(c, []string{s.origin}, now) {
		s.left = searchLooks
		return
	}
	r := &record{id: c.id, path: s.path, origin: s.origin, since: now.UnixNano(), flags: rotated, header: s.header}
	if f, err := w.begin(r, c, false); err == nil {
		s.adopted = true
		w.found(f, c)
	}
}

// isKnownCopy reports whether c is the packed copy of a file of that origin which is or was followed.
func (w *watcher) isKnownCopy(c *candidate, origin string) bool {
	copied := func(r *record) bool { return r.origin == origin && !r.is(packed) && r.mark.fitsPacked(c.handle) }
	for f := range w.files {
		if copied(f.record) {
			return true
		}
	}
	return slices.ContainsFunc(slices.Collect(maps.Values(w.retired)), copied)
}

// beingCopied reports whether c looks like the fresh copy of a file at one of the origins that is
// about to be truncated, or has just been. The truncation will show how much of it has been read.
func (w *watcher) beingCopied(c *candidate, origins []string, now time.Time) bool {
	if now.Sub(c.info.ModTime()).Abs() > copyTime {
		return false
	}
	return slices.ContainsFunc(origins, func(origin string) bool {
		f := w.byName[origin]
		if s := w.searches[origin]; f == nil && s != nil {
			f = w.byName[s.path]
		}
		return f != nil && (c.info.Size() == 0 || f.mark.starts(headOf(c.handle, false, markBytes)))
	})
}
