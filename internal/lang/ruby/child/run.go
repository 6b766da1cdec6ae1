package child

import (
	"context"
	"strings"

	"github.com/sluice/sluice/event"
)

// Job is one call of a script, and afterwards its outcome.
type Job struct {
	Script *Script
	// Event, which may be nil, stays as it is until Apply.
	Event    *event.Event
	Argument event.Value

	// Err is an *Exception, or says that the process failed; the event is then unchanged.
	Err       error
	Value     event.Value
	Cancelled bool
	// Emitted are new events, without acknowledgements.
	Emitted []*event.Event

	changed *event.Object
	removed []event.Value
}

// Exception is an error that Ruby code raised.
type Exception struct {
	Class, Message string
	// Place is file:line, or empty.
	Place string
}

func (e *Exception) Error() string {
	return strings.TrimPrefix(e.Place+": ", ": ") + e.Message + " (" + e.Class + ")"
}

func exception(v event.Value) error {
	if v.IsNull() {
		return nil
	}
	text := func(i int) string { return strings.Clone(item(v.Items(), i).Text()) }
	return &Exception{text(0), text(1), text(2)}
}

// Run performs the jobs in order, in one process. Their scripts must be the same one, or all
// Global. New values come from a.
//
// If the process dies or hangs, it is replaced, the job at fault gets an error, and the others go
// on. To find that job, those whose results had not come back yet are run again.
func (p *Pool) Run(ctx context.Context, a *event.Arena, jobs []Job) {
	if len(jobs) == 0 {
		return
	}
	script := jobs[0].Script
	s := p.acquire(script)
	defer s.Unlock()
	for careful := false; len(jobs) > 0; careful = true {
		err := ctx.Err()
		if err == nil {
			err = p.prepare(ctx, s, script)
		}
		if err != nil {
			for i := range jobs {
				jobs[i].Err = err
			}
			return
		}
		s.process.request(jobs, careful)
		err = s.process.exchange(ctx, a, script.Timeout, func(results []event.Value, nowCareful bool) bool {
			for _, result := range results[:min(len(results), len(jobs))] {
				jobs[0].settle(a, result.Items())
				jobs = jobs[1:]
			}
			careful = nowCareful
			return true
		})
		if err == nil {
			return
		}
		err = s.bury(err)
		if ctx.Err() != nil {
			continue // which gives the rest of the jobs that error
		}
		script.Log.Warn("a ruby process is being replaced, and the state in it is lost", "error", err)
		if careful && len(jobs) > 0 {
			jobs[0].Err, jobs = err, jobs[1:]
		}
	}
}

func (p *process) request(jobs []Job, careful bool) {
	e := p.begin()
	e.Array(3)
	e.Value(event.String("run"))
	e.Value(event.Bool(careful))
	e.Array(len(jobs))
	for i := range jobs {
		e.Array(3)
		e.Value(event.Int(int64(jobs[i].Script.number)))
		if jobs[i].Event == nil {
			e.Value(event.Null())
		} else {
			e.event(jobs[i].Event, jobs[i].Script.Fields)
		}
		e.Value(jobs[i].Argument)
	}
}

// settle takes a result: [error, value, new events, cancelled, changed fields, removed keys].
func (j *Job) settle(a *event.Arena, result []event.Value) {
	j.Err, j.Value, j.Cancelled = exception(item(result, 0)), item(result, 1), item(result, 3).Bool()
	for _, fields := range item(result, 2).Items() {
		if fields.Object() != nil {
			j.Emitted = append(j.Emitted, restore(a, fields.Object()))
		}
	}
	j.changed, j.removed = item(result, 4).Object(), item(result, 5).Items()
}

// Apply makes the code's changes to the event, also those of code that went on to raise. It may set Err.
func (j *Job) Apply(a *event.Arena) {
	for _, key := range j.removed {
		j.Event.Remove(event.PathOf(key.Text()))
	}
	for _, f := range j.changed.Fields() {
		if f.Key != event.MetadataKey {
			j.Event.Root().Set(a, f.Key, f.Value)
			continue
		}
		err := j.Event.SetRef(f.Key, f.Value)
		if j.Err == nil {
			j.Err = err
		}
	}
}
