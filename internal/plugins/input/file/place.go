package file

import (
	"cmp"
	"crypto/md5"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/plugin"
)

// place says where an input's checkpoints are: in ROOT/PIPELINE/NAME, where NAME comes from its
// paths. Stored state is found by these names, so they never change.
type place struct {
	// roots are the folders to try, without the name.
	roots []string
	name  string
	// foreign returns the records of the program that Sluice replaces. resumed says that any other
	// file is new.
	foreign func() (records []*record, resumed bool, err error)
	// taken holds the folders of all the pipeline's file inputs.
	taken map[string]bool
}

type takenKey struct{}

func newPlace(o Options, env *plugin.Env) place {
	digest := fmt.Sprintf("%x", md5.Sum([]byte(strings.Join(o.Path, ",")))) // as Logstash names its sincedb
	pipeline := store.Name(env.PipelineID)
	p := place{
		roots: []string{filepath.Join(env.DataDir, "checkpoints", "file", pipeline)}, name: digest,
		taken: plugin.Share(env, takenKey{}, func() map[string]bool { return map[string]bool{} }),
	}
	sincedb := cmp.Or(o.SincedbPath, filepath.Join(env.DataDir, "plugins", "inputs", "file", ".sincedb_"+digest))
	p.foreign = func() ([]*record, bool, error) {
		records, err := readSincedb(sincedb, env.Log)
		return records, false, err
	}
	if o.SincedbPath != "" {
		p.roots = []string{
			filepath.Join(o.SincedbPath+".sluice", pipeline),
			filepath.Join(env.DataDir, "checkpoints", "sincedb", store.Name(o.SincedbPath), pipeline),
		}
	}
	for n := 2; p.taken[filepath.Join(p.roots[0], p.name)]; n++ {
		p.name = digest + "-" + strconv.Itoa(n)
	}
	for _, root := range p.roots {
		p.taken[filepath.Join(root, p.name)] = true
	}
	return p
}

// open locks the folder, and gives b its journal and the records of earlier runs.
func (p place) open(disk store.FS, b *book, log *slog.Logger) error {
	root := p.roots[0]
	if _, err := os.Stat(p.roots[len(p.roots)-1]); err == nil {
		root = p.roots[len(p.roots)-1]
	}
	lock, err := store.Acquire(disk, filepath.Join(root, p.name))
	if len(p.roots) > 1 && (errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS)) {
		root = p.roots[1]
		log.Warn("cannot keep checkpoints beside sincedb_path, so they are under path.data", "error", err)
		lock, err = store.Acquire(disk, filepath.Join(root, p.name))
	}
	if err != nil {
		return err
	}
	j := &journal{fs: disk, path: filepath.Join(root, p.name, journalName), lock: lock}
	s, err := readJournal(disk, j.path)
	if b.resumed = s.at > 0; err == nil && !b.resumed {
		s.records, b.resumed, err = p.inherit(disk, root)
	}
	if err != nil {
		return errors.Join(err, j.close())
	}
	if s.damaged {
		log.Warn("part of the checkpoints is damaged; some lines may be read again", "path", j.path)
	}
	b.journal = j
	for _, r := range s.records {
		b.add(r)
	}
	return nil
}

// inherit returns the records for an input that has none. They are those of the inputs that the
// pipeline no longer has, which is what an edit of path looks like, and then the foreign ones.
func (p place) inherit(disk store.FS, root string) (records []*record, resumed bool, err error) {
	entries, err := disk.List(root)
	if err != nil {
		return nil, false, err
	}
	var sources []saved
	for _, entry := range entries {
		if dir := filepath.Join(root, entry.Name); entry.Dir && !p.taken[dir] {
			s, err := readJournal(disk, filepath.Join(dir, journalName))
			if err != nil {
				return nil, false, err
			}
			sources = append(sources, s)
		}
	}
	slices.SortFunc(sources, func(a, b saved) int { return time.Unix(0, b.at).Compare(time.Unix(0, a.at)) })
	foreign, resumed, err := p.foreign()
	if err != nil {
		return nil, false, err
	}
	resumed = resumed && len(sources) == 0 // after an edit of path, files that are new to it are not new
	sources = append(sources, saved{records: foreign})
	known := map[identity]bool{}
	for _, s := range sources {
		fresh := slices.DeleteFunc(s.records, func(r *record) bool { return known[r.id] })
		for _, r := range fresh {
			known[r.id] = true
		}
		records = append(records, fresh...)
	}
	return records, resumed, nil
}

func readSincedb(path string, log *slog.Logger) ([]*record, error) {
	text, _, err := readIfThere(path)
	if err != nil {
		return nil, fmt.Errorf("cannot take up from Logstash's sincedb: %w", err)
	}
	if len(text) == 0 {
		return nil, nil
	}
	records, unread := parseSincedb(string(text))
	log.Info("taking up from Logstash's sincedb, which is left as it is", "path", path, "files", len(records))
	if unread > 0 {
		log.Warn("some lines of the sincedb cannot be read; their files count as new", "path", path, "lines", unread)
	}
	return records, nil
}

// parseSincedb reads lines of inode, major and minor device number and offset, which since version
// 4.1 of Logstash's plugin go on with a time and perhaps a path. The records have no mark.
func parseSincedb(text string) (records []*record, unread int) {
	for line := range strings.Lines(text) {
		var r record
		var major, minor uint32
		line = strings.TrimRight(line, "\r\n")
		if _, err := fmt.Sscanf(line, "%d %d %d %d", &r.id.inode, &major, &minor, &r.offset); err != nil || r.offset < 0 {
			unread += min(len(line), 1)
			continue
		}
		r.id.device, r.since = deviceOf(major, minor), time.Now().UnixNano()
		if parts := strings.SplitN(line, " ", 6); len(parts) == 6 {
			if seconds, err := strconv.ParseFloat(parts[4], 64); err == nil {
				r.since = int64(seconds * 1e9)
			}
			if r.path, r.origin = parts[5], resolve(parts[5]); isPacked(r.path) {
				r.flags = packed
			}
		}
		records = append(records, &r)
	}
	return records, unread
}
