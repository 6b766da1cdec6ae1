package file

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A search below a folder goes maxDepth levels down, and into at most maxFolders.
const (
	maxDepth   = 3
	maxFolders = 256
)

// folders are the listings of one look, by path, which its searches share.
type folders struct {
	byPath map[string]*folder
	// byID is the watcher's. The files that it knows the place of are of no interest.
	byID map[identity]*file
}

type folder struct {
	path string
	// entries are sorted by name.
	entries  []fs.DirEntry
	children []string
	byID     map[identity]*file
	byPrefix map[string][]entry
	// identified says that the lost files have been sought among all of them.
	identified bool
}

// entry is a regular file in a folder.
type entry struct {
	path     string
	id       identity
	modified int64
}

func (all folders) list(path string) *folder {
	if f := all.byPath[path]; f != nil {
		return f
	}
	entries, _ := os.ReadDir(path) // what cannot be listed stays lost, and conclude says so
	f := &folder{path: path, entries: entries, byID: all.byID, byPrefix: map[string][]entry{}}
	for _, e := range entries {
		if e.IsDir() {
			f.children = append(f.children, filepath.Join(path, e.Name()))
		}
	}
	all.byPath[path] = f
	return f
}

// below returns the folders under root, the nearest first, but for except and what is under that.
func (all folders) below(root, except string) (found []*folder) {
	level := []*folder{all.list(root)}
	for range maxDepth {
		start := len(found)
		for _, parent := range level {
			for _, path := range parent.children {
				if len(found) == maxFolders {
					return found
				}
				if path != except {
					found = append(found, all.list(path))
				}
			}
		}
		level = found[start:]
	}
	return found
}

// files returns the lost and unknown files whose names start with prefix, the oldest first.
func (f *folder) files(prefix string) []entry {
	found, listed := f.byPrefix[prefix]
	if listed {
		return found
	}
	first, _ := slices.BinarySearchFunc(f.entries, prefix, func(e fs.DirEntry, name string) int { return strings.Compare(e.Name(), name) })
	for _, e := range f.entries[first:] {
		if !strings.HasPrefix(e.Name(), prefix) {
			break
		}
		info, err := e.Info()
		if err != nil || !info.Mode().IsRegular() {
			continue
		}
		path := filepath.Join(f.path, e.Name())
		id := identify(path, info)
		if known := f.byID[id]; known == nil || known.at == "" {
			found = append(found, entry{path, id, info.ModTime().UnixNano()})
		}
	}
	f.byPrefix[prefix] = slices.Clip(oldestFirst(found))
	return f.byPrefix[prefix]
}

func oldestFirst(entries []entry) []entry {
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(a.modified, b.modified) })
	return entries
}

// within reports whether path is the folder or is under it.
func within(path, dir string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}
