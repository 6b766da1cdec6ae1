package jdbc

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/delivery/mark"
	"github.com/sluice/sluice/internal/lang/rubystr"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/internal/text/textfile"
	"github.com/sluice/sluice/plugin"
)

// A checkpoint is Logstash's YAML, one number or time, after a comment that gives the version.
const (
	versionPrefix = "# sluice sql_last_value, format "
	version       = "1"
)

type checkpoint struct {
	path string // empty if nothing is stored
	// byID is a file that is named for the input's id. The first release kept every value there.
	byID string
	// inherited are Logstash's default files, read while path does not exist. They are set only if
	// path is in a folder of our own.
	inherited      []string
	numeric, clean bool
	log            *slog.Logger
	lock           io.Closer
}

func newCheckpoint(o *Options, env *plugin.Env) *checkpoint {
	c := &checkpoint{path: o.LastRunPath, numeric: o.UseColumnValue && o.TrackingType == "numeric", clean: o.CleanRun, log: env.Log}
	info, err := os.Stat(c.path)
	switch {
	case err == nil && info.IsDir():
		invalid(env, "last_run_metadata_path", "last_run_metadata_path must name a file, not a folder")
	case !o.RecordLastRun || err == nil && !info.Mode().IsRegular():
		c.path = ""
	case c.path == "":
		c.placeInDataDir(o, env)
		c.inherited = []string{filepath.Join(env.DataDir, "plugins", "inputs", "jdbc", "logstash_jdbc_last_run")}
		if home, err := os.UserHomeDir(); err == nil {
			c.inherited = append(c.inherited, filepath.Join(home, ".logstash_jdbc_last_run"))
		}
	}
	return c
}

func (c *checkpoint) accepts(v event.Value) bool {
	return c.numeric && v.IsNumber() || !c.numeric && v.Kind() == event.KindTime
}

// Load returns the stored value, or else 0 or the start of 1970. After an error nothing is held.
func (c *checkpoint) Load() (v event.Value, err error) {
	if c.inherited != nil {
		if c.lock, err = store.Acquire(store.OS{}, filepath.Dir(c.path)); err != nil {
			return v, err
		}
		if err := c.takeOver(); err != nil {
			return v, errors.Join(err, c.Release())
		}
	}
	initial := event.Unix(0, 0)
	if c.numeric {
		initial = event.Int(0)
	}
	if c.clean {
		err = c.Save(initial)
	} else if c.path != "" {
		v, err = c.read()
	}
	if err != nil {
		return v, errors.Join(err, c.Release())
	}
	if c.accepts(v) {
		return v, nil
	}
	if !v.IsNull() {
		c.log.Warn("the stored sql_last_value is of another type, so the query starts from the beginning", "stored", v.Text())
	}
	return initial, nil
}

func (c *checkpoint) read() (event.Value, error) {
	for _, path := range append([]string{c.path}, c.inherited...) {
		text, err := textfile.Read(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		v, unreadable := parseCheckpoint(text)
		if err := cmp.Or(err, unreadable); err != nil {
			return v, fmt.Errorf("cannot read sql_last_value from %s; correct or remove the file: %w", path, err)
		}
		c.log.Info("resuming", "sql_last_value", v.Text(), "path", path)
		return v, nil
	}
	return event.Null(), nil
}

// Release gives up the lock.
func (c *checkpoint) Release() error {
	if c.lock == nil {
		return nil
	}
	return c.lock.Close()
}

// Save stores v.
func (c *checkpoint) Save(v event.Value) error {
	if c.path == "" {
		return nil
	}
	text := v.Text()
	if t, ok := v.Time(); ok {
		text = t.Format("2006-01-02 15:04:05.000000000 Z")
	} else if v.Kind() == event.KindDecimal {
		text = string(v.AppendJSON(nil))
	}
	return mark.WriteFile(c.path, []byte(versionPrefix+version+"\n--- "+text+"\n"))
}

func parseCheckpoint(text string) (event.Value, error) {
	if rest, ours := strings.CutPrefix(text, versionPrefix); ours && !strings.HasPrefix(rest, version+"\n") {
		return event.Null(), errors.New("a later release wrote it")
	}
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil || len(document.Content) == 0 || document.Content[0].Tag == "!!null" {
		return event.Null(), err
	}
	n := document.Content[0]
	if t, ok := parseTime(n.Value, time.UTC); ok {
		return event.Time(t), nil
	}
	if _, digits, ok := strings.Cut(n.Value, ":"); ok && n.Tag == "!ruby/object:BigDecimal" {
		n.Value = digits
	}
	if whole := strings.TrimPrefix(n.Value, "-"); whole != "" && rubystr.AllDigits(whole) {
		return event.ToInt(n.Value), nil
	}
	if v, ok := event.Decimal(n.Value); ok {
		return v, nil
	}
	return event.Null(), fmt.Errorf("%.40q is neither a number nor a time", n.Value)
}

// parseTime takes a time without an offset to be in zone.
func parseTime(text string, zone *time.Location) (time.Time, bool) {
	for _, layout := range []string{time.DateTime + " Z07:00", time.DateTime + "Z07:00", time.DateTime + " Z0700", time.DateTime, time.DateOnly} {
		if t, err := time.ParseInLocation(layout, strings.Replace(text, "T", " ", 1), zone); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}
