package aggregate

import (
	"errors"

	"github.com/sluice/sluice/event"
	"github.com/sluice/sluice/internal/eventops"
	"github.com/sluice/sluice/internal/lang/ruby/child"
)

// remoteAttempts is how often steps are performed if the ruby process keeps ending under them.
const remoteAttempts = 3

// performRemote performs steps on a real ruby. If its process ends, the maps go back to their last
// saved state, and the steps that were not to blame are performed again.
func (p *plan) performRemote(steps []*step) {
	g := p.group
	for range remoteAttempts {
		life := g.noticeDeath()
		var jobs []child.Job
		var places []int
		for _, s := range steps {
			if t := s.task; t.life != life && !t.saved.isEmpty() {
				jobs = append(jobs, (&step{verb: verbRestore, filter: g.timer, task: t, forms: t.saved}).job())
			}
			s.task.life = life
			places, jobs = append(places, len(jobs)), append(jobs, s.job())
		}
		g.scripts.Run(p.ctx, p.arena, jobs)
		var again []*step
		for i, s := range steps {
			s.Job = jobs[places[i]]
			if _, raised := errors.AsType[*child.Exception](s.Err); raised || s.Err == nil {
				again = append(again, s)
			}
		}
		if g.scripts.Life() == life || p.ctx.Err() != nil {
			break
		}
		steps = again
	}
	intact := g.life == g.scripts.Life()
	g.noticeDeath()
	for _, s := range steps {
		switch results := s.Value.Items(); {
		case len(results) != 2:
		case s.verb == verbRun:
			s.task.timeout, s.task.inactivity = duration(results[0]), duration(results[1])
		case s.verb == verbSave && intact:
			s.forms = forms{fields: results[0], marshal: results[1]}
			s.remember()
		}
	}
}

// noticeDeath returns the life of the ruby process. If that is a new one, the changes that were
// not saved have gone, and so the sources of their events are told to repeat them.
func (g *group) noticeDeath() int64 {
	life := g.scripts.Life()
	if life != g.life {
		eventops.Release(g.holds, errMapsLost)
		g.life, g.holds = life, nil
	}
	return life
}

// remember keeps the step's map, to give it to another process.
func (s *step) remember() {
	switch t := s.task; {
	case !s.forms.marshal.IsNull():
		t.saved = forms{marshal: s.forms.marshal.Detach()}
	case !s.forms.fields.IsNull():
		t.saved = forms{fields: s.forms.fields.Detach()}
	default:
		return
	}
	s.filter.group.resize(s.task, remoteBytes(s.forms), 0)
}

func (s *step) job() child.Job {
	f, t := s.filter, s.task
	job := child.Job{Script: f.script}
	args := []event.Value{event.String(string(s.verb)), event.Int(int64(t.number))}
	switch s.verb {
	case verbRun:
		job.Event = s.cause
		args = append(args, event.Bool(f.EndOfTask && !f.usesMeta))
		if f.usesMeta {
			args = append(args, event.String(t.id), event.Time(t.created), event.Time(t.seen), seconds(t.timeout), seconds(t.inactivity))
		}
	case verbPush:
		var tags []string
		for _, tag := range f.TimeoutTags {
			tags = append(tags, tag.String())
		}
		args = append(args, event.String(f.TaskIDField.String()), event.String(t.id), event.Strings(tags...))
	case verbRestore:
		args = append(args, s.forms.fields, s.forms.marshal)
	}
	job.Argument = event.Array(args...)
	return job
}
