package aggregate

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/sluice/sluice/internal/load"
	disk "github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/plugin"
)

// The files of a home.
const (
	mapsName  = "maps"
	marksName = "config"
)

// home is the folder in path.data that holds the maps of one config. Unrelated runs often share
// path.data and the pipeline id, even at the same time, so a pipeline has numbered folders, and
// each lists the marks of the config that wrote it. A config takes the maps that have one of its marks.
type home struct {
	fs    disk.FS
	root  string // empty if nothing is stored
	marks []string

	dir  string // empty until a folder is locked
	lock io.Closer
}

// mark adds what tells a filter's config from others: its file, and its code. Either may change,
// but not both at once. A run that only reads stdin is never the heir of a server, or the reverse.
func (h *home) mark(env *plugin.Env, o Options) {
	oneOff := load.SiteOf(env).OneOff()
	add := func(text string) {
		h.marks = append(h.marks, fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, oneOff, " ", text))))
	}
	add(o.TaskID.String() + "\n" + strings.Join(strings.Fields(o.Code), " "))
	file, err := filepath.Abs(load.SiteOf(env).Vertex.Pos.File)
	if info, missing := os.Stat(file); err == nil && missing == nil && !info.IsDir() {
		add(file)
	}
}

// find locks the folder that holds this config's maps, if there is one. It returns the folders
// with maps that no running process has.
func (h *home) find() (strays []string, err error) {
	if h.root == "" {
		return nil, nil
	}
	folders, err := h.fs.List(h.root)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, folder := range folders {
		dir := filepath.Join(h.root, folder.Name)
		if !folder.Dir || !h.holdsMaps(dir) {
			continue
		}
		lock, failure := h.fs.Lock(dir)
		switch {
		case errors.Is(failure, disk.ErrLocked):
		case failure != nil:
			err = errors.Join(err, failure)
		case h.dir == "" && h.isOwn(dir):
			h.dir, h.lock = dir, lock
		default:
			strays = append(strays, dir)
			err = errors.Join(err, lock.Close())
		}
	}
	return strays, err
}

func (h *home) holdsMaps(dir string) bool {
	entries, _ := h.fs.List(dir) // a folder that cannot be read cannot be locked either
	return slices.ContainsFunc(entries, func(e disk.Entry) bool { return e.Name == mapsName && e.Size > 0 })
}

func (h *home) isOwn(dir string) bool {
	text, _ := disk.ReadFile(h.fs, filepath.Join(dir, marksName)) // without marks it is reported as a stray
	return slices.ContainsFunc(strings.Fields(string(text)), func(mark string) bool { return slices.Contains(h.marks, mark) })
}

// claim locks an unused folder, unless find has locked one, and gives it this config's marks.
func (h *home) claim() error {
	for n := 1; h.dir == ""; n++ {
		dir := filepath.Join(h.root, strconv.Itoa(n))
		lock, err := disk.Acquire(h.fs, dir)
		switch {
		case errors.Is(err, disk.ErrLocked):
		case err != nil:
			return err
		case h.holdsMaps(dir):
			_ = lock.Close() // nothing was written
		default:
			h.dir, h.lock = dir, lock
		}
	}
	return disk.WriteFile(h.fs, filepath.Join(h.dir, marksName), []byte(strings.Join(h.marks, "\n")+"\n"))
}

func (h *home) path() string { return filepath.Join(h.dir, mapsName) }

func (h *home) leave() {
	if h.lock != nil {
		_ = h.lock.Close() // nothing was written to it
	}
	h.dir, h.lock = "", nil
}
