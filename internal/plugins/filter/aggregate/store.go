package aggregate

import (
	"bytes"
	"container/list"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/sluice/sluice/internal/event"
	"github.com/sluice/sluice/internal/plugin"
	"github.com/sluice/sluice/internal/plugins/filter/ruby/rubycode"
)

// A maps file is this line, a CRC-32 of the rest, and one record of events in their binary form:
// an event for each task, with the fields that record names.
const fileHeader = "sluice aggregate maps 1\n"

// store is what the aggregate filters of one pipeline share. The first to start opens it, and the
// first to close, when all have drained, closes it.
type store struct {
	groups  []*group
	path    string
	scripts *rubycode.Scripts // nil if no group needs a real ruby
	numbers atomic.Int64
	opened  bool
	// orphans are saved tasks whose task_id no filter has now. They are saved again.
	orphans []*event.Event
}

type storeKey struct{}

func storeOf(env *plugin.Env) *store {
	return plugin.Share(env, storeKey{}, func() *store { return new(store) })
}

func (s *store) find(pattern string) *group {
	if i := slices.IndexFunc(s.groups, func(g *group) bool { return g.pattern == pattern }); i >= 0 {
		return s.groups[i]
	}
	return nil
}

func (s *store) group(pattern string) *group {
	if s.find(pattern) == nil {
		s.groups = append(s.groups, &group{pattern: pattern, byID: map[string]*list.Element{}})
	}
	return s.find(pattern)
}

func (s *store) open(ctx context.Context) error {
	if s.opened {
		return nil
	}
	if s.scripts != nil {
		if err := s.scripts.Open(ctx); err != nil {
			return err
		}
	}
	if err := s.load(ctx); err != nil {
		s.release()
		return fmt.Errorf("aggregate_maps_path %s: %w", s.path, err)
	}
	s.opened = true
	return nil
}

func (s *store) release() {
	if s.scripts != nil {
		s.scripts.Close()
	}
}

func (s *store) close() error {
	if !s.opened {
		return nil
	}
	s.opened = false
	defer s.release()
	if err := s.save(); err != nil {
		return fmt.Errorf("aggregate_maps_path %s: %w", s.path, err)
	}
	return nil
}

func (s *store) load(ctx context.Context) error {
	if s.path == "" {
		return nil
	}
	data, err := os.ReadFile(s.path)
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
	return os.Remove(s.path) // after a crash, stale maps would count events twice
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
	return errors.Join(failure, replaceFile(s.path, append(binary.BigEndian.AppendUint32([]byte(fileHeader), crc32.ChecksumIEEE(body)), body...)))
}

func replaceFile(path string, data []byte) error {
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return os.Rename(file.Name(), path)
}
