package file

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// findRotations looks for copies and missed rotations: in the origin's folder and, if a file has
// left that, below it. Further away, only the folder in which such a file turns up counts.
func (w *watcher) findRotations(s *search, listed folders, now time.Time) {
	home := filepath.Dir(s.origin)
	entries := listed.list(home).files(stem(s.origin))
	w.findCopies(s, entries)
	if slices.ContainsFunc(s.files, func(f *file) bool { return f.mayBeOutside(home) }) {
		below := w.searchIn(s, listed.below(home, ""))
		entries = append(entries, below...)
	}
	if parent := filepath.Dir(home); filepath.Dir(parent) != parent && slices.ContainsFunc(s.lost(), (*file).mayBeFound) {
		w.searchIn(s, append([]*folder{listed.list(parent)}, listed.below(parent, home)...))
	}
	for _, f := range s.files {
		if dir := filepath.Dir(f.at); f.at != "" && !f.watched && !within(dir, home) {
			entries = append(entries, listed.list(dir).files(stem(s.origin))...)
		}
	}
	w.findMissed(s, entries, now)
}

// mayBeFound reports whether a lost file is worth a search in other folders.
func (f *file) mayBeFound() bool { return !f.is(completed) && (f.handle == nil || !deleted(f.handle)) }

// mayBeOutside reports whether f, or a copy of it, may have gone from the folder. An empty file
// does not show that it was copied.
func (f *file) mayBeOutside(dir string) bool {
	if f.at == "" {
		return !f.is(completed)
	}
	return f.mark.end == 0 || !f.watched && filepath.Dir(f.at) != dir
}

// searchIn looks for the lost files in other folders, and returns what is named like them there. It
// passes over the rotations of another log of the same name.
func (w *watcher) searchIn(s *search, others []*folder) (entries []entry) {
	for _, folder := range others {
		found := folder.files(stem(s.origin))
		for _, e := range found {
			w.reclaim(e)
		}
		if len(found) > 0 && !w.hasNamesake(folder.path, s) {
			entries = append(entries, found...)
		}
	}
	entries = slices.DeleteFunc(entries, func(e entry) bool {
		return !strings.HasPrefix(filepath.Base(e.path), filepath.Base(s.origin)) && namingOf(e.path, s.origin) == unrelated
	})
	w.findCopies(s, entries)
	return entries
}

// hasNamesake reports whether the folder has another file with the name of the origin.
func (w *watcher) hasNamesake(dir string, s *search) bool {
	path := filepath.Join(dir, filepath.Base(s.origin))
	info, err := os.Stat(path)
	return err == nil && !slices.Contains(s.files, w.byID[identify(path, info)])
}
