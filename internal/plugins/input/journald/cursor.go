package journald

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/delivery/mark"
	"github.com/sluice/sluice/internal/store"
	"github.com/sluice/sluice/internal/text/sqlite"
)

const cursorVersion = 1

// cursorFile is the mark.Store of the input. The file is {"version":1,"files":{ID:ENTRIES,...}}.
type cursorFile struct {
	*Options
	journal *journal
	lock    io.Closer
}

// Load implements mark.Store.
func (c *cursorFile) Load() (cursor event.Value, err error) {
	if !c.SaveCursor {
		return c.first()
	}
	if c.lock, err = store.Acquire(store.OS{}, c.CursorPath+".lock"); err != nil {
		return cursor, err
	}
	if cursor, err = c.read(); err != nil {
		return cursor, errors.Join(err, c.Release())
	}
	return cursor, nil
}

func (c *cursorFile) read() (event.Value, error) {
	data, err := os.ReadFile(c.CursorPath)
	if errors.Is(err, fs.ErrNotExist) {
		cursor, err := c.first()
		if err != nil {
			return cursor, err
		}
		return cursor, c.Save(cursor) // or a restart would skip to the end again
	}
	if err != nil {
		return event.Null(), err
	}
	saved, _ := new(event.JSONDecoder).Parse(nil, string(data)) // what is not JSON has no files
	stated, _ := saved.Object().Get("version")
	if version, _ := stated.Int(); version > cursorVersion {
		return event.Null(), fmt.Errorf("%s was written by a later release, in version %d of its format", c.CursorPath, version)
	}
	cursor, _ := saved.Object().Get("files")
	if cursor.Kind() != event.KindObject {
		c.journal.log.Warn("the cursor is damaged, so the whole journal is read again", "file", c.CursorPath)
		return new(event.Object).Value(), nil
	}
	return cursor, nil
}

// first returns the cursor of a first start.
func (c *cursorFile) first() (event.Value, error) {
	c.journal.scan(time.Now())
	after, err := c.fluentBitCursor()
	if err != nil {
		return event.Null(), fmt.Errorf("cannot take up from Fluent Bit's database %s: %w; remove it to start afresh", c.FluentBitDB, err)
	}
	if after != "" {
		c.journal.skip(laterThan(after))
	} else if c.StartPosition == "end" {
		c.journal.skip(func(*source, *entry) bool { return false })
	}
	return c.journal.cursor(), nil
}

// fluentBitCursor returns the cursor in Fluent Bit's database, or "".
func (c *cursorFile) fluentBitCursor() (string, error) {
	data, err := os.ReadFile(c.FluentBitDB)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil || len(data) == 0 {
		return "", err
	}
	rows, err := sqlite.Rows(data, nil, "in_systemd_cursor")
	if len(rows) == 0 {
		return "", err
	}
	return rows[len(rows)-1].Text(0), err
}

// laterThan reads one of systemd's cursors, such as s=SEQUENCE_ID;i=SEQUENCE;t=MICROSECONDS.
func laterThan(cursor string) func(*source, *entry) bool {
	parts := map[string]string{}
	for part := range strings.SplitSeq(cursor, ";") {
		key, value, _ := strings.Cut(part, "=")
		parts[key] = value
	}
	// Without these parts every entry is later.
	sequence, _ := strconv.ParseUint(parts["i"], 16, 64)
	micros, _ := strconv.ParseUint(parts["t"], 16, 64)
	return func(s *source, e *entry) bool {
		if s.sequenceID == parts["s"] {
			return e.sequence > sequence
		}
		return e.micros > micros
	}
}

// Save implements mark.Store.
func (c *cursorFile) Save(cursor event.Value) error {
	if !c.SaveCursor {
		return nil
	}
	return mark.WriteFile(c.CursorPath, fmt.Appendf(nil, `{"version":%d,"files":%s}`, cursorVersion, cursor.AppendJSON(nil)))
}

// Release implements mark.Store.
func (c *cursorFile) Release() error {
	if c.lock == nil {
		return nil
	}
	return c.lock.Close()
}
