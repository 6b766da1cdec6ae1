package aggregate

import (
	"cmp"
	"container/list"
	"fmt"
	"iter"
	"strings"
	"sync"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/ruby"
	"github.com/sluice/sluice/internal/plugins/filter/ruby/rubycode"
)

// group is the tasks of all the filters of a pipeline that have one task_id.
type group struct {
	sync.Mutex
	store      *store
	pattern    string
	timer      *filter // the one that expires the tasks
	timeoutsBy string  // its id, if it sets timeout options
	// scripts is nil if the code runs in-process. life is that of its process at the last use.
	scripts *rubycode.Scripts
	life    int64
	byID    map[string]*task
	order   list.List // of *task, oldest first

	bytes, charged int // what the tasks take, and what the budget knows of it

	// owed are the tasks whose maps must be stored before the acknowledgements in holds are released.
	owed  []*task
	holds []*event.Event
	spare []event.Event // for holds
	// unsent are the maps that an earlier run made events of, which did not end.
	unsent []pushed
}

type pushed struct {
	key   uint64
	event *event.Event
}

type task struct {
	id    string
	place *list.Element // nil once the task has left its group
	// The map is hash, or on a real ruby the one with this number, which is also its record's key.
	hash   ruby.Hash
	number uint64
	// On a real ruby, life is that of the process that has the map, and saved its last known state.
	life  int64
	saved forms
	// Where time is read from events, the lags say how far behind the clock it was.
	created, seen       time.Time
	createdLag, seenLag time.Duration
	// timeout and inactivity are the task's own limits, which map_meta sets, or nil.
	timeout, inactivity *time.Duration
	// The map took measured bytes when it was last measured, and at most growth more now.
	measured, growth int

	begun   bool // code has run on the map
	stored  bool // the keeper has a record of it
	changed bool // since that record
	owed    bool // it is among the group's owed
}

func (g *group) oldest() *task { return taskAt(g.order.Front()) }

func taskAt(e *list.Element) *task {
	if e == nil {
		return nil
	}
	return e.Value.(*task)
}

// add makes t the task of its id. An older one, which only a crash can leave, stays until it expires.
func (g *group) add(t *task) {
	g.byID[t.id], t.place = t, g.order.PushBack(t)
	g.bytes += t.bytes()
}

func (g *group) remove(t *task) {
	if t.place == nil {
		return
	}
	if g.byID[t.id] == t {
		delete(g.byID, t.id)
	}
	g.order.Remove(t.place)
	t.place = nil
	g.bytes -= t.bytes()
}

// all visits the tasks, oldest first. The visitor may remove the one that it is on.
func (g *group) all() iter.Seq[*task] {
	return func(yield func(*task) bool) {
		for e := g.order.Front(); e != nil; {
			t := taskAt(e)
			e = e.Next()
			if !yield(t) {
				return
			}
		}
	}
}

// expired reports whether the task is too old at the first time, or too idle at the second.
func (f *filter) expired(t *task, forAge, forIdleness time.Time) bool {
	return forAge.Sub(t.created) > *cmp.Or(t.timeout, &f.Timeout) || forIdleness.Sub(t.seen) > *cmp.Or(t.inactivity, f.Inactivity)
}

// pushes reports whether an expired map becomes an event.
func (f *filter) pushes() bool { return f.PushOnTimeout || f.PushPrevious }

// visit adds to the plan what one event causes.
func (f *filter) visit(p *plan, e *event.Event, now time.Time) {
	g, at := f.group, now
	id, err := f.TaskID.Text(e)
	if err != nil || id == f.TaskID.String() {
		return
	}
	f.warnIfMany()
	t := g.byID[id]
	if !f.TimestampField.IsZero() && (t != nil || f.MapAction != "update") {
		v, _ := e.Get(f.TimestampField)
		var ok bool
		if at, ok = v.Time(); !ok {
			p.add(verbRun, f, nil, e).Err = fmt.Errorf("timeout_timestamp_field %s is of type %s, not a timestamp", f.TimestampField, v.Kind())
			return
		}
		if t != nil && f.expired(t, at, at) {
			p.end(t, e, f.pushes())
			t = nil
		}
	}
	if t == nil && f.MapAction == "update" || t != nil && f.MapAction == "create" {
		return
	}
	if t == nil {
		if previous := g.oldest(); f.PushPrevious && previous != nil {
			p.end(previous, e, true)
		}
		t = &task{id: strings.Clone(id), number: f.store.numbers.Add(1), created: at, createdLag: now.Sub(at)}
		g.add(t)
	}
	t.seen, t.seenLag = at, now.Sub(at)
	if t.owed && f.EndOfTask {
		p.add(verbSave, g.timer, t, e) // if this event has to be repeated, it needs the map again
	}
	if g.scripts != nil {
		g.grow(t, e.Size())
	}
	p.add(verbRun, f, t, e).ends = f.EndOfTask && !f.usesMeta
	if f.EndOfTask {
		g.remove(t)
	}
	if f.usesMeta {
		p.perform() // the code may change when the task ends
		if t.timeout != nil && *t.timeout == 0 || t.inactivity != nil && *t.inactivity == 0 {
			p.end(t, e, g.timer.PushOnTimeout)
		} else if f.EndOfTask {
			p.end(t, e, false)
		}
	}
}

func (f *filter) warnIfMany() {
	count := len(f.group.byID)
	if f.WarnAt == 0 || count < f.WarnAt {
		f.sinceWarning = 0
		return
	}
	if f.sinceWarning == 0 {
		f.log.Warn("many aggregate maps are in memory", "task_id", f.group.pattern, "maps", count, "threshold", f.WarnAt)
	}
	f.sinceWarning = (f.sinceWarning + 1) % max(f.WarnAt/5, 1)
}
