package jdbcstatic

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/backoff"
	"github.com/sluice/sluice/internal/lang/sqlselect"
	"github.com/sluice/sluice/internal/load"
	"github.com/sluice/sluice/internal/schedule"
	"github.com/sluice/sluice/internal/wire/sqldb"
	"github.com/sluice/sluice/plugin"
)

const (
	// loadTimeout keeps a database that has stopped answering from holding up every later load.
	loadTimeout = 30 * time.Minute
	// rowBytes is the memory of a row beside its values, in its table and again in each view.
	rowBytes = 24
)

// loader is one of the option loaders.
type loader struct {
	id, query      string
	table, maxRows int
}

// contents are the rows of a table, and their memory.
type contents struct {
	rows  [][]event.Value
	bytes int
}

// copies keeps the local tables loaded.
type copies struct {
	plugin.LastTrouble // of the latest load

	db      *sqldb.DB
	tables  []sqlselect.Table
	loaders []loader
	queries []*sqlselect.Query
	when    *schedule.Schedule // nil to load once
	memory  *plugin.Account
	log     *slog.Logger

	// views has one for each of queries, from the time that loaded is closed.
	views  atomic.Pointer[[]*sqlselect.View]
	loaded chan struct{}

	stop    context.CancelFunc
	loading sync.WaitGroup
	held    []contents // by table; it belongs to the goroutine that loads
}

// Start begins to load. The events that a stop drains still need the tables, so only Close ends that.
func (c *copies) Start(ctx context.Context) error {
	if err := c.db.Start(ctx); err != nil {
		return err
	}
	ctx, c.stop = context.WithCancel(context.WithoutCancel(ctx))
	c.held = make([]contents, len(c.tables))
	c.loading.Go(func() {
		retry := backoff.Retry{First: 100 * time.Millisecond, Most: 30 * time.Second}
		for !c.load(ctx) {
			if !retry.Wait(ctx.Done()) {
				return
			}
		}
		close(c.loaded)
		if c.when != nil {
			_ = c.when.Run(ctx, func() error { // which never fails
				c.load(ctx)
				return nil
			})
		}
	})
	return nil
}

// Close gives the tables' memory back to the budget.
func (c *copies) Close() error {
	if c.stop == nil {
		return nil
	}
	c.stop()
	c.loading.Wait()
	for _, table := range c.held {
		c.memory.Release(table.bytes)
	}
	c.stop, c.held = nil, nil
	return c.db.Close()
}

// load runs every loader, and reports whether all succeeded. One that fails leaves its table as it was.
func (c *copies) load(ctx context.Context) bool {
	var failure error
	for _, l := range c.loaders {
		fresh, err := c.fetch(ctx, l)
		switch {
		case errors.Is(err, errTooManyRows):
			c.log.Warn("the query gives more than max_rows, so its table stays as it was", "loader", l.id, "max_rows", l.maxRows)
		case err != nil:
			failure = errors.Join(failure, fmt.Errorf("the loader %s: %w", l.id, err))
		case fresh.rows == nil:
			c.log.Warn("the query gives no rows, so its table stays as it was", "loader", l.id)
		default:
			c.memory.Settle(c.held[l.table].bytes, fresh.bytes)
			c.held[l.table] = fresh
			c.log.Info("loaded a table", "loader", l.id, "rows", len(fresh.rows))
		}
	}
	if ctx.Err() != nil {
		return false
	}
	views := make([]*sqlselect.View, len(c.queries))
	for i, q := range c.queries {
		views[i] = q.Over(c.held[q.Table].rows)
	}
	c.views.Store(&views)
	c.SetTrouble(failure)
	if failure != nil {
		c.log.Error("cannot load the tables", "error", failure)
	}
	return failure == nil
}

var errTooManyRows = errors.New("more than max_rows")

func (c *copies) fetch(ctx context.Context, l loader) (fresh contents, err error) {
	ctx, cancel := context.WithTimeout(ctx, loadTimeout)
	defer cancel()
	table := c.tables[l.table]
	err = c.db.Query(ctx, c.db.Named(l.query, nil), nil, func(fetched *event.Object) error {
		if len(fresh.rows) >= l.maxRows {
			return errTooManyRows
		}
		if fetched.Len() != len(table.Columns) {
			return fmt.Errorf("its query gives %d columns of different names, and the table %s has %d", fetched.Len(), table.Name, len(table.Columns))
		}
		row := make([]event.Value, len(table.Columns))
		for i, f := range fetched.Fields() {
			var err error
			if row[i], err = table.Columns[i].Store(f.Value); err != nil {
				return fmt.Errorf("row %d: %w", len(fresh.rows)+1, err)
			}
			fresh.bytes += load.ValueBytes(row[i])
		}
		fresh.rows = append(fresh.rows, row)
		fresh.bytes += rowBytes * (1 + len(c.queries))
		return nil
	})
	return fresh, err
}
