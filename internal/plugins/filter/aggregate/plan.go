package aggregate

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/lang/ruby"
	"github.com/sluice/sluice/internal/lang/ruby/child"
)

// verb is something to do with a task's map. The child process knows them by these names.
type verb string

const (
	verbRun     verb = "run"     // run the code on an event
	verbPush    verb = "push"    // make an event of the map, and forget it
	verbDrop    verb = "drop"    // forget the map
	verbSave    verb = "save"    // give [the map as fields, the map as Ruby's Marshal], either of which may be null
	verbRestore verb = "restore" // take those two
)

// step is a verb and its outcome, which has the same form on both runtimes.
type step struct {
	child.Job
	verb   verb
	filter *filter
	task   *task
	cause  *event.Event
	forms  forms // what verbSave gives, and verbRestore takes
	ends   bool  // the step took its task out of the group
	final  bool  // it belongs to the final flush
}

// plan gathers the steps of a batch, so that a real ruby gets them in one round trip.
type plan struct {
	ctx   context.Context
	arena *event.Arena
	group *group
	steps []step
	done  int
}

func (p *plan) add(v verb, f *filter, t *task, cause *event.Event) *step {
	p.steps = append(p.steps, step{verb: v, filter: f, task: t, cause: cause})
	return &p.steps[len(p.steps)-1]
}

// end removes the task, and makes an event of its map if push is set.
func (p *plan) end(t *task, cause *event.Event, push bool) {
	v := verbDrop
	if push {
		v = verbPush
	}
	p.add(v, p.group.timer, t, cause).ends = true
	p.group.remove(t)
}

// perform does the steps that are new since its last call, but for those that failed already.
func (p *plan) perform() {
	var remote []*step
	for ; p.done < len(p.steps); p.done++ {
		switch s := &p.steps[p.done]; {
		case s.Err != nil:
		case p.group.scripts == nil:
			s.performHere(p.arena)
		default:
			remote = append(remote, s)
		}
	}
	if len(remote) > 0 {
		p.performRemote(remote)
	}
}

// restore plans to bring back the task that a record of so many bytes describes.
func (p *plan) restore(key uint64, record *event.Event, bytes int) error {
	t, stored := taskOf(record)
	t.number, t.measured, t.stored, t.begun = key, childFactor*bytes, true, true
	if exact := field(record, "exact"); !exact.IsNull() {
		h, err := ruby.FromExact(exact)
		if err == nil {
			stored, err = formsOf(h)
		}
		if err != nil {
			return err
		}
	}
	p.group.add(t)
	p.add(verbRestore, p.group.timer, t, nil).forms = stored
	if len(p.steps) < mapsAtOnce {
		return nil
	}
	return p.finishRestoring()
}

// finishRestoring performs what restore has planned.
func (p *plan) finishRestoring() error {
	p.perform()
	for i := range p.steps {
		s := &p.steps[i]
		if s.Err != nil {
			return fmt.Errorf("the map of task %q: %w", s.task.id, s.Err)
		}
		if p.group.scripts != nil {
			s.remember()
		}
	}
	p.group.settleAccount(p.group.bytes)
	p.reset()
	return nil
}

func (p *plan) reset() { p.steps, p.done = p.steps[:0], 0 }

func duration(seconds event.Value) *time.Duration {
	if seconds.IsNull() {
		return nil
	}
	d := time.Duration(math.Min(seconds.Float(), 1<<33) * float64(time.Second))
	return &d
}

func seconds(d *time.Duration) event.Value {
	if d == nil {
		return event.Null()
	}
	if *d%time.Second == 0 {
		return event.Int(int64(*d / time.Second))
	}
	return event.Float(d.Seconds())
}

func (s *step) performHere(a *event.Arena) {
	switch hash := &s.task.hash; s.verb {
	case verbRun:
		var result ruby.Result
		result, s.Err = s.filter.code.Run(a, s.cause, hash)
		s.Cancelled, s.Emitted = result.Cancelled, result.Emitted
		s.filter.group.grow(s.task, result.Allocated)
	case verbPush:
		s.Err = s.pushHere(a)
	case verbSave:
		s.forms, s.Err = formsOf(hash)
	case verbRestore:
		var restored *ruby.Hash
		restored, s.Err = s.forms.hash()
		if s.Err == nil {
			*hash = *restored
		}
		measured, _ := hash.Measure()
		s.filter.group.resize(s.task, measured, 0)
	}
}

func (s *step) pushHere(a *event.Arena) error {
	f := s.filter
	fields, err := s.task.hash.Export(a)
	if err != nil {
		return err
	}
	e := event.FromObject(a, fields, event.Now())
	s.Emitted = []*event.Event{e}
	if !f.TaskIDField.IsZero() {
		if err := e.Set(f.TaskIDField, event.String(s.task.id)); err != nil {
			return err
		}
	}
	for _, template := range f.TimeoutTags {
		tag, err := template.Text(e)
		if err == nil {
			err = e.Append(event.PathOf(event.TagsKey), event.String(tag))
		}
		if err != nil {
			return err
		}
	}
	result, err := f.timeoutCode.Run(a, e, nil)
	if result.Cancelled {
		s.Emitted = nil
	}
	return err
}
