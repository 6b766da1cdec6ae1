package s3

import (
	"crypto/md5"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/net/aws"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/internal/text/textfile"
	"github.com/sluice/sluice/plugin"
)

// A sincedb is text. Its first line gives the version, and its second the time up to which Logstash
// had read. Each further line is an object's id in hexadecimal, a space and its stage. Lines are
// appended, and the file is written anew when most of them are out of date.
const (
	versionPrefix = "# sluice s3 sincedb, format "
	version       = "1"
)

// stage is how far an object has come.
type stage uint8

const (
	unread stage = iota
	safe         // its events are safe, and it has yet to be backed up or deleted
	done
)

type entry struct {
	stage stage
	// busy says that work on the object is under way, and listed that the latest listing showed it.
	busy, listed bool
}

// entryBytes is about what an entry takes in memory.
const entryBytes = 32

// sincedb remembers each object that has been read for as long as listings show it. No time decides,
// since objects share seconds, and one that was long in coming has the time at which it began.
// It is safe for concurrent use.
type sincedb struct {
	plugin.LastTrouble
	path string // empty if nothing is stored
	// inherited is Logstash's default file, read while path does not exist. It is set only if path is
	// in a folder of our own.
	inherited string
	log       *slog.Logger
	memory    *plugin.Account
	lock      io.Closer

	mu      sync.Mutex
	since   time.Time
	entries map[uint64]entry
	charged int
	file    *os.File // nil if it has to be written anew
	lines   int
}

// identify returns the id of an object of a listing. An object that is written again gets another.
func identify(o aws.Stored) uint64 {
	return xxhash.Sum64(fmt.Appendf(nil, "%s\x00%s\x00%d", o.Key, o.ETag, o.Modified.Unix()))
}

type twinsKey struct{}

func newSincedb(o Options, env *plugin.Env) *sincedb {
	db := &sincedb{path: o.Sincedb, log: env.Log, memory: env.Memory(plugin.State), entries: map[uint64]entry{}}
	twins := plugin.Share(env, twinsKey{}, func() map[string]int { return map[string]int{} })
	info, err := os.Stat(db.path)
	switch {
	case err == nil && info.IsDir():
		env.Errorf(plugin.CodeInvalidOption, env.At("sincedb_path"), "sincedb_path must name a file, not a folder")
	case err == nil && !info.Mode().IsRegular():
		db.path = ""
	case db.path == "":
		digest := fmt.Sprintf("%x", md5.Sum([]byte(o.Bucket+"+"+o.Prefix)))
		twins[digest]++
		db.path = filepath.Join(env.DataDir, "s3_input", store.Name(env.PipelineID), fmt.Sprint(digest, "-", twins[digest]), "sincedb")
		db.inherited = filepath.Join(env.DataDir, "plugins", "inputs", "s3", "sincedb_"+digest)
	default:
		twins[db.path]++
		if twins[db.path] > 1 {
			env.Errorf(plugin.CodeInvalidOption, env.At("sincedb_path"), "another s3 input has the same sincedb_path").Hintf("give each a file of its own")
		}
	}
	return db
}

func (db *sincedb) open() (err error) {
	if db.path == "" {
		return nil
	}
	if db.inherited != "" {
		db.lock, err = store.Acquire(store.OS{}, filepath.Dir(db.path))
	} else {
		err = store.OS{}.MkdirAll(filepath.Dir(db.path))
	}
	if err == nil {
		err = db.load()
	}
	if err == nil {
		err = db.rewrite()
	}
	if err != nil {
		return errors.Join(fmt.Errorf("opening the sincedb: %w", err), db.close())
	}
	return nil
}

