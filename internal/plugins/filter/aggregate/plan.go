package aggregate

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/sluice/sluice/internal/event"
	"github.com/sluice/sluice/internal/lang/ruby"
	"github.com/sluice/sluice/internal/lang/ruby/child"
	"github.com/sluice/sluice/internal/plugin"
)

// verb is something to do with a task's map. The child process knows them by these names.
type verb string

const (
	verbRun     verb = "run"     // run the code on an event
	verbPush    verb = "push"    // make an event of the map, and forget it
	verbDrop    verb = "drop"    // forget the map
	verbSave    verb = "save"    // give [the map as fields, the map as Ruby's Marshal], either of which may be null
	verbRestore verb = "restore" // take those two, which are in Job.Value
)

// step is a verb and its outcome, which has the same form on both runtimes.
type step struct {
	child.Job
	verb   verb
	filter *filter
	task   *task
	cause  *event.Event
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
	if p.group.remove(t); push {
		v = verbPush
	}
	p.add(v, p.group.timer, t, cause)
}

// perform does the steps that are new since its last call, but for those that failed already.
func (p *plan) perform() {
	var remote []*step
	var jobs []child.Job
	for ; p.done < len(p.steps); p.done++ {
		switch s := &p.steps[p.done]; {
		case s.Err != nil:
		case p.group.scripts == nil:
			s.performHere(p.arena)
		default:
			remote, jobs = append(remote, s), append(jobs, s.job())
		}
	}
	if len(jobs) > 0 {
		p.group.scripts.Run(p.ctx, p.arena, jobs)
	}
	for i, s := range remote {
		s.Job = jobs[i]
		if limits := s.Value.Items(); s.verb == verbRun && len(limits) == 2 {
			s.task.timeout, s.task.inactivity = duration(limits[0]), duration(limits[1])
		}
	}
}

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

func (s *step) job() child.Job {
	f, t := s.filter, s.task
	job := child.Job{Script: f.script}
	args := []event.Value{event.String(string(s.verb)), event.Int(t.number)}
	switch s.verb {
	case verbRun:
		if job.Event, args = s.cause, append(args, event.Bool(f.EndOfTask && !f.usesMeta)); f.usesMeta {
			args = append(args, event.String(t.id), event.Time(t.created), event.Time(t.seen), seconds(t.timeout), seconds(t.inactivity))
		}
	case verbPush:
		var tags []string
		for _, tag := range f.TimeoutTags {
			tags = append(tags, tag.String())
		}
		args = append(args, event.String(f.TaskIDField.String()), event.String(t.id), event.Strings(tags...))
	case verbRestore:
		args = append(args, s.Value.Items()...)
	}
	job.Argument = event.Array(args...)
	return job
}

func (s *step) performHere(a *event.Arena) {
	switch hash := &s.task.hash; s.verb {
	case verbRun:
		var result ruby.Result
		result, s.Err = s.filter.code.Run(nil, s.cause, hash) // no arena: the map would keep it alive
		s.Cancelled = result.Cancelled
	case verbPush:
		s.Err = s.pushHere(a)
	case verbSave:
		var fields *event.Object
		if fields, s.Err = hash.Export(a); s.Err == nil {
			s.Value = event.Array(fields.Value(), event.Null())
		}
	case verbRestore:
		if fields := s.Value.Items()[0].Object(); fields != nil {
			*hash = *ruby.Import(fields)
		} else {
			s.Err = errors.New("it holds objects that only a real Ruby has")
		}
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
	result, err := f.timeoutCode.Run(a, e)
	if result.Cancelled {
		s.Emitted = nil
	}
	return err
}

// pushed returns the event that the step made of a map, if any, tagged if something failed.
func (s *step) pushed(b *plugin.Batch) []*event.Event {
	if s.Err != nil && len(s.Emitted) > 0 {
		b.Fail(s.Emitted[0], fmt.Errorf("timeout_code: %w", s.Err), exceptionTag)
	} else if s.Err != nil && s.verb == verbPush {
		s.filter.log.Error("a map could not become an event", "task", s.task.id, "error", s.Err)
	}
	return s.Emitted
}
