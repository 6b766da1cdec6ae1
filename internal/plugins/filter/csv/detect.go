package csv

import (
	"errors"
	"io/fs"
	"log/slog"
	"path/filepath"
	"sync"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/notice"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/internal/text/csvrow"
	"github.com/sluice/sluice/plugin"
)

// headerVersion is that of the stored header: one frame, whose payload is the row.
const headerVersion = 1

// detector finds the header for autodetect_column_names. It stores one that came from a file, as the
// file input goes on in the middle of that file after a restart or a reload.
type detector struct {
	check csvrow.HeaderCheck
	log   *slog.Logger
	// path is where the header is stored, or empty in a trial.
	path     string
	fromFile event.Path
	mu       sync.Mutex
}

func newDetector(c *config, env *plugin.Env) *detector {
	d := &detector{
		check: csvrow.HeaderCheck{Log: env.Log, Separator: c.Separator, Converters: c.converters},
		log:   env.Log, fromFile: event.MustPath("[@metadata][path]"),
	}
	if env.DataDir != "" {
		d.path = filepath.Join(env.DataDir, "checkpoints", "csv", store.Name(env.PipelineID), store.Name(env.ID))
	}
	return d
}

// detect settles the header at the first row, and reports whether that row is the header.
func (c *config) detect(e *event.Event, row string, cells []event.Value) bool {
	d := c.detector
	d.mu.Lock()
	defer d.mu.Unlock()
	if c.header.Load() != nil { // another worker was first
		return false
	}
	if d.path != "" && e.Has(d.fromFile) {
		stored := d.load()
		names, _, _ := c.dialect.AppendRow(nil, stored, nil) // what is wrong with it makes it not fit
		if csvrow.IsData(cells, csvrow.Names(names)) {
			c.header.Store(c.newHeader(names))
			return false
		}
		if stored != "" && stored != row {
			d.log.Warn("took the names of the columns from a row that is not the header of the last run; if it is data, set columns",
				"row", notice.Excerpt(row), "earlier", notice.Excerpt(stored))
		}
		d.save(row)
	}
	d.check.Check(row, cells)
	c.header.Store(c.newHeader(event.Array(cells...).Detach().Items()))
	return true
}

// load returns the stored header, or "" if there is none.
func (d *detector) load() string {
	data, err := store.ReadFile(store.OS{}, d.path)
	if errors.Is(err, fs.ErrNotExist) {
		return ""
	}
	frame, whole := store.ParseFrame(data, 0)
	if err != nil || !whole || frame.Version != headerVersion {
		d.log.Warn("cannot read the header of the last run", "path", d.path, "error", err)
		return ""
	}
	return string(frame.Payload)
}

func (d *detector) save(row string) {
	disk := store.OS{}
	err := disk.MkdirAll(filepath.Dir(d.path))
	if err == nil {
		err = store.WriteFile(disk, d.path, store.AppendFrame(nil, 0, store.Frame{Version: headerVersion, Payload: []byte(row)}))
	}
	if err != nil {
		d.log.Warn("cannot store the header for the next run", "path", d.path, "error", err)
	}
}