func (db *sincedb) load() error {
	path := db.path
	text, err := textfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) && db.inherited != "" {
		path = db.inherited
		text, err = textfile.Read(path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		err = db.parse(text)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// parse reads our format, or Logstash's, which is only the time.
func (db *sincedb) parse(text string) (err error) {
	text, ours := strings.CutPrefix(text, versionPrefix)
	if !ours {
		db.since, err = parseTime(text)
		return err
	}
	written, text, _ := strings.Cut(text, "\n")
	if written != version {
		return fmt.Errorf("it has format %.20q, which a later release wrote", written)
	}
	since, text, _ := strings.Cut(text, "\n")
	db.since, err = parseTime(since)
	for line := range strings.Lines(text) {
		digits, reached, _ := strings.Cut(line, " ")
		id, err := strconv.ParseUint(digits, 16, 64)
		if err == nil && (reached == "1\n" || reached == "2\n") { // any other line was torn by a crash
			db.entries[id] = entry{stage: stage(reached[0] - '0')}
		}
	}
	return err
}

func parseTime(text string) (time.Time, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return time.Time{}, nil
	}
	for _, layout := range []string{"2006-01-02 15:04:05 UTC", "2006-01-02 15:04:05 -0700", time.DateTime} {
		if t, err := time.Parse(layout, text); err == nil {
			return t, nil
		}
	}
	if t, ok := event.ParseTime(text); ok {
		return t, nil
	}
	return time.Time{}, fmt.Errorf("%.40q is not a time such as 2025-01-31 12:00:00 UTC", text)
}

func appendLine(dst []byte, id uint64, s stage) []byte { return fmt.Appendf(dst, "%016x %d\n", id, s) }

// rewrite replaces the file with one that has only what holds now.
func (db *sincedb) rewrite() error {
	db.closeFile()
	text := fmt.Appendf(nil, "%s%s\n%s\n", versionPrefix, version, db.since.UTC().Format(time.RFC3339))
	for id, e := range db.entries {
		if e.stage != unread {
			text = appendLine(text, id, e.stage)
		}
	}
	db.lines = len(db.entries)
	err := store.WriteFile(store.OS{}, db.path, text)
	if err == nil {
		db.file, err = os.OpenFile(db.path, os.O_WRONLY|os.O_APPEND, 0)
	}
	return err
}

func (db *sincedb) closeFile() {
	if db.file != nil {
		_ = db.file.Close() // each line has been synced, or is about to be written again
		db.file = nil
	}
}

// report takes the outcome of a write. After a failure the next one writes the whole file.
func (db *sincedb) report(err error) {
	if err != nil {
		db.closeFile()
		err = fmt.Errorf("writing the sincedb: %w", err)
	}
	if err != nil && db.Trouble() == nil {
		db.log.Error("a restart would read objects again", "error", err)
	}
	db.SetTrouble(err)
}

func (db *sincedb) beginListing() {
	db.mu.Lock()
	defer db.mu.Unlock()
	for id, e := range db.entries {
		e.listed = false
		db.entries[id] = e
	}
}

// listed notes that a listing shows an object, and reports whether it needs work.
func (db *sincedb) listed(o aws.Stored) bool {
	id := identify(o)
	db.mu.Lock()
	defer db.mu.Unlock()
	e, known := db.entries[id]
	if !known {
		return db.since.IsZero() || o.Modified.Unix() > db.since.Unix()
	}
	e.listed = true
	db.entries[id] = e
	return !e.busy && e.stage != done
}

// endListing forgets the objects that a whole listing did not show.
func (db *sincedb) endListing() {
	db.mu.Lock()
	defer db.mu.Unlock()
	for id, e := range db.entries {
		if !e.listed && !e.busy {
			delete(db.entries, id)
		}
	}
	db.charged = db.memory.Settle(db.charged, len(db.entries)*entryBytes)
	if db.path != "" && (db.file == nil || db.lines > 2*len(db.entries)) {
		db.report(db.rewrite())
	}
}

// claim keeps later listings from returning an object until release, and returns its stage.
func (db *sincedb) claim(id uint64) stage {
	db.mu.Lock()
	defer db.mu.Unlock()
	e := db.entries[id]
	db.entries[id] = entry{stage: e.stage, busy: true, listed: true}
	return e.stage
}

func (db *sincedb) release(id uint64) {
	db.mu.Lock()
	defer db.mu.Unlock()
	e := db.entries[id]
	e.busy = false
	db.entries[id] = e
}

// advance stores the stage that a claimed object has reached.
func (db *sincedb) advance(id uint64, to stage) {
	db.mu.Lock()
	defer db.mu.Unlock()
	e := db.entries[id]
	if e.stage == to {
		return
	}
	e.stage = to
	db.entries[id] = e
	switch {
	case db.path == "":
	case db.file == nil:
		db.report(db.rewrite())
	default:
		db.lines++
		_, err := db.file.Write(appendLine(nil, id, to))
		db.report(errors.Join(err, db.file.Sync()))
	}
}

func (db *sincedb) close() error {
	db.mu.Lock()
	defer db.mu.Unlock()
	db.closeFile()
	db.charged = db.memory.Settle(db.charged, 0)
	lock := db.lock
	db.lock = nil
	if lock == nil {
		return nil
	}
	return lock.Close()
}
