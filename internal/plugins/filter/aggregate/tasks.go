package aggregate

import (
	"cmp"
	"container/list"
	"fmt"
	"iter"
	"strings"
	"sync"
	"time"

	"github.com/sluice/sluice/internal/event"
	"github.com/sluice/sluice/internal/lang/ruby"
	"github.com/sluice/sluice/internal/plugins/filter/ruby/rubycode"
)

// group is the tasks of all the filters of a pipeline that have one task_id.
type group struct {
	sync.Mutex
	pattern    string
	timer      *filter // the one that expires the tasks
	timeoutsBy string  // its id, if it sets timeout options
	// scripts is nil if the code runs in-process.
	scripts *rubycode.Scripts
	byID    map[string]*list.Element
	order   list.List // of *task, oldest first
}

type task struct {
	id string
	// The map is hash, or on a real ruby the one with this number.
	hash   ruby.Hash
	number int64
	// Where time is read from events, the lags say how far behind the clock it was.
	created, seen       time.Time
	createdLag, seenLag time.Duration
	// timeout and inactivity are the task's own limits, which map_meta sets, or nil.
	timeout, inactivity *time.Duration
}

func (g *group) find(id string) *task { return taskAt(g.byID[id]) }

func (g *group) oldest() *task { return taskAt(g.order.Front()) }

func taskAt(e *list.Element) *task {
	if e == nil {
		return nil
	}
	return e.Value.(*task)
}

func (g *group) add(t *task) { g.byID[t.id] = g.order.PushBack(t) }

func (g *group) remove(t *task) {
	if e := g.byID[t.id]; taskAt(e) == t {
		g.order.Remove(e)
		delete(g.byID, t.id)
	}
}

// all visits the tasks, oldest first. The visitor may remove the one that it is on.
func (g *group) all() iter.Seq[*task] {
	return func(yield func(*task) bool) {
		for e := g.order.Front(); e != nil; {
			t := taskAt(e)
			if e = e.Next(); !yield(t) {
				return
			}
		}
	}
}

// expired reports whether the task is too old at the first time, or too idle at the second.
func (f *filter) expired(t *task, forAge, forIdleness time.Time) bool {
	return forAge.Sub(t.created) > *cmp.Or(t.timeout, &f.Timeout) || forIdleness.Sub(t.seen) > *cmp.Or(t.inactivity, f.Inactivity)
}

// visit adds to the plan what one event causes.
func (f *filter) visit(p *plan, e *event.Event, now time.Time) {
	g, at := f.group, now
	id, err := f.TaskID.Text(e)
	if err != nil || id == f.TaskID.String() {
		return
	}
	f.warnIfMany()
	t := g.find(id)
	if !f.TimestampField.IsZero() && (t != nil || f.MapAction != "update") {
		v, _ := e.Get(f.TimestampField)
		var ok bool
		if at, ok = v.Time(); !ok {
			p.add(verbRun, f, nil, e).Err = fmt.Errorf("timeout_timestamp_field %s is of type %s, not a timestamp", f.TimestampField, v.Kind())
			return
		}
		if t != nil && f.expired(t, at, at) {
			p.end(t, e, f.PushOnTimeout || f.PushPrevious)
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
	if p.add(verbRun, f, t, e); f.EndOfTask {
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
