package aggregate

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/sluice/sluice/internal/event"
	disk "github.com/sluice/sluice/internal/store"
)

// A maps file is this line, a CRC-32 of the rest, and one record of events in their binary form:
// an event for each task, with the fields that record names.
const fileHeader = "sluice aggregate maps 1\n"

func (s *store) load(ctx context.Context) error {
	if s.path == "" {
		return nil
	}
	data, err := disk.ReadFile(s.fs, s.path)
	if errors.Is(err, fs.ErrNotExist) {
		_, err = os.Stat(filepath.Dir(s.path)) // better to fail now than at the stop
		return err
	} else if err != nil {
		return err
	}
	data, ok := bytes.CutPrefix(data, []byte(fileHeader))
	if !ok {
		return errors.New("this version of Sluice did not write the file, and cannot read Logstash's; move it away to start without its maps")
	}
	if len(data) < 4 || binary.BigEndian.Uint32(data) != crc32.ChecksumIEEE(data[4:]) {
		return errors.New("the file is damaged; move it away to start without its maps")
	}
	if s.orphans, err = event.DecodeBinary(nil, nil, data[4:]); err != nil {
		return err
	}
	for _, g := range s.groups {
		p := plan{ctx: ctx, group: g}
		s.orphans = slices.DeleteFunc(s.orphans, func(e *event.Event) bool { return s.restore(&p, e) })
		p.perform()
		for _, done := range p.steps {
			if done.Err != nil {
				return fmt.Errorf("the map of task %q: %w", done.task.id, done.Err)
			}
		}
	}
	// After a crash, stale maps would count events twice.
	if err := s.fs.Remove(s.path); err != nil {
		return err
	}
	return s.fs.SyncDir(filepath.Dir(s.path))
}

// restore plans to bring back a saved task, and reports whether it is one of the plan's group.
func (s *store) restore(p *plan, saved *event.Event) bool {
	get := func(key string) event.Value {
		v, _ := saved.Root().Get(key)
		return v
	}
	if get("pattern").Text() != p.group.pattern {
		return false
	}
	t := &task{id: get("id").Text(), number: s.numbers.Add(1), timeout: duration(get("timeout")), inactivity: duration(get("inactivity"))}
	t.created, _ = get("created").Time()
	t.seen, _ = get("seen").Time()
	createdLag, _ := get("created_lag").Int()
	seenLag, _ := get("seen_lag").Int()
	t.createdLag, t.seenLag = time.Duration(createdLag), time.Duration(seenLag)
	p.group.add(t)
	p.add(verbRestore, p.group.timer, t, nil).Value = event.Array(get("map"), get("marshal"))
	return true
}

func record(pattern string, t *task, fields, marshalled event.Value) *event.Event {
	o := new(event.Object)
	for _, f := range []event.Field{
		{Key: "pattern", Value: event.String(pattern)}, {Key: "id", Value: event.String(t.id)},
		{Key: "created", Value: event.Time(t.created)}, {Key: "created_lag", Value: event.Int(int64(t.createdLag))},
		{Key: "seen", Value: event.Time(t.seen)}, {Key: "seen_lag", Value: event.Int(int64(t.seenLag))},
		{Key: "timeout", Value: seconds(t.timeout)}, {Key: "inactivity", Value: seconds(t.inactivity)},
		{Key: "map", Value: fields}, {Key: "marshal", Value: marshalled},
	} {
		o.Set(nil, f.Key, f.Value)
	}
	return event.Restore(nil, o, nil)
}

// save writes every map that it can, and reports the last that it cannot.
func (s *store) save() (failure error) {
	if s.path == "" {
		return nil
	}
	records := s.orphans
	for _, g := range s.groups {
		g.Lock()
		p := plan{ctx: context.Background(), group: g}
		for t := range g.all() {
			p.add(verbSave, g.timer, t, nil)
		}
		p.perform()
		for _, done := range p.steps {
			if forms := done.Value.Items(); len(forms) == 2 && (!forms[0].IsNull() || !forms[1].IsNull()) {
				records = append(records, record(g.pattern, done.task, forms[0], forms[1]))
			} else {
				failure = errors.Join(fmt.Errorf("the map of task %q cannot be saved", done.task.id), done.Err)
			}
		}
		g.Unlock()
	}
	if len(records) == 0 {
		return failure
	}
	body := event.AppendBinary(nil, records...)
	return errors.Join(failure, disk.WriteFile(s.fs, s.path, append(binary.BigEndian.AppendUint32([]byte(fileHeader), crc32.ChecksumIEEE(body)), body...)))
}
